"""Limits on spend that a run shares with others: its user's daily quota, and its experiment's cap."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple, Protocol

from django.db.models import Sum

from runtime.engine.calls.billing import rounded
from runtime.engine.calls.budget import over_daily_quota
from studio.accounts.models import User
from studio.runs.models import Run, Status
from studio.runs.quota import spent_today


class Room(NamedTuple):
    left: Decimal
    reserved: Decimal
    """How much of that other runs hold."""


class SpendLimit(Protocol):
    @property
    def left(self) -> Decimal | None:
        """As last seen; None if there is no limit."""

    def measure(self) -> Room | None:
        """In a transaction. It locks the limit's row, which makes processes take turns."""

    def explain(self, amount: Decimal) -> str:
        """Why a call that could cost this much is not made."""


class DailyQuota:
    def __init__(self, run: Run, user: Callable[[], User]) -> None:
        self._run, self._user = run, user
        self.spent = Decimal(0)

    @property
    def left(self) -> Decimal | None:
        limit = self._user().daily_spend_limit
        return None if limit is None else max(limit - self.spent, Decimal(0))

    def measure(self) -> Room | None:
        user = User.objects.select_for_update(no_key=True).get(id=self._run.user_id)
        if user.daily_spend_limit is None:
            return None
        others = user.runs.filter(status=Status.RUNNING).exclude(driver="").exclude(id=self._run.id)
        # Before the bills, so that one which replaces its reservation meanwhile is not missed.
        reserved = rounded(others.aggregate(sum=Sum("reserved_usd", default=0))["sum"])
        self.spent = spent_today(user)
        return Room(user.daily_spend_limit - self.spent, reserved)

    def explain(self, amount: Decimal) -> str:
        refusal = over_daily_quota("A call", amount, self.left or Decimal(0))
        return f"{refusal} An operator can raise it under Settings, Users."
