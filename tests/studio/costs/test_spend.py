import csv
import io
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from asgiref.sync import async_to_sync
from django.utils import timezone

from studio.costs.csv_export import PAGE
from studio.runs.models import Bill, Run

DIMENSIONS = ["day", "ladder", "user", "provider", "model"]


@pytest.fixture
def bill(owner):
    def bill(cost="0.1", times=1, **columns):
        usual = {"user": owner, "ladder_id": "@alice/one", "at": timezone.now(), "provider": "p", "model": "m"}
        usual |= {"attempt": 1, "prompt_tokens": 10, "completion_tokens": 5, "estimated": False}
        Bill.objects.bulk_create(Bill(cost_usd=cost and Decimal(cost), **usual | columns) for _ in range(times))

    return bill


@async_to_sync
async def lines_of(response):
    assert response.is_async
    text = b"".join([piece async for piece in response.streaming_content]).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_every_breakdown_has_the_same_total(bill, api_as, operator, other_user):
    bill()
    bill("0.2", user=other_user, ladder_id="@bob/two", provider="q", at=timezone.now() - timedelta(3))
    bill("0.4", attempt=2, estimated=True)
    for by in DIMENSIONS:
        spend = api_as(operator).get("/api/cost", {"by": by}).json()
        assert sorted(row["costUsd"] for row in spend["rows"]) == [0.2, 0.5]
        assert [spend["total"][name] for name in ("calls", "costUsd", "estimated")] == [2, 0.7, True]


def test_money_is_summed_exactly(bill, api_as, owner):
    bill("99999.9999999999", times=100)
    bill("0.0000000001", times=101)
    [line] = lines_of(api_as(owner).get("/api/cost/csv?by=user"))
    assert line["cost_usd"] == "10000000.0000000001"


def test_a_user_sees_only_their_own_with_their_limit(bill, api_as, pages_as, owner, other_user):
    owner.daily_spend_limit = Decimal(2)
    owner.save()
    bill("0.5")
    bill("7", user=other_user, ladder_id="@bob/secret")
    spend = api_as(owner).get("/api/cost").json()
    assert (spend["total"]["costUsd"], spend["dailyLimitUsd"], spend["leftTodayUsd"]) == (0.5, 2, 1.5)
    assert lines_of(api_as(owner).get("/api/cost/csv?user=bob")) == []
    page = pages_as(owner).get("/cost").text
    assert ("$2.00" in page, "secret" in page) == (True, False)


def test_a_period_holds_its_first_and_last_days_whole(bill, api_as, owner):
    start, tick = datetime(2026, 3, 1, tzinfo=UTC), timedelta(microseconds=1)
    for at in (start - tick, start, start + timedelta(2) - tick, start + timedelta(2)):
        bill(at=at)
    rows = api_as(owner).get("/api/cost?since=2026-03-01&until=2026-03-02").json()["rows"]
    assert [(row["key"], row["calls"]) for row in rows] == [("2026-03-01", 1), ("2026-03-02", 1)]


@pytest.mark.parametrize("path", ["/cost", "/api/cost", "/api/cost/csv"])
def test_a_backward_period_is_refused(pages_as, owner, path):
    response = pages_as(owner).get(f"{path}?since=2026-03-02&until=2026-03-01")
    assert (response.status_code, "after its last day" in response.text) == (422, True)


def test_a_bad_filter_is_shown_on_the_dashboard_and_the_good_ones_apply(bill, pages_as, owner):
    bill("0.25")
    bill("7", ladder_id="@alice/two")
    page = pages_as(owner).get("/cost?since=2999-01-01&ladder=@alice/one")
    assert "The period starts on 2999-01-01" in page.context["error"]
    assert page.context["total"].cost_usd == Decimal("0.25")


def test_the_others_in_a_breakdown_can_be_opened(bill, pages_as, owner):
    for number in range(10):
        bill(model=f"m{number}")
    assert 'href="?all=model#by-model"' in pages_as(owner).get("/cost").text
    assert len(pages_as(owner).get("/cost?all=model").context["breakdowns"]["model"]) == 10


def test_an_unpriced_call_is_never_zero(bill, pages_as, owner):
    client = pages_as(owner)
    bill(None, model="mystery")
    assert "$0<" not in client.get("/cost").text
    bill("0.25")
    total = client.get("/api/cost").json()["total"]
    assert (total["costUsd"], total["pricedUsd"]) == (None, 0.25)
    assert "$0.25 + unpriced" in client.get("/cost?since=2000-01-01").text
    assert [line["cost_usd"] for line in lines_of(client.get("/api/cost/csv"))] == ["unpriced", "0.25"]


def test_totals_stay_when_a_run_is_deleted(bill, api_as, owner):
    bill(run=Run.objects.create(id="gone", user=owner, status="completed"))
    assert api_as(owner).delete("/api/runs/gone").status_code == 204
    assert api_as(owner).get("/api/cost").json()["total"]["costUsd"] == 0.1


def test_the_csv_has_every_call_and_no_formula(bill, api_as, owner):
    bill(times=PAGE + 1, model='=HYPERLINK("x"),\n面包', provider="\t+1")
    lines = lines_of(api_as(owner).get("/api/cost/csv"))
    assert len(lines) == PAGE + 1
    cells = {(line["ladder"], line["provider"], line["model"]) for line in lines}
    assert cells == {("'@alice/one", "'\t+1", '\'=HYPERLINK("x"),\n面包')}


def test_an_imported_run_stays_in_euros(api_as, owner):
    Run.objects.create(id="cori", user=owner, cost_usd=None, imported_from="trace", cost_eur=Decimal("0.25"))
    cost = api_as(owner).get("/api/runs/cori/cost").json()
    assert (cost["costEur"], cost["total"]["costUsd"], cost["rows"]) == (0.25, None, [])
    assert api_as(owner).get("/api/runs/cori/compare/cori").status_code == 409
