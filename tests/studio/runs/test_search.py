import json
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from io import StringIO
from itertools import count

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import escape

from studio.runs.models import Run, RunInput
from studio.runs.search.folding import LONG, keywords
from studio.runs.search.inputs import searchable_input
from studio.runs.search.text_index import MAX_CANDIDATES

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def store(owner):
    numbers = count()

    def store(text="hello", inputs=(), **columns):
        number = next(numbers)
        usual = {"user": owner, "ladder_id": "@alice/one", "title": "One", "model": "p:m", "status": "completed"}
        usual |= {"id": f"run_{number:032x}", "created_at": NOON + timedelta(hours=number), "input_start": text[:300]}
        run = Run.objects.create(**usual | columns, output_keywords=keywords(columns.get("output")))
        searchable_input(run, {"context": text, **dict(inputs)}).save()
        return run.id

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
        ("2**3 = ~8", "2**3 = ~"),
        ('an empty "" string', '""'),
        ("cafe\u0301 noir", "fe\u0301 n"),
    ],
)
def test_text_is_found_in_an_input_or_an_answer(store, find, text, typed):
    asked, answered, _ = store(text), store(), store("nothing", output="else")
    Run.objects.filter(id=answered).update(output=text)
    assert find(q=typed) == [answered, asked]


GIRAFFE = "The **purple** giraffe is fond of\nmarmalade"


@pytest.mark.parametrize(
    ("text", "found", "missed"),
    [
        (GIRAFFE, ["purple giraffe", "marmalade GIRAFFE", "is of", '"purple gir'], ["purple zebra", "giraffe zz"]),
        (GIRAFFE, ['"the purple giraffe"', "“of marmalade” fond"], ['"giraffe purple"', '"giraffe marmalade"']),
        ("## Steps\n\n- _Mix_ it\n- Bake", ['"steps mix it bake"', '"- _mix_ it"'], ['"steps it"']),
        ("Un CAFÉ à Łódź", ["cafe", "fe", "lodz", '"cafe a"', "cafe\u0301"], ["cafes"]),
        ("a cafe\u0301, a resume", ["café,", "résumé"], ["cafés"]),
        ("紫色的**长颈鹿**喜欢果酱", ["的长颈鹿喜", "果酱 紫色", "鹿喜"], ["果酱 红色"]),
        ("がっこうへ行く", ["っこう", "が"], ["かっこう"]),
    ],
)
def test_words_are_found_as_they_are_shown(store, find, text, found, missed):
    runs = [store(text), store(output=text), store("", {"topic": text}), store(title=text), store("x" * LONG + text)]
    assert {each: find(q=each) for each in found} == dict.fromkeys(found, runs[::-1])
    assert {each: find(q=each) for each in missed} == {each: [] for each in missed}


def test_the_words_may_be_spread_over_the_title_the_inputs_and_the_answer(store, find):
    run, _ = store("why", {"topic": "bread"}, title="Code review", output="starch"), store("why", title="Code review")
    assert find(q="starch Code review bread why") == [run]


def test_the_clock_and_the_earlier_turns_of_a_chat_are_not_searched(store, find):
    run = store("second", {"conversation": "User: first\nUser: second", "timezone": "Europe/Paris"})
    store("", {"conversation": "User: "})
    assert (find(q="second"), find(q="first"), find(q="paris"), find(q="user")) == ([run], [], [], [])


def test_the_longest_searches_are_answered(store, find):
    words = " ".join(map(chr, range(0x4E00, 0x4E00 + 499)))
    run = store(f"{words} {'a' * 1000} {'*' * 5000}")
    assert find(q=words) == find(q=f'"{words}"') == find(q="à" * 1000) == [run]
    assert find(q="*" * 50 + "b") == []


def test_the_page_marks_each_match_in_a_short_excerpt(store, pages_as, owner):
    hay = "hay " * 500
    store(f"{hay}<b>Café</b> {hay}", title="Code review", output=f"{hay}giraffe {hay}marmalade {hay}")
    page = pages_as(owner).get("/runs", {"q": "cafe <b> review marmalade giraffe"}).text
    assert re.findall("<mark>(.*?)</mark>", page) == ["review", "&lt;b&gt;", "Café", "giraffe", "marmalade"]
    assert page.count("hay") < 100


def test_a_date_with_no_time_covers_its_whole_day(store, find):
    midnight = NOON.replace(hour=0)
    tick, day = timedelta(microseconds=1), timedelta(days=1)
    before, first, last, _ = (store(created_at=midnight + each) for each in (-tick, 0 * day, day - tick, day))
    assert find(since="2026-03-01", until="2026-03-01") == [last, first]
    assert find(until="2026-03-01T00:00") == [first, before]
    printed = StringIO()
    call_command("runs", "list", "--json", "--since=2026-03-01", "--until=2026-03-01", stdout=printed)
    assert [run["id"] for run in json.loads(printed.getvalue())] == [last, first]


def test_stopped_and_diverged_runs_have_filters(store, pages_as, owner):
    store("whole"), store("broken", status="failed"), store("capped", ceiling="maxCalls")
    store("strayed", status="failed", divergence={"stepId": "a"})

    def listed(status):
        return re.findall("whole|broken|capped|strayed", pages_as(owner).get("/runs", {"status": status}).text)

    assert (listed("stopped"), listed("diverged"), listed("completed")) == (
        ["capped"],
        ["strayed"],
        ["capped", "whole"],
    )


def test_an_imported_export_says_that_its_cost_is_not_from_here(store, pages_as, owner):
    store(imported_from="export", trigger="fork", cost_usd=Decimal("0.5")), store()
    page = pages_as(owner).get("/runs").text
    assert [page.count(text) for text in (">Imported<", ">Fork<", "spent elsewhere")] == [1, 1, 1]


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
    refusal, page = (pages_as(owner).get(f"{path}?{query}") for path in ("/api/runs", "/runs"))
    assert (refusal.status_code, query.partition("=")[0] in refusal.text.lower()) == (422, True)
    assert escape(refusal.json()["detail"]) in page.text


def test_a_bad_filter_leaves_the_page_and_its_other_filters(store, pages_as, owner):
    starred, other = store(starred=True), store()
    page = pages_as(owner).get("/runs?since=soon&starred=true").text
    assert [part in page for part in ("leaves that filter out", starred, other)] == [True, True, False]


def test_the_page_never_shows_an_unknown_cost_as_zero(store, pages_as, owner):
    store("<script>alert(1)</script>", cost_usd=None)
    store(model="", imported_from="trace", cost_usd=None, cost_eur=Decimal("0.25"))
    store(cost_usd=Decimal("0.5"), estimated=True, trigger="fork")
    page = pages_as(owner).get("/runs?q=&status=").text
    assert all(text in page for text in ("unpriced", "€0.25", "Imported", "≈$0.50", "Fork", "&lt;script&gt;"))
    assert "$0<" not in page


def test_an_empty_page_says_what_to_do(pages_as, owner):
    assert "Choose a ladder to run" in pages_as(owner).get("/runs").text
    assert "Clear the filters" in pages_as(owner).get("/runs?q=absent").text
