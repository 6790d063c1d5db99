"""The shapes of the dashboard's charts, in percentages, so that they fit any width without stretching their text."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from math import ceil

from runtime.traces.cost import Cost, CostRow

MAX_COLUMNS = 92
MAX_LABELS = 4
MAX_BARS = 8
MIN_VISIBLE_PERCENT = 1.0
_ROUND_NUMBERS = tuple(map(Decimal, ["1", "1.2", "1.6", "2", "3", "4", "5", "6", "8", "10"]))


@dataclass(frozen=True, slots=True)
class Column:
    first_day: date
    last_day: date
    cost: Cost
    centre: float
    width: float
    height: float
    is_used: bool
    labelled: bool

    @property
    def x(self) -> float:
        return round(self.centre - self.width / 2, 3)

    @property
    def y(self) -> float:
        return round(100 - self.height, 3)


@dataclass(frozen=True, slots=True)
class DayChart:
    days_a_column: int
    columns: list[Column]
    ticks: list[Decimal]
    """From the top down. Empty when nothing had a price."""


@dataclass(frozen=True, slots=True)
class Bar:
    row: CostRow
    width: float
    others: int = 0
    """How many rows it stands for, if it is the rest."""


def day_chart(rows: list[CostRow], first_day: date, last_day: date) -> DayChart:
    days = (last_day - first_day).days + 1
    span = 1 if days <= MAX_COLUMNS else 7 * ceil(days / 7 / MAX_COLUMNS)
    buckets: list[list[CostRow]] = [[] for _ in range(ceil(days / span))]
    for row in rows:
        buckets[(date.fromisoformat(row.key) - first_day).days // span].append(row)
    costs = [Cost.total(bucket) for bucket in buckets]
    top = _rounded_up(max(cost.priced_usd for cost in costs))
    slot, every = 100 / len(costs), ceil(len(costs) / MAX_LABELS)
    columns = [
        Column(
            first_day=first_day + timedelta(index * span),
            last_day=min(first_day + timedelta((index + 1) * span - 1), last_day),
            cost=cost,
            centre=round((index + 0.5) * slot, 3),
            width=round(min(slot * 0.7, 8), 3),
            height=_share(cost.priced_usd, top),
            is_used=bool(buckets[index]),
            labelled=index % every == every // 2,
        )
        for index, cost in enumerate(costs)
    ]
    return DayChart(span, columns, [top, top / 2, Decimal(0)] if top else [])


def bars(rows: list[CostRow], *, every: bool = False) -> list[Bar]:
    """The most expensive, and one for the rest, so that they still add up to the total."""
    shown = rows if every or len(rows) <= MAX_BARS else rows[: MAX_BARS - 1]
    counted = [(row, 0) for row in shown]
    if rest := rows[len(shown) :]:
        counted.append((CostRow.total(rest, key=""), len(rest)))
    longest = max((row.priced_usd for row, _ in counted), default=Decimal(0))
    return [Bar(row, _share(row.priced_usd, longest), others) for row, others in counted]


def _share(amount: Decimal, whole: Decimal) -> float:
    return max(round(float(100 * amount / whole), 3), MIN_VISIBLE_PERCENT) if amount else 0


def _rounded_up(amount: Decimal) -> Decimal:
    if not amount:
        return amount
    magnitude = Decimal(10) ** amount.adjusted()
    return next(number * magnitude for number in _ROUND_NUMBERS if number * magnitude >= amount)
