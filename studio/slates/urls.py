from django.urls import URLPattern

app_name = "slates"
urlpatterns: list[URLPattern] = []
