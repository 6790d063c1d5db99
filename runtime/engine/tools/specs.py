"""The tools that a step offers to its model: their specifications, function names and argument checks."""

import re
import zlib
from fnmatch import fnmatchcase

from pydantic import JsonValue

from runtime.engine.state import RunState
from runtime.events import Program, ToolsLoaded
from runtime.ladder import Ladder, Step
from runtime.ladder.matching import schema_error, schema_violation
from runtime.ladder.tools import PYTHON
from runtime.ladder.wording import quote, shorten
from runtime.providers.port import JsonObject
from runtime.tools.port import Toolbox, ToolSpec, ToolUnavailableError
from runtime.tools.python import PYTHON_HELP

CODE_SCHEMA: JsonObject = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}
PYTHON_TOOL = ToolSpec(name=PYTHON, description=f"Runs Python in a sandbox. {PYTHON_HELP}", input_schema=CODE_SCHEMA)
_LONGEST_NAME = 64


def needs_tools(state: RunState) -> bool:
    program = state.instance.program
    ladder = program.ladder
    return bool(ladder.mcp_tools or ladder.shell_steps) and (program.id, program.version) not in state.tools


def check_shell(ladder: Ladder, *, allowed: bool) -> None:
    for step in () if allowed else ladder.shell_steps:
        assert step.code_execution is not None
        raise ToolUnavailableError(
            f'Step "{step.id}" runs {step.code_execution.runtime}, which is turned off. '
            "An operator can turn it on with STUDIO_SHELL=bubblewrap."
        )


async def load_tools(program: Program, toolbox: Toolbox) -> ToolsLoaded:
    """Raises `ToolUnavailableError`."""
    check_shell(program.ladder, allowed=toolbox.allows_shell)
    names = program.ladder.mcp_tools
    tools = await toolbox.find(names) if names else []
    return ToolsLoaded(ladder_id=program.id, version=program.version, names=names, tools=tools)


def offered(state: RunState, step: Step) -> dict[str, ToolSpec]:
    """By name, the tools that the step calls as functions."""
    program = state.instance.program
    known = [*state.tools.get((program.id, program.version), ()), PYTHON_TOOL]
    return {tool.name: tool for pattern in step.tool_names for tool in known if matches(tool.name, pattern)}


def matches(name: str, pattern: str) -> bool:
    return name == pattern or ("*" in pattern and fnmatchcase(name, pattern))


def function_name(tool: str) -> str:
    """Providers take at most 64 letters, digits, dashes and underscores."""
    name = tool.replace(".", "__", 1)
    plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
    if plain == name and len(name) <= _LONGEST_NAME and "__" not in tool.partition(".")[0]:
        return name
    return f"{plain[: _LONGEST_NAME - 9]}_{zlib.crc32(tool.encode()):08x}"


def as_function(tool: ToolSpec) -> JsonObject:
    function: JsonObject = {"name": function_name(tool.name), "description": tool.description}
    return {"type": "function", "function": function | {"parameters": tool.input_schema}}


def argument_error(schema: JsonObject | None, arguments: JsonValue) -> str | None:
    """A schema that cannot be checked here is left to its server."""
    if not isinstance(arguments, dict):
        return f"The arguments must be a JSON object, but they are {quote(shorten(str(arguments)), 200)}."
    if schema and not schema_error(schema) and (violation := schema_violation(schema, arguments)):
        return f"The arguments do not satisfy the tool's schema: {violation}."
    return None
