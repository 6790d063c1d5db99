"""An idle timeout and a total deadline on one timer, so that a chunk costs only a look at the clock."""

import asyncio
from collections.abc import Callable
from types import TracebackType
from typing import Self

SILENCE_REPORT_SECONDS = 15.0


class Watchdog:
    """Raises `TimeoutError` out of its block after `idle` seconds without `feed()`, or `total` seconds in all.

    Until then it tells `on_silence`, at intervals, how long nothing has come.
    """

    def __init__(self, *, idle: float, total: float, on_silence: Callable[[float], None]) -> None:
        self._on_silence, self._report_interval = on_silence, min(SILENCE_REPORT_SECONDS, idle / 2)
        self._loop = asyncio.get_running_loop()
        self._idle = idle
        self._fed_at = self._loop.time()
        self._deadline = self._fed_at + total
        self._timeout = asyncio.timeout(None)

    @property
    def past_deadline(self) -> bool:
        return self._loop.time() >= self._deadline

    def feed(self) -> None:
        self._fed_at = self._loop.time()

    def end_within(self, seconds: float) -> None:
        self.feed()
        self._deadline = min(self._deadline, self._loop.time() + seconds)
        self._timer.cancel()
        self._check()

    async def __aenter__(self) -> Self:
        await self._timeout.__aenter__()
        self._timer: asyncio.TimerHandle = self._loop.call_at(
            min(self._due, self._fed_at + self._report_interval), self._check
        )
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._timer.cancel()
        await self._timeout.__aexit__(kind, error, traceback)

    @property
    def _due(self) -> float:
        return min(self._fed_at + self._idle, self._deadline)

    def _check(self) -> None:
        if (now := self._loop.time()) < self._due:
            # The margin is for timers, which may fire a moment early.
            intervals = (now - self._fed_at + 0.01) // self._report_interval
            if intervals:
                self._on_silence(intervals * self._report_interval)
            next_report = self._fed_at + (intervals + 1) * self._report_interval
            self._timer = self._loop.call_at(min(self._due, next_report), self._check)
        elif not self._timeout.expired():
            self._timeout.reschedule(self._due)
