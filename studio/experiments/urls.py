from django.urls import path

from studio.experiments.views import plans, results

app_name = "experiments"
urlpatterns = [
    path("experiments", results.show_experiments, name="list"),
    path("experiments/new", plans.new, name="new"),
    path("experiments/new/preview", plans.preview, name="preview"),
    path("experiments/new/plan.yaml", plans.download_form, name="download_form"),
    path("experiments/example", plans.start_example, name="example"),
    # Fixed addresses go above this one, which would take them for an id.
    path("experiments/<str:id>", results.show_experiment, name="experiment"),
    path("experiments/<str:id>/plan.yaml", plans.download, name="plan"),
    path("experiments/<str:id>/scorers", plans.add_scorers, name="add_scorers"),
]
