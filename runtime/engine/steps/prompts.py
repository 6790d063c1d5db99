"""From a step's fields to the messages that a node sends."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from runtime.engine.calls.settings import settings_of
from runtime.engine.state import RunState, Visit
from runtime.engine.state.log import Compute, compute_here
from runtime.engine.steps.fields import FieldReader, NoPromptError, PartnerLostError
from runtime.engine.steps.sources import Reader
from runtime.events import FieldSpan, Message, Value
from runtime.ladder import MAX_NODES, ItemField
from runtime.ladder.limits import MAX_NODE_PROMPT_CHARACTERS, MAX_PROMPT_CHARACTERS
from runtime.providers.port import JsonObject

_INSTRUCTION = "[System Instruction]\n"
Fields = list[tuple[str, Value | list[Value]]]


@dataclass(frozen=True, slots=True)
class Prompt:
    """What a node sends at one turn. `Prompts` builds the first, and `tools/conversation.py` adds to that."""

    before: tuple[Message, ...]
    """The system message, examples and history, in the chat format."""
    pieces: tuple[str, ...]
    """Of the user message. Nodes share them, so a long input is held once until each call is sent."""
    fields: list[FieldSpan]
    values: Fields
    ending: tuple[str, ...] = ()
    """The instruction, when it is in the user message."""
    after: tuple[Message, ...] = ()
    """Its earlier turns."""
    tools: tuple[JsonObject, ...] = ()
    may_call_tools: bool = False

    @property
    def size(self) -> int:
        return sum(map(len, self.pieces + self.ending)) + sum(len(each.content) for each in self.before + self.after)

    @property
    def messages(self) -> tuple[Message, ...]:
        gap = "\n\n" if self.pieces and self.ending else ""
        return (*self.before, Message(content="".join((*self.pieces, gap, *self.ending))), *self.after)

    def with_fields(self, fields: Fields, share: Callable[[str], str] = str) -> "Prompt":
        """`share` gives the copy of a text that other prompts hold already."""
        pieces, spans, end = list(self.pieces), list(self.fields), sum(map(len, self.pieces))
        for name, values in fields:
            gap = "\n\n" if pieces else ""
            for label, value in labelled_values(name, values):
                pieces += [lead := f"{gap}{label}: ", share(value.text)]
                start, end = end + len(lead), end + len(lead) + len(value.text)
                place = {"start": start, "end": end, "message": len(self.before)}
                spans.append(FieldSpan(name=name, label=label, **place, origins=value.origins, via=value.via))
                gap = "\n"
        return replace(self, pieces=tuple(pieces), fields=spans)

    def with_instruction(self, text: str) -> "Prompt":
        """Added to the step's own, wherever that is."""
        if self.before and (first := self.before[0]).role == "system":
            return replace(
                self, before=(Message(role="system", content=f"{first.content}\n\n{text}"), *self.before[1:])
            )
        return replace(self, ending=(*self.ending, "\n\n" if self.ending else _INSTRUCTION, text))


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
            return self._render(
                [*self._state.given_fields, *self._read_fields(Reader(self._state, self._visit, number))]
            )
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
        empty = Prompt(self._before, (), [], fields, self._ending)
        prompt = empty.with_fields(fields, lambda text: self._texts.setdefault(text, text))
        if not prompt.fields and self._before and self._before[0].role == "system":
            # With no fields, the instruction is the user's message.
            return Prompt(self._before[1:], (self._before[0].content,), [], fields)
        return prompt


def labelled_values(name: str, values: Value | list[Value]) -> list[tuple[str, Value]]:
    return [(name, values)] if isinstance(values, Value) else [(f"{name} {n}", v) for n, v in enumerate(values, 1)]


def _frame(state: RunState, visit: Visit) -> tuple[tuple[Message, ...], tuple[str, ...]]:
    """The messages before the one with the fields, and the text that ends that one."""
    step, instruction = visit.step, state.instruction(visit.step)
    if not step.calls_model:
        return (), ()
    if not (step.examples or step.history or settings_of(state, step).message_format == "chat"):
        return (), (_INSTRUCTION, instruction) if instruction else ()
    turns: list[Message] = []
    for example in step.examples:
        turns += [Message(content=example.user), Message(role="assistant", content=example.assistant)]
    turns += state.earlier_turns if step.history else ()
    if not instruction:
        return tuple(turns), ()
    return (Message(role="system", content=instruction), *turns), ()
