from django.urls import path

from studio.runs import views
from studio.runs.comparison.views import compare_page
from studio.runs.search.views import run_list

app_name = "runs"
urlpatterns = [
    path("runs", run_list, name="list"),
    path("runs/<str:id>", views.run_page, name="run"),
    path("runs/<str:id>/compare/<str:other_id>", compare_page, name="compare"),
]
