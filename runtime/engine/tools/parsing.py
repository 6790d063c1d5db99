"""Finds the tool calls in a reply: function calls or, with LADR's tool keys, JSON in its text."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import JsonValue

from runtime.engine.state import Node, RunState
from runtime.engine.tools.specs import function_name, offered
from runtime.events import RequestedCall
from runtime.ladder import Step
from runtime.ladder.matching import JsonSchema, schema_violation
from runtime.ladder.outputs import Output
from runtime.ladder.tools import FILES, SLATE_EDIT, SLATE_READ
from runtime.providers.port import FunctionCall
from runtime.wire import read_json


class ParsedCall(NamedTuple):
    tool: str
    arguments: JsonValue
    function: FunctionCall | None = None


def numbered(state: RunState, calls: Sequence[ParsedCall]) -> tuple[RequestedCall, ...]:
    """With ids of the run's own, since providers repeat theirs."""
    return tuple(
        RequestedCall(call_id=f"call_{number}", **call._asdict())
        for number, call in enumerate(calls, state.tool_calls_asked + 1)
    )


def function_calls(state: RunState, step: Step, node: Node, functions: Sequence[FunctionCall]) -> list[ParsedCall]:
    tools = {function_name(name): name for name in offered(state, step)}
    taken = {use.asked.function.id for use in node.tool_uses if use.asked.function}
    calls = []
    for index, function in enumerate(functions):
        if not function.id or function.id in taken:
            # Nine letters and digits, which is all that Mistral takes.
            function = function.model_copy(update={"id": f"call{node.turn:02}{index:03}"})
        taken.add(function.id)
        parsed = read_json(function.arguments)
        arguments = parsed.value if parsed else function.arguments
        calls.append(ParsedCall(tools.get(function.name, function.name), arguments, function))
    return calls


def request_match(step: Step) -> JsonSchema:
    return next((key.request_match for key in step.tool_keys if key.request_match is not None), True)


def calls_in_text(step: Step, reply: str) -> list[ParsedCall]:
    """One call, or none if the reply is the answer."""
    schema = request_match(step)
    found = Output(reply).json({"type": "object"})
    if found is None or not isinstance(asked := found.value, dict) or schema_violation(schema, asked):
        return []
    if step.code_execution and asked.get("code"):
        return [
            ParsedCall(step.code_execution.runtime, {key: asked[key] for key in ("code", "language") if asked.get(key)})
        ]
    if step.slate_read and asked.get("request"):
        return [ParsedCall(SLATE_READ, asked["request"])]
    if step.slate_edit and asked.get("edit"):
        return [ParsedCall(SLATE_EDIT, asked["edit"])]
    for verb in ("read", "write", "list") if step.files else ():
        if asked.get(verb):
            return [ParsedCall(FILES, {verb: asked[verb]})]
    return []
