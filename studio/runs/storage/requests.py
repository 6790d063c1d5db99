"""The rows by which people find a paused run's requests."""

from collections.abc import Sequence

from runtime import events as ev
from runtime.engine.state import RunState
from studio.runs.models import InputRequest, Run


def new_requests(run: Run, state: RunState, events: Sequence[ev.Event]) -> list[InputRequest]:
    """Not saved yet. A request can be answered only once its run has paused, so that is when it gets a row."""
    if not (events and isinstance(last := events[-1].data, ev.StepPaused) and last.reason == "input"):
        return []
    return [
        InputRequest(
            run_id=run.id,
            request_id=request.request_id,
            server=_server_of(request),
            data=request.model_dump_json(),
            opened_at=events[-1].time,
        )
        for request in state.requests
    ]


def _server_of(request: ev.RequestOpened) -> str:
    """A breakpoint is the owner's own affair: a call that also needs confirming is asked about for that reason."""
    server, dot, _ = (request.tool or "").partition(".")
    return server if dot and request.reason != "breakpoint" else ""
