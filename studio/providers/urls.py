from django.urls import path

from studio.providers import views

app_name = "providers"
urlpatterns = [
    path("settings/providers", views.overview, name="list"),
    path("settings/providers/offer", views.set_policy, name="policy"),
    path("settings/providers/default", views.set_default, name="default"),
    path("settings/providers/prices", views.set_price, name="price"),
    path("settings/providers/prices/<int:price_id>/remove", views.remove_price, name="remove-price"),
    path("settings/providers/<slug:preset>/add", views.add, name="add"),
    path("settings/providers/<slug:name>/edit", views.edit, name="edit"),
    path("settings/providers/<slug:name>/remove", views.remove, name="remove"),
    path("settings/providers/<slug:name>/test", views.test, name="test"),
]
