"""Emitting: the only way in which a run changes."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from runtime.engine.state import RunState
from runtime.engine.state.fold import apply
from runtime.events import Event, Payload, PipelineStart
from runtime.events.envelope import timestamp

T = TypeVar("T")


class TooSlowError(Exception):
    """A piece of work has used all the time that it may."""


class Compute(Protocol):
    def __call__(self, work: Callable[[], T], effort: float, cancelled: Callable[[], bool] = ...) -> T:
        """The result of pure, picklable `work`, which may take `effort` microseconds and so run in another process.

        It may raise `concurrent.futures.CancelledError` once `cancelled()` is true, or `TooSlowError`.
        """


def compute_here(work: Callable[[], T], effort: float, cancelled: Callable[[], bool] = lambda: False) -> T:
    return work()


class Log:
    """A run's state, and the events that it has gained and that are not stored yet."""

    def __init__(self, state: RunState, compute: Compute = compute_here) -> None:
        self.state = state
        self.pending: list[Event] = []
        self.compute = compute

    def emit(self, *payloads: Payload) -> None:
        for payload in payloads:
            [event] = self.stamp([payload])
            apply(self.state, event)
            self.pending.append(event)

    def stamp(self, payloads: Iterable[Payload]) -> list[Event]:
        """The events that these payloads would be if they came next."""
        state, at = self.state, timestamp()
        return [
            Event(
                seq,
                state.run_id,
                state.next_instance_id if type(data) is PipelineStart else state.instance.id,
                at,
                data,
            )
            for seq, data in enumerate(payloads, state.seq + 1)
        ]

    def take(self) -> list[Event]:
        events, self.pending = self.pending, []
        return events
