"""A conversation in OpenAI's format, as a run's input."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, field_validator, model_validator

from runtime import events as ev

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


def _with_user_message(messages: list[Message]) -> list[Message]:
    if not any(message.role == "user" for message in messages):
        raise ValueError('one message must have the role "user", as the last of those is the ladder\'s input')
    return messages


Messages = Annotated[list[Message], AfterValidator(_with_user_message)]


def last_user_index(messages: list[Message]) -> int:
    return max(index for index, message in enumerate(messages) if message.role == "user")


def attachment_in_input(messages: list[Message]) -> tuple[str, str] | None:
    """Where it is, and why it is refused. A client resends its history, so one there must not block the chat."""
    last = last_user_index(messages)
    for index, part in enumerate(messages[last].content):
        if part.type != "text":
            param = f"messages[{last}].content[{index}]"
            return param, f'"{param}": a ladder reads only text, not images, audio or files. Send parts of type text.'
    return None


def transcript(messages: list[Message]) -> str:
    return "\n".join(f"{message.role.capitalize()}: {message.text}" for message in messages)


def history_of(messages: list[Message]) -> tuple[ev.Message, ...]:
    """The user's and the assistant's turns before the input. One with no text, such as a tool call, is left out."""
    earlier = messages[: last_user_index(messages)]
    return tuple(
        ev.Message(role=message.role, content=message.text)
        for message in earlier
        if message.role in ("user", "assistant") and message.text
    )
