"""Streams a download as it is generated. Under ASGI, Django would buffer all of a synchronous iterator first."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from studio.web.concurrency import request_slot

CHUNK_CHARACTERS = 128 * 1024


def download(request: HttpRequest, pieces: Iterator[str], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    return StreamingHttpResponse(_chunks(request, pieces), content_type=content_type, headers=headers)


async def _chunks(request: HttpRequest, pieces: Iterator[str]) -> AsyncIterator[str]:
    while chunk := await sync_to_async(_next_chunk)(request, pieces):
        yield chunk


def _next_chunk(request: HttpRequest, pieces: Iterator[str]) -> str:
    """The user's slot is held for one chunk at a time, so a client that stops reading holds none."""
    taken, size = [], 0
    with request_slot(request):
        for piece in pieces:
            taken.append(piece)
            if (size := size + len(piece)) >= CHUNK_CHARACTERS:
                break
    return "".join(taken)
