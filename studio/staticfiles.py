"""Serves /static/ from where the files lie, so there is no collectstatic step.

WhiteNoise finds the files and answers conditional requests. Its WSGI side is left out: through asgiref's adapter, one
request's executor leaks into the next on the same Daphne connection, which then fails.
"""

import asyncio
from io import BytesIO

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from whitenoise import WhiteNoise

from studio.doorway import Receive, Scope, Send, header


class StaticFiles:
    def __init__(self) -> None:
        # File names carry no hash, so browsers must ask again each time (max_age=0) to see an upgrade.
        self.files = WhiteNoise(None, autorefresh=True, max_age=0, allow_all_origins=False)
        for finder in get_finders():
            for storage in finder.storages.values():  # type: ignore[attr-defined]
                self.files.add_files(storage.location, prefix=settings.STATIC_URL)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status, headers, body = await asyncio.to_thread(self._answer, scope)
        encoded = [(name.encode(), value.encode()) for name, value in [*headers, ("X-Content-Type-Options", "nosniff")]]
        await send({"type": "http.response.start", "status": status, "headers": encoded})
        await send({"type": "http.response.body", "body": body})

    def _answer(self, scope: Scope) -> tuple[int, list[tuple[str, str]], bytes]:
        found = self.files.find_file(scope["path"])
        if found is None:
            return 404, [("Content-Type", "text/plain")], b"There is no such file."
        etag = header(scope, "if-none-match")
        answer = found.get_response(scope["method"], {"HTTP_IF_NONE_MATCH": etag} if etag else {})
        with answer.file or BytesIO() as file:
            return int(answer.status), answer.headers, file.read()
