"""Cost as CSV, a piece at a time."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal

from django.db.models import QuerySet

from runtime.traces.cost import CostRow
from studio.runs.models import Bill

PAGE = 2000
BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel reads the file in the system's old code page.
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

_BILL_COLUMNS = {
    "at": "at",
    "run": "run_id",
    "user": "user__username",
    "ladder": "ladder_id",
    "provider": "provider",
    "model": "model",
    "attempt": "attempt",
    "prompt_tokens": "prompt_tokens",
    "completion_tokens": "completion_tokens",
    "estimated": "estimated",
    "cost_usd": "cost_usd",
}


def breakdown_csv(dimension: str, rows: Iterable[CostRow]) -> Iterator[str]:
    header = (dimension, "calls", "prompt_tokens", "completion_tokens", "estimated", "priced_usd", "cost_usd")
    yield BYTE_ORDER_MARK + _lines([header])
    for row in rows:
        tokens = row.usage.prompt_tokens, row.usage.completion_tokens
        yield _lines([(row.key, row.calls, *tokens, row.estimated, row.priced_usd, _amount(row.cost_usd))])


def bills_csv(bills: QuerySet[Bill]) -> Iterator[str]:
    """A line for each attempt, a page at a time, with no cursor held open in between."""
    yield BYTE_ORDER_MARK + _lines([list(_BILL_COLUMNS)])
    rest = rows = bills.order_by("at", "id").values_list("id", *_BILL_COLUMNS.values())
    while page := list(rest[:PAGE]):
        yield _lines((*cells, _amount(cost)) for _, *cells, cost in page)
        id, at, *_ = page[-1]
        rest = rows.filter(at__gte=at).exclude(at=at, id__lte=id)


def _amount(cost: Decimal | None) -> Decimal | str:
    """An empty cell would pass for zero."""
    return "unpriced" if cost is None else cost


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    match value:
        case str() if value[:1].isspace() or value.startswith(FORMULA_STARTS):
            return f"'{value}"
        case bool():
            return str(value).lower()
        case Decimal():
            return f"{value.normalize():f}"
        case datetime():
            return value.isoformat(timespec="milliseconds")
    return value
