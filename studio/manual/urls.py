from django.urls import path

from studio.manual import views

app_name = "manual"
urlpatterns = [
    path("manual", views.index, name="index"),
    path("manual/<slug:page>", views.page, name="page"),
    path("manual/images/<slug:image>.png", views.image, name="image"),
]
