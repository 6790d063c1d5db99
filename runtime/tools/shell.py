"""The sandbox for `bash` and `node`: bubblewrap, with the system's programs and a workspace in memory."""

import asyncio
import json
import mmap
import os
import shutil
import signal
import subprocess
import sys
from contextlib import AsyncExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Literal

from runtime.providers.text import storable
from runtime.tools.limits import CODE_TOO_LONG, MAX_CODE_CHARACTERS, MAX_PRINTED_BYTES, result_text, stopped
from runtime.tools.port import ToolOutput, Workspace
from runtime.tools.shell_files import MountedWorkspace
from runtime.tools.workspace import MAX_WORKSPACE_BYTES, MOUNT_POINT

SECONDS = 10
MEMORY_MB = 256
MAX_PROCESSES = 64
SCRATCH_BYTES = 16 * 2**20
"""For each of /tmp and /dev/shm."""

_SHARED_HELP = (
    "It starts in your workspace, whose files are all that lasts between calls. There is no network, and nothing "
    "can be installed."
)
SHELL_HELP = {
    "bash": f"The code is a bash script with the system's usual programs. {_SHARED_HELP} You get back what it printed.",
    "node": (
        f"The code is a Node.js script. Use require() for modules, and await only in functions. {_SHARED_HELP} "
        "You get back what it printed and the value of its last expression."
    ),
}

# Not /usr as a whole: applications and their settings are often kept in /usr/local and /usr/src.
_SYSTEM = (
    *("/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"),
    *("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share"),
)
_COMMANDS = {
    "bash": "bash /tmp/code",
    "node": """node -e '{
        const value = (0, eval)(require("fs").readFileSync("/tmp/code", "utf8") + "\\n//# sourceURL=code.js");
        if (value !== undefined && !(value instanceof Promise)) console.log(value);
    }'""",
}


@cache
def shell_problem() -> str | None:
    """Why bubblewrap cannot run here. The first call starts a sandbox to find out."""
    if sys.platform != "linux":
        return "bubblewrap runs only on Linux."
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed."
    try:
        trial = subprocess.run(
            [*_bubblewrap({}), "bash", "-c", ":"], env={}, capture_output=True, text=True, timeout=30, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as failure:
        return f"bubblewrap cannot start a sandbox: {failure}"
    return f"bubblewrap cannot start a sandbox: {trial.stderr.strip()}" if trial.returncode else None


async def run_in_bubblewrap(runtime: Literal["bash", "node"], code: str, workspace: Workspace) -> ToolOutput:
    if len(code) > MAX_CODE_CHARACTERS:
        return CODE_TOO_LONG
    if problem := await asyncio.to_thread(shell_problem):
        return ToolOutput(f"The code was not run: {problem}", is_error=True)
    if runtime == "node" and not shutil.which("node"):
        return ToolOutput("The code was not run: node is not installed.", is_error=True)
    printed = bytearray()
    async with AsyncExitStack() as stack:
        try:
            async with asyncio.timeout(SECONDS):
                process, files = await _start(runtime, workspace, stack)
                assert process.stdin
                assert process.stdout
                await files.fill(workspace)
                process.stdin.write(storable(code).encode())
                process.stdin.close()
                while chunk := await process.stdout.read(2**16):
                    printed += chunk
                    if len(printed) > MAX_PRINTED_BYTES:
                        return stopped(printed.decode(errors="replace"), "The code printed more than 1 MB.")
                status = await process.wait()
            changes = await files.changes(workspace)
        except TimeoutError:
            return stopped(printed.decode(errors="replace"), f"The code did not finish within {SECONDS} s.")
        except OSError as failure:
            return stopped(printed.decode(errors="replace"), f"The sandbox stopped. {failure}")
    text = result_text(printed.decode(errors="replace"), f"Exit status {status}." if status else "")
    return ToolOutput(text, is_error=bool(status), changes=changes)


async def _start(
    runtime: str, workspace: Workspace, stack: AsyncExitStack
) -> tuple[asyncio.subprocess.Process, MountedWorkspace]:
    """A sandbox that is ready and waits for its code on standard input. It ends with `stack`."""
    script = (
        f"ulimit -d {MEMORY_MB * 1024} -s 8192 -u {MAX_PROCESSES} -n 256 -c 0 -f {SCRATCH_BYTES // 1024} && "
        f"echo && cat >/tmp/code && exec {_COMMANDS[runtime]} </dev/null"
    )
    reading, writing = os.pipe()
    stack.callback(os.close, reading)
    try:
        process = await asyncio.create_subprocess_exec(
            *_bubblewrap(workspace),
            *("--info-fd", str(writing), "bash", "-c", script),
            env={},  # bubblewrap's own environment can be read from inside.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[writing],
            start_new_session=True,
        )
    finally:
        os.close(writing)
    stack.push_async_callback(_end, process)
    assert process.stdout
    if (greeting := await process.stdout.readline()) != b"\n":
        raise OSError(f"It did not start: {greeting.decode(errors='replace').strip()}")
    pid = json.loads(os.read(reading, 4096))["child-pid"]
    files = MountedWorkspace(f"/proc/{pid}/root{MOUNT_POINT}")
    stack.push_async_callback(files.close)
    return process, files


async def _end(process: asyncio.subprocess.Process) -> None:
    """The sandbox's first process dies with bubblewrap, and the kernel then kills all the others."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert process.stdin
    process.stdin.close()
    await process.communicate()


def _bubblewrap(workspace: Workspace) -> list[str]:
    # A tmpfs counts whole pages, and the files that are already there must fit.
    size = MAX_WORKSPACE_BYTES + sum(-len(content) % mmap.PAGESIZE for content in workspace.values())
    node = shutil.which("node")
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
        *("--die-with-parent", "--new-session", "--hostname", "sandbox", "--clearenv"),
        *("--setenv", "PATH", "/opt/bin:/usr/bin:/bin", "--setenv", "HOME", "/tmp", "--setenv", "LANG", "C.UTF-8"),
        *(word for path in _SYSTEM for word in ("--ro-bind-try", path, path)),
        *(("--ro-bind", str(Path(node).resolve()), "/opt/bin/node") if node else ()),
        *("--proc", "/proc", "--dev", "/dev"),
        *("--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp", "--size", str(SCRATCH_BYTES), "--tmpfs", "/dev/shm"),
        *("--size", str(size), "--tmpfs", MOUNT_POINT, "--chdir", MOUNT_POINT),
        *("--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"),
    ]
