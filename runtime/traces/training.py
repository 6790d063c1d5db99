"""Runs as chat-format training examples, each marked with what a person changed in it."""

from collections.abc import Iterable, Iterator
from typing import Any

from runtime import events as ev
from runtime.engine.calls.settings import main_model
from runtime.ladder.inputs import BUILT_IN_INPUTS
from runtime.traces.calls import calls_of
from runtime.wire import as_text

Example = dict[str, Any]

RUN_EVENTS = tuple(kind.type for kind in (ev.PipelineStart, ev.EditApplied, ev.RunChanged, ev.PipelineComplete))
"""All that `run_examples` reads."""


def run_examples(events: Iterable[ev.Event]) -> Iterator[Example]:
    """The run's input and its answer, if it completed with one."""
    edits: dict[str, None] = {}
    for event in events:
        match data := event.data:
            case ev.PipelineStart(options=ev.NamedOptions() as options):
                others = {key: text for key, text in data.inputs.items() if key not in BUILT_IN_INPUTS}
                question = data.inputs["context"] or (as_text(others) if others else "")
                messages = [*data.history, ev.Message(content=question)]
                ladder, version = data.ladder_id, data.version
                model = main_model(data.program.ladder, options) if data.program else options.model
            case ev.RunChanged():
                model = data.options.model if data.options.model_given else model
                if data.program:
                    ladder, version = data.program.id, data.program.version
            case ev.EditApplied():
                edits[data.edit.kind] = None
            case ev.PipelineComplete(status="completed", output=str(answer)) if event.ends_run and answer:
                about = {"runId": event.run_id, "ladder": ladder, "version": version, "model": model}
                yield _example(messages, answer, edits, about | {"ceiling": data.ceiling})


def call_examples(events: Iterable[ev.Event], run_id: str) -> Iterator[Example]:
    """The conversation and the output of each model's node that has an output and was neither pruned nor rejected."""
    for call in calls_of(events):
        if call.kind == "model" and call.survives and call.output:
            about = {
                "runId": run_id,
                "ladder": call.ladder_id,
                "version": call.version,
                "model": f"{call.provider}:{call.model}",
                "stepId": call.step_id,
                "nodeNumber": call.node_number,
                "loopIndex": call.loop_index,
                "depth": call.depth,
                "finishReason": call.finish_reason,
                "repeated": call.inherited or call.reused,
            }
            if "output" in call.edited:
                about["modelOutput"] = call.model_output
            tools = {"tools": list(call.tools)} if call.tools else {}
            yield _example(call.conversation, call.output, call.edited, about) | tools


def _example(messages: list[ev.Message], answer: str, edits: Iterable[str], about: dict[str, Any]) -> Example:
    kinds = list(edits)
    return {
        "messages": [*map(_chat_message, messages), {"role": "assistant", "content": answer}],
        "metadata": about | {"edited": bool(kinds), "edits": kinds},
    }


def _chat_message(message: ev.Message) -> dict[str, Any]:
    """In OpenAI's fine-tuning format, which has no place for a provider's reasoning or signatures."""
    chat: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.tool_calls:
        chat["content"] = message.content or None
        chat["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    if message.tool_call_id:
        chat["tool_call_id"] = message.tool_call_id
    return chat
