"""One session with one MCP server. Everything here runs on the loop in `loop.py`."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio
import httpx2
from mcp import Client, ConnectionClosedError, MCPError, types
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost

from runtime.ladder.wording import shorten
from runtime.providers.port import JsonObject
from runtime.tools.mcp.config import ServerConfig
from runtime.tools.mcp.results import Redactor, result_text
from runtime.tools.mcp.transports import HttpStatusError, open_transport
from runtime.tools.port import OutcomeUnknownError, ToolOutput, ToolSpec, ToolUnavailableError

logger = logging.getLogger(__name__)

MAX_TOOLS = 5000
_CLOSING_SECONDS = 5
_RESUBSCRIBE_SECONDS = 10
_HTTP_IDLE_SECONDS = 5


class Connection:
    def __init__(self, name: str, config: ServerConfig) -> None:
        self.name, self.config = name, config
        self.is_retired = False
        """It takes no new calls, and closes when the last one ends."""
        self.is_in_doubt = False
        """The tools have changed, or a call went unanswered. A new listing settles both."""
        self._redactor = Redactor(config)
        self._requests = 0
        self._answered_at = time.monotonic()
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._scope = anyio.CancelScope()
        self.task = asyncio.create_task(self._hold())

    @property
    def is_ready(self) -> bool:
        # Nothing shows that an idle HTTP server has restarted and forgotten the session.
        is_idle = bool(self.config.url) and time.monotonic() - self._answered_at > _HTTP_IDLE_SECONDS
        return not (self.is_retired or self.is_in_doubt or is_idle)

    def retire(self) -> None:
        self.is_retired = True
        if not self._requests:
            self.close()

    def close(self) -> None:
        self.is_retired = True
        if not self._closing.is_set():
            self._closing.set()
            self._scope.deadline = anyio.current_time() + (_CLOSING_SECONDS if self._client.done() else 0)

    async def list_tools(self, seconds: float) -> list[tuple[ToolSpec, bool]]:
        """Each tool, and whether it is read-only. A connection that cannot list its tools is retired."""
        self.is_in_doubt = False
        try:
            with self._request():
                async with asyncio.timeout(seconds):
                    tools = await self._all_pages(await asyncio.shield(self._client))
        except Exception as error:
            self.retire()
            reason = self._explain(error, seconds)
            raise ToolUnavailableError(f'The MCP server "{self.name}" cannot be reached. {reason}') from None
        self._answered_at = time.monotonic()
        return [(self._spec(tool), bool(tool.annotations and tool.annotations.read_only_hint)) for tool in tools]

    async def call(self, tool: str, arguments: JsonObject, seconds: float) -> ToolOutput:
        try:
            with self._request():
                async with asyncio.timeout(seconds):
                    # `Client.call_tool` sends some calls a second time. The session's never does.
                    result = await self._client.result().session.call_tool(tool, arguments, allow_input_required=True)
        except Exception as error:
            return self._failed(f"{self.name}.{tool}", error, seconds)
        self._answered_at = time.monotonic()
        if not isinstance(result, types.CallToolResult):
            return ToolOutput("The tool asked for more input during the call, which is not supported.", is_error=True)
        return self._redactor.output(result_text(result), result.is_error)

    def _failed(self, tool: str, error: Exception, seconds: float) -> ToolOutput:
        if isinstance(error, MCPError) and _is_reply(error):
            return self._redactor.output(error.message, is_error=True)
        self.is_in_doubt = True
        cause, reason = error.__cause__, self._explain(error, seconds)
        # A GET that fails to connect was resuming the reply to a call that had been sent.
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout) and cause.request.method == "POST":
            raise ToolUnavailableError(f'The MCP server "{self.name}" cannot be reached. {reason}') from None
        if isinstance(cause, HttpStatusError) and cause.status < 500 and cause.status not in (408, 499):
            return ToolOutput(f'The MCP server "{self.name}" refused the call. {reason}', is_error=True)
        raise OutcomeUnknownError(f'The call to "{tool}" was sent, but no result came back. {reason}') from None

    @contextmanager
    def _request(self) -> Iterator[None]:
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1
            if self.is_retired:
                self.retire()

    async def _hold(self) -> None:
        """The SDK's client has to be entered and left by one task."""
        client = Client(
            open_transport(self.config, self.retire),
            client_info=types.Implementation(name="ladder-studio", version="1"),
            message_handler=self._notified,
            validate_tool_results=False,
            cache=None,
        )
        failure: Exception = ConnectionError("The connection was closed")
        try:
            with self._scope:
                async with client, anyio.create_task_group() as tasks:
                    tasks.start_soon(self._subscribe, client)
                    self._client.set_result(client)
                    await self._closing.wait()
                    tasks.cancel_scope.cancel()
        except Exception as error:
            logger.debug("The connection to the MCP server %s failed.", self.name, exc_info=True)
            failure = error
        finally:
            self.is_retired = True
            if not self._client.done():
                self._client.set_exception(failure)
                self._client.exception()  # Marks it as seen, in case nobody is waiting any more.

    async def _notified(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self.is_in_doubt = True

    async def _subscribe(self, client: Client) -> None:
        """Since the protocol of 2026-07-28, a server announces changes only to those who ask."""
        tools = client.server_capabilities.tools
        with suppress(ListenNotSupportedError):
            while tools and tools.list_changed:
                with suppress(MCPError, SubscriptionLost):
                    async with client.listen(tools_list_changed=True) as changes:
                        async for _ in changes:
                            self.is_in_doubt = True
                self.is_in_doubt = True
                await anyio.sleep(_RESUBSCRIBE_SECONDS)

    async def _all_pages(self, client: Client) -> list[types.Tool]:
        page = await client.list_tools()
        tools, cursors = list(page.tools), set[str]()
        while page.next_cursor and len(tools) <= MAX_TOOLS:
            if page.next_cursor in cursors:
                raise ValueError("Its list of tools leads back to a page that it has already sent")
            cursors.add(page.next_cursor)
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        if len(tools) > MAX_TOOLS:
            raise ValueError(f"It lists more than {MAX_TOOLS:,} tools")
        return [tool for tool in tools if tool.name.isprintable()]

    def _spec(self, tool: types.Tool) -> ToolSpec:
        description, schema = self._redactor.text(tool.description or ""), self._redactor.schema(tool.input_schema)
        return ToolSpec(name=f"{self.name}.{tool.name}", description=description, input_schema=schema)

    def _explain(self, error: BaseException, seconds: float) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return f"It did not answer within {seconds:g} s."
        if isinstance(error, ConnectionClosedError):
            if self.config.command:
                return "Its process ended. The studio's log has what it printed."
            error = error.__cause__ or error
        if isinstance(error, HttpStatusError) and error.status in (401, 403):
            return f"{error}. Ask an operator to check its headers."
        # The libraries' messages can hold the address, which is for operators alone.
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            return "Its TLS certificate is not trusted." if "CERTIFICATE" in str(error) else "Connecting to it failed."
        if isinstance(error, httpx2.TransportError):
            return "The connection was lost."
        if isinstance(error, MCPError) and error.message.startswith("Redirect to"):
            return "It redirects to another address, which has to be its URL instead."
        words = self._redactor.text(str(error)).partition("\n")[0] or type(error).__name__
        return f"{shorten(words, 300).removesuffix('.')}."


def _is_reply(error: MCPError) -> bool:
    """Whether the server answered the call. The SDK also raises `MCPError` for an answer that is lost or unreadable."""
    is_cut_off = error.code == types.CONNECTION_CLOSED and error.message.startswith(("Connection closed", "SSE stream"))
    return not (isinstance(error, ConnectionClosedError) or is_cut_off or error.code == types.PARSE_ERROR)
