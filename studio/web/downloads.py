"""Streams a download as it is generated. Under ASGI, Django would buffer all of a synchronous iterator first."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

CHUNK_CHARACTERS = 128 * 1024


def download(pieces: Iterator[str], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    return StreamingHttpResponse(_chunks(pieces), content_type=content_type, headers=headers)


async def _chunks(pieces: Iterator[str]) -> AsyncIterator[str]:
    while chunk := await sync_to_async(_next_chunk)(pieces):
        yield chunk


def _next_chunk(pieces: Iterator[str]) -> str:
    taken, size = [], 0
    for piece in pieces:
        taken.append(piece)
        if (size := size + len(piece)) >= CHUNK_CHARACTERS:
            break
    return "".join(taken)
