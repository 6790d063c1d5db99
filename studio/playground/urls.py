from django.urls import path

from studio.playground import views

app_name = "playground"
urlpatterns = [
    path("runs/<str:id>/playground", views.playground_page, name="page"),
    path("playgrounds/<str:id>", views.redirect_to_page, name="playground"),
]
