"""The server's one application: static files, plain ASGI routes, websockets, and Django for the rest."""

import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studio.settings")
django_application = get_asgi_application()

# These import models, so they wait for Django to be set up.
from studio.accounts.sockets import with_credential  # noqa: E402
from studio.gateway.routing import http_urlpatterns  # noqa: E402
from studio.runs.routing import websocket_urlpatterns  # noqa: E402
from studio.staticfiles import StaticFiles  # noqa: E402
from studio.web.prefix import under_prefix  # noqa: E402
from studio.web.request_validation import no_such_socket, validating_requests  # noqa: E402


def route(pattern: str, inner: Any) -> Any:
    """Channels routes to applications with Django's `re_path`, whose types allow only views."""
    return re_path(pattern, inner)


http = URLRouter([route("^static/", StaticFiles()), *http_urlpatterns, route("", django_application)])
websocket = URLRouter([*websocket_urlpatterns, route("", no_such_socket)])  # type: ignore[list-item]

protocols = ProtocolTypeRouter({"http": http, "websocket": with_credential(websocket)})

application = validating_requests(under_prefix(protocols))
