from django.urls import path

from studio.runs.live.consumer import RunConsumer

websocket_urlpatterns = [path("ws/runs/<str:id>", RunConsumer.as_asgi())]  # type: ignore[arg-type]
