"""Exporting one whole run, or many as training data. Both are streamed."""

import json
import logging
from collections.abc import Iterator, Mapping
from typing import Literal

from runtime.traces import training
from runtime.traces.archive import ArchivedLadder, ArchivedRun, Flattener, write_archive
from studio.runs.models import Run, RunQuerySet, Status
from studio.runs.storage import reading
from studio.traces.files import trace_text
from studio.traces.models import parent_id_of, started_by

Per = Literal["run", "call"]
EVENTS_AT_ONCE = 200
RUNS_AT_ONCE = 500
logger = logging.getLogger(__name__)


def export_run(run: Run) -> Iterator[str]:
    """The log as far as `run.last_seq`. An imported run trace is exported unchanged."""
    if run.is_imported_trace:
        return iter([trace_text(run)])
    header = ArchivedRun.model_validate(
        {name: getattr(run, name) for name in ("id", "trigger", "live", "created_at", "controls", "last_seq")}
        | {name: getattr(run, name) for name in ("tags", "metadata", "note", "rating", "fork_notes")}
        | {"user": started_by(run), "parent": parent_id_of(run)}
    )
    # As plain JSON, so that a log from a newer version can be exported too.
    [start] = reading.unpacked(run.id, reading.packed_rows(run.id, last=1))
    ladder = ArchivedLadder.model_validate(json.loads(start.data)["program"])
    flattener = Flattener()
    texts = (text for row, chunks in _rows(run) for text in flattener.new_texts(row.data, chunks))
    events = (
        (row.seq, reading.instance_id(run.id, row.instance), row.type, row.at, flattener.data(row.data, chunks))
        for row, chunks in _rows(run)
    )
    return write_archive(header, ladder, texts, events)


def training_lines(runs: RunQuerySet, per: Per) -> Iterator[str]:
    """JSON Lines, newest run first. A dry run has only placeholders, and an imported trace has no prompts."""
    runs = runs.filter(dry_run=False).without_imported_traces()
    for run_id in _ids(runs.filter(status=Status.COMPLETED) if per == "run" else runs):
        try:
            if per == "run":
                examples = training.run_examples(reading.read_events(run_id, only=training.RUN_EVENTS))
            else:
                examples = training.call_examples(reading.read_outcomes(run_id), run_id)
            # In ASCII, since some readers of lines also break at U+2028.
            yield from (json.dumps(example) + "\n" for example in examples)
        except reading.NewerLog as newer:  # The download has begun, so it is too late to refuse it.
            logger.warning("Run %s is left out of the training data. %s", run_id, newer.detail)


def _rows(run: Run) -> Iterator[tuple[reading.Row, Mapping[str, str]]]:
    rows = reading.packed_rows(run.id, last=run.last_seq, page=EVENTS_AT_ONCE)
    return reading.with_chunks(run.id, rows)


def _ids(runs: RunQuerySet) -> Iterator[str]:
    """In pages, so that a slow download holds no cursor open."""
    rest = runs
    while page := list(rest.order_by("-created_at", "-id").values_list("created_at", "id")[:RUNS_AT_ONCE]):
        yield from (id for _, id in page)
        rest = runs.listed_after(*page[-1])
