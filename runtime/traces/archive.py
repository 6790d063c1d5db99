"""An export: a run's whole log, with its ladder, as one JSON file.

Events are as the API sends them. One that repeats a long text has `packed` in place of `data`: the JSON of its data in
pieces, which are by turns JSON text and a key of `texts`.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError
from pydantic_core import from_json, to_json

from runtime import events as ev
from runtime.engine.ports import Controls
from runtime.engine.state import RunState
from runtime.engine.state.fold import apply
from runtime.events.envelope import event_json, timestamp
from runtime.events.packing import REFERENCE
from runtime.traces.calls import CallGatherer
from runtime.traces.documents import UnreadableError, first_error
from runtime.traces.feedback import ForkNotes, Metadata, Note, Rating, Tags
from runtime.traces.run_trace.reading import Timestamp
from runtime.wire import Wire

FORMAT, VERSION = "ladder-studio-run", 1
MAX_EVENT_CHARACTERS = 2**27  # A small file can repeat a long text without end.

RunId = Annotated[str, Field(pattern=r"^run_[0-9a-f]{32}$")]


class ArchivedRun(Wire):
    """What is known of a run outside its log."""

    id: RunId
    user: Annotated[str, Field(max_length=150)]
    trigger: Literal["cli", "studio", "api", "fork", "replay", "experiment", "playground"]
    parent: RunId | None = None
    live: bool = False
    created_at: Timestamp
    controls: Controls = Controls()
    last_seq: Annotated[int, Field(ge=1)]
    tags: Tags = []
    metadata: Metadata = {}
    note: Note = ""
    rating: Rating = 0
    fork_notes: ForkNotes = []


class ArchivedLadder(Wire):
    """The ladder that the run began with. The first event has it too; here it is easy to reach."""

    id: str
    version: int | None = None
    source: str

    @classmethod
    def of(cls, program: ev.Program) -> Self:
        return cls(id=program.id, version=program.version, source=program.source)


class Flattener:
    """Turns packed events into an export's, whose texts are strings that refer to nothing further."""

    def __init__(self) -> None:
        self._is_text: dict[str, bool] = {}

    def new_texts(self, packed: str, chunks: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """The texts, by key, that this event is the first to use."""
        for digest in REFERENCE.findall(packed):
            if digest not in self._is_text:
                self._is_text[digest] = _is_escaped_text(chunk := chunks[digest])
                yield from [(digest, chunk)] if self._is_text[digest] else self.new_texts(chunk, chunks)

    def data(self, packed: str, chunks: Mapping[str, str]) -> str:
        """Once `new_texts` has seen the event."""
        return REFERENCE.sub(lambda ref: ref[0] if self._is_text[ref[1]] else self.data(chunks[ref[1]], chunks), packed)


def _is_escaped_text(chunk: str) -> bool:
    """A chunk may also be a group of references, or a piece of JSON with quotes of its own."""
    try:
        return to_json(from_json(quoted := f'"{chunk}"')).decode() == quoted
    except ValueError:
        return False


def write_archive(
    run: ArchivedRun,
    ladder: ArchivedLadder,
    texts: Iterable[tuple[str, str]],
    events: Iterable[tuple[int, str, str, str, str]],
) -> Iterator[str]:
    """The file, a line at a time.

    `texts` and each event's data are as `Flattener` gives them, the data after the seq, instance id, type and time.
    """
    yield f'{{"format":"{FORMAT}","version":{VERSION},\n"run":{run.model_dump_json()},\n'
    yield f'"ladder":{ladder.model_dump_json()},\n"texts":{{'
    yield from _lines(f'"{digest}":"{text}"' for digest, text in texts)
    yield '},\n"events":['
    yield from _lines(_event_line(run.id, *event) for event in events)
    yield "]}\n"


def _lines(items: Iterable[str]) -> Iterator[str]:
    for index, item in enumerate(items):
        yield f",\n{item}" if index else f"\n{item}"


def _event_line(run_id: str, seq: int, instance_id: str, kind: str, at: str, data: str) -> str:
    if len(pieces := REFERENCE.split(data)) == 1:
        return event_json(seq, run_id, instance_id, kind, at, data)
    event = {"seq": seq, "runId": run_id, "instanceId": instance_id, "type": kind, "at": at, "packed": pieces}
    return to_json(event).decode()


class _Envelope(Wire):
    seq: int
    run_id: str
    instance_id: str
    type: str
    at: Timestamp
    data: dict[str, Any] | None = None
    packed: list[str] = []


class Archive(Wire):
    run: ArchivedRun
    ladder: ArchivedLadder
    texts: dict[str, str] = {}
    events: list[Any]

    @property
    def repeated_characters(self) -> int:
        """What the long texts come to when every event is unpacked, which is what makes a file slow to check."""
        packed = (event.get("packed") for event in self.events if isinstance(event, dict))
        keys = (key for pieces in packed if isinstance(pieces, list) for key in pieces[1::2])
        return sum(len(self.texts.get(str(key), "")) for key in keys)

    def checked_events(self, state: RunState, run_id: str) -> Iterator[ev.Event]:
        """The events, moved to `run_id` and folded into `state`. `UnreadableError` can come after any of them."""
        gatherer = CallGatherer(prompts=False)
        for event in self._events():
            moved = event.moved_to(run_id)
            with damaged_on_error(f"event {event.seq} ({event.type}) does not follow from the events before it"):
                _check_place(state, moved)
                apply(state, moved)
                gatherer.add(moved)
            if event.seq == 1 and ArchivedLadder.of(state.top.program) != self.ladder:
                raise _damaged("its ladder is not the one in its first event")
            yield moved
        if state.seq != self.run.last_seq:
            raise _damaged(f"it has {state.seq:,} events where it announces {self.run.last_seq:,}")

    def _events(self) -> Iterator[ev.Event]:
        escaped = {key: to_json(text)[1:-1].decode() for key, text in self.texts.items()}
        for seq, entry in enumerate(self.events, 1):
            try:
                envelope = _Envelope.model_validate(entry)
                self._check_envelope(envelope, seq)
                text = _unpacked(envelope, escaped) if envelope.data is None else json.dumps(envelope.data)
                data = ev.Payload.parse(envelope.type, text)
            except ev.NewerLogError as newer:
                raise UnreadableError(f"Event {seq} cannot be read. {newer}") from None
            except ValidationError as error:
                raise _damaged(f"in event {seq}, {first_error(error)}") from None
            yield ev.Event(seq, envelope.run_id, envelope.instance_id, timestamp(envelope.at), data)

    def _check_envelope(self, envelope: _Envelope, seq: int) -> None:
        if envelope.seq != seq:
            raise _damaged(f"event {envelope.seq} stands where event {seq} should")
        if envelope.run_id != self.run.id:
            raise _damaged(f"event {seq} belongs to another run")


def is_archive(document: dict[str, Any]) -> bool:
    return document.get("format") == FORMAT


def read_archive(document: dict[str, Any]) -> Archive:
    """Checks all but the events, which `checked_events` does as they are used."""
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise UnreadableError(
            f"The export is in version {version} of the format, and this studio reads version {VERSION}. "
            "Upgrade Ladder Studio to import it."
        )
    if version != VERSION:
        raise _damaged(f"its version should be {VERSION}")
    try:
        return Archive.model_validate(document)
    except ValidationError as error:
        raise _damaged(first_error(error)) from None


@contextmanager
def damaged_on_error(cause: str) -> Iterator[None]:
    """The engine trusts its log, so one that it did not write can make it fail in any of these ways."""
    try:
        yield
    except (LookupError, StopIteration, AssertionError, AttributeError, TypeError, ValueError, ArithmeticError):
        raise _damaged(cause) from None


def _unpacked(envelope: _Envelope, escaped: dict[str, str]) -> str:
    try:
        pieces = [escaped[piece] if index % 2 else piece for index, piece in enumerate(envelope.packed)]
    except KeyError:
        raise _damaged(f"event {envelope.seq} refers to a text that the file does not hold") from None
    if not pieces:
        raise _damaged(f"event {envelope.seq} has no data")
    if sum(map(len, pieces)) > MAX_EVENT_CHARACTERS:
        raise _damaged(f"event {envelope.seq} unpacks to more than {MAX_EVENT_CHARACTERS >> 20} MB")
    return "".join(pieces)


def _check_place(state: RunState, event: ev.Event) -> None:
    """Check what the fold assumes."""
    data = event.data
    if isinstance(data, ev.PipelineStart):
        opens_run = bool(data.options and data.options.model and {"context", "systemTime"} <= data.inputs.keys())
        fits = event.instance_id == (state.next_instance_id if state.stack else event.run_id)
        fits &= bool(state.stack) or opens_run
    else:
        fits = event.instance_id == state.instance.id
    if isinstance(data, ev.Bill):
        fits &= min(data.cost_usd or 0, data.usage.prompt_tokens, data.usage.completion_tokens) >= 0
    if isinstance(data, ev.StepPaused) and data.reason == "input":
        fits &= bool(state.requests)  # Or nothing could ever resume it.
    if isinstance(data, ev.ToolResultsInherited):
        files = (file for result in data.results.values() for file in result.files.values() if file)
        fits &= all(isinstance(file.data, bytes) for file in files)  # Bad base64 raises.
    if state.ending or not fits:
        raise ValueError


def _damaged(cause: str) -> UnreadableError:
    return UnreadableError(f"The export is damaged: {cause}. Export the run again.")
