"""What was spent over a period. It is read from the bills of calls, which outlive their runs and ladders."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, Self

from django.db.models import BigIntegerField, Count, F, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast, Left, Round
from django.utils import timezone
from pydantic import BaseModel, Field, model_validator

from runtime.engine.calls.billing import SMALLEST_AMOUNT
from runtime.providers.port import Usage
from runtime.traces.cost import Cost, CostRow, rows_of
from studio.accounts.models import User
from studio.runs.models import Bill

DEFAULT_DAYS = 30

Dimension = Literal["day", "ladder", "version", "tag", "user", "provider", "model"]
Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 12, 31))]


class CostFilter(BaseModel):
    since: Day | None = Field(None, description=f"The first day, in UTC. By default the period is {DEFAULT_DAYS} days.")
    until: Day | None = Field(None, description="The last day, in UTC. By default today.")
    user: str | None = None
    ladder: str | None = Field(None, description="A key of the breakdown by ladder.")

    @property
    def last_day(self) -> date:
        return self.until or timezone.now().date()

    @property
    def first_day(self) -> date:
        return self.since or self.last_day - timedelta(DEFAULT_DAYS - 1)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.first_day > self.last_day:
            raise ValueError(f"the period starts on {self.first_day}, after its last day, {self.last_day}")
        return self


class GroupKey(NamedTuple):
    day: str
    ladder: str
    user: str
    provider: str
    model: str
    version: int | None
    tags: list[str]


_KEYS: dict[Dimension, Callable[[GroupKey], list[str]]] = {
    "day": lambda group: [group.day],
    "ladder": lambda group: [group.ladder],
    "user": lambda group: [group.user],
    "provider": lambda group: [group.provider],
    "model": lambda group: [f"{group.provider}:{group.model}"],
    "version": lambda group: [f"{group.ladder}@v{group.version}" if group.version else group.ladder],
    "tag": lambda group: group.tags or [""],
}
"""The rows that a group counts under. No tag is empty, so that key is free for runs without one."""


@dataclass(frozen=True, slots=True)
class CostReport:
    """One reading of the bills, so that all its breakdowns have the same total while runs go on."""

    entries: list[tuple[GroupKey, Cost]]

    @property
    def total(self) -> Cost:
        return Cost.total(cost for _, cost in self.entries)

    def by(self, dimension: Dimension) -> list[CostRow]:
        """Days in order, and anything else from the most expensive. A run with two tags counts under both."""
        rows = rows_of((key, cost) for group, cost in self.entries for key in _KEYS[dimension](group))
        if dimension == "day":
            return sorted(rows, key=lambda row: row.key)
        return sorted(rows, key=lambda row: (-row.priced_usd, -row.calls, row.key))


def bills(user: User, wanted: CostFilter) -> QuerySet[Bill]:
    """A user's own, or for an operator everyone's."""
    start, end = (datetime.combine(day, time(), UTC) for day in (wanted.first_day, wanted.last_day + timedelta(1)))
    calls = Bill.objects.filter(at__gte=start, at__lt=end)
    if not user.is_operator:
        calls = calls.filter(user=user)
    if wanted.user:
        calls = calls.filter(user__username=User.normalize_username(wanted.user.strip()))
    return calls.filter(ladder_id=wanted.ladder) if wanted.ladder else calls


def read_report(user: User, wanted: CostFilter) -> CostReport:
    # SQLite adds decimals as floats, so they are added as whole numbers of the smallest amount.
    units = Cast(Round(F("cost_usd") * int(1 / SMALLEST_AMOUNT)), BigIntegerField())
    # Stored times are in UTC. `TruncDate` would have SQLite call Python for each row.
    day = Left(Cast("at", TextField()), len("2000-01-01"))
    groups = (
        bills(user, wanted)
        .values_list(day, "ladder_id", "user__username", "provider", "model", "version_number", "tags")
        .annotate(
            calls=Count("id", filter=Q(attempt=1)),
            prompt=Sum("prompt_tokens"),
            completion=Sum("completion_tokens"),
            units=Sum(units, default=0),
            unpriced=Count("id", filter=Q(cost_usd=None)),
            estimates=Count("id", filter=Q(estimated=True)),
        )
    )
    width = len(GroupKey._fields)
    return CostReport([(GroupKey._make(group[:width]), _cost(*group[width:])) for group in groups])


def _cost(calls: int, prompt: int, completion: int, units: int, unpriced: int, estimates: int) -> Cost:
    priced = Decimal(units) * SMALLEST_AMOUNT
    return Cost(
        calls=calls,
        usage=Usage.of(prompt, completion),
        cost_usd=None if unpriced else priced,
        priced_usd=priced,
        estimated=estimates > 0,
    )
