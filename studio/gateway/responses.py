"""A completion in OpenAI's two formats: one JSON body, or a stream of chunks."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from runtime.traces.chat import Delta, Ending
from runtime.wire import as_text
from studio.runs.models import Run


def completion_body(run: Run, model: str, deltas: Sequence[Delta], ending: Ending) -> dict[str, Any]:
    message = {"role": "assistant", "content": "".join(delta.content for delta in deltas), "refusal": None}
    if reasoning := "".join(delta.reasoning for delta in deltas):
        message["reasoning_content"] = reasoning
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": ending.finish_reason}
    ceiling = {"ladder": {"ceiling": ending.ceiling}} if ending.ceiling else {}
    return _common_fields(run, model, "chat.completion") | {"choices": [choice], "usage": _usage(ending)} | ceiling


class Chunks:
    """Server-sent events. There is one for each token event, so they are put together as text."""

    def __init__(self, run: Run, model: str) -> None:
        self._start = f"data: {as_text(_common_fields(run, model, 'chat.completion.chunk'))[:-1]}"
        self._first = True

    def of(self, delta: Delta) -> str:
        """The delta as a server-sent event, or empty if there is nothing to send."""
        if not any(delta):
            return ""
        keys = {"role": "assistant", "content": ""} if self._first else {}
        self._first = False
        if delta.content:
            keys["content"] = delta.content
        if delta.reasoning:
            keys["reasoning_content"] = delta.reasoning
        event = f',"ladder":{delta.event}' if delta.event else ""
        choice = f'{{"index":0,"delta":{to_json(keys).decode()},"finish_reason":null}}'
        return f'{self._start},"choices":[{choice}]{event}}}\n\n'

    def last(self, ending: Ending, *, include_usage: bool) -> str:
        """Usage is sent once, since clients add up all that they see."""
        finish = as_text([{"index": 0, "delta": {}, "finish_reason": ending.finish_reason}])
        earlier, choices = (f'{self._start},"choices":{finish}}}\n\n', "[]") if include_usage else ("", finish)
        return f'{earlier}{self._start},"choices":{choices},"usage":{as_text(_usage(ending))}}}\n\ndata: [DONE]\n\n'


def _common_fields(run: Run, model: str, kind: str) -> dict[str, Any]:
    return {"id": run.id, "object": kind, "created": int(run.created_at.timestamp()), "model": model}


def _usage(ending: Ending) -> dict[str, Any]:
    return ending.usage.model_dump() | {"cost_usd": None if ending.cost_usd is None else float(ending.cost_usd)}
