from django.urls import path

from studio.tools import views

app_name = "tools"
urlpatterns = [
    path("settings/tools", views.overview, name="list"),
    path("settings/tools/add", views.add, name="add"),
    path("settings/tools/<slug:name>/listing", views.listing, name="listing"),
    path("settings/tools/<slug:name>/test", views.test, name="test"),
    path("settings/tools/<slug:name>/edit", views.edit, name="edit"),
    path("settings/tools/<slug:name>/remove", views.remove, name="remove"),
]
