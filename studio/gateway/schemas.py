"""Converts an OpenAI chat request into a run request."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StrictBool, TypeAdapter, ValidationError, ValidationInfo, field_validator

from runtime.events.options import MaxTokens, ModelName
from runtime.traces import feedback
from studio.gateway.errors import OpenAIError
from studio.runs.messages import Messages, attachment_in_input
from studio.runs.schemas import RunRequest
from studio.web.inputs import Schema, describe_errors, invalid_field

EndUser = Annotated[str, Field(max_length=200)]

# Like the API, this takes `dry_run` for `dryRun`: to ignore it would be costly.
_RUN_KEYS = {
    spelling: field.alias or name
    for name, field in RunRequest.model_fields.items()
    for spelling in (name, field.alias)
    if spelling not in ("ladder", "input", "messages", "model", "max_tokens", "tags", "metadata")
}
_DEBUGGER_KEYS = ("breakpoints", "stepping", "pause_above_usd", "pause_on_trouble")
_TAG, _METADATA_ITEM = TypeAdapter(feedback.Tag), TypeAdapter(tuple[feedback.MetadataKey, feedback.MetadataValue])
_MAX_ITEMS_READ = 1000


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """The OpenAI request keys that the studio uses. The others are ignored."""

    messages: Messages
    model: ModelName | None = None
    stream: StrictBool = False
    stream_options: StreamOptions = StreamOptions()
    max_tokens: MaxTokens | None = None
    max_completion_tokens: MaxTokens | None = None
    safety_identifier: EndUser | None = None
    user: EndUser | None = None
    n: int = 1
    tools: list[Any] = []
    tool_choice: str | dict[str, Any] = "auto"
    functions: list[Any] = []
    function_call: str | dict[str, Any] = "auto"
    modalities: list[Literal["text"]] = []
    response_format: dict[str, Any] = {}

    @field_validator("n")
    @classmethod
    def _one_answer(cls, n: int) -> int:
        if n != 1:
            raise ValueError("a run gives one answer, so n must be 1. Send a request for each answer")
        return n

    @field_validator("tool_choice", "function_call")
    @classmethod
    def _no_tool_is_demanded(cls, choice: str | dict[str, Any], info: ValidationInfo) -> str | dict[str, Any]:
        """Chat applications offer their tools with every request, and a model is free to use none."""
        match choice:
            case "auto" | "none" | {"type": "auto" | "none"} | {"allowed_tools": {"mode": "auto"}}:
                pass
            case _ if info.data.get("tools") or info.data.get("functions"):
                raise ValueError('a ladder cannot call the tools of a request. Leave it out, or send "auto"')
        return choice

    @field_validator("response_format")
    @classmethod
    def _plain_text(cls, wanted: dict[str, Any]) -> dict[str, Any]:
        if wanted.get("type", "text") != "text":
            raise ValueError("the ladder decides the form of its answer. Leave it out, and gate the exit step instead")
        return wanted


def read_request(body: dict[str, Any], ladder: str | None) -> tuple[ChatRequest, RunRequest]:
    """With no `ladder` in the address, `model` names it."""
    given = {key: value for key, value in body.items() if value is not None}
    chat = _validated(ChatRequest, given)
    if not (ladder or chat.model):
        raise OpenAIError(400, '"model" is required: the id of a ladder, as GET /v1/models lists.', param="model")
    if attachment := attachment_in_input(chat.messages):
        param, message = attachment
        raise OpenAIError(400, message, param=param)

    standard = {
        "ladder": ladder or chat.model,
        "model": (ladder and chat.model) or None,
        "messages": chat.messages,
        "maxTokens": chat.max_completion_tokens or chat.max_tokens,
        "slateScope": chat.safety_identifier or chat.user,
        "tags": _usable_tags(given.get("tags")),
        "metadata": _usable_metadata(given.get("metadata")),
    }
    request = _validated(RunRequest, standard | {_RUN_KEYS[key]: given[key] for key in given if key in _RUN_KEYS})
    for name in () if chat.stream else _DEBUGGER_KEYS:
        if getattr(request, name) != (field := RunRequest.model_fields[name]).default:
            message = f'"{field.alias}" needs "stream": true, since a paused run can outlast any timeout.'
            raise OpenAIError(400, message, param=field.alias)
    if len(chat.messages) > 1:  # Here the messages always are the conversation.
        request.inputs.pop("conversation", None)
    return chat, request


def _usable_tags(tags: object) -> list[str]:
    return list(dict.fromkeys(_valid_items(_TAG, tags)))[: feedback.MAX_TAGS] if isinstance(tags, list) else []


def _usable_metadata(metadata: object) -> dict[str, str]:
    items = metadata.items() if isinstance(metadata, dict) else ()
    return dict(islice(_valid_items(_METADATA_ITEM, items), feedback.MAX_METADATA_KEYS))


def _valid_items(kind: TypeAdapter[Any], items: Iterable[object]) -> Iterator[Any]:
    """Chat applications send `tags` and `metadata` of their own making, which must not cost them the answer."""
    for item in islice(items, _MAX_ITEMS_READ):
        with suppress(ValidationError):
            yield kind.validate_python(item)


def _validated(schema: type[Schema], value: dict[str, Any]) -> Schema:
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        errors = error.errors()
        raise OpenAIError(400, describe_errors(errors), param=invalid_field(errors[0])) from None
