"""The engine's `Host` port: the operator's settings, and the daily quota that a user's runs share.

A run's reservations are the sum in its row's `reserved_usd`. That counts only while a process holds the run, so it
ends with the process.
"""

import asyncio
from collections import defaultdict
from decimal import Decimal

from django.db.models import Sum

from runtime.engine.calls.billing import rounded
from runtime.engine.state import RunState
from runtime.providers.catalog import Catalog
from studio.accounts.models import User
from studio.providers.catalog import why_unavailable
from studio.runs.driving.claims import held_by
from studio.runs.driving.locks import driver_transaction
from studio.runs.driving.settings_cache import SettingsCache
from studio.runs.driving.writer import RunLostError
from studio.runs.models import Run, Status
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
        self.queues: dict[int, QuotaQueue] = defaultdict(QuotaQueue)

    @property
    def is_reserving(self) -> bool:
        return any(queue.first.locked() for queue in list(self.queues.values()))


class RunHost:
    def __init__(self, shared: ProcessHost, run: Run) -> None:
        self._settings, self._queue, self._run = shared.settings, shared.queues[run.user_id], run
        self._spent = Decimal(0)
        self._reserved: dict[int, Decimal] = {}
        """By the holder's id. Only the writer's thread uses it, which keeps the row's changes in order."""

    async def load(self) -> None:
        await self._settings.refresh(max_age=0)
        if self.quota_left is not None and not self._run.is_free:
            self._spent = await in_writer.with_retries(spent_today, self._user)

    async def refresh(self) -> None:
        await self._settings.refresh()

    @property
    def catalog(self) -> Catalog:
        return self._settings.current.catalog

    def objection(self, model: str | None = None) -> str | None:
        policy = self._settings.current.policy
        return why_suspended(self._user) or (why_unavailable(model, self.catalog, policy) if model else None)

    @property
    def quota_left(self) -> Decimal | None:
        limit = self._user.daily_spend_limit
        return None if limit is None else max(limit - self._spent, Decimal(0))

    async def reserve(self, holder: object, amount: Decimal) -> bool:
        async with self._queue.first:
            while (fits := await in_writer.with_retries(self._try_to_reserve, id(holder), amount)) is None:
                await set_within(self._queue.released, RETRY_SECONDS)
        return fits

    async def release(self, holder: object) -> None:
        await in_writer.with_retries(self._release, id(holder))
        self._queue.released.set()

    def toolbox(self, state: RunState) -> UserToolbox:
        def is_own_ladder() -> bool:
            # All of them, since another author's ladder could hand off to the owner's.
            return all(self._run.is_owners_ladder(instance.program.id) for instance in state.stack)

        return UserToolbox(lambda: self._user, lambda: self._settings.current.servers, is_own_ladder)

    @property
    def _user(self) -> User:
        return self._settings.current.users.get(self._run.user_id, self._run.user)

    def _try_to_reserve(self, key: int, amount: Decimal) -> bool | None:
        """None while other reservations are in the way."""
        run = self._run
        with driver_transaction(run.driver):
            # The lock on the user's row makes processes take turns.
            user = User.objects.select_for_update(no_key=True).get(id=run.user_id)
            others = user.runs.filter(status=Status.RUNNING).exclude(driver="").exclude(id=run.id)
            # Before the bills, so that one which replaces its reservation meanwhile is not missed.
            reserved = rounded(others.aggregate(sum=Sum("reserved_usd", default=0))["sum"])
            self._spent, own = spent_today(user), self._reserved | {key: amount}
            if (limit := user.daily_spend_limit) is not None:
                if self._spent + amount > limit:
                    return False
                if self._spent + reserved + sum(own.values()) > limit:
                    return None
            self._store(own)
        return True

    def _release(self, key: int) -> None:
        with driver_transaction(self._run.driver):
            self._store({holder: amount for holder, amount in self._reserved.items() if holder != key})

    def _store(self, reserved: dict[int, Decimal]) -> None:
        run = self._run
        if not held_by(run.driver).filter(id=run.id, epoch=run.epoch).update(reserved_usd=sum(reserved.values())):
            raise RunLostError
        self._reserved = reserved
