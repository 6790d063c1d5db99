"""Prompts, replies and tool data as span attributes, kept to a size that a collector accepts."""

from collections.abc import Callable, Iterable

from pydantic import JsonValue

from runtime import events as ev
from runtime.providers.port import JsonObject
from runtime.wire import as_text

TEXT_CHARACTERS = 32_000
TRACE_BYTES = 8_000_000


class Content:
    """Every text of a run passes through here, so none reaches a span unless it is captured."""

    def __init__(self, *, captured: bool) -> None:
        self.captured = captured
        self._room = TRACE_BYTES

    def input(self, messages: Iterable[ev.Message]) -> dict[str, str]:
        return self._attribute("gen_ai.input.messages", lambda: [_message(each) for each in messages])

    def output(self, text: str, finish_reason: str, calls: Iterable[ev.RequestedCall] = ()) -> dict[str, str]:
        def messages() -> JsonValue:
            asked = (
                _call(call.function.id, call.function.name, call.function.arguments) for call in calls if call.function
            )
            return [{"role": "assistant", "parts": [*_text(text), *asked], "finish_reason": finish_reason}]

        return self._attribute("gen_ai.output.messages", messages)

    def value(self, key: str, value: JsonValue) -> dict[str, str]:
        return self._attribute(key, lambda: _cut(as_text(value)))

    def error(self, message: str | None) -> str:
        """It may quote a prompt or a reply."""
        return self.value("message", message or "").get("message", "")

    def _attribute(self, key: str, make: Callable[[], JsonValue]) -> dict[str, str]:
        if not self.captured:
            return {}
        if self._room > 0:
            text = as_text(make())
            self._room -= len(text.encode())
            if self._room >= 0:
                return {key: text}
        return {"ladder.content.omitted": "The trace has reached its limit of content."}


def _message(message: ev.Message) -> JsonObject:
    if message.role == "tool":
        result: JsonObject = {
            "type": "tool_call_response",
            "id": message.tool_call_id,
            "response": _cut(message.content),
        }
        return {"role": "tool", "parts": [result]}
    asked = (_call(call.id, call.name, call.arguments) for call in message.tool_calls)
    return {"role": message.role, "parts": [*_text(message.content), *asked]}


def _text(text: str) -> list[JsonObject]:
    return [{"type": "text", "content": _cut(text)}] if text else []


def _call(id: str, name: str, arguments: str) -> JsonObject:
    return {"type": "tool_call", "id": id, "name": name, "arguments": _cut(arguments)}


def _cut(text: str) -> str:
    more = len(text) - TEXT_CHARACTERS
    return f"{text[:TEXT_CHARACTERS]}… [{more:,} more characters]" if more > 0 else text
