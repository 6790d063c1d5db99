"""What a node sends at its current turn: its first prompt, with its earlier replies and what came of them."""

from collections.abc import Iterator
from dataclasses import replace

from runtime.engine.state import Node, RunState, ToolUse, Turn
from runtime.engine.steps.prompts import Fields, Prompt
from runtime.engine.tools import slate_tools
from runtime.engine.tools.instructions import LAST_TURN, instruction_for
from runtime.engine.tools.specs import as_function, offered
from runtime.events import Message, PlainOrigin, Value
from runtime.ladder import Step
from runtime.ladder.tools import FILES, SLATE_EDIT, SLATE_READ
from runtime.providers.port import FunctionCall
from runtime.wire import as_json, read_json

RESULT_BYTES = 64 * 1024


def prompt_at_turn(state: RunState, step: Step, node: Node, first: Prompt) -> Prompt:
    if not (node.turns or step.rounds):
        return first
    # A reply that asked for no tool was meant as the answer, and is only being repaired.
    may_call_tools = len(node.turns) < step.rounds and all(turn.uses for turn in node.turns)
    prompt = replace(first, may_call_tools=may_call_tools)
    if may_call_tools and step.tool_names:
        prompt = replace(prompt, tools=tuple(map(as_function, offered(state, step).values())))
    if not step.calls_model:
        return prompt
    if step.tool_keys:
        prompt = prompt.with_fields([*slate_tools.index_fields(state, step), *_result_fields(step, node)])
    if instruction := instruction_for(step, may_call_tools=may_call_tools):
        prompt = prompt.with_instruction(instruction)
    return replace(prompt, after=tuple(_later_messages(step, node)))


def _result_fields(step: Step, node: Node) -> Fields:
    keys = {SLATE_READ: step.slate_read, SLATE_EDIT: step.slate_edit, FILES: step.files}
    fields: Fields = []
    for turn in node.turns:
        for use in turn.uses:
            key = keys.get(use.asked.tool, step.code_execution)
            assert key is not None
            origins = [PlainOrigin(kind="tool", key=use.asked.call_id)]
            fields.append(("Your call", Value(text=turn.reply.output.strip(), origins=origins)))
            fields.append((key.label, Value(text=_for_the_model(use), origins=origins)))
    return fields


def _later_messages(step: Step, node: Node) -> Iterator[Message]:
    for number, turn in enumerate(node.turns, 1):
        if not turn.uses:
            yield Message(role="assistant", content=turn.reply.output or "(no reply)")
            yield from turn.reply.follow_up
        elif step.tools:
            yield from _function_messages(turn)
            if number == step.rounds:
                yield Message(content=LAST_TURN)


def _function_messages(turn: Turn) -> Iterator[Message]:
    functions = {use: _sendable(use.asked.function) for use in turn.uses if use.asked.function}
    reply = turn.reply
    yield Message(role="assistant", content=reply.output, tool_calls=functions.values(), reasoning=reply.reasoning)
    for use, function in functions.items():
        yield Message(role="tool", content=_for_the_model(use), tool_call_id=function.id)


def _sendable(function: FunctionCall) -> FunctionCall:
    """Many servers refuse a conversation that holds malformed arguments. The call's result quotes them."""
    parsed = read_json(function.arguments)
    return function if parsed and isinstance(parsed.value, dict) else function.model_copy(update={"arguments": "{}"})


def _for_the_model(use: ToolUse) -> str:
    assert use.result is not None
    text = use.result.output or "(no output)"
    if len(text) > RESULT_BYTES // 4 and len(encoded := text.encode()) > RESULT_BYTES:
        kept = encoded[:RESULT_BYTES].decode(errors="ignore")
        text = f"{kept}\n[The result was cut at 64 KB. It has {len(encoded):,} bytes in all.]"
    if use.result.is_error:
        text = f"Error: {text}"
    if use.arguments != use.asked.arguments:
        text = f"[A person changed the arguments to {as_json(use.arguments)}]\n{text}"
    return text
