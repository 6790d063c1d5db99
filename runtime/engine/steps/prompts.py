"""From a step's fields to the messages that a node sends."""

from collections.abc import Iterator
from dataclasses import dataclass

from runtime.engine.calls.settings import settings_of
from runtime.engine.state import RunState, Visit
from runtime.engine.state.log import Compute, compute_here
from runtime.engine.steps.fields import FieldReader, NoPromptError, PartnerLostError
from runtime.engine.steps.sources import Reader
from runtime.events import FieldSpan, Message, Value
from runtime.ladder import MAX_NODES, ItemField
from runtime.ladder.limits import MAX_NODE_PROMPT_CHARACTERS, MAX_PROMPT_CHARACTERS

Fields = list[tuple[str, Value | list[Value]]]


@dataclass(frozen=True, slots=True)
class Prompt:
    """A node's first turn. Later turns add to its messages."""

    before: tuple[Message, ...]
    """The system message, examples and history, in the chat format."""
    pieces: tuple[str, ...]
    """Of the user message. Nodes share them, so a long input is held once until each call is sent."""
    fields: list[FieldSpan]
    values: Fields

    @property
    def size(self) -> int:
        return sum(map(len, self.pieces)) + sum(len(message.content) for message in self.before)

    @property
    def messages(self) -> tuple[Message, ...]:
        return (*self.before, Message(content="".join(self.pieces)))


@dataclass(frozen=True, slots=True)
class Skip:
    reason: str


class Prompts:
    """Builds the prompts of one visit's nodes, each when it is needed. Its methods raise `NoPromptError`."""

    def __init__(self, state: RunState, visit: Visit, compute: Compute = compute_here) -> None:
        self._state, self._visit, self._fields = state, visit, FieldReader(compute)
        self._built: dict[int, Prompt | Skip] = {}
        self._texts: dict[str, str] = {}
        self._before, self._ending = _frame(state, visit)
        share = MAX_PROMPT_CHARACTERS // max(1, (state.instance.open or visit).width)
        self._limit = min(share, MAX_NODE_PROMPT_CHARACTERS) if state.format > 1 else share

    def check(self) -> None:
        """Find what would fail the step before any call is paid for: in the first prompts, or in any item."""
        step, waiting = self._visit.step, [node.number for node in self._visit.having("waiting")]
        if step.type != "sequential":
            self._built = {number: self.of(number) for number in waiting[:MAX_NODES]}
        for field in step.fields:
            for number in waiting if isinstance(field, ItemField) and field.selects else ():
                self._fields.read(Reader(self._state, self._visit, number), field)

    def of(self, number: int) -> Prompt | Skip:
        if built := self._built.pop(number, None):
            return built
        if self._visit.step.type == "sequential" and (failed := self._visit.first_failed):
            return Skip(f"Node {failed} of this sequential step failed.")
        try:
            return self._render(list(self._read_fields(Reader(self._state, self._visit, number))))
        except PartnerLostError as lost:
            return Skip(str(lost))

    def _read_fields(self, reader: Reader) -> Iterator[tuple[str, Value | list[Value]]]:
        """Stops at the field that overfills the prompt, before the rest are read and joined."""
        step, room = self._visit.step, self._limit
        for field in step.fields:
            read = self._fields.read(reader, field)
            room -= sum(len(field.name) + len(value.text) for value in ([read] if isinstance(read, Value) else read))
            if room < 0:
                raise NoPromptError(
                    f'Step "{step.id}": field "{field.name}" takes the prompt past {self._limit:,} characters. One '
                    f"prompt may have {MAX_NODE_PROMPT_CHARACTERS:,}, and all of a step's together "
                    f"{MAX_PROMPT_CHARACTERS:,}. Use fewer fields or nodes, or shorter texts."
                )
            yield field.name, read

    def _render(self, fields: Fields) -> Prompt:
        pieces: list[str] = []
        spans: list[FieldSpan] = []
        for name, values in fields:
            gap = "\n\n" if spans else ""
            for label, value in _labelled(name, values):
                pieces += [lead := f"{gap}{label}: ", self._texts.setdefault(value.text, value.text)]
                start = (spans[-1].end if spans else 0) + len(lead)
                place = {"start": start, "end": start + len(value.text), "message": len(self._before)}
                spans.append(FieldSpan(name=name, label=label, **place, origins=value.origins, via=value.via))
                gap = "\n"
        if not spans and self._before and self._before[0].role == "system":
            # With no fields, the instruction is the user's message.
            return Prompt(self._before[1:], (self._before[0].content,), spans, fields)
        if self._ending:
            pieces += ["\n\n" if spans else "", *self._ending]
        return Prompt(self._before, tuple(pieces), spans, fields)


def _labelled(name: str, values: Value | list[Value]) -> list[tuple[str, Value]]:
    return [(name, values)] if isinstance(values, Value) else [(f"{name} {n}", v) for n, v in enumerate(values, 1)]


def _frame(state: RunState, visit: Visit) -> tuple[tuple[Message, ...], tuple[str, ...]]:
    """The messages before the one with the fields, and the text that ends that one."""
    step, instruction = visit.step, state.instruction(visit.step)
    if not step.calls_model:
        return (), ()
    if not (step.examples or step.history or settings_of(state, step).message_format == "chat"):
        return (), ("[System Instruction]\n", instruction) if instruction else ()
    turns: list[Message] = []
    for example in step.examples:
        turns += [Message(content=example.user), Message(role="assistant", content=example.assistant)]
    turns += state.earlier_turns if step.history else ()
    if not instruction:
        return tuple(turns), ()
    return (Message(role="system", content=instruction), *turns), ()
