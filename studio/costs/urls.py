from django.urls import path

from studio.costs import views

app_name = "costs"
urlpatterns = [path("cost", views.dashboard, name="dashboard")]
