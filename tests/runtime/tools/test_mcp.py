"""The MCP client against real server processes: our own shop, and two of the protocol's reference servers."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from runtime.tools.mcp import McpToolbox, ServerConfig
from runtime.tools.port import OutcomeUnknownError, ToolOutput, ToolRules, ToolUnavailableError
from tests.support.shop import Shop

REFERENCE = Path(__file__).parents[3] / "node_modules" / "@modelcontextprotocol"
TOKEN = 'till-"key"-4471'


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.fixture(params=["stdio", "http"])
async def tools(request, shop):
    with ExitStack() as stack:
        entry = shop.entry(env={"TOKEN": TOKEN, "DEBUG": "3"})
        if request.param == "http":
            entry = {"url": stack.enter_context(shop.over_http(TOKEN)), "headers": {"Authorization": f"Bearer {TOKEN}"}}
        async with McpToolbox({"shop": ServerConfig(**entry)}) as toolbox:
            yield toolbox


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


def refund(tools, order_id):
    return tools.call("shop.refund", {"order_id": order_id, "cents": 5})


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


async def test_listing_and_results(tools, monkeypatch):
    monkeypatch.setenv("STUDIO_API_KEY", "the-studios-own")
    found = await tools.find(["shop.get_*", "shop.refund", "shop.get_order"])
    assert [spec.name for spec in found] == ["shop.get_order", "shop.refund"]
    assert found[1].input_schema["required"] == ["order_id", "cents"]
    assert [await tools.rules(spec.name) for spec in found] == [ToolRules(True), ToolRules(False)]
    for wrong, meant in {"shop.refnd": "shop.refund", "shpo.*": "shop"}.items():
        with pytest.raises(ToolUnavailableError, match=f'Did you mean "{meant}"'):
            await tools.find([wrong])

    assert await tools.call("shop.stock", {}) == ToolOutput('{"teapots":3}')
    assert await tools.call("shop.repeat", {"text": f"{TOKEN}\0{json.dumps(TOKEN)}"}) == ToolOutput(
        '[key]\ufffd"[key]"'
    )
    failure = await tools.call("shop.fail", {"message": f"Bad {TOKEN}"})
    assert failure.is_error
    assert failure.text.endswith("Bad [key]")
    assert "the-studios-own" not in (await tools.call("shop.process", {})).text
    assert len((await tools.call("shop.repeat", {"text": "ab", "times": 2_000_000})).text) == 4_000_000
    assert "did run" in (await tools.call("shop.repeat", {"text": "a", "times": 4_000_001})).text
    with pytest.raises(ToolUnavailableError, match="not valid Unicode"):
        await tools.call("shop.repeat", {"text": "\ud800"})

    await tools.call("shop.add_tool", {"name": "again"})
    async with asyncio.timeout(30):
        while "shop.again" not in [spec.name for spec in await tools.find(["shop.*"])]:  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_a_call_is_sent_at_most_once(tools, shop):
    server = tools.servers["shop"]
    patient = asyncio.create_task(refund(tools, "held-long"))
    await until(shop.calls)
    usual = server.config
    server.configure(usual.model_copy(update={"timeout": 0.5}))
    with pytest.raises(OutcomeUnknownError, match=r"within 0\.5 s"):
        await refund(tools, "held-short")
    server.configure(usual)
    assert not (await refund(tools, "next")).is_error
    shop.release()
    assert await patient == ToolOutput("Refunded 5 cents.")

    with pytest.raises(OutcomeUnknownError):
        await refund(tools, "crash")
    assert await tools.find(["shop.refund"])
    if usual.url:
        with pytest.raises(ToolUnavailableError, match="Connecting to it failed"):
            await refund(tools, "unsent")
    else:
        assert not (await tools.call("shop.stock", {})).is_error
    assert shop.calls() == [f"refund {order} 5" for order in ("held-long", "held-short", "next", "crash")]


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"command": "no such program"}, "was not found"),
        ({"command": "true"}, "process ended"),
        ({"command": "true", "cwd": "/no/such/place"}, "not a directory"),
        ({"command": "sh", "args": ["-c", "cat >/dev/null"], "timeout": 0.2}, "did not answer"),
    ],
)
async def test_a_server_that_does_not_start(entry, reason):
    async with McpToolbox({"shop": ServerConfig(**entry)}) as tools:
        with pytest.raises(ToolUnavailableError, match=reason):
            await refund(tools, "A")


PAGED = """
import json, sys
pages = json.loads(sys.argv[1])
hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "p", "version": "1"}}
for asked in map(json.loads, sys.stdin):
    reply = {"error": {"code": -32601, "message": "No such method."}}
    if asked["method"] == "initialize":
        reply = {"result": hello}
    elif asked["method"] == "tools/list":
        names, following = pages[asked.get("params", {}).get("cursor", "first")]
        tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
        reply = {"result": {"tools": tools, "nextCursor": following}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""


def paged(**pages):
    """A server whose list of tools has these pages, each its tools' names and the next page's."""
    return McpToolbox({"paged": ServerConfig(command=sys.executable, args=["-c", PAGED, json.dumps(pages)])})


async def test_a_list_of_tools_in_several_pages():
    async with paged(first=(["a", "b"], "empty"), empty=([], "last"), last=(["c"], None)) as tools:
        assert [spec.name for spec in await tools.find(["paged.*"])] == ["paged.a", "paged.b", "paged.c"]
    async with paged(first=(["a"], "empty"), empty=([], "empty")) as tools:
        with pytest.raises(ToolUnavailableError, match="leads back to a page"):
            await tools.find(["paged.*"])


async def test_a_command_that_ignores_its_input_ends_with_a_killed_parent(tmp_path):
    noted = tmp_path / "pid"
    program = f"""
import asyncio
from runtime.tools.mcp import McpToolbox, ServerConfig
config = ServerConfig(command="sh", args=["-c", "echo $$ > {noted}; exec sleep 100"])
asyncio.run(McpToolbox(dict(deaf=config)).find(["deaf.*"]))
"""
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", program)
    try:
        await until(lambda: noted.exists() and noted.read_text())
        assert is_running(int(noted.read_text()))
    finally:
        parent.kill()
        await parent.wait()
    await until(lambda: not is_running(int(noted.read_text())))


async def test_the_reference_servers_on_stdio(tmp_path):
    files = ServerConfig(
        command="node", args=[str(REFERENCE / "server-filesystem/dist/index.js"), "."], cwd=str(tmp_path)
    )
    everything = ServerConfig(command="node", args=[str(REFERENCE / "server-everything/dist/index.js")])
    async with McpToolbox({"files": files, "all": everything}) as tools:
        await check_everything(tools)
        note = {"path": str(tmp_path / "note.txt")}
        assert (await tools.rules("files.write_file")).needs_confirming
        assert not (await tools.rules("files.read_text_file")).needs_confirming
        assert (await tools.call("files.read_text_file", note)).is_error
        await tools.call("files.write_file", {**note, "content": "héllo"})
        assert await tools.call("files.read_text_file", note) == ToolOutput("héllo")


async def test_a_reference_server_on_http_that_restarts():
    # The server would listen on every interface, so it is handed a socket on the loopback address instead.
    program = f"""
import net from "node:net";
const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function () {{ return listen.call(this, {{ fd: Number(process.env.SOCKET) }}); }};
await import("{(REFERENCE / "server-everything/dist/transports/streamableHttp.js").as_uri()}");
"""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = ServerConfig(url=f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
        options = {"env": {**os.environ, "SOCKET": str(listener.fileno())}, "pass_fds": [listener.fileno()]}
        tools = McpToolbox({"all": config})
        for is_last in (False, True):
            server = await asyncio.create_subprocess_exec("node", "--input-type=module", "-e", program, **options)
            try:
                await tools.servers["all"].tools(refresh=True)
                await check_everything(tools)
            finally:
                if is_last:
                    await tools.aclose()
                server.kill()
                await server.wait()


async def check_everything(tools):
    assert {"all.echo", "all.get-sum"} <= {spec.name for spec in await tools.find(["all.*"])}
    echoes = await asyncio.gather(*(tools.call("all.echo", {"message": str(number)}) for number in range(20)))
    assert [echo.text for echo in echoes] == [f"Echo: {number}" for number in range(20)]
    assert "[image content omitted]" in (await tools.call("all.get-tiny-image", {})).text
    assert (await tools.call("all.get-sum", {"a": "one"})).is_error
