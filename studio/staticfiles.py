"""Serves /static/ from where the files lie, so there is no collectstatic step."""

from collections.abc import Callable
from typing import Any
from wsgiref.headers import Headers

from asgiref.sync import ThreadSensitiveContext
from asgiref.wsgi import WsgiToAsgi
from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from whitenoise import WhiteNoise

from studio.doorway import Application, Receive, Scope, Send


def static_application() -> Application:
    # File names carry no hash, so browsers must ask again each time (max_age=0) to see an upgrade.
    files = WhiteNoise(_not_found, autorefresh=True, max_age=0, allow_all_origins=False, add_headers_function=_nosniff)
    for finder in get_finders():
        for storage in finder.storages.values():  # type: ignore[attr-defined]
            files.add_files(storage.location, prefix=settings.STATIC_URL)
    serve = WsgiToAsgi(files)  # type: ignore[no-untyped-call]

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        # A thread of its own; the shared one is where websockets wait for the database.
        async with ThreadSensitiveContext():
            await serve(scope, receive, send)

    return application


def _nosniff(headers: Headers, path: str, url: str) -> None:
    headers["X-Content-Type-Options"] = "nosniff"


def _not_found(environ: dict[str, Any], start_response: Callable[..., object]) -> list[bytes]:
    start_response("404 Not Found", [("Content-Type", "text/plain")])
    return [b"There is no such file."]
