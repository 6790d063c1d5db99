from django.urls import path

from studio.traces import views

app_name = "traces"
urlpatterns = [path("runs/import", views.import_page, name="import")]
