import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from runtime.ladder.wording import quote, suggest
from runtime.providers.port import JsonObject
from runtime.tools.mcp.config import ServerConfig, read_config
from runtime.tools.mcp.server import McpServer
from runtime.tools.port import ToolOutput, ToolRules, ToolSpec, ToolUnavailableError


class ServerToolbox:
    """A `Toolbox` that passes each request to the server that the tool's name starts with."""

    def server_of(self, tool: str) -> McpServer:
        raise NotImplementedError

    async def find(self, patterns: Sequence[str]) -> list[ToolSpec]:
        servers = [self.server_of(pattern) for pattern in patterns]
        found = await asyncio.gather(*map(McpServer.find, servers, patterns))
        return list({spec.name: spec for specs in found for spec in specs}.values())

    async def rules(self, tool: str) -> ToolRules:
        return await self.server_of(tool).rules(tool)

    async def call(self, tool: str, arguments: JsonObject) -> ToolOutput:
        return await self.server_of(tool).call(tool, arguments)


class McpToolbox(ServerToolbox):
    """The tools of some MCP servers, for a run in plain Python. Use it with `async with`, or call `aclose`."""

    def __init__(self, servers: Mapping[str, ServerConfig], *, allows_shell: bool = False) -> None:
        self.servers = {name: McpServer(name, config) for name, config in servers.items()}
        self.allows_shell = allows_shell

    @classmethod
    def from_file(cls, path: str | Path, *, allows_shell: bool = False) -> Self:
        """Raises `ValueError` if anything in the file is wrong."""
        config = read_config(path)
        if config.problems:
            raise ValueError(f"{path}: {' '.join(config.problems)}")
        return cls(config.servers, allows_shell=allows_shell)

    def server_of(self, tool: str) -> McpServer:
        if server := self.servers.get(tool.partition(".")[0]):
            return server
        raise unknown_server(tool, list(self.servers))

    async def aclose(self) -> None:
        await asyncio.gather(*(server.aclose() for server in self.servers.values()))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


def unknown_server(tool: str, known: Sequence[str]) -> ToolUnavailableError:
    name = tool.partition(".")[0]
    hint = suggest(name, known) or " Ask an operator to add it."
    return ToolUnavailableError(f"There is no MCP server {quote(name)} for the tool {quote(tool)}.{hint}")
