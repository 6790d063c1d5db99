"""Writing a log: events, and all that must change in the same transaction."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from runtime import events as ev
from runtime.engine.slates import declared_files
from runtime.engine.state import RunState
from runtime.events.packing import pack
from runtime.ladder import Folder
from studio.runs import statements
from studio.runs.logs import Entry, Row, entry_of
from studio.runs.models import Call, Event, Run, SharedText, Status
from studio.slates.store import Author, Shelf


def insert_rows(run_id: str, rows: Iterable[Row]) -> None:
    statements.insert(Event, ("run", *Row._fields), ((run_id, *row) for row in rows))


class Batch:
    """Events made ready to store. It takes all it needs from `state` at once, so the engine may go on meanwhile."""

    def __init__(self, run: Run, state: RunState, events: Sequence[ev.Event]) -> None:
        self.run_id = run.id
        self.entries: list[Entry] = []
        self._rows: list[Row] = []
        self._texts: dict[str, str] = {}
        self._calls: list[dict[str, Any]] = []
        self._slate_writes: list[Callable[[], None]] = []
        for event in events:
            self._add(event)
            match event.data:
                case ev.Bill() as bill if not run.is_free and not getattr(bill, "reused", False):
                    self._calls.append(_call(run, event, bill))
                case ev.SlateWritten(operation=ev.Operation() as operation) as write if run.writes_stored_slates:
                    self._slate_writes.append(_stored_write(run, state, write, operation))

    def store(self) -> None:
        if self._rows:
            insert_rows(self.run_id, self._rows)
        if self._texts:
            texts = [SharedText(run_id=self.run_id, digest=digest, text=text) for digest, text in self._texts.items()]
            SharedText.objects.bulk_create(texts, ignore_conflicts=True)
        if self._calls:
            statements.insert(Call, list(self._calls[0]), (statements.prepared(Call, call) for call in self._calls))
        for write in self._slate_writes:
            write()

    def _add(self, event: ev.Event) -> None:
        instance = int(event.instance_id.removeprefix(event.run_id).removeprefix(".") or 0)
        row = Row(event.seq, instance, event.type, event.at, event.data.model_dump_json())
        packed, texts = pack(event.data, row.data)
        self.entries.append(entry_of(self.run_id, row))
        self._rows.append(row._replace(data=packed) if texts else row)
        self._texts |= texts


def summary(state: RunState, events: Sequence[ev.Event]) -> dict[str, Any]:
    """The columns of the run's row that these latest events have changed."""
    columns: dict[str, Any] = {"last_seq": state.seq}
    if any(isinstance(event.data, ev.Bill) for event in events):
        spend = state.spend
        columns |= spend.usage.model_dump(exclude={"total_tokens"})
        columns |= {"calls": spend.calls, "cost_usd": spend.cost, "estimated": spend.estimated}
    if pause := state.pause:
        position = {"stepId": pause.step_id, "loopIndex": pause.loop_index, "instanceId": state.instance.id}
        columns |= {"status": Status.PAUSED, "driver": "", "position": position, "pause_reason": pause.reason}
    if ending := state.ending:
        columns |= {
            "status": ending.status,
            "driver": "",
            "position": None,
            "pause_reason": "",
            "abort_requested": False,
            "ceiling": ending.ceiling or "",
            "output": ending.output,
            "error": ending.error or "",
            "divergence": ending.divergence and ending.divergence.model_dump(),
            "ended_at": events[-1].time,
        }
    return columns


def shelf_of(run: Run, state: RunState, ladder_id: str) -> Shelf:
    return Shelf(run.user_id, ladder_id, state.options.slate_scope or "")


def declaration(state: RunState, ladder_id: str, path: tuple[str, str, str]) -> tuple[ev.SlateFile, Folder]:
    """A file as it begins, and its folder, in the latest version of that ladder that the run has met."""
    return next(
        (file, folder)
        for program in reversed(state.programs.values())
        if program.id == ladder_id and (folder := program.ladder.folder(*path[:2]))
        for file in declared_files(program.ladder)
        if file.path == path
    )


def _stored_write(run: Run, state: RunState, write: ev.SlateWritten, operation: ev.Operation) -> Callable[[], None]:
    initial, folder = declaration(state, write.ladder_id, (write.slate, write.folder, write.file))
    by = Author(run_id=run.id, step_id=write.step_id, node_number=write.node_number, loop_index=write.loop_index)
    return partial(shelf_of(run, state, write.ladder_id).apply, initial, folder, operation, by)


def _call(run: Run, event: ev.Event, bill: ev.Bill) -> dict[str, Any]:
    return {
        "run": run.id,
        "user": run.user_id,
        "ladder_id": run.ladder_id,
        "at": event.time,
        "provider": bill.provider,
        "model": bill.model,
        "attempt": bill.attempts,
        "prompt_tokens": bill.usage.prompt_tokens,
        "completion_tokens": bill.usage.completion_tokens,
        "cost_usd": bill.cost_usd,
        "estimated": bill.estimated,
    }
