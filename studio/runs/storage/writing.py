"""Writing a log: events, and all that must change in the same transaction."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any

from django.db.models import Model

from runtime import events as ev
from runtime.engine.state import Node, RunState
from runtime.events.packing import pack
from studio import sql
from studio.runs.models import Bill, Event, Run, Status
from studio.runs.search.folding import keywords
from studio.runs.storage import chunks
from studio.runs.storage.reading import Entry, Row, entry_of
from studio.runs.storage.requests import NewRequests
from studio.runs.storage.slates import stored_writes

_EVENT_COLUMNS = ("run", *Row._fields)
_MOST_USD = Decimal(10**10 - 1)
"""What a column holds. Only an imported file can claim more."""

DERIVED_ROWS: list[Callable[[Run, RunState, Sequence[ev.Event]], Iterable[Model]]] = []
"""An app adds a function in `ready`, and the unsaved rows that it gives are stored with the events, or not at all.

It may be called on the event loop, so it makes no query. It never sees imported events, or those that a fork inherits.
"""


def row_of(event: ev.Event) -> Row:
    """Not packed yet."""
    instance = int(event.instance_id.removeprefix(event.run_id).removeprefix(".") or 0)
    return Row(event.seq, instance, event.type, event.at, event.data.model_dump_json())


def insert_rows(run_id: str, rows: Iterable[Row]) -> None:
    sql.insert(Event, _EVENT_COLUMNS, ((run_id, *row) for row in rows))


def insert_packed(run: Run, rows: Sequence[Row], texts: Mapping[str, str]) -> None:
    """`texts` holds the chunks that the rows refer to."""
    insert_rows(run.id, rows)
    if named := chunks.named_in(row.data for row in rows):
        chunks.store(run.user_id, {run.id: named}, texts)


class Batch:
    """Events made ready to store. It takes all it needs from `state` at once, so the engine may go on meanwhile."""

    def __init__(self, run: Run, state: RunState, events: Sequence[ev.Event]) -> None:
        self.run_id, self._user_id = run.id, run.user_id
        self.entries: list[Entry] = []
        self._rows: list[Row] = []
        self._texts: dict[str, str] = {}
        self._bills: list[dict[str, Any]] = []
        self._requests = NewRequests(run, state, events)
        self._derived = [row for derive in DERIVED_ROWS for row in derive(run, state, events)]
        self.slate_writes = stored_writes(run, state, events)
        """For the writer to apply, in the transaction that stores the batch."""
        for event in events:
            self._add(event)
            match event.data:
                case ev.Bill(kind="model") as bill if not run.is_free and not getattr(bill, "reused", False):
                    self._bills.append(_bill_row(run, event, bill))

    @property
    def size(self) -> int:
        """The characters to be stored."""
        return sum(len(row.data) for row in self._rows) + sum(map(len, self._texts.values()))

    def store(self, *others: "Batch") -> None:
        """With `others`, all in the same few statements."""
        batches = (self, *others)
        sql.insert(Event, _EVENT_COLUMNS, ((each.run_id, *row) for each in batches for row in each._rows))
        if bills := [bill for each in batches for bill in each._bills]:
            _store_bills(bills)
        for each in batches:
            each._requests.store()
        for model, rows in groupby((row for each in batches for row in each._derived), lambda row: type(row)):
            model._default_manager.bulk_create(rows)
        self._store_chunks([each for each in batches if each._texts])

    @staticmethod
    def _store_chunks(batches: list["Batch"]) -> None:
        for user_id in sorted({each._user_id for each in batches}):
            named: dict[str, set[str]] = defaultdict(set)
            texts: dict[str, str] = {}
            for each in batches:
                if each._user_id == user_id:
                    named[each.run_id] |= chunks.named_in(row.data for row in each._rows)
                    texts |= each._texts
            chunks.store(user_id, named, texts)

    def _add(self, event: ev.Event) -> None:
        row = row_of(event)
        packed, texts = pack(event.data, row.data)
        self.entries.append(entry_of(self.run_id, row))
        self._rows.append(row._replace(data=packed) if texts else row)
        self._texts |= texts


def summary(state: RunState, events: Sequence[ev.Event]) -> dict[str, Any]:
    """The columns of the run's row that these latest events have changed."""
    columns: dict[str, Any] = {"last_seq": state.seq}
    # The state of a resume is an outline, with no calls to count. That of an unreadable log has no instance at all.
    has_stopped = bool(state.stack and (state.pause or state.ending))
    if has_stopped or any(isinstance(event.data, ev.Bill) for event in events):
        spend = state.spend
        columns |= spend.usage.model_dump(exclude={"total_tokens"})
        columns |= {"calls": spend.calls, "cost_usd": spend.cost, "estimated": spend.estimated}
        columns |= {"priced_usd": min(max(spend.priced, Decimal(0)), _MOST_USD)}
        columns |= {"warnings": state.warnings, "failed_calls": state.failed_calls}
    unreported = _unreported_cuts(state) if has_stopped else []
    if unreported:
        columns["warnings"] += len(unreported)
    if pause := state.pause:
        position = {"stepId": pause.step_id, "loopIndex": pause.loop_index, "instanceId": state.instance.id}
        columns |= {"status": Status.PAUSED, "driver": "", "position": position, "pause_reason": pause.reason}
        columns |= {"error": pause.message} if pause.message else {}
    if ending := state.ending:
        columns |= {
            "status": ending.status,
            "driver": "",
            "position": None,
            "pause_reason": "",
            "abort_requested": False,
            "ceiling": ending.ceiling or "",
            "output": ending.output,
            "output_keywords": keywords(ending.output),
            "ending": "cut" if any(node.output == ending.output for node in unreported) else ending.ending,
            "error": ending.error or "",
            "divergence": ending.divergence and ending.divergence.model_dump(),
            "ended_at": events[-1].time,
        }
    return columns


def _unreported_cuts(state: RunState) -> list[Node]:
    """The first release logged no warning for a cut reply. Its runs are still resumed, forked and imported."""
    visits = (visit for visit in state.history.values() if ("truncated", visit.step.id) not in state.reported)
    return [node for visit in visits for node in visit.nodes.values() if node.ending == "cut"]


def _store_bills(bills: list[dict[str, Any]]) -> None:
    """Under each run's ladder id and tags as they are now: either may have changed since the run was claimed."""
    ids = {bill["run"] for bill in bills}
    query = f"SELECT id, ladder_id, tags FROM runs_run WHERE {sql.among('id', ids)}"
    filed_under = {run_id: columns for run_id, *columns in sql.rows(query, *ids)}
    values = (sql.prepared(Bill, bill) + filed_under[bill["run"]] for bill in bills)
    sql.insert(Bill, [*bills[0], "ladder_id", "tags"], values)


def _bill_row(run: Run, event: ev.Event, bill: ev.Bill) -> dict[str, Any]:
    return {
        "run": run.id,
        "user": run.user_id,
        "version_number": run.version_number,
        "at": event.time,
        "provider": bill.provider,
        "model": bill.model,
        "attempt": bill.attempts,
        "prompt_tokens": bill.usage.prompt_tokens,
        "completion_tokens": bill.usage.completion_tokens,
        "cost_usd": bill.cost_usd,
        "estimated": bill.estimated,
    }
