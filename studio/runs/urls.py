from django.urls import path

from studio.runs import views

app_name = "runs"
urlpatterns = [
    path("runs/<str:id>", views.run_page, name="run"),
]
