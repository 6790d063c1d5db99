"""Cost as CSV, a piece at a time."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from django.db.models import QuerySet

from runtime.traces.cost import CostRow
from runtime.wire import as_json
from studio.runs.models import Bill
from studio.web.spreadsheets import BYTE_ORDER_MARK, csv_lines

PAGE = 2000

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
    "version": "version_number",
    "tags": "tags",
}


def breakdown_csv(dimension: str, rows: Iterable[CostRow]) -> Iterator[str]:
    header = (dimension, "calls", "prompt_tokens", "completion_tokens", "estimated", "priced_usd", "cost_usd")
    yield BYTE_ORDER_MARK + csv_lines([header])
    for row in rows:
        tokens = row.usage.prompt_tokens, row.usage.completion_tokens
        yield csv_lines([(row.key, row.calls, *tokens, row.estimated, row.priced_usd, _amount(row.cost_usd))])


def bills_csv(bills: QuerySet[Bill]) -> Iterator[str]:
    """A line for each attempt, a page at a time, with no cursor held open in between."""
    yield BYTE_ORDER_MARK + csv_lines([list(_BILL_COLUMNS)])
    rest = rows = bills.order_by("at", "id").values_list("id", *_BILL_COLUMNS.values())
    while page := list(rest[:PAGE]):
        yield csv_lines((*cells, _amount(cost), version, as_json(tags)) for _, *cells, cost, version, tags in page)
        id, at, *_ = page[-1]
        rest = rows.filter(at__gte=at).exclude(at=at, id__lte=id)


def _amount(cost: Decimal | None) -> Decimal | str:
    """An empty cell would pass for zero."""
    return "unpriced" if cost is None else cost
