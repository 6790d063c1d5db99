"""Converts an OpenAI chat request into a run request."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StrictBool, ValidationError, field_validator, model_validator

from runtime.events.options import MaxTokens, ModelName
from studio.gateway.errors import OpenAIError
from studio.runs.schemas import RunRequest
from studio.web.inputs import Schema, describe_errors, invalid_field, read_json_object

EndUser = Annotated[str, Field(max_length=200)]

# Like the API, this takes `dry_run` for `dryRun`: to ignore it would be costly.
_RUN_KEYS = {
    spelling: field.alias or name
    for name, field in RunRequest.model_fields.items()
    for spelling in (name, field.alias)
    if spelling not in ("ladder", "input", "model", "max_tokens")
}
_DEBUGGER_KEYS = ("breakpoints", "stepping", "pause_above_usd", "pause_on_trouble")


class TextPart(BaseModel):
    text: str

    @model_validator(mode="before")
    @classmethod
    def _only_text(cls, part: Any) -> Any:
        if isinstance(part, dict) and part.get("type", "text") != "text":
            raise ValueError("a ladder reads only text, not images, audio or files. Send parts of type text")
        return part


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[TextPart] = []

    @field_validator("content", mode="before")
    @classmethod
    def _as_parts(cls, content: Any) -> Any:
        if content is None or isinstance(content, str):
            return [{"text": content or ""}]
        if not isinstance(content, list):
            raise ValueError("it should be a string or a list of text parts")
        return content

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content)


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """The OpenAI request keys that the studio uses. The others are ignored."""

    messages: list[Message]
    model: ModelName | None = None
    stream: StrictBool = False
    stream_options: StreamOptions = StreamOptions()
    max_tokens: MaxTokens | None = None
    max_completion_tokens: MaxTokens | None = None
    safety_identifier: EndUser | None = None
    user: EndUser | None = None
    n: int = 1
    tools: list[Any] = []
    functions: list[Any] = []
    modalities: list[Literal["text"]] = []
    response_format: dict[str, Any] = {}

    @field_validator("messages")
    @classmethod
    def _has_user_message(cls, messages: list[Message]) -> list[Message]:
        if not any(message.role == "user" for message in messages):
            raise ValueError('one message must have the role "user", as the last of those is the ladder\'s input')
        return messages

    @field_validator("n")
    @classmethod
    def _one_answer(cls, n: int) -> int:
        if n != 1:
            raise ValueError("a run gives one answer, so n must be 1. Send a request for each answer")
        return n

    @field_validator("tools", "functions")
    @classmethod
    def _no_tools(cls, tools: list[Any]) -> list[Any]:
        if tools:
            raise ValueError("a ladder cannot call tools. Leave them out")
        return tools

    @field_validator("response_format")
    @classmethod
    def _plain_text(cls, wanted: dict[str, Any]) -> dict[str, Any]:
        if wanted.get("type", "text") != "text":
            raise ValueError("the ladder decides the form of its answer. Leave it out, and gate the exit step instead")
        return wanted


def read_request(body: bytes, ladder: str | None) -> tuple[ChatRequest, RunRequest]:
    """With no `ladder` in the address, `model` names it."""
    given = {key: value for key, value in read_json_object(body).items() if value is not None}
    chat = _validated(ChatRequest, given)
    if not (ladder or chat.model):
        raise OpenAIError(400, '"model" is required: the id of a ladder, as GET /v1/models lists.', param="model")

    standard = {
        "ladder": ladder or chat.model,
        "model": (ladder and chat.model) or None,
        "input": next(message.text for message in reversed(chat.messages) if message.role == "user"),
        "maxTokens": chat.max_completion_tokens or chat.max_tokens,
        "slateScope": chat.safety_identifier or chat.user,
    }
    request = _validated(RunRequest, standard | {_RUN_KEYS[key]: given[key] for key in given if key in _RUN_KEYS})
    for name in () if chat.stream else _DEBUGGER_KEYS:
        if getattr(request, name) != (field := RunRequest.model_fields[name]).default:
            message = f'"{field.alias}" needs "stream": true, since a paused run can outlast any timeout.'
            raise OpenAIError(400, message, param=field.alias)
    if len(chat.messages) > 1:  # With one message, the run builds `input.conversation` itself.
        conversation = "\n".join(f"{message.role.capitalize()}: {message.text}" for message in chat.messages)
        request = request.model_copy(update={"inputs": request.inputs | {"conversation": conversation}})
    return chat, request


def _validated(schema: type[Schema], value: dict[str, Any]) -> Schema:
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        errors = error.errors()
        raise OpenAIError(400, describe_errors(errors), param=invalid_field(errors[0])) from None
