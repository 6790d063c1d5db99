"""Runs on their way out: one whole, or many as training data. Both come a piece at a time."""

import json
from collections.abc import Iterator
from typing import Literal

from django.db.models import Q

from runtime import events as ev
from runtime.traces import training
from runtime.traces.archive import ArchivedLadder, ArchivedRun, write_archive
from studio.runs.models import Run, RunQuerySet, Status
from studio.runs.storage import reading
from studio.traces.files import trace_text
from studio.traces.models import started_by

Per = Literal["run", "call"]
EVENTS_AT_ONCE = 200
RUNS_AT_ONCE = 500


def export_run(run: Run) -> Iterator[str]:
    """The log as far as `run.last_seq`. A run that came as a run trace goes as it came."""
    if run.is_imported_trace:
        return iter([trace_text(run)])
    header = ArchivedRun.model_validate(
        {name: getattr(run, name) for name in ("id", "trigger", "live", "created_at", "controls", "last_seq")}
        | {"user": started_by(run), "parent": run.parent_id}
    )
    start = next(reading.read_events(run.id, Q(seq=1))).data
    assert isinstance(start, ev.PipelineStart)
    assert start.program is not None
    rows = reading.packed_rows(run.events.filter(seq__lte=run.last_seq), page=EVENTS_AT_ONCE)
    events = ((row.seq, reading.instance_id(run.id, row.instance), row.type, row.at, row.data) for row in rows)
    return write_archive(header, ArchivedLadder.of(start.program), _texts(run), events)


def training_lines(runs: RunQuerySet, per: Per) -> Iterator[str]:
    """JSON Lines, newest run first. A dry run has only placeholders, and an imported trace has no prompts."""
    runs = runs.filter(dry_run=False).without_imported_traces()
    for run_id in _ids(runs.filter(status=Status.COMPLETED) if per == "run" else runs):
        if per == "run":
            examples = training.run_examples(reading.read_events(run_id, Q(type__in=training.RUN_EVENTS)))
        else:
            examples = training.call_examples(reading.read_outcomes(run_id), run_id)
        # In ASCII, since some readers of lines also break at U+2028.
        yield from (json.dumps(example) + "\n" for example in examples)


def _texts(run: Run) -> Iterator[tuple[str, str]]:
    """One at a time: each may be megabytes long."""
    texts = run.texts.order_by("digest").values_list("digest", "text")
    digest = ""
    while found := texts.filter(digest__gt=digest).first():
        digest = found[0]
        yield found


def _ids(runs: RunQuerySet) -> Iterator[str]:
    """In pages, so that a slow download holds no cursor open."""
    rest = runs
    while page := list(rest.order_by("-created_at", "-id").values_list("created_at", "id")[:RUNS_AT_ONCE]):
        yield from (id for _, id in page)
        rest = runs.listed_after(*page[-1])
