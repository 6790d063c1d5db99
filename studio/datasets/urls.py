from django.urls import path

from studio.datasets import views

# No name starts with a hyphen, so `datasets/-/` cannot be a dataset's address.
app_name = "datasets"
urlpatterns = [
    path("datasets", views.show_datasets, name="list"),
    path("datasets/-/preview", views.preview, name="preview"),
    path("datasets/-/add", views.add_from_runs, name="add_runs"),
    path("datasets/-/upload", views.upload, name="upload"),
    path("datasets/<str:name>", views.show_dataset, name="dataset"),
    path("datasets/<str:name>/upload", views.upload, name="upload_version"),
    path("datasets/<str:name>/versions", views.show_versions, name="versions"),
    path("datasets/<str:name>/delete", views.delete, name="delete"),
    path("datasets/<str:name>/cases/new", views.add_case, name="add_case"),
    path("datasets/<str:name>/cases/<int:number>", views.edit_case, name="case"),
    path("datasets/<str:name>/cases/<int:number>/remove", views.remove_case, name="remove_case"),
]
