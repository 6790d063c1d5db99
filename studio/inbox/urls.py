from django.urls import path

from studio.inbox import views

app_name = "inbox"
urlpatterns = [
    path("inbox", views.inbox, name="inbox"),
    path("inbox/count", views.count, name="count"),
    path("inbox/changes", views.changes, name="changes"),
]
