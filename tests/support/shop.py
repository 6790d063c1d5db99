"""An MCP server for tests, and `Shop`, which sets it up and watches it.

As a script it serves stdio, or Streamable HTTP on the listening socket whose descriptor is its argument. Each call of
`get_order` or `refund` adds a line to the file that SHOP_LOG names. For an order whose id starts with "held", the call
then waits for `Shop.release`. One that starts with "slow" takes a moment before its line, and another after it. For the
order "crash", the server exits.
"""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

SLOW_SECONDS = 0.1


class Shop:
    def __init__(self, directory):
        self.log = Path(directory) / "shop.log"
        self.config_path = Path(directory) / "mcp.json"
        self.reset()

    def entry(self, env=None, **settings):
        """Its entry under `mcpServers`, on stdio."""
        environment = {"SHOP_LOG": str(self.log), **(env or {})}
        return {"command": sys.executable, "args": ["-P", __file__], "env": environment, **settings}

    def write_config(self, **settings):
        """Write a file for STUDIO_MCP_CONFIG in which it is "shop", as in `write_config(users="*")`."""
        draft = self.config_path.with_suffix(".new")
        draft.write_text(json.dumps({"mcpServers": {"shop": self.entry(**settings)}}))
        return str(draft.replace(self.config_path))

    @contextmanager
    def over_http(self, token=""):
        """Yields its URL. With a token, it refuses requests that lack `Authorization: Bearer <token>`."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            command = [sys.executable, "-P", __file__, str(listener.fileno())]
            environment = {"SHOP_LOG": str(self.log), "SHOP_TOKEN": token}
            process = subprocess.Popen(command, env=environment, pass_fds=[listener.fileno()])
        try:
            yield url
        finally:
            process.kill()
            process.wait()

    def calls(self):
        """Lines like "get_order A-17" and "refund A-17 500"."""
        return self.log.read_text().splitlines()

    def release(self):
        """Let held calls go, now and until `reset`."""
        self.log.with_suffix(".released").touch()

    def reset(self):
        self.log.write_text("")
        self.log.with_suffix(".released").unlink(missing_ok=True)


def build():
    import anyio
    from mcp.server import MCPServer
    from mcp.server.mcpserver import Context
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import CallToolResult, ToolAnnotations

    server = MCPServer("shop", log_level="CRITICAL")
    read_only = server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
    log = Path(os.environ["SHOP_LOG"])

    async def record(tool, order_id, *rest):
        if is_slow := order_id.startswith("slow"):
            await anyio.sleep(SLOW_SECONDS)
        async with await anyio.open_file(log, "a") as lines:
            await lines.write(" ".join(map(str, (tool, order_id, *rest))) + "\n")
        if is_slow:
            await anyio.sleep(SLOW_SECONDS)
        if order_id == "crash":
            os._exit(1)
        while order_id.startswith("held") and not log.with_suffix(".released").exists():  # noqa: ASYNC110
            await anyio.sleep(0.02)

    @read_only
    async def get_order(order_id: str):
        """Look up what an order holds."""
        await record("get_order", order_id)
        return f"Order {order_id} holds a teapot."

    @server.tool(structured_output=False)
    async def refund(order_id: str, cents: int):
        """Return money to the customer."""
        await record("refund", order_id, cents)
        return f"Refunded {cents} cents."

    @read_only
    async def fail(message: str = "The till is jammed."):
        """Always gives an error."""
        raise ToolError(message)

    @read_only
    async def stock():
        """Gives structured content and no text."""
        return CallToolResult(content=[], structured_content={"teapots": 3})

    @read_only
    async def repeat(text: str, times: int = 1):
        """Gives the text back."""
        return text * times

    @read_only
    async def process():
        """Gives the server's process id and environment."""
        return json.dumps({"pid": os.getpid(), "env": dict(os.environ)})

    @server.tool(structured_output=False)
    async def add_tool(name: str, context: Context):
        """Offers `repeat` under another name."""
        server.add_tool(repeat, name=name)
        await context.notify_tools_changed()
        return "Added."

    return server


def serve_http(server, descriptor):
    import uvicorn

    app, token = server.streamable_http_app(), os.environ["SHOP_TOKEN"]
    expected = f"Bearer {token}".encode()

    async def guarded(scope, receive, send):
        if token and scope["type"] == "http" and dict(scope["headers"]).get(b"authorization") != expected:
            await send({"type": "http.response.start", "status": 401})
            await send({"type": "http.response.body"})
        else:
            await app(scope, receive, send)

    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    if sys.argv[1:]:
        serve_http(build(), int(sys.argv[1]))
    else:
        build().run()
