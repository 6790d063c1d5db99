from django.urls import path

from studio.ladders import views

app_name = "ladders"
urlpatterns = [
    path("ladders", views.show_library, name="library"),
    path("ladders/new", views.new, name="new"),
    path("ladders/upload", views.upload, name="upload"),
    path("ladders/examples/<name>", views.open_example, name="example"),
    path("ladders/<ladder:ladder_id>", views.show_ladder, name="ladder"),
    path("ladders/<ladder:ladder_id>/edit", views.edit, name="edit"),
    path("ladders/<ladder:ladder_id>/versions", views.show_versions, name="versions"),
    path("ladders/<ladder:ladder_id>/label", views.move_label, name="move_label"),
    path("ladders/<ladder:ladder_id>/unlabel", views.remove_label, name="remove_label"),
    path("ladders/<ladder:ladder_id>/api", views.show_call, name="call"),
    path("ladders/<ladder:ladder_id>/upload", views.upload_version, name="upload_version"),
    path("ladders/<ladder:ladder_id>/download", views.download, name="download"),
    path("ladders/<ladder:ladder_id>/compare", views.compare_draft, name="compare"),
    path("ladders/<ladder:ladder_id>/restore", views.restore, name="restore"),
    path("ladders/<ladder:ladder_id>/duplicate", views.duplicate, name="duplicate"),
    path("ladders/<ladder:ladder_id>/rename", views.rename, name="rename"),
    path("ladders/<ladder:ladder_id>/share", views.share, name="share"),
    path("ladders/<ladder:ladder_id>/delete", views.delete, name="delete"),
]
