"""Requests: what a run asks of a person, and their answers."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field, JsonValue

from runtime.events.envelope import AboutNode, Payload, Trait
from runtime.providers.port import JsonObject
from runtime.wire import StrictWire, Wire, as_text, omitted_when

ToolReason = Literal["confirm", "breakpoint", "new_in_fork", "outcome_unknown"]


class ShownField(Wire):
    name: str
    text: str


class RequestOpened(AboutNode):
    """The node waits for an answer. Once its siblings have finished, the run pauses."""

    type = "request_opened"
    traits = Trait.NONE
    public = ()

    request_id: str
    kind: Literal["tool", "question"]
    question: str | None = omitted_when(None)
    fields: list[ShownField] = omitted_when([])
    approve: str | None = omitted_when(None)
    """The name of the field whose text is to be approved."""
    choices: list[str] = omitted_when([])
    assignees: list[str] = omitted_when([])
    expires_at: str | None = omitted_when(None)
    call_id: str | None = omitted_when(None)
    tool: str | None = omitted_when(None)
    arguments: JsonValue = omitted_when(None)
    reason: ToolReason | None = omitted_when(None)
    message: str | None = omitted_when(None)
    """Why the call may already have had its effect."""
    description: str | None = omitted_when(None)
    input_schema: JsonObject | None = omitted_when(None)

    @property
    def size(self) -> int:
        return super().size + len(as_text(self.arguments))

    def shared_texts(self) -> Iterable[str]:
        return (field.text for field in self.fields)


class Answer(StrictWire):
    """With nothing but `requestId`, it approves the request as it stands."""

    request_id: str = Field(max_length=100)
    text: str | None = Field(None, description="The answer, the edited text, or a tool's result given by hand.")
    arguments: JsonObject | None = Field(None, description="Run the tool with these.")
    reject: bool = False
    reason: str | None = Field(None, max_length=10_000, description="Why it is rejected.")
    run_again: bool = Field(False, description="Run a call again whose outcome is unknown.")


class RequestAnswered(AboutNode):
    type = "request_answered"
    traits = Trait.NONE
    public = ()

    request_id: str
    by: str | None = None
    text: str | None = omitted_when(None)
    arguments: JsonObject | None = omitted_when(None)
    reject: bool = omitted_when(False)
    reason: str | None = omitted_when(None)
    run_again: bool = omitted_when(False)
    timed_out: bool = omitted_when(False)
    reused: bool = omitted_when(False)
    """Nobody was asked: the answer is a recorded one, or a stand-in."""


class ApprovalsWithdrawn(Payload):
    """The run was imported unfinished. Its original may go on, so each call with effects needs a person here."""

    type = "approvals_withdrawn"
    traits = Trait.NONE
    public = ()
