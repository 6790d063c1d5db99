"""The body of a request, without whatever its model has refused."""

from dataclasses import replace

from runtime.providers.api_errors import APIError
from runtime.providers.port import Call, FunctionCall, Message
from runtime.providers.presets import Preset
from runtime.wire import as_text

_OTHER_SPELLING = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_DEFAULT_LIMIT = "the default output limit"

Refused = frozenset[object]
"""Parameters by name. One that a ladder chose goes with its value, as the value may be all that was wrong."""


def adapted(call: Call, refused: Refused) -> Call:
    """The changes that can affect a reply, and so belong in a run's log."""
    if not refused:
        return call
    dropped = {name for name, value in _chosen(call).items() if _with_value(name, value) in refused}
    call = replace(
        call,
        temperature=None if "temperature" in refused else call.temperature,
        reasoning_effort=None if "reasoning_effort" in dropped else call.reasoning_effort,
        params={name: value for name, value in call.params.items() if name not in dropped},
        limit="unsent" if _DEFAULT_LIMIT in refused and call.limit == "default" else call.limit,
    )
    return call.with_schema_in_prompt() if "response_format" in dropped else call


def request_body(call: Call, preset: Preset, refused: Refused) -> dict[str, object]:
    body: dict[str, object] = _chosen(call) | {
        "model": call.model,
        "messages": [_message_body(message) for message in call.messages],
        "stream": True,
    }
    if call.limit != "unsent":
        name: str = preset.limit_parameter
        body[_OTHER_SPELLING[name] if name in refused else name] = call.max_tokens
    if preset.stream_options and "stream_options" not in refused:
        body["stream_options"] = {"include_usage": True}
    optional = {"temperature": call.temperature, "tools": call.tools or None}
    return body | {name: value for name, value in optional.items() if value is not None}


def _message_body(message: Message) -> dict[str, object]:
    body: dict[str, object] = {"role": message.role, "content": message.content}
    if message.tool_calls:
        body |= (message.reasoning or {}) | {"content": message.content or None}
        body["tool_calls"] = [_call_body(call) for call in message.tool_calls]
    if message.tool_call_id:
        body["tool_call_id"] = message.tool_call_id
    return body


def _call_body(call: FunctionCall) -> dict[str, object]:
    extra = {} if call.extra_content is None else {"extra_content": call.extra_content}
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}, **extra}


def refused_by(error: APIError, call: Call, body: dict[str, object]) -> Refused:
    """What the model will refuse in any request."""
    if error.overflows:
        return frozenset()
    if any(error.finds_too_high(name) for name in _OTHER_SPELLING):
        return frozenset([_DEFAULT_LIMIT])
    if call.response_format and any(map(error.names, ("response_format", "json_schema", "grammar"))):
        return frozenset([_with_value("response_format", call.response_format)])
    own = (name for name in ("stream_options", "temperature", *_OTHER_SPELLING) if name in body and error.refuses(name))
    return frozenset(
        [*own, *(_with_value(name, value) for name, value in _chosen(call).items() if error.refuses(name))]
    )


def _chosen(call: Call) -> dict[str, object]:
    chosen = call.params | {"reasoning_effort": call.reasoning_effort, "response_format": call.response_format}
    return {name: value for name, value in chosen.items() if value is not None}


def _with_value(name: str, value: object) -> tuple[str, int]:
    return name, hash(as_text(value))


def after_refusal(call: Call, error: APIError, refused: Refused) -> Call:
    """The call to try next. vLLM counts the output limit against the context, and without one uses what is left."""
    return adapted(call, refused | {_DEFAULT_LIMIT} if error.overflows else refused)
