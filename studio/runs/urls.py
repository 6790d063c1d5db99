from django.urls import path

from studio.runs import compare_page, list_page, views

app_name = "runs"
urlpatterns = [
    path("runs", list_page.run_list, name="list"),
    path("runs/<str:id>", views.run_page, name="run"),
    path("runs/<str:id>/compare/<str:other_id>", compare_page.compare_page, name="compare"),
]
