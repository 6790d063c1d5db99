"""When a running engine's events are committed: at once where it matters, otherwise every 50 ms."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

from runtime.engine.ports import Journal, Resources
from runtime.engine.state import RunState
from runtime.engine.state.fold import apply
from runtime.engine.state.log import Log
from runtime.events import CallProgress, CallsEnded, Event, Payload, Token
from runtime.providers.port import Channel

COMMIT_INTERVAL_SECONDS = 0.05
SHARING_SECONDS = 0.015
"""How long an event may wait for another to share its commit."""


class LiveLog(Log):
    """Commits happen only while the engine awaits, so what it emits between awaits is stored whole or not at all."""

    def __init__(self, state: RunState, journal: Journal) -> None:
        super().__init__(state)
        self._journal = journal
        self._unsent: list[Stream] = []
        self._after_commit: list[Callable[[], Awaitable[None]]] = []
        self._committing = asyncio.Lock()
        self._due = asyncio.Event()
        self._stored, self._stored_through = asyncio.Event(), state.seq
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = math.inf
        self._early_commit_at = -math.inf

    def emit(self, *payloads: Payload) -> None:
        self.emit_tokens()
        super().emit(*payloads)
        self._commit_at_next_interval(after=SHARING_SECONDS)

    def take(self) -> list[Event]:
        self.emit_tokens()
        self._due.clear()
        if self._timer:
            self._timer.cancel()
            self._timer, self._timer_at = None, math.inf
        return super().take()

    def hold(self, stream: "Stream") -> None:
        """Keep a stream's new text until the next event or commit, which joins it into one token event."""
        self._unsent.append(stream)
        self._commit_at_next_interval()

    def commit_soon(self) -> None:
        self._due.set()

    def show_first_token(self) -> None:
        """At once, unless it closely follows the step's start or another node's, and can share a commit."""
        now = asyncio.get_running_loop().time()
        if self._timer_at > self._early_commit_at:
            self._early_commit_at = max(now, self._early_commit_at + SHARING_SECONDS)
            self._commit_by(self._early_commit_at)

    async def commit(self, opening: Sequence[Payload] = ()) -> None:
        """Store what is pending. `opening` happens only if the journal takes it; see `Journal.commit`."""
        seen = self._journal.controls
        async with self._committing:
            events, opened = self.take(), self.stamp(opening if self._journal.controls is seen else ())
            callbacks, self._after_commit = self._after_commit, []
            if (events or opened) and await self._journal.commit(self.state, events, opened):
                for event in opened:
                    apply(self.state, event)
                    self._early_commit_at = asyncio.get_running_loop().time()
            if events:
                self._stored_through = events[-1].seq
            self._stored.set()
            self._stored.clear()
            for callback in () if self.state.pause or self.state.ending else callbacks:
                await callback()

    def after_commit(self, callback: Callable[[], Awaitable[None]]) -> None:
        """Call it once what is pending has been stored, unless the run has paused or ended by then."""
        self._after_commit.append(callback)

    async def committed(self) -> None:
        """Wait for what is pending to be stored. Unlike `commit`, it is safe to cancel."""
        seq = self.pending[-1].seq if self.pending else 0
        self.commit_soon()
        while self._stored_through < seq:
            await self._stored.wait()

    async def in_thread(self, work: Callable[[Log], None], resources: Resources) -> None:
        """Let `work` emit from another thread. No commit comes between its events.

        An abort interrupts it, unless it has begun to emit the step's outcome, which must stay whole.
        """

        def is_cancelled() -> bool:
            return self._journal.aborted.is_set() and all(isinstance(event.data, CallsEnded) for event in log.pending)

        def work_until_cancelled() -> None:
            with suppress(CancelledError):
                work(log)

        log = Log(self.state, partial(resources.compute, cancelled=is_cancelled))
        await self.commit()  # The finished calls must not wait for it to be stored.
        async with self._committing:
            await resources.in_thread(work_until_cancelled)
            self.pending += log.take()
        self._commit_at_next_interval()

    async def keep_committing(self) -> None:
        while await self._due.wait():
            if self._due.is_set():  # The next step's start may have taken the events along already.
                await self.commit()

    def emit_tokens(self) -> None:
        streams, self._unsent = self._unsent, []
        for stream in streams:
            super().emit(*stream.take())

    def _commit_at_next_interval(self, after: float = 0) -> None:
        if self._timer is None:
            # Every run commits at the same moments, so that one transaction can serve them all.
            self._commit_by(
                ((asyncio.get_running_loop().time() + after) // COMMIT_INTERVAL_SECONDS + 1) * COMMIT_INTERVAL_SECONDS
            )

    def _commit_by(self, moment: float) -> None:
        if moment < self._timer_at:
            if self._timer:
                self._timer.cancel()
            self._timer, self._timer_at = asyncio.get_running_loop().call_at(moment, self._due.set), moment


class Stream:
    """Listens to one attempt for the log."""

    def __init__(self, log: LiveLog, place: dict[str, Any], attempt: int) -> None:
        self._log, self._place, self._attempt = log, place, attempt
        self._unsent: dict[Channel, list[str]] = {}
        self._output: list[str] = []
        self.characters = 0
        self.has_thinking = False
        self.recheck: Callable[[], Awaitable[None]] | None = None
        self.first_token_at: float | None = None

    @property
    def output(self) -> str:
        return "".join(self._output)

    def text(self, text: str, channel: Channel) -> None:
        if not self._unsent:
            self._log.hold(self)
        self._unsent.setdefault(channel, []).append(text)
        self.characters += len(text)
        if channel == "output":
            self._output.append(text)
        else:
            self.has_thinking = True
        if self.first_token_at is None:
            self.first_token_at = asyncio.get_running_loop().time()
            self._log.show_first_token()

    def progress(self, message: str) -> None:
        self._log.emit(CallProgress(**self._place, message=message))

    async def leaving_queue(self) -> None:
        if self.recheck:
            await self.recheck()

    def downloading(self, message: str, fraction: float) -> None:
        self._log.emit(CallProgress(**self._place, message=message, fraction=fraction))

    def take(self) -> list[Token]:
        unsent, self._unsent = self._unsent, {}
        return [
            Token(**self._place, attempt=self._attempt, channel=channel, text="".join(texts))
            for channel, texts in unsent.items()
        ]
