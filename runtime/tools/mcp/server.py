"""One MCP server as a process sees it: its settings, its last listing, and a connection that is reopened as needed."""

import asyncio
import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from pydantic_core import to_json

from runtime.ladder.wording import quote, suggest
from runtime.providers.port import JsonObject
from runtime.tools.mcp import loop
from runtime.tools.mcp.config import ServerConfig
from runtime.tools.port import ToolOutput, ToolRules, ToolSpec, ToolUnavailableError

if TYPE_CHECKING:
    from runtime.tools.mcp.connection import Connection

RELIST_SECONDS = 2
"""An unknown name asks for a new listing at most this often."""
PROBE_SECONDS = 5
"""How long an open connection has to show that it still works."""


@dataclass(frozen=True, slots=True)
class ListedTool:
    spec: ToolSpec
    rules: ToolRules


class McpServer:
    """The public methods work from any thread or event loop. Tools are named in full, as `server.tool`."""

    def __init__(self, name: str, config: ServerConfig) -> None:
        self.name, self.config = name, config
        self._connection: Connection | None = None
        self._unclosed: dict[asyncio.Task[None], Connection] = {}
        self._refreshing: asyncio.Task[Connection] | None = None
        self._tools: dict[str, tuple[ToolSpec, bool]] | None = None
        self._listed_at = -math.inf
        self._is_removed = False

    def configure(self, config: ServerConfig) -> None:
        """The connection is kept unless it depends on what changed. Calls in flight finish either way."""
        previous, self.config = self.config, config
        if previous.endpoint != config.endpoint:
            loop.submit(self._retire_if_outdated())

    def remove(self) -> None:
        """Refuse new calls, and disconnect once those in flight have ended."""
        self._is_removed = True
        loop.submit(self._retire_if_outdated())

    async def aclose(self) -> None:
        """Disconnect now, and wait for a command to end. The next use connects again."""
        await loop.run(self._close())

    async def tools(self, *, refresh: bool = False) -> list[ListedTool]:
        """With `refresh` the server has to answer. Otherwise its last listing stands in while it is down."""
        return await loop.run(self._list(refresh))

    async def find(self, pattern: str) -> list[ToolSpec]:
        return await loop.run(self._find(pattern))

    async def rules(self, tool: str) -> ToolRules:
        # Each call asks, and the trip to the connections' thread costs far more than the answer.
        if self._listing_is_current() and (listed := (self._tools or {}).get(tool)):
            return ToolRules(listed[1], self.config.confirm)
        return await loop.run(self._rules(tool))

    async def call(self, tool: str, arguments: JsonObject) -> ToolOutput:
        return await loop.run(self._call(tool, arguments))

    async def _list(self, refresh: bool) -> list[ListedTool]:
        await (self._connected(refresh=True) if refresh else self._update_listing())
        listed = (self._tools or {}).values()
        return [ListedTool(spec, ToolRules(read_only, self.config.confirm)) for spec, read_only in listed]

    async def _find(self, pattern: str) -> list[ToolSpec]:
        await self._update_listing()
        if not self._matching(pattern) and self._may_relist():
            await self._update_listing(refresh=True)
        if found := self._matching(pattern):
            return found
        raise self._unknown(pattern)

    async def _rules(self, tool: str) -> ToolRules:
        _, read_only = await self._serving(tool)
        return ToolRules(read_only, self.config.confirm)

    async def _call(self, tool: str, arguments: JsonObject) -> ToolOutput:
        try:
            to_json(arguments)  # Failing inside the transport would end everyone's calls.
        except ValueError:
            raise ToolUnavailableError("The arguments are nested too deeply or are not valid Unicode.") from None
        connection, _ = await self._serving(tool)
        return await connection.call(tool.partition(".")[2], arguments, self.config.timeout)

    async def _serving(self, tool: str) -> tuple["Connection", bool]:
        connection = await self._connected()
        if tool not in (self._tools or {}) and self._may_relist():
            connection = await self._connected(refresh=True)
        if not self._tools or tool not in self._tools:
            raise self._unknown(tool)
        return connection, self._tools[tool][1]

    def _matching(self, pattern: str) -> list[ToolSpec]:
        glob = re.sub(r"[?\[]", r"[\g<0>]", pattern)  # Only `*` is special.
        return [spec for name, (spec, _) in (self._tools or {}).items() if fnmatchcase(name, glob)]

    def _listing_is_current(self) -> bool:
        """Works from any thread. A connection is ready again once a refresh starts, so that is checked last."""
        connection = self._connection
        if self._is_removed or not connection or connection.config.endpoint != self.config.endpoint:
            return False
        return connection.is_ready and self._refreshing is not None and self._refreshing.done()

    def _may_relist(self) -> bool:
        return time.monotonic() - self._listed_at > RELIST_SECONDS

    def _unknown(self, tool: str) -> ToolUnavailableError:
        hint = suggest(tool, self._tools or ())
        return ToolUnavailableError(f'The MCP server "{self.name}" has no tool {quote(tool)}.{hint}')

    async def _update_listing(self, refresh: bool = False) -> None:
        if self._tools is None:
            await self._connected()
            return
        with suppress(ToolUnavailableError, TimeoutError):
            async with asyncio.timeout(PROBE_SECONDS):
                await self._connected(refresh)

    async def _connected(self, refresh: bool = False) -> "Connection":
        if self._is_removed:
            raise ToolUnavailableError(f'The MCP server "{self.name}" has been removed.')
        await self._retire_if_outdated()
        if self._refreshing is None or self._refreshing.done():
            if self._connection and self._connection.is_ready and not refresh:
                return self._connection
            # One attempt serves everyone who is waiting, and outlives any of them.
            self._refreshing = asyncio.create_task(self._refresh())
            self._refreshing.add_done_callback(lambda task: task.cancelled() or task.exception())
        connection = await asyncio.shield(self._refreshing)
        if connection.is_retired:
            raise ToolUnavailableError(f'The MCP server "{self.name}" was disconnected. Try again.')
        return connection

    async def _refresh(self) -> "Connection":
        from runtime.tools.mcp.connection import Connection

        if self._connection and not self._connection.is_retired:
            with suppress(ToolUnavailableError):
                return await self._relist(self._connection, min(self.config.timeout, PROBE_SECONDS))
        self._connection = connection = Connection(self.name, self.config)
        self._unclosed[connection.task] = connection
        connection.task.add_done_callback(self._unclosed.pop)
        return await self._relist(connection, self.config.timeout)

    async def _relist(self, connection: "Connection", seconds: float) -> "Connection":
        self._tools = {spec.name: (spec, read_only) for spec, read_only in await connection.list_tools(seconds)}
        self._listed_at = time.monotonic()
        return connection

    async def _retire_if_outdated(self) -> None:
        if self._connection and (self._is_removed or self._connection.config.endpoint != self.config.endpoint):
            self._connection.retire()
            self._connection = self._tools = None

    async def _close(self) -> None:
        while self._unclosed:
            for connection in self._unclosed.values():
                connection.close()
            await asyncio.wait(list(self._unclosed))
