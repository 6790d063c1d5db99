"""Serves /static/ straight from the source folders, so there is no collectstatic step.

Pages link to /static/HASH/..., where the asset hash is a digest of the studio's own files. A module's relative imports
inherit it, so browsers can cache every file forever and still see an upgrade.

WhiteNoise finds the files and answers conditional requests. Its WSGI side is left out: through asgiref's adapter, one
request's executor leaks into the next on the same Daphne connection, which then fails.
"""

import hashlib
import posixpath
import re
from functools import cache, lru_cache
from importlib.metadata import version
from io import BytesIO
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.core.files.storage import FileSystemStorage
from whitenoise import WhiteNoise

from studio.web.protocol import Receive, Scope, Send, header

PACKAGES_WITH_FILES = ("django-ace", "django-htmx", "django-ninja")
_IMPORT = re.compile(r'^(?:import|export)\s(?:[^";]*\sfrom\s)?"(\.[^"]+)";', re.MULTILINE)


@cache
def own_files() -> dict[str, Path]:
    root = Path(next(iter(settings.STATICFILES_DIRS), Path(__file__).with_name("static")))
    return {path.relative_to(root).as_posix(): path for path in sorted(root.rglob("*.*"))}


@cache
def module_graph(*entries: str) -> list[str]:
    """Those modules and all that they import, in the order of the entries. An `import()` call is not followed."""
    found: dict[str, None] = {}

    def visit(name: str) -> None:
        if name not in found:
            found[name] = None
            for imported in _IMPORT.findall(own_files()[name].read_text(encoding="utf-8")):
                visit(posixpath.normpath(posixpath.join(posixpath.dirname(name), imported)))

    for entry in entries:
        visit(entry)
    return list(found)


@cache
def hashed_static_url() -> str:
    contents = [
        *(path.read_bytes() for path in own_files().values()),
        *map(str.encode, map(version, PACKAGES_WITH_FILES)),
    ]
    return f"{settings.STATIC_URL}{hashlib.sha256(b''.join(contents)).hexdigest()[:10]}/"


class HashedUrlStorage(FileSystemStorage):
    """Makes `{% static %}` return URLs that include the asset hash."""

    def __init__(self) -> None:
        super().__init__(base_url=hashed_static_url())


class StaticFiles:
    def __init__(self) -> None:
        files = WhiteNoise(
            None,
            autorefresh=True,  # Otherwise it would visit each of Ace's many hundred files at start-up.
            max_age=0,
            allow_all_origins=False,
            immutable_file_test=lambda path, url: url.startswith(hashed_static_url()),
        )
        for finder in get_finders():
            for storage in finder.storages.values():  # type: ignore[attr-defined]
                for prefix in (settings.STATIC_URL, hashed_static_url()):
                    files.add_files(storage.location, prefix=prefix)
        self._find = lru_cache(maxsize=1024)(files.find_file)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status, headers, body = self._respond(scope)
        encoded = [(name.encode(), value.encode()) for name, value in [*headers, ("X-Content-Type-Options", "nosniff")]]
        await send({"type": "http.response.start", "status": status, "headers": encoded})
        await send({"type": "http.response.body", "body": body})

    def _respond(self, scope: Scope) -> tuple[int, list[tuple[str, str]], bytes]:
        found = self._find(scope["path"])
        if found is None:
            return 404, [("Content-Type", "text/plain")], b"There is no such file."
        etag = header(scope, "if-none-match")
        response = found.get_response(scope["method"], {"HTTP_IF_NONE_MATCH": etag} if etag else {})
        with response.file or BytesIO() as file:
            return int(response.status), response.headers, file.read()
