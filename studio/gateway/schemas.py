"""Converts an OpenAI chat request into a run request."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StrictBool, ValidationError, ValidationInfo, field_validator, model_validator

from runtime.events.options import MaxTokens, ModelName
from studio.gateway.errors import OpenAIError
from studio.runs.schemas import RunRequest
from studio.web.inputs import Schema, describe_errors, invalid_field

EndUser = Annotated[str, Field(max_length=200)]

# Like the API, this takes `dry_run` for `dryRun`: to ignore it would be costly.
_RUN_KEYS = {
    spelling: field.alias or name
    for name, field in RunRequest.model_fields.items()
    for spelling in (name, field.alias)
    if spelling not in ("ladder", "input", "model", "max_tokens")
}
_DEBUGGER_KEYS = ("breakpoints", "stepping", "pause_above_usd", "pause_on_trouble")
_PLACEHOLDERS = {"image_url": "[image]", "input_audio": "[audio]", "file": "[file]"}


class Part(BaseModel):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None

    @model_validator(mode="after")
    def _has_its_text(self) -> Self:
        if self.type == "text" and self.text is None:
            raise ValueError('a part of type text needs "text"')
        return self

    @property
    def as_text(self) -> str | None:
        """None for a part that means nothing to a ladder, such as another model's tool call."""
        return self.text if self.type == "text" else self.refusal or _PLACEHOLDERS.get(self.type)


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[Part] = []
    refusal: str | None = None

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
        return "\n".join(text for part in self.content if (text := part.as_text) is not None) or self.refusal or ""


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
    tool_choice: str | dict[str, Any] = "auto"
    functions: list[Any] = []
    function_call: str | dict[str, Any] = "auto"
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

    standard = {
        "ladder": ladder or chat.model,
        "model": (ladder and chat.model) or None,
        "input": _input_of(chat.messages),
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


def _input_of(messages: list[Message]) -> str:
    """Only here is an attachment refused. A client resends its history, so one there would block the chat for good."""
    last = max(index for index, message in enumerate(messages) if message.role == "user")
    for index, part in enumerate(messages[last].content):
        if part.type != "text":
            param = f"messages[{last}].content[{index}]"
            message = f'"{param}": a ladder reads only text, not images, audio or files. Send parts of type text.'
            raise OpenAIError(400, message, param=param)
    return messages[last].text


def _validated(schema: type[Schema], value: dict[str, Any]) -> Schema:
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        errors = error.errors()
        raise OpenAIError(400, describe_errors(errors), param=invalid_field(errors[0])) from None
