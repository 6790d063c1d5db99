"""Reading a stored log."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

from runtime import events as ev
from runtime.engine.state import RunState
from runtime.engine.state.fold import fold
from runtime.events.envelope import event_json
from runtime.events.packing import unpack
from studio import sql
from studio.refusals import Conflict
from studio.runs.models import Run, newer_format_message
from studio.runs.storage import chunks

PAGE = 2000
HIGHEST_SEQ = 2**31 - 1
TOKENS = (ev.Token.type,)
FIRST_ROWS = 100
CACHED_CHARACTERS = 8_000_000
_NOT_IN_OUTLINE = ev.Payload.kinds.keys() - ev.Payload.types_with(ev.Trait.OUTLINE)


class NewerLog(Conflict):
    """A newer version wrote this log. Every stored event is parsed in this module, so every reader refuses alike."""


class Row(NamedTuple):
    """An `Event` without its run, and without the cost of a model instance."""

    seq: int
    instance: int
    type: str
    at: str
    data: str


class Entry(NamedTuple):
    """An event as it is sent."""

    seq: int
    type: str
    json: str
    is_last: bool


def instance_id(run_id: str, number: int) -> str:
    return f"{run_id}.{number}" if number else run_id


def entry_of(run_id: str, row: Row) -> Entry:
    """`row.data` must be unpacked."""
    json = event_json(row.seq, run_id, instance_id(run_id, row.instance), row.type, row.at, row.data)
    return Entry(row.seq, row.type, json, is_last=row.type == ev.PipelineComplete.type and not row.instance)


def event_of(run_id: str, row: Row) -> ev.Event:
    try:
        data = ev.Payload.parse(row.type, row.data)
    except ev.NewerLogError as error:
        raise NewerLog(str(error)) from None
    return ev.Event(row.seq, run_id, instance_id(run_id, row.instance), row.at, data)


def packed_rows(
    run_id: str,
    first: int = 1,
    last: int = HIGHEST_SEQ,
    *,
    only: Collection[str] | None = None,
    without: Collection[str] = (),
    page: int = PAGE,
) -> Iterator[Row]:
    """From one seq to another, and by type. They are read a page at a time, with no cursor held open in between."""
    types = without if only is None else only
    query = f"""
        SELECT seq, instance, type, at, data FROM runs_event
        WHERE run_id = %s AND seq BETWEEN %s AND %s AND {"NOT" if only is None else ""} {sql.among("type", types)}
        ORDER BY seq LIMIT %s
    """
    while True:
        rows = sql.rows(query, run_id, first, min(last, HIGHEST_SEQ), *types, page)
        yield from map(Row._make, rows)
        if len(rows) < page:
            return
        first = rows[-1][0] + 1


def with_chunks(run_id: str, rows: Iterable[Row]) -> Iterator[tuple[Row, Mapping[str, str]]]:
    """Each row with the chunks that unpack it. They are loaded for more rows at once while they prove to be few."""
    rows, count = iter(rows), FIRST_ROWS
    known: dict[str, str] = {}
    while some := list(islice(rows, count)):
        known |= chunks.load(run_id, chunks.named_in(row.data for row in some), known)
        yield from ((row, known) for row in some)
        count = min(2 * count, PAGE)
        if sum(map(len, known.values())) > CACHED_CHARACTERS:  # A long log's chunks must not all gather in memory.
            known, count = {}, FIRST_ROWS


def unpacked(run_id: str, rows: Iterable[Row]) -> Iterator[Row]:
    for row, known in with_chunks(run_id, rows):
        yield row._replace(data=unpack(row.data, known)) if "\x01" in row.data else row


def read_entries(run_id: str, after: int, limit: int, characters: int) -> list[Entry]:
    """Up to `limit` events after that seq; fewer, but at least one, if they come to more than `characters`."""
    entries = []
    rows = packed_rows(run_id, after + 1, page=limit)
    for row in unpacked(run_id, islice(rows, limit)):
        entries.append(entry_of(run_id, row))
        characters -= len(row.data)
        if characters <= 0:
            break
    return entries


def read_events(
    run_id: str,
    first: int = 1,
    last: int = HIGHEST_SEQ,
    *,
    only: Collection[str] | None = None,
    without: Collection[str] = (),
) -> Iterator[ev.Event]:
    return _parsed(run_id, packed_rows(run_id, first, last, only=only, without=without))


def read_outcomes(run_id: str, first: int = 1, last: int = HIGHEST_SEQ) -> Iterator[ev.Event]:
    """Every event but the tokens, which the outputs repeat."""
    return read_events(run_id, first, last, without=TOKENS)


def load_state(run: Run, at: int | None = None) -> RunState:
    """The fold of the log up to the seq `at`, or up to the run's `last_seq`."""
    last = run.last_seq if at is None else min(at, run.last_seq)
    query = "SELECT seq FROM runs_event WHERE run_id = %s AND seq <= %s AND type = %s ORDER BY seq DESC LIMIT 1"
    [(step_start,)] = sql.rows(query, run.id, last, ev.StepStart.type) or [(last,)]
    # Only the open step's tokens matter: they are the bill of an attempt that is cut off.
    rows = chain(packed_rows(run.id, last=step_start, without=TOKENS), packed_rows(run.id, step_start + 1, last))
    return fold(_parsed(run.id, rows))


def load_outline(run: Run) -> RunState:
    """Where the run is and how it was set up, without its nodes and slates. Far quicker than `load_state`."""
    # By exclusion, so that an event of an unknown type is noticed.
    state = fold(read_events(run.id, last=run.last_seq, without=_NOT_IN_OUTLINE))
    state.seq = run.last_seq
    return state


def _parsed(run_id: str, rows: Iterable[Row]) -> Iterator[ev.Event]:
    # Events that all parse may still follow rules that this version does not know.
    for (newer,) in sql.rows("SELECT log_format FROM runs_run WHERE id = %s AND log_format > %s", run_id, ev.FORMAT):
        raise NewerLog(newer_format_message(newer))
    return (event_of(run_id, row) for row in unpacked(run_id, rows))
