from django.urls import path

from studio.experiments.views import results

app_name = "experiments"
urlpatterns = [
    path("experiments", results.show_experiments, name="list"),
    # Fixed addresses go above this one, which would take them for an id.
    path("experiments/<str:id>", results.show_experiment, name="experiment"),
]
