"""From a step's fields to the messages that a node sends."""

from collections.abc import Iterator
from dataclasses import dataclass

from runtime.engine.state import RunState, Visit
from runtime.engine.steps.sources import Reader
from runtime.events import FieldSpan, Message, PlainOrigin, Value
from runtime.ladder import (
    IngestField,
    KnobInfoField,
    ManifestField,
    MultiIngestField,
    NodeInfoField,
    PromptField,
    SlateReadField,
    Source,
    TextField,
)
from runtime.ladder.limits import MAX_NODE_PROMPT_CHARACTERS, MAX_PROMPT_CHARACTERS
from runtime.wire import as_text

EMPTY = Value(text="")


class NoPromptError(Exception):
    """A field found nothing and has no fallback, or the fields hold too much. It fails the step."""


class _PartnerLostError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Prompt:
    """A node's first turn. Later turns add to its messages."""

    pieces: tuple[str, ...]
    """Nodes share them, so a long input is held once until each call is sent."""
    fields: list[FieldSpan]

    @property
    def size(self) -> int:
        return sum(map(len, self.pieces))

    @property
    def messages(self) -> tuple[Message, ...]:
        return (Message(content="".join(self.pieces)),)


@dataclass(frozen=True, slots=True)
class Skip:
    reason: str


def next_prompts(state: RunState, visit: Visit) -> dict[int, Prompt | Skip]:
    """What the nodes that can start now will send: every waiting node, or of a sequential step the first."""
    waiting = [node.number for node in visit.having("waiting")]
    texts: dict[str, str] = {}
    if visit.step.type != "sequential":
        return {number: _prompt(Reader(state, visit, number), texts) for number in waiting}
    if failed := visit.having("failed"):
        return dict.fromkeys(waiting, Skip(f"Node {failed[0].number} of this sequential step failed."))
    return {number: _prompt(Reader(state, visit, number), texts) for number in waiting[:1]}


def _prompt(reader: Reader, texts: dict[str, str]) -> Prompt | Skip:
    step = reader.visit.step
    try:
        fields = list(_read_fields(reader))
    except _PartnerLostError as lost:
        return Skip(str(lost))
    return _render(fields, reader.state.instruction(step), texts)


def _read_fields(reader: Reader) -> Iterator[tuple[str, Value | list[Value]]]:
    """Stops at the field that overfills the prompt, before the rest are read and joined."""
    step, whole = reader.visit.step, reader.state.instance.open or reader.visit
    share = MAX_PROMPT_CHARACTERS // max(1, sum(len(member.nodes) for member in whole.members))
    room = share = min(share, MAX_NODE_PROMPT_CHARACTERS) if reader.state.format > 1 else share
    for field in step.fields:
        read = _read(reader, field)
        room -= sum(len(field.name) + len(value.text) for value in ([read] if isinstance(read, Value) else read))
        if room < 0:
            raise NoPromptError(
                f'Step "{step.id}": field "{field.name}" takes the prompt past {share:,} characters. One prompt may '
                f"have {MAX_NODE_PROMPT_CHARACTERS:,}, and all of a step's together {MAX_PROMPT_CHARACTERS:,}. "
                "Use fewer fields or nodes, or shorter texts."
            )
        yield field.name, read


def _render(fields: list[tuple[str, Value | list[Value]]], instruction: str | None, texts: dict[str, str]) -> Prompt:
    pieces: list[str] = []
    spans: list[FieldSpan] = []
    for name, values in fields:
        labelled = (
            [(name, values)] if isinstance(values, Value) else [(f"{name} {n}", v) for n, v in enumerate(values, 1)]
        )
        gap = "\n\n" if spans else ""
        for label, value in labelled:
            pieces += [lead := f"{gap}{label}: ", value.text]
            start = (spans[-1].end if spans else 0) + len(lead)
            end = start + len(value.text)
            spans.append(FieldSpan(name=name, label=label, start=start, end=end, origins=value.origins, via=value.via))
            gap = "\n"
    if instruction:
        pieces += ["\n\n" if spans else "", "[System Instruction]\n", instruction]
    return Prompt(tuple(texts.setdefault(piece, piece) for piece in pieces), spans)


def _read(reader: Reader, field: PromptField) -> Value | list[Value]:
    if passed := reader.state.instance.passed.get(field.name):
        return passed
    match field:
        case TextField():
            value = reader.input(field.source)
            return _fallback(reader, field.fallback, [value]) or value
        case IngestField():
            return _ingest(reader, field)
        case MultiIngestField():
            return [value for ref in field.source for value in reader.ingest_all(ref)]
        case SlateReadField():
            values = reader.slate(field.source)
            many = field.source.file is None and field.source.metatag not in ("index", "tree")
            return _fallback(reader, field.fallback, values) or (values if many else next(iter(values), EMPTY))
        case NodeInfoField():
            return Value(text=str(reader.number), origins=[PlainOrigin(kind="nodeInfo")])
        case KnobInfoField():
            setting = reader.state.instance.knobs[field.source]
            return Value(text=str(setting), origins=[PlainOrigin(kind="knob", key=field.source)])
        case ManifestField():
            return Value(text=as_text(_manifest(reader.state)), origins=[PlainOrigin(kind="manifest")])


def _fallback(reader: Reader, fallback: Source | None, found: list[Value]) -> Value | None:
    if fallback is None or any(value.text.strip() for value in found):
        return None
    value = reader.source(fallback)
    return value and value.model_copy(update={"via": "fallback"})


def _ingest(reader: Reader, field: IngestField) -> Value:
    ref = field.source
    is_first = field.skip_first_node and ref.node_ref == "previous" and reader.number == min(reader.visit.nodes)
    found = EMPTY if is_first else reader.ingest(ref)
    if value := _fallback(reader, field.fallback, [found] if found else []) or found:
        return value
    if ref.loop_ref == "previous" and reader.visit.loop == 0:
        return EMPTY
    if partner := reader.lost_partner(ref):
        fate = {"done": "was pruned", "failed": "failed"}.get(partner.status, "was skipped")
        raise _PartnerLostError(f'Field "{field.name}" reads node {partner.number} of "{ref.step_id}", which {fate}.')
    raise NoPromptError(
        f'Step "{reader.visit.step.id}": field "{field.name}" reads "{ref.step_id}", which has no surviving output '
        f"for node {reader.number} here. Give the field a fallback, or make sure that the step runs first."
    )


def _manifest(state: RunState) -> dict[str, object]:
    instance = state.instance
    sizes = {file.path: len(file.content) for file in state.files}
    steps = [
        {"id": step_id, "loop": loop, "nodes": len(visit.nodes), "survivors": [node.number for node in visit.survivors]}
        for (loop, step_id), visit in instance.results.items()
    ]
    slates = [
        {
            "title": slate.title,
            "folders": [
                {
                    "name": folder.name,
                    "files": [{"name": f.name, "size": sizes[slate.title, folder.name, f.name]} for f in folder.files],
                }
                for folder in slate.folders
            ],
        }
        for slate in instance.ladder.slates
    ]
    inputs = sorted(instance.inputs)
    return {"inputs": inputs, "knobs": instance.knobs, "steps": steps, "slates": slates, "time": state.clock}
