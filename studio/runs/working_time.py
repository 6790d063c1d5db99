"""A run's working time: without pauses and outages, and for a fork only its own.

static/runs/log/log.js keeps the same clock, and tests/folds holds the two equal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from runtime import events as ev
from studio.runs.models import Event, Run

_STARTS_CLOCK = (ev.PipelineStart, ev.Forked, ev.PipelineResumed, ev.PipelineComplete)
_STORED_AFTER = (*_STARTS_CLOCK, ev.StepPaused, ev.Bill)
"""Not after tokens, whose commits change only `last_seq` and so share one statement."""


@dataclass(slots=True)
class WorkClock:
    milliseconds: int = 0
    until: datetime | None = None
    """The time of the last event counted. None while the run is paused, and once it has ended."""

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.working_ms, run.worked_until)

    def add(self, event: ev.Event) -> None:
        data = event.data
        if isinstance(data, ev.Forked):
            self.milliseconds = 0
        elif not _follows_gap(data):
            self._count_to(event.time)
        if isinstance(data, ev.StepPaused) or event.ends_run:
            self.until = None
        elif self.until or isinstance(data, _STARTS_CLOCK):
            self.until = event.time

    def advance(self, events: Sequence[ev.Event]) -> dict[str, Any]:
        """Count the events, and return the columns of the run's row to store with them."""
        for event in events:
            self.add(event)
        if any(isinstance(event.data, _STORED_AFTER) for event in events):
            return {"working_ms": self.milliseconds, "worked_until": self.until}
        return {}

    def was_interrupted(self, events: Sequence[ev.Event]) -> bool:
        """Whether these events follow a crash. The row may then be behind the log, so call `catch_up` first."""
        return bool(self.until and events and _follows_gap(events[0].data))

    def catch_up(self, run_id: str, seq: int) -> None:
        self._count_to(datetime.fromisoformat(Event.objects.values_list("at", flat=True).get(run=run_id, seq=seq)))

    def _count_to(self, time: datetime) -> None:
        if self.until:
            self.milliseconds += max(0, (time - self.until) // timedelta(milliseconds=1))
            self.until = time


def _follows_gap(data: ev.Payload) -> bool:
    match data:
        case ev.PipelineResumed() | ev.AttemptEnded(cause="crash") | ev.StepPaused(reason="recovered"):
            return True
    return False
