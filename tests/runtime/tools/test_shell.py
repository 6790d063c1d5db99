import asyncio
import socket
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from runtime.tools import shell
from runtime.tools.shell import run_in_bubblewrap, shell_problem
from runtime.tools.workspace import MAX_WORKSPACE_BYTES


async def bash(code, workspace=None):
    return await run_in_bubblewrap("bash", code, workspace or {})


async def test_bash_changes_the_workspace_even_if_it_then_fails():
    output = await bash("cat d/a; rm d/a; echo new >d/b; echo oops >&2; exit 3", {"d/a": b"one\n", "same": b""})
    assert (output.text, output.is_error, output.stopped) == ("one\noops\nExit status 3.", True, False)
    assert output.changes == {"d/a": None, "d/b": b"new\n"}


async def test_node_gives_what_it_printed_and_its_last_value():
    code = "const fs = require('fs'); fs.writeFileSync('b', 'é'); console.log('hi'); require('./a.json').n + 1"
    output = await run_in_bubblewrap("node", code, {"a.json": b'{"n": 1}'})
    assert (output.text, output.changes) == ("hi\n2\n", {"b": "é".encode()})


@pytest.mark.parametrize("runtime", ["bash", "node"])
async def test_the_home_environment_network_and_other_workspaces_are_out_of_reach(runtime, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("STUDIO_API_KEY", "secret")
    (tmp_path / "key").write_text("secret")
    await bash("echo secret | tee other /tmp/other")
    files = [f"{tmp_path}/key", __file__, "other", "/tmp/other", "/proc/1/environ"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        code = {
            "bash": f"cat {' '.join(files)}; env; echo >/dev/tcp/127.0.0.1/{port}",
            "node": f"""
                for (const file of {files}) try {{ console.log(fs.readFileSync(file, 'utf8')) }} catch {{}}
                console.log(process.env);
                void net.connect({port}, '127.0.0.1').on('connect', () => process.exit())""",
        }
        output = await run_in_bubblewrap(runtime, code[runtime], {})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "refused" in output.text.lower()
    assert "PATH" in output.text
    assert "secret" not in output.text


async def test_links_and_special_files_do_not_come_back(tmp_path):
    (tmp_path / "key").write_text("secret")
    output = await bash(f"ln -sf {tmp_path}/key a; ln -s {tmp_path} folder; mkfifo pipe", {"a": b""})
    assert (output.is_error, output.changes) == (False, {"a": None})


async def test_every_place_is_read_only_or_bounded():
    output = await bash(
        "for d in . /tmp /dev/shm; do for f in a b c; do head -c 7M /dev/zero >$d/$f; done; done; touch /a /dev/a"
    )
    assert (output.text.count("No space left"), output.text.count("Read-only")) == (4, 2)
    assert sum(map(len, output.changes.values())) == MAX_WORKSPACE_BYTES


async def test_a_full_workspace_fits():
    output = await bash("cat * | wc -c", {"a": b"x", "b": b"x" * (MAX_WORKSPACE_BYTES - 1)})
    assert (output.text, output.changes) == (f"{MAX_WORKSPACE_BYTES}\n", {})


async def test_memory_is_bounded():
    output = await run_in_bubblewrap("node", "Buffer.alloc(300e6).length", {})
    assert output.is_error
    assert "allocation failed" in output.text


@pytest.mark.parametrize(
    ("code", "reason"),
    [("yes", "printed more than"), ("truncate -s 9M a", "8 MB"), ("touch {1..1001}", "1,000 files")],
)
async def test_code_past_a_limit_changes_nothing(code, reason):
    output = await bash(f"touch first; {code}")
    assert reason in output.text
    assert (output.stopped, output.changes) == (True, {})


async def test_time_is_bounded(monkeypatch):
    monkeypatch.setattr(shell, "SECONDS", 0.2)
    output = await bash("touch a; sleep 60")
    assert "did not finish" in output.text
    assert (output.stopped, output.changes) == (True, {})


def is_running(name):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if path.read_bytes().startswith(name.encode()):
                return True
    return False


@pytest.mark.parametrize("cancelled", [True, False])
async def test_no_process_outlives_a_call(cancelled):
    name = uuid.uuid4().hex
    call = asyncio.create_task(bash(f"setsid bash -c 'exec -a {name} sleep 60' & {'wait' if cancelled else ''}"))
    async with asyncio.timeout(8):
        if cancelled:
            while not is_running(name):
                await asyncio.wait([call], timeout=0.01)
            call.cancel()
        await asyncio.wait([call])
    assert call.cancelled() if cancelled else not call.result().is_error
    assert not is_running(name)


async def test_nothing_runs_without_bubblewrap(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(shell, "shell_problem", shell_problem.__wrapped__)
    output = await bash(f"echo >{tmp_path}/ran")
    assert (output.is_error, output.text) == (True, "The code was not run: bubblewrap is not installed.")
    assert not (tmp_path / "ran").exists()
