from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from studio.runs.models import Run, RunInput
from studio.runs.search.text_index import LONG, MAX_CANDIDATES

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def store(owner):
    numbers = count()

    def store(text="hello", **columns):
        number = next(numbers)
        usual = {"user": owner, "ladder_id": "@alice/one", "title": "One", "model": "p:m", "status": "completed"}
        usual |= {"id": f"run_{number:032x}", "created_at": NOON + timedelta(hours=number), "input_start": text[:300]}
        return RunInput.objects.create(run=Run.objects.create(**usual | columns), text=text).run_id

    return store


@pytest.fixture
def find(api_as, owner):
    client = api_as(owner)
    return lambda **query: [run["id"] for run in client.get("/api/runs", query).json()["runs"]]


def test_each_filter_narrows_the_list(store, find):
    old, failed = store(version_number=1), store(status="failed", version_number=2)
    starred = store(starred=True, ladder_id="@alice/two")
    assert find() == [starred, failed, old]
    assert find(ladder="two") == find(ladder="local/two") == find(starred="true") == [starred]
    assert find(ladder="@alice/one@v1") == find(version=1) == find(until="2026-03-01T13:30+01:00") == [old]
    assert find(status="failed") == find(since="2026-03-01T13:00Z", ladder="@alice/one") == [failed]
    assert find(q=f" {old} ") == find(q=f"{old}.3") == [old]


def test_only_an_operator_finds_the_runs_of_others(store, find, api_as, operator, other_user):
    own, others = store(), store("secret", user=other_user, shared=True)
    assert (find(), find(q="secret"), find(q=others), find(user="bob")) == ([own], [], [], [])
    assert [run["id"] for run in api_as(operator).get("/api/runs?user=Bob").json()["runs"]] == [others]


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("Stale Bread", "LE bre"),
        ("Привет, мир", "пРИВЕТ"),
        ("ÉCOLE", "éc"),
        ("ο δρόμος", "ΔΡΌΜΟΣ"),
        ("为什么面包变硬", "面包"),
        ("为什么面包变硬", "硬"),
        ("为什么面包变硬", "么面包变"),
        ("لماذا يجف الخبز", "خبز"),
        ("100% sure", "%"),
        ("snake_case", "_"),
        ('say "a" OR (b.*)\\', '"a" OR (b.*)\\'),
        ("Ёж [1]", "ёж [1]"),
    ],
)
def test_text_is_found_in_an_input_or_an_answer(store, find, text, typed):
    asked, answered, _ = store(text), store(), store("nothing", output="else")
    Run.objects.filter(id=answered).update(output=text)
    assert find(q=typed) == [answered, asked]


def test_text_is_found_at_the_end_of_a_long_one(store, find):
    padding = "x" * LONG
    asked, answered, _ = store(f"{padding} Needle 针"), store(output=f"{padding} needle 针"), store(padding + "y")
    assert find(q="NEEDLE") == find(q="针") == [answered, asked]


def test_a_deleted_run_leaves_the_index(store, find):
    Run.objects.filter(id=store("needle")).delete()
    store("hay")
    assert find(q="needle") == []


def test_a_cursor_gives_each_match_of_a_common_word_once(owner, api_as):
    runs = [Run(id=f"run-{n:05}", user=owner, created_at=NOON + timedelta(n % 3)) for n in range(MAX_CANDIDATES + 9)]
    RunInput.objects.bulk_create(RunInput(run=run, text="Общее") for run in Run.objects.bulk_create(runs))
    client, query, found = api_as(owner), {"q": "общ", "limit": 900, "cursor": ""}, []
    while query["cursor"] is not None:
        page = client.get("/api/runs", query).json()
        found, query["cursor"] = found + [run["id"] for run in page["runs"]], page["next"]
    assert found == list(Run.objects.values_list("id", flat=True))


@pytest.mark.parametrize("path", ["/runs", "/api/runs"])
def test_more_rows_take_no_more_queries(store, pages_as, operator, path):
    client, counts = pages_as(operator), []
    for _ in range(2):
        store(parent_id=store())
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path, {"q": "hello"}).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("query", ["status=lost", "cursor=forged", "since=soon", "until=0001-01-01T00:00%2B05:00"])
def test_a_bad_filter_is_refused_by_name(pages_as, owner, query):
    for path in ("/runs", "/api/runs"):
        response = pages_as(owner).get(f"{path}?{query}")
        assert (response.status_code, query.partition("=")[0] in response.text.lower()) == (422, True)


def test_the_page_never_shows_an_unknown_cost_as_zero(store, pages_as, owner):
    store("<script>alert(1)</script>", cost_usd=None)
    store(model="", cost_usd=None, cost_eur=Decimal("0.25"))
    store(cost_usd=Decimal("0.5"), estimated=True, trigger="fork")
    page = pages_as(owner).get("/runs?q=&status=").text
    assert all(text in page for text in ("unpriced", "€0.25", "Imported", "≈$0.50", "Fork", "&lt;script&gt;"))
    assert "$0<" not in page


def test_an_empty_page_says_what_to_do(pages_as, owner):
    assert "Choose a ladder to run" in pages_as(owner).get("/runs").text
    assert "Clear the filters" in pages_as(owner).get("/runs?q=absent").text
