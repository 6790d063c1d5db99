from datetime import date, timedelta

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from studio.accounts.authentication import SignedInRequest
from studio.costs.charts import bars, day_chart
from studio.costs.report import CostFilter, Dimension, read_report
from studio.web.concurrency import limited_per_user
from studio.web.inputs import read_filter


@require_safe
@limited_per_user
def dashboard(request: SignedInRequest) -> HttpResponse:
    user, today = request.user, timezone.now().date()
    wanted, error = read_filter(request, CostFilter)
    report = read_report(user, wanted)
    dimensions: list[Dimension] = ["ladder", "version", "tag", "user", "provider", "model"]
    rows = {by: report.by(by) for by in dimensions if by != "user" or user.is_operator}
    context = {
        "wanted": wanted,
        "error": error,
        "filters": urlencode(wanted.model_dump(mode="json", exclude_none=True)),
        "periods": [
            (name, first.isoformat(), (first, today) == (wanted.first_day, wanted.last_day))
            for name, first in _periods(today).items()
        ],
        "total": report.total,
        "chart": day_chart(report.by("day"), wanted.first_day, wanted.last_day),
        "breakdowns": {by: bars(each, every=by == request.GET.get("all")) for by, each in rows.items()},
        "unpriced_models": [row.key for row in rows["model"] if row.cost_usd is None],
        "own_today": read_report(user, CostFilter(since=today, until=today, user=user.username)).total,
    }
    return render(request, "costs/dashboard.html", context, status=422 if error else 200)


def _periods(today: date) -> dict[str, date]:
    """Each one's first day."""
    last_days = {f"{days} days": today - timedelta(days - 1) for days in (7, 30, 90)}
    return {"Today": today, **last_days, "This month": today.replace(day=1), "This year": today.replace(month=1, day=1)}
