from django.urls import path

from studio.slates import views

# The ladder, scope and file go in the query, since any of them may hold a slash.
app_name = "slates"
urlpatterns = [
    path("slates", views.show_stores, name="stores"),
    path("slates/files", views.show_files, name="files"),
    path("slates/reset", views.reset_all, name="reset_all"),
    path("slates/upload", views.upload, name="upload"),
    path("slates/file/delete", views.delete_file, name="delete_file"),
    path("slates/file/reset", views.reset_file, name="reset_file"),
    path("slates/file/restore", views.restore, name="restore"),
]
