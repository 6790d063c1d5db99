"""The Python sandbox: pydantic-monty, in processes that see no files, environment or network."""

import ast
import asyncio
import math
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Self

from runtime.ladder.steps import parse_code
from runtime.ladder.wording import shorten
from runtime.providers.text import storable

if TYPE_CHECKING:
    from pydantic_monty import AsyncMonty

SANDBOXES_AT_ONCE = 2
"""For one user."""
SECONDS = 10
MEMORY_MB = 256
MAX_OUTPUT_CHARACTERS = 4_000_000
MAX_PRINTED_BYTES = 1_000_000
SHOWN_PRINTED_CHARACTERS = 16_000

# The value becomes text inside the sandbox, whose limits then cover a value that is huge once written out.
_AS_TEXT = f"""
import json as __json
if not isinstance(__value, str):
    __value = __json.dumps(__value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
__value[:{MAX_OUTPUT_CHARACTERS + 1}]
"""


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

    async def run(self, code: str, variables: Mapping[str, object], *, clock: datetime, seed: int) -> CodeResult:
        """The output is the last expression's value: a string as it is, anything else as compact JSON."""
        import pydantic_monty as monty

        async with self._starting:
            self._pool = self._pool or await self._stack.enter_async_context(
                monty.AsyncMonty(max_processes=SANDBOXES_AT_ONCE)
            )
        session = self._pool.checkout(
            limits={"max_memory": MEMORY_MB * 2**20, "max_feed_duration_secs": SECONDS},
            os_policy={"datetime": clock, "random_start": {"seed": seed}, "sleep_system_max": math.inf},
        )
        printed = monty.CollectString(MAX_PRINTED_BYTES)
        output, error = "", None
        try:
            async with session as sandbox, asyncio.timeout(SECONDS):
                await sandbox.feed_run(_keeping_last_value(code), inputs=dict(variables), print_callback=printed)
                try:
                    output = await sandbox.feed_run(_AS_TEXT)
                except monty.MontyRuntimeError as failure:
                    error = f"The code's result cannot be written as JSON. {failure}"
        except TimeoutError:
            error = f"The code did not finish within {SECONDS} s."
        except monty.MontyRuntimeError as failure:
            lines = [frame.line for frame in failure.traceback()]
            error = f"Line {lines[-1]}: {failure}" if lines else str(failure)
        except monty.MontyCrashedError:
            error = f"The sandbox stopped, as it does when code takes more than {MEMORY_MB} MB or {SECONDS} s."
        except monty.MontyError as failure:
            error = f"The sandbox cannot run this code. {failure}"
        if len(output) > MAX_OUTPUT_CHARACTERS:
            output, error = "", f"The code's result has more than {MAX_OUTPUT_CHARACTERS:,} characters."
        shown = shorten(printed.output, SHOWN_PRINTED_CHARACTERS)
        return CodeResult(storable(output), storable(shown), error and storable(shorten(error, 1000)))


@lru_cache(maxsize=64)
def _keeping_last_value(code: str) -> str:
    """The code with its last expression assigned to `__value`. Every line keeps its number."""
    statements = parse_code(code)
    if not statements or not isinstance(last := statements[-1], ast.Expr):
        return f"{code}\n__value = None"
    lines = code.encode().splitlines(keepends=True)
    line = lines[last.lineno - 1]
    lines[last.lineno - 1] = line[: last.col_offset] + b"__value = " + line[last.col_offset :]
    return b"".join(lines).decode()
