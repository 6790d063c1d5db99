"""The tools whose effects stay inside a node: its sandbox, its workspace and its view of the slate."""

import zlib
from datetime import datetime
from functools import partial

from pydantic import JsonValue

from runtime.engine.ports import Resources
from runtime.engine.state import Node, RunState, ToolUse, Visit
from runtime.engine.steps.effort import off_the_loop
from runtime.engine.tools import slate_tools
from runtime.events import ToolOutcome, WorkspaceFile
from runtime.ladder.tools import FILES, PYTHON, SLATE_EDIT, SLATE_READ
from runtime.ladder.wording import quote
from runtime.providers.text import storable
from runtime.tools.port import ToolOutput, ToolUnavailableError, Workspace
from runtime.tools.python import PythonSandbox, PythonSession
from runtime.tools.shell import run_in_bubblewrap
from runtime.tools.workspace import use_files
from runtime.wire import as_text

_LANGUAGES = {
    "python": ("python", "python3", "py"),
    "bash": ("bash", "sh", "shell"),
    "node": ("node", "nodejs", "javascript", "js"),
}


def clock_and_seed(state: RunState, visit: Visit, node: Node) -> tuple[datetime, int]:
    """Nothing in the seed comes from the run's id, which a fork or replay changes."""
    place = (state.clock, state.instances_started, visit.loop, visit.step.id, visit.number, node.number)
    return datetime.fromisoformat(state.clock), zlib.crc32(repr(place).encode())


def outcome_of(output: ToolOutput, arguments: JsonValue) -> ToolOutcome:
    files = {path: None if data is None else WorkspaceFile.of(data) for path, data in output.changes.items()}
    text = storable(output.text)
    return ToolOutcome(arguments=arguments, output=text, is_error=output.is_error, stopped=output.stopped, files=files)


class LocalTools:
    def __init__(self, state: RunState, visit: Visit, node: Node, sandbox: PythonSandbox, resources: Resources) -> None:
        self._state, self._step, self._node, self._resources = state, visit.step, node, resources
        clock, seed = clock_and_seed(state, visit, node)
        self._python = PythonSession(sandbox, clock=clock, seed=seed)

    async def run(self, use: ToolUse) -> ToolOutcome:
        tool, arguments, workspace = use.asked.tool, use.arguments, self._node.workspace
        if tool in (SLATE_READ, SLATE_EDIT):
            work = slate_tools.work_for(self._state, self._step, self._node, tool, arguments)
            size = sum(len(file.content) for file in self._state.files) + len(as_text(arguments))
            return await off_the_loop(self._resources, work, size)
        assert isinstance(arguments, dict)
        if tool == FILES:
            effort = sum(map(len, workspace.values())) / 100 + len(as_text(arguments)) / 10
            output = await off_the_loop(self._resources, partial(use_files, workspace, arguments), effort)
            return outcome_of(output, arguments)
        if (language := str(arguments.get("language") or tool)).lower() not in _LANGUAGES[tool]:
            raise ToolUnavailableError(f"This step runs only {tool}, not {quote(language)}.")
        async with self._resources.sandbox():
            if tool == PYTHON:
                output = await self._python.run(_code_of(use), workspace, self._earlier_python())
            else:
                output = await run_in_bubblewrap("bash" if tool == "bash" else "node", _code_of(use), workspace)
        return outcome_of(output, arguments)

    def _earlier_python(self) -> list[tuple[str, Workspace]]:
        """The code that made the node's variables."""
        return [
            (_code_of(use), use.workspace)
            for use in self._node.tool_uses
            if use.asked.tool == PYTHON and use.result and not (use.result.not_run or use.result.stopped)
        ]


def _code_of(use: ToolUse) -> str:
    assert isinstance(use.arguments, dict)
    return str(use.arguments["code"])
