"""The MCP servers that are set up, and the tools on them that each user may call."""

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from weakref import WeakSet

from django.conf import settings

from runtime.tools.mcp import McpServer, ServerConfig, loop
from runtime.tools.mcp.toolbox import ServerToolbox, unknown_server
from runtime.tools.port import ToolRules, ToolSpec, ToolUnavailableError
from studio import sql
from studio.accounts.models import User
from studio.tools.config_file import config_file
from studio.tools.models import StoredServer

Servers = Mapping[str, McpServer]

_current: dict[str, McpServer] = {}
_alive: WeakSet[McpServer] = WeakSet()  # Also the removed ones that still have a call in flight.
_lock = threading.Lock()


def server_configs() -> dict[str, ServerConfig]:
    """The file's server takes the place of a stored one of the same name."""
    return {stored.name: stored.config() for stored in sql.objects(StoredServer)} | config_file().servers


def servers() -> Servers:
    """A server stays the same object for as long as it has its name, so runs share its connection."""
    with _lock:  # It covers the query, so that older settings never replace newer ones.
        configs = server_configs()
        for name in _current.keys() - configs.keys():
            _current.pop(name).remove()
        for name, config in configs.items():
            if name not in _current:
                _current[name] = McpServer(name, config)
                _alive.add(_current[name])
            _current[name].configure(config)
        return dict(_current)


async def close_tool_connections() -> None:
    await asyncio.gather(*(server.aclose() for server in list(_alive)))


def may_call(user: User, config: ServerConfig) -> bool:
    if config.users is None:
        return user.is_operator
    return config.users == "*" or user.username in config.users


class UserToolbox(ServerToolbox):
    """The tools of a run's owner. It asks its callables on each use, so that a change reaches a run that is going."""

    def __init__(
        self, load_user: Callable[[], User], servers: Callable[[], Servers], is_own_ladder: Callable[[], bool]
    ) -> None:
        self._load_user, self._servers, self._is_own_ladder = load_user, servers, is_own_ladder

    @property
    def allows_shell(self) -> bool:
        return bool(settings.STUDIO_SHELL == "bubblewrap")

    def server_of(self, tool: str) -> McpServer:
        user, known = self._load_user(), self._servers()
        if (server := known.get(tool.partition(".")[0])) is None:
            raise unknown_server(tool, [name for name, each in known.items() if may_call(user, each.config)])
        if not may_call(user, server.config):
            raise ToolUnavailableError(
                f'{user.username} may not call the MCP server "{server.name}". Ask an operator for access to it.'
            )
        return server

    async def rules(self, tool: str) -> ToolRules:
        rules = await super().rules(tool)
        return replace(rules, confirm="writes") if rules.confirm == "never" and not self._is_own_ladder() else rules


def find_tools(user: User, patterns: Sequence[str]) -> list[ToolSpec]:
    """Raises `ToolUnavailableError`. It may wait for a server, so call it outside any transaction."""
    return loop.submit(_toolbox(user, is_own_ladder=True).find(patterns)).result() if patterns else []


def tool_rules(user: User, tool: str, *, is_own_ladder: bool) -> ToolRules:
    """Raises `ToolUnavailableError`. It may wait for a server, so call it outside any transaction."""
    return loop.submit(_toolbox(user, is_own_ladder=is_own_ladder).rules(tool)).result()


def approvers_of(server_name: str) -> list[str] | None:
    return approvers_by_server().get(server_name)


def approvers_by_server() -> dict[str, list[str]]:
    return {name: list(config.approvers) for name, config in server_configs().items() if config.approvers}


def _toolbox(user: User, *, is_own_ladder: bool) -> UserToolbox:
    current = servers()
    return UserToolbox(lambda: user, lambda: current, lambda: is_own_ladder)
