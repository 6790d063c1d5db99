"""Reads an HTTP response to a chat completion, whether it streams or not, in bounded memory."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing

import httpx
from httpx_sse import EventSource
from pydantic_core import from_json

from runtime.providers.api_errors import APIError
from runtime.providers.chunks import MAX_REPLY_BYTES, ChunkReader, ReplyTooLargeError
from runtime.providers.watchdog import Watchdog

_MAX_JSON_BYTES = 4 * MAX_REPLY_BYTES  # Room for the largest reply, escaped.
_CLOSING_GRACE = 1.0
_parse_leniently = json.JSONDecoder(strict=False).decode


class NotTheProtocolError(Exception):
    """The server answered, but not as an OpenAI-compatible one does."""


async def read_json(response: httpx.Response) -> object:
    """The body of a successful answer."""
    body = bytearray()
    async for data in response.aiter_bytes():
        body += data
        if len(body) > _MAX_JSON_BYTES:
            raise ReplyTooLargeError
    if not response.is_success:
        raise APIError.from_response(response, bytes(body))
    try:
        return json.loads(body) if body else None
    except (ValueError, RecursionError):
        raise NotTheProtocolError from None


async def read_completion(response: httpx.Response, reader: ChunkReader, watchdog: Watchdog) -> None:
    if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
        await _read_stream(response, reader, watchdog)
        return
    completion = await read_json(response)
    try:
        reader.read(completion)
    except APIError as api_error:
        api_error.status = api_error.status or response.status_code
        raise
    if completion is not None and reader.empty:
        raise NotTheProtocolError
    reader.complete = True


async def _read_stream(response: httpx.Response, reader: ChunkReader, watchdog: Watchdog) -> None:
    assert isinstance(response.stream, httpx.AsyncByteStream)
    response.encoding = "utf-8-sig"  # An event stream is UTF-8, whatever its header claims.
    stream = response.stream = _WatchedStream(response.stream, watchdog)
    async with aclosing(EventSource(response).aiter_sse()) as events:
        async for event in events:
            stream.unread = 0
            data = event.data
            try:
                chunk = _parse(data)
            except (ValueError, RecursionError):
                if data.strip() == "[DONE]":
                    # Reading on to the body's end keeps the connection, but is not worth a long wait.
                    reader.complete = True
                    watchdog.end_within(_CLOSING_GRACE)
                elif data.lstrip().startswith("{"):
                    return  # Text went missing here, so the reply counts as cut.
                continue
            if event.event == "error":
                raise APIError.from_body(chunk)
            reader.read(chunk)
            if reader.overran and not reader.complete:
                return


def _parse(data: str) -> object:
    try:
        return from_json(data)
    except ValueError:  # Three times slower, but it takes half a surrogate pair or a raw tab, which servers do send.
        return _parse_leniently(data)


class _WatchedStream(httpx.AsyncByteStream):
    """Feeds the watchdog, bounds an event that never ends, and ends a last event that lacks its blank line."""

    def __init__(self, stream: httpx.AsyncByteStream, watchdog: Watchdog) -> None:
        self._stream = stream
        self._watchdog = watchdog
        self.unread = 0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for data in self._stream:
            self._watchdog.feed()
            self.unread += len(data)
            if self.unread > _MAX_JSON_BYTES:
                raise ReplyTooLargeError
            yield data
        yield b"\n\n"

    async def aclose(self) -> None:
        await self._stream.aclose()
