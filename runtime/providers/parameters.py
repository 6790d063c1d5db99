"""The body of a request, without whatever its model has refused."""

from dataclasses import replace

from runtime.providers.api_errors import APIError
from runtime.providers.port import Call
from runtime.providers.presets import Preset

_OTHER_SPELLING = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_REFUSABLE = ("stream_options", "temperature", *_OTHER_SPELLING)
_DEFAULT_LIMIT = "the default output limit"

Refused = frozenset[str]


def adapted(call: Call, refused: Refused) -> Call:
    """The changes that can affect a reply, and so belong in a run's log."""
    if "temperature" in refused:
        call = replace(call, temperature=None)
    if _DEFAULT_LIMIT in refused and call.limit == "default":
        call = replace(call, limit="unsent")
    return call


def request_body(call: Call, preset: Preset, refused: Refused) -> dict[str, object]:
    body: dict[str, object] = {
        "model": call.model,
        "messages": [message.model_dump() for message in call.messages],
        "stream": True,
    }
    if call.limit != "unsent":
        name: str = preset.limit_parameter
        body[_OTHER_SPELLING[name] if name in refused else name] = call.max_tokens
    if preset.stream_options and "stream_options" not in refused:
        body["stream_options"] = {"include_usage": True}
    optional = {"temperature": call.temperature, "response_format": call.response_format, "tools": call.tools or None}
    return body | {name: value for name, value in optional.items() if value is not None}


def refused_by(error: APIError, body: dict[str, object]) -> Refused:
    """What the model will refuse in any request."""
    if not error.overflows and any(error.finds_too_high(name) for name in _OTHER_SPELLING):
        return frozenset([_DEFAULT_LIMIT])
    return frozenset(name for name in _REFUSABLE if name in body and error.refuses(name))


def after_refusal(call: Call, error: APIError, refused: Refused) -> Call:
    """The call to try next. vLLM counts the output limit against the context, and without one uses what is left."""
    return adapted(call, refused | {_DEFAULT_LIMIT} if error.overflows else refused)
