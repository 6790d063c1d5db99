from datetime import date
from decimal import Decimal

from django.http import StreamingHttpResponse
from ninja import Query, Router
from pydantic import Field

from runtime.traces.cost import Breakdown, Cost, CostRow, ToolRow, run_cost
from runtime.wire import Usd, Wire
from studio.accounts.authentication import SignedInRequest
from studio.costs.csv_export import bills_csv, breakdown_csv
from studio.costs.report import CostFilter, Dimension, bills, read_report
from studio.runs.access import readable_run
from studio.runs.quota import remaining_quota
from studio.runs.storage.reading import read_outcomes
from studio.web.concurrency import limited_per_user
from studio.web.downloads import download

router = Router(tags=["Cost"], by_alias=True)


class RunCostOut(Wire):
    rows: list[CostRow]
    total: Cost
    tools: list[ToolRow]
    cost_eur: Decimal | None = Field(None, description="Only a run imported from a run trace, which has no rows.")


class SpendOut(Wire):
    since: date
    until: date
    rows: list[CostRow]
    total: Cost
    daily_limit_usd: Usd | None = Field(description="The caller's own.")
    left_today_usd: Usd | None


@router.get("/runs/{id}/cost", response=RunCostOut)
@limited_per_user
def read_run_cost(request: SignedInRequest, id: str, by: Breakdown = "step") -> RunCostOut:
    """A node's key is `step#number`, a model's `provider:model`, and a loop's its index from 0."""
    run = readable_run(request.user, id)
    if run.is_imported_trace:
        total = Cost(calls=run.calls, usage=run.usage, cost_usd=None)
        return RunCostOut(rows=[], total=total, tools=[], cost_eur=run.cost_eur)
    rows, tools = run_cost(read_outcomes(run.id), by)
    return RunCostOut(rows=rows, total=Cost.total(rows), tools=tools)


@router.get("/cost", response=SpendOut)
@limited_per_user
def read_spend(request: SignedInRequest, wanted: Query[CostFilter], by: Dimension = "day") -> SpendOut:
    """Your spend, or for an operator everyone's. That of deleted runs stays. A run counts under each of its tags."""
    report = read_report(request.user, wanted)
    return SpendOut(
        since=wanted.first_day,
        until=wanted.last_day,
        rows=report.by(by),
        total=report.total,
        daily_limit_usd=request.user.daily_spend_limit,
        left_today_usd=remaining_quota(request.user),
    )


@router.get("/cost/csv")
@limited_per_user
def download_spend(
    request: SignedInRequest, wanted: Query[CostFilter], by: Dimension | None = None
) -> StreamingHttpResponse:
    """One breakdown or, without `by`, a line for each attempt at a provider."""
    user = request.user
    lines = breakdown_csv(by, read_report(user, wanted).by(by)) if by else bills_csv(bills(user, wanted))
    name = f"cost-by-{by or 'call'}-{wanted.first_day}-to-{wanted.last_day}.csv"
    return download(request, lines, name, "text/csv; charset=utf-8")
