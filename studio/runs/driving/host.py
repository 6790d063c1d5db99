"""The engine's `Host` port: the operator's settings, and the limits on spend that runs share.

A run's reservations are the sum in its row's `reserved_usd`. That counts only while a process holds the run, so it
ends with the process.
"""

import asyncio
from decimal import Decimal
from weakref import WeakValueDictionary

from runtime.engine.state import RunState
from runtime.providers.catalog import Catalog
from studio import sql
from studio.accounts.models import User
from studio.providers.catalog import why_unavailable
from studio.runs.driving.limits import DailyQuota, SpendLimit
from studio.runs.driving.locks import driver_transaction
from studio.runs.driving.settings_cache import SettingsCache
from studio.runs.driving.writer import RunLostError
from studio.runs.models import Run
from studio.runs.quota import spent_today, why_suspended
from studio.runs.storage.threads import in_writer
from studio.runs.waiting import set_within
from studio.tools.toolbox import UserToolbox

RETRY_SECONDS = 0.1
"""How soon a waiting call sees that another process has released a reservation."""


class QuotaQueue:
    """One user's calls in one process. They reserve in order of arrival, so only the first has to poll."""

    def __init__(self) -> None:
        self.first = asyncio.Lock()
        self.released = asyncio.Event()


class ProcessHost:
    """What all the runs of one driver share."""

    def __init__(self, driver: str) -> None:
        self.settings = SettingsCache(driver)
        self.queues: WeakValueDictionary[tuple[int, str], QuotaQueue] = WeakValueDictionary()
        """By user and experiment, so that no other run waits behind a trial."""

    @property
    def is_reserving(self) -> bool:
        return any(queue.first.locked() for queue in list(self.queues.values()))


class RunHost:
    """A run with a `cap` belongs to an experiment. It pauses at a limit, where another would end at a ceiling."""

    def __init__(self, shared: ProcessHost, run: Run, cap: SpendLimit | None = None) -> None:
        self._settings, self._run = shared.settings, run
        self._queue = shared.queues.setdefault((run.user_id, run.experiment_id), QuotaQueue())
        self._quota = DailyQuota(run, lambda: self._user)
        self._limits: list[SpendLimit] = [self._quota, cap] if cap else [self._quota]
        self._pauses_at_limit = cap is not None
        self._at_limit: str | None = None
        self._reserved: dict[object, Decimal] = {}
        """By holder. Only the writer's thread uses it, which keeps the row's changes in order."""

    async def load(self, claimed_at: float) -> None:
        await self._settings.refresh(since=claimed_at)
        if self._quota.left is not None and not self._run.is_free:
            self._quota.spent = await in_writer.with_retries(spent_today, self._user)

    async def refresh(self) -> None:
        await self._settings.refresh()

    @property
    def catalog(self) -> Catalog:
        return self._settings.current.catalog

    def why_blocked(self, model: str | None = None) -> str | None:
        policy = self._settings.current.policy
        unavailable = why_unavailable(model, self.catalog, policy) if model else None
        return why_suspended(self._user) or unavailable or self._at_limit

    @property
    def quota_left(self) -> Decimal | None:
        return min((left for limit in self._limits if (left := limit.left) is not None), default=None)

    async def reserve(self, holder: object, amount: Decimal) -> bool:
        async with self._queue.first:
            while (fits := await in_writer.with_retries(self._try_to_reserve, holder, amount)) is None:
                await set_within(self._queue.released, RETRY_SECONDS)
        return fits

    async def release(self, holder: object) -> None:
        await in_writer.with_retries(self._release, holder)
        self._queue.released.set()

    def close(self) -> None:
        """The run has paused or ended, and so holds nothing any more."""
        self._queue.released.set()

    def toolbox(self, state: RunState) -> UserToolbox:
        def is_own_ladder() -> bool:
            # All of them, since another author's ladder could hand off to the owner's.
            return all(self._run.is_owners_ladder(instance.program.id) for instance in state.stack)

        return UserToolbox(lambda: self._user, lambda: self._settings.current.servers, is_own_ladder)

    @property
    def _user(self) -> User:
        return self._settings.current.users.get(self._run.user_id, self._run.user)

    def _try_to_reserve(self, holder: object, amount: Decimal) -> bool | None:
        """None while other reservations are in the way."""
        own = self._reserved | {holder: amount}
        with driver_transaction(self._run.driver):
            rooms = [(limit, room) for limit in self._limits if limit.left is not None and (room := limit.measure())]
            for limit in (limit for limit, room in rooms if amount > room.left):
                self._at_limit = limit.explain(amount) if self._pauses_at_limit else None
                return False
            if any(room.reserved + sum(own.values()) > room.left for _, room in rooms):
                return None
            self._store(own)
        return True

    def _release(self, holder: object) -> None:
        with driver_transaction(self._run.driver):
            self._store({each: amount for each, amount in self._reserved.items() if each is not holder})

    def _store(self, reserved: dict[object, Decimal]) -> None:
        run = self._run
        if not sql.update(Run, {"reserved_usd": sum(reserved.values())}, id=run.id, epoch=run.epoch, driver=run.driver):
            raise RunLostError
        self._reserved = reserved
