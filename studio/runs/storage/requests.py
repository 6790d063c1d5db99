"""The rows by which people find a paused run's requests."""

from collections.abc import Sequence
from datetime import datetime

from runtime import events as ev
from runtime.engine.state import RunState
from studio.accounts.models import User
from studio.runs.models import Assignee, InputRequest, Run


def newly_answerable(state: RunState, events: Sequence[ev.Event]) -> list[ev.RequestOpened]:
    """A request can be answered only once its run has paused, so that is when it gets a row."""
    has_paused = events and isinstance(last := events[-1].data, ev.StepPaused) and last.reason == "input"
    return state.requests if has_paused else []


class NewRequests:
    def __init__(self, run: Run, state: RunState, events: Sequence[ev.Event]) -> None:
        self.rows: list[InputRequest] = []
        self._assignees: list[tuple[InputRequest, str]] = []
        for request in newly_answerable(state, events):
            self._add(run, state, request, events[-1].time)

    def store(self) -> None:
        if self.rows:
            for row in self.rows:
                row.pk = None  # It may have got one in a transaction that was rolled back.
            InputRequest.objects.bulk_create(self.rows)
            Assignee.objects.bulk_create(Assignee(request=row, username=name) for row, name in self._assignees)

    def _add(self, run: Run, state: RunState, request: ev.RequestOpened, at: datetime) -> None:
        columns = {"server": _server_of(request), "data": request.model_dump_json(), "expires_at": request.expires_at}
        self.rows.append(row := InputRequest(run_id=run.id, request_id=request.request_id, opened_at=at, **columns))
        # Or a shared ladder could show its author whatever other users give it.
        if run.is_owners_ladder(state.instance.program.id):
            names = {User.normalize_username(name.strip().removeprefix("@")) for name in request.assignees}
            self._assignees += [(row, name) for name in names]


def _server_of(request: ev.RequestOpened) -> str:
    """A breakpoint is the owner's own affair: a call that also needs confirming is asked about for that reason."""
    server, dot, _ = (request.tool or "").partition(".")
    return server if dot and request.reason != "breakpoint" else ""
