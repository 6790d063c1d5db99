"""The Python sandbox: pydantic-monty, in processes that see no files, environment or network."""

import asyncio
import math
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Self

from runtime.ladder.wording import shorten
from runtime.providers.text import storable
from runtime.tools import last_value
from runtime.tools.limits import (
    CODE_TOO_LONG,
    MAX_CODE_CHARACTERS,
    MAX_PRINTED_BYTES,
    MAX_RESULT_CHARACTERS,
    result_text,
    stopped,
)
from runtime.tools.port import ToolOutput, Workspace
from runtime.tools.workspace import MOUNT_POINT

if TYPE_CHECKING:
    from pydantic_monty import (
        AsyncMonty,
        AsyncMontySession,
        CollectString,
        MontyRuntimeError,
        MontySyntaxError,
        ResourceLimits,
    )

SANDBOXES_AT_ONCE = 2
"""For one user."""
SECONDS = 10
MEMORY_MB = 256
MAX_OUTPUT_CHARACTERS = 4_000_000
SHOWN_PRINTED_CHARACTERS = 16_000
MAX_SNAPSHOT_BYTES = 8 * 2**20
_PARSED_ON_THE_LOOP = 4000
"""Characters."""

PYTHON_HELP = (
    "This is a subset of Python with asyncio, base64, bisect, collections, copy, csv, dataclasses, datetime, decimal, "
    "functools, hashlib, itertools, json, math, os, pathlib, random, re, statistics, time, typing and unicodedata; "
    "it has no yield, del, fractions, heapq, io, string, numpy, other packages or network. "
    "Variables last between calls, and open() reads and writes your workspace by relative path. "
    "You get back what the code printed and the value of its last expression."
)

# The value becomes text inside the sandbox, whose limits then cover a value that is huge once written out.
_AS_TEXT = f"""
import json as __json
if __always_json or not isinstance(__value, str):
    __value = __json.dumps(__value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
__value[:{MAX_OUTPUT_CHARACTERS + 1}]
"""
# For a session. It calls no builtin, since a model's code may have rebound any of them.
_AS_SHOWN = f"\nNone if __value is None else f'{{__value}}'[:{MAX_RESULT_CHARACTERS + 1}]"


@dataclass(frozen=True, slots=True)
class CodeResult:
    output: str = ""
    printed: str = ""
    error: str | None = None


class PythonSandbox:
    """Its processes start when code first runs, and end with the `async with` block."""

    def __init__(self) -> None:
        self._stack, self._starting = AsyncExitStack(), asyncio.Lock()
        self._pool: AsyncMonty | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._stack.aclose()

    async def run(
        self, code: str, variables: Mapping[str, object], *, clock: datetime, seed: int, always_json: bool = False
    ) -> CodeResult:
        """The output is the last expression's value: compact JSON, or unless `always_json` a string as it is."""
        import pydantic_monty as monty

        source = await _keeping_last_value(code)
        session = await self.checkout({"max_feed_duration_secs": SECONDS}, clock=clock, seed=seed)
        printed = monty.CollectString(MAX_PRINTED_BYTES)
        output, error = "", None
        try:
            async with session as sandbox, asyncio.timeout(SECONDS):
                await sandbox.feed_run(source, inputs=dict(variables), print_callback=printed)
                try:
                    output = await sandbox.feed_run(_AS_TEXT, inputs={"__always_json": always_json})
                except monty.MontyRuntimeError as failure:
                    error = f"The code's result cannot be written as JSON. {failure}"
        except TimeoutError:
            error = f"The code did not finish within {SECONDS} s."
        except monty.MontyRuntimeError as failure:
            error = _with_line(failure)
        except monty.MontyCrashedError:
            error = f"The sandbox stopped, as it does when code takes more than {MEMORY_MB} MB or {SECONDS} s."
        except monty.MontyError as failure:
            error = f"The sandbox cannot run this code. {failure}"
        if len(output) > MAX_OUTPUT_CHARACTERS:
            output, error = "", f"The code's result has more than {MAX_OUTPUT_CHARACTERS:,} characters."
        shown = shorten(printed.output, SHOWN_PRINTED_CHARACTERS)
        return CodeResult(storable(output), storable(shown), error and storable(shorten(error, 1000)))

    async def checkout(self, limits: "ResourceLimits", *, clock: datetime, seed: int) -> "AsyncMontySession":
        """A new interpreter, which holds a process inside its `async with` block."""
        import pydantic_monty as monty

        async with self._starting:
            self._pool = self._pool or await self._stack.enter_async_context(
                monty.AsyncMonty(max_processes=SANDBOXES_AT_ONCE)
            )
        return self._pool.checkout(
            limits={"max_memory": MEMORY_MB * 2**20, **limits},
            os_policy={"datetime": clock, "random_start": {"seed": seed}, "sleep_system_max": math.inf},
        )


