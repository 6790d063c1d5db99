"""Storing an imported run. It bills no call and writes no slate: all that happened elsewhere."""

from collections.abc import Iterable, Mapping

from django.core.exceptions import ValidationError
from django.db import transaction

from runtime import events as ev
from runtime.events.packing import pack
from runtime.traces.documents import UnreadableError
from studio.runs.models import Run
from studio.runs.search.folding import keywords
from studio.runs.search.inputs import searchable_input
from studio.runs.starting import INPUT_START
from studio.runs.storage.reading import Row
from studio.runs.storage.writing import insert_packed, row_of
from studio.runs.tags import index_tags
from studio.runs.working_time import WorkClock
from studio.traces.models import Origin

_TEXT_COLUMNS = ("trigger", "ladder_id", "title", "model", "error", "output")
_NUMBER_COLUMNS = ("version_number", "calls", "prompt_tokens", "completion_tokens", "cost_usd", "cost_eur")


def storable(text: str) -> str:
    """PostgreSQL cannot hold a NUL. The log keeps it, escaped."""
    return text.replace("\0", "\ufffd")


class ImportedLog:
    """Packed as it is gathered, so that all the slow work is done before the transaction."""

    def __init__(self, events: Iterable[ev.Event]) -> None:
        self._rows: list[Row] = []
        self._texts: dict[str, str] = {}
        self._clock = WorkClock()
        self.extend(events)

    def extend(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            row = row_of(event)
            data, texts = pack(event.data, row.data)
            self._rows.append(row._replace(data=data))
            self._texts |= texts
            self._clock.add(event)
            self.last = event

    def store(self, run: Run, inputs: Mapping[str, str], origin: Origin) -> Run:
        _make_storable(run)
        inputs = {storable(key): storable(value) for key, value in inputs.items()}
        run.input_start, run.last_seq, run.log_format = inputs["context"][:INPUT_START], self.last.seq, ev.FORMAT
        run.output_keywords, searchable = keywords(run.output), searchable_input(run, inputs)
        run.working_ms, run.worked_until = self._clock.milliseconds, self._clock.until
        origin.run, origin.original_id = run, storable(origin.original_id)
        origin.user_name = storable(origin.user_name)
        with transaction.atomic():
            run.save(force_insert=True)
            searchable.save()
            index_tags(run)
            origin.save(force_insert=True)
            insert_packed(run, self._rows, self._texts)
        return run


def _make_storable(run: Run) -> None:
    for name in _TEXT_COLUMNS:
        if text := getattr(run, name):
            setattr(run, name, storable(text))
    for name in _NUMBER_COLUMNS:
        try:
            Run._meta.get_field(name).run_validators(getattr(run, name))  # type: ignore[union-attr]
        except ValidationError:
            raise UnreadableError(f"The file is damaged: the run's {name} is out of range.") from None
