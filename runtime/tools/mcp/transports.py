"""Opens the SDK's two transports in a way that shows when a connection is lost and what became of a request."""

import os
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TextIO, cast

import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import JSONRPCError
from pydantic import ValidationError

from runtime.tools.mcp.config import ServerConfig

# A killed studio cannot stop its children, and not every server exits when its input closes. So a subshell outlives
# the `exec`, and ends the server's process group once the studio or the server has gone.
_SUPERVISED = """
(
  while kill -0 $PPID && kill -0 $$; do command -p sleep 1; done
  trap '' TERM; kill -s TERM -- -$$; command -p sleep 1; kill -s KILL -- -$$
) </dev/null >/dev/null 2>&1 &
exec "$@"
"""


class HttpStatusError(httpx2.RequestError):
    """An HTTP error with no JSON-RPC reply. The SDK would make one up, and a proxy's 504 would pass for an answer."""

    def __init__(self, response: httpx2.Response) -> None:
        super().__init__(f"It answered with HTTP status {response.status_code}", request=response.request)
        self.status = response.status_code


def open_transport(config: ServerConfig, on_lost: Callable[[], None]) -> AbstractAsyncContextManager[Any]:
    return _http(config, on_lost) if config.url else _stdio(config, on_lost)


@asynccontextmanager
async def _stdio(config: ServerConfig, on_lost: Callable[[], None]) -> AsyncIterator[Any]:
    command, cwd = _locate(config)
    # The SDK adds only HOME, LOGNAME, PATH, SHELL, TERM and USER to `env`.
    arguments = ["-c", _SUPERVISED, "mcp", command, *config.args]
    parameters = StdioServerParameters(command="/bin/sh", args=arguments, env=config.env, cwd=cwd)
    async with stdio_client(parameters, errlog=cast(TextIO, sys.__stderr__)) as (incoming, outgoing):
        yield _Watched(incoming, on_lost), outgoing


def _locate(config: ServerConfig) -> tuple[str, Path]:
    cwd = Path(config.cwd).expanduser().absolute()
    if not cwd.is_dir():
        raise FileNotFoundError('Its "cwd" is not a directory')
    command = str(cwd / Path(config.command).expanduser()) if os.sep in config.command else config.command
    if not shutil.which(command, path=config.env.get("PATH")):
        raise FileNotFoundError('Its "command" was not found. It names one program, whose arguments go in "args"')
    return command, cwd


class _Watched:
    """A stream of incoming messages that reports its end, which the SDK shows only by failing the next request."""

    def __init__(self, stream: Any, on_end: Callable[[], None]) -> None:
        self._stream, self._on_end = stream, on_end
        self.receive, self.aclose = stream.receive, stream.aclose

    def __aiter__(self) -> Any:
        return aiter(self._stream)

    async def __aenter__(self) -> "_Watched":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._on_end()
        await self.aclose()


@asynccontextmanager
async def _http(config: ServerConfig, on_lost: Callable[[], None]) -> AsyncIterator[Any]:
    async def check(response: httpx2.Response) -> None:
        request = response.request
        # Older servers refuse discovery in many ways, and the SDK then tries their handshake.
        if request.method != "POST" or not response.is_error or request.headers.get("mcp-method") == "server/discover":
            return
        if response.status_code in (400, 404) and "mcp-session-id" in request.headers:
            on_lost()
        with suppress(ValidationError):
            if JSONRPCError.model_validate_json(await response.aread()).id is not None:
                return
        raise HttpStatusError(response)

    client = httpx2.AsyncClient(
        headers=config.headers,
        # Each request has its own deadline. This one tells a host that is out of reach from a call that hangs.
        timeout=httpx2.Timeout(None, connect=min(config.timeout / 2, 10)),
        # Servers commonly close an idle socket after 5 s, and a call sent just then would have an unknown outcome.
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=1.5),
        event_hooks={"response": [check]},
    )
    async with (
        client,
        streamable_http_client(
            config.url, http_client=client, max_sse_event_size=None, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams
