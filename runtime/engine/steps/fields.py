"""What each kind of field gives one node."""

from collections import defaultdict
from functools import partial

from runtime.engine.state import RunState
from runtime.engine.state.log import Compute
from runtime.engine.steps.sources import Reader
from runtime.events import PlainOrigin, Value
from runtime.ladder import (
    IngestField,
    ItemField,
    KnobInfoField,
    ManifestField,
    MultiIngestField,
    NodeInfoField,
    PromptField,
    SlateReadField,
    TextField,
)
from runtime.ladder.outputs import Output
from runtime.wire import as_text

EMPTY = Value(text="")

SelectingField = TextField | IngestField | MultiIngestField | SlateReadField | ItemField


class NoPromptError(Exception):
    """A field found nothing and has no fallback, or the fields hold too much. It fails the step."""


class PartnerLostError(Exception):
    """The node that this one was to read did not survive, so this one is skipped."""


class FieldReader:
    """For one visit. A selection is made once, however many of its nodes read the same text."""

    def __init__(self, compute: Compute) -> None:
        self._compute = compute
        self._selections: dict[tuple[str | None, str | None, str], str | None] = {}

    def read(self, reader: Reader, field: PromptField) -> Value | list[Value]:
        if passed := reader.state.instance.passed.get(field.name):
            return passed
        match field:
            case TextField():
                return self._one(reader, field, reader.input(field.source))
            case ItemField():
                return self._one(reader, field, reader.item())
            case IngestField():
                return self._ingest(reader, field)
            case MultiIngestField():
                values = (value for ref in field.source for value in reader.ingest_all(ref))
                selected = (self._select(reader, field, value) or _fallback(reader, field) for value in values)
                return [value for value in selected if value]
            case SlateReadField():
                return self._slate(reader, field)
            case NodeInfoField():
                return Value(text=str(reader.number), origins=[PlainOrigin(kind="nodeInfo")])
            case KnobInfoField():
                setting = reader.state.instance.knobs[field.source]
                return Value(text=str(setting), origins=[PlainOrigin(kind="knob", key=field.source)])
            case ManifestField():
                return Value(text=as_text(_manifest(reader.state)), origins=[PlainOrigin(kind="manifest")])

    def _one(self, reader: Reader, field: SelectingField, value: Value) -> Value:
        selected = self._select(reader, field, value)
        if selected and selected.text.strip():
            return selected
        if found := _fallback(reader, field) or selected:
            return found
        raise NoPromptError(
            f'Step "{reader.visit.step.id}": in field "{field.name}" of node {reader.number}, '
            f"{field.describe_selector()} selects nothing. Give the field a fallback, or correct the selector."
        )

    def _select(self, reader: Reader, field: SelectingField, value: Value) -> Value | None:
        if not field.selects:
            return value
        key = (field.path, field.extract, value.text)
        if key not in self._selections:
            work = partial(field.select, Output(value.text))
            self._selections[key] = self._compute(work, field.selection_effort(len(value.text)))
        text = self._selections[key]
        if text is None and reader.state.options.dry_run:
            text = f"[dry run: {field.describe_selector()}]"
        return None if text is None else value.model_copy(update={"text": text})

    def _slate(self, reader: Reader, field: SlateReadField) -> Value | list[Value]:
        values = reader.slate(field.source)
        if not any(value.text.strip() for value in values) and (fallback := _fallback(reader, field)):
            return fallback
        if field.source.file is None and field.source.metatag not in ("index", "tree"):
            return [self._one(reader, field, value) for value in values] if field.selects else values
        return self._one(reader, field, next(iter(values), EMPTY))

    def _ingest(self, reader: Reader, field: IngestField) -> Value:
        ref = field.source
        if field.skip_first_node and ref.node_ref == "previous" and reader.number == next(iter(reader.visit.nodes)):
            return _fallback(reader, field) or EMPTY
        if found := reader.ingest(ref):
            return self._one(reader, field, found)
        if fallback := _fallback(reader, field):
            return fallback
        if ref.loop_ref == "previous" and reader.visit.loop == 0:
            return EMPTY
        if partner := reader.lost_partner(ref):
            fate = {"done": "was pruned", "failed": "failed"}.get(partner.status, "was skipped")
            raise PartnerLostError(
                f'Field "{field.name}" reads node {partner.number} of "{ref.step_id}", which {fate}.'
            )
        raise NoPromptError(
            f'Step "{reader.visit.step.id}": field "{field.name}" reads "{ref.step_id}", which has no surviving output '
            f"for node {reader.number} here. Give the field a fallback, or make sure that the step runs first."
        )


def _fallback(reader: Reader, field: SelectingField) -> Value | None:
    value = None if field.fallback is None else reader.source(field.fallback)
    return value and value.model_copy(update={"via": "fallback"})


def _manifest(state: RunState) -> dict[str, object]:
    instance = state.instance
    files = defaultdict[tuple[str, str], list[object]](list)
    for file in state.files:
        files[file.slate, file.folder].append({"name": file.file, "size": len(file.content)})
    steps = [
        {"id": step_id, "loop": loop, "nodes": len(visit.nodes), "survivors": [node.number for node in visit.survivors]}
        for (loop, step_id), visit in instance.results.items()
    ]
    slates = [
        {
            "title": slate.title,
            "folders": [{"name": folder.name, "files": files[slate.title, folder.name]} for folder in slate.folders],
        }
        for slate in instance.ladder.slates
    ]
    inputs = sorted(instance.inputs)
    return {"inputs": inputs, "knobs": instance.knobs, "steps": steps, "slates": slates, "time": state.clock}