class _LimitError(Exception):
    """Code met a limit, so its interpreter cannot be used again."""


class PythonSession:
    """One node's variables. They are a function of its earlier code; the snapshot only saves running that again."""

    def __init__(self, sandbox: PythonSandbox, *, clock: datetime, seed: int) -> None:
        self._sandbox, self._clock, self._seed = sandbox, clock, seed
        self._snapshot: bytes | None = None
        self._in_snapshot: list[str] = []
        self._too_large = False

    async def run(self, code: str, workspace: Workspace, earlier: Sequence[tuple[str, Workspace]]) -> ToolOutput:
        """`earlier` is all of the node's earlier code that was not stopped, each with the workspace that it saw."""
        import pydantic_monty as monty

        if len(code) > MAX_CODE_CHARACTERS:
            return CODE_TOO_LONG
        history = [source for source, _ in earlier]
        if history[: len(self._in_snapshot)] != self._in_snapshot:  # The last result was never recorded.
            self._snapshot, self._in_snapshot = None, []
        # Earlier code gets longer, since it must not fail only because the machine is now busier.
        patience = 3 * SECONDS
        session = await self._sandbox.checkout(
            {"max_feed_duration_secs": patience, "max_suspensions": 10**9}, clock=self._clock, seed=self._seed
        )
        printed = monty.CollectString(MAX_PRINTED_BYTES)
        async with session as interpreter:
            try:
                if self._snapshot:
                    await interpreter.load_session(self._snapshot)
                for source, seen in earlier[len(self._in_snapshot) :]:
                    await self._feed(interpreter, source, seen, monty.CollectString(MAX_PRINTED_BYTES), patience)
            except (_LimitError, monty.MontyError):
                return stopped("", "The code was not run, because restoring the earlier variables met a limit.")
            try:
                output = await self._feed(interpreter, code, workspace, printed, SECONDS)
            except _LimitError as limit:
                return stopped(printed.output, str(limit))
            await self._keep_snapshot(interpreter, [*history, code])
        return output

    async def _feed(
        self,
        interpreter: "AsyncMontySession",
        code: str,
        workspace: Workspace,
        printed: "CollectString",
        seconds: float,
    ) -> ToolOutput:
        import pydantic_monty as monty

        from runtime.tools.python_files import WorkspaceOS

        if len(code) > MAX_CODE_CHARACTERS:
            return CODE_TOO_LONG
        source = await _keeping_last_value(storable(code)) + _AS_SHOWN
        files = WorkspaceOS(workspace, self._clock)
        try:
            async with asyncio.timeout(seconds):
                value = await interpreter.feed_run(source, print_callback=printed, os=files, cwd=MOUNT_POINT)
        except TimeoutError:
            raise _LimitError(f"The code did not finish within {SECONDS} s.") from None
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as failure:
            if isinstance(failure.exception(), MemoryError):
                raise _LimitError(f"The code used more than {MEMORY_MB} MB, or printed more than 1 MB.") from None
            error = shorten(_with_line(failure, last=max(1, len(code.splitlines()))), 2000)
            return ToolOutput(result_text(printed.output, error), is_error=True, changes=files.changes())
        except monty.MontyError:
            raise _LimitError(f"The sandbox stopped, as it does when code takes more than {MEMORY_MB} MB.") from None
        return ToolOutput(result_text(printed.output, value or ""), changes=files.changes())

    async def _keep_snapshot(self, interpreter: "AsyncMontySession", history: list[str]) -> None:
        """Once the variables are too large, the last snapshot stays, and each call runs the code since then again."""
        import pydantic_monty as monty

        if self._too_large:
            return
        try:
            snapshot = await interpreter.dump()
        except monty.MontyError:  # The snapshot counts toward the sandbox's memory.
            snapshot = None
        if snapshot is None or len(snapshot) > MAX_SNAPSHOT_BYTES:
            self._too_large = True
        else:
            self._snapshot, self._in_snapshot = snapshot, history


def _with_line(failure: "MontyRuntimeError | MontySyntaxError", last: float = math.inf) -> str:
    """The error at its innermost line in this code, which may have called a function from earlier code."""
    import pydantic_monty as monty

    frames = failure.traceback()
    lines = [frame.line for frame in frames if frame.filename == frames[0].filename]
    error = f"SyntaxError: {failure}" if isinstance(failure, monty.MontySyntaxError) else str(failure)
    return f"Line {min(lines[-1], last)}: {error}" if lines else error


async def _keeping_last_value(code: str) -> str:
    """Long code is parsed in another process. A thread would not do, since the parser holds the GIL."""
    if len(code) <= _PARSED_ON_THE_LOOP:
        return last_value.keeping_last_value(code)
    command = [sys.executable, "-I", "-S", last_value.__file__]
    done = await asyncio.to_thread(subprocess.run, command, input=code.encode(), capture_output=True, check=True)
    return done.stdout.decode()
