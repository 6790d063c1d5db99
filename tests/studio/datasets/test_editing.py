import csv
import io
import json
import random

import pytest
from asgiref.sync import async_to_sync

from runtime.experiments.tables import Table
from studio.datasets import blocks, editing
from studio.datasets.from_runs import add_runs, read_runs
from studio.datasets.library import find_dataset, save_dataset
from studio.datasets.models import Block
from studio.ladders.library import save_ladder
from studio.refusals import NotFound
from studio.runs.models import Trigger
from studio.runs.schemas import RunRequest
from studio.runs.starting import start_run
from tests.studio.runs.ladders import SINGLE

pytestmark = pytest.mark.django_db

SUMS = "/api/datasets/sums"


@pytest.fixture
def api(api_as, owner):
    client = api_as(owner)
    saved = client.put(f"{SUMS}?filename=sums.csv", b"q,a\n1+1,2\n2+2,4\n", content_type="text/csv")
    assert saved.json() == {"name": "sums", "version": 1, "columns": ["q", "a"], "cases": 2}
    return client


@async_to_sync
async def downloaded(response):
    return b"".join([chunk async for chunk in response.streaming_content]).decode("utf-8-sig")


def test_every_version_keeps_its_cases_through_any_changes(owner, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CASES", 3)
    chance, cases = random.Random(1), [{"n": n} for n in range(10)]
    history = [(save_dataset(owner, "n", Table(["n"], cases)), list(cases))]
    for base in range(1, 50):
        number, new, before = chance.randint(1, len(cases)), {"n": -base}, Block.objects.count()
        match chance.choice("aer" if len(cases) > 1 else "a"):
            case "a":
                version = editing.add_cases(owner, "n", [new], base)
                cases.append(new)
            case "e":
                version = editing.edit_case(owner, "n", number, new, base)
                cases[number - 1] = new
            case "r":
                version = editing.remove_case(owner, "n", number, base)
                del cases[number - 1]
        assert Block.objects.count() <= before + 2
        history.append((version, list(cases)))
    for version, expected in history:
        assert version.cases() == expected
        assert version.cases_numbered(range(99)) == dict(enumerate(expected, 1))


def test_a_change_to_an_old_version_is_refused(api):
    assert api.patch(f"{SUMS}/cases/1", {"values": {"a": 2}, "baseVersion": 1}).json()["version"] == 2
    for late in (
        api.patch(f"{SUMS}/cases/1", {"values": {"a": 3}, "baseVersion": 1}),
        api.delete(f"{SUMS}/cases/1?baseVersion=1"),
        api.put(f"{SUMS}?filename=a.csv&baseVersion=1", b"q\n1"),
    ):
        assert (late.status_code, late.json()["version"]) == (409, 2)
    assert 'Did you mean "a"' in api.post(f"{SUMS}/cases", {"cases": [{"A": 1}]}).json()["detail"]
    assert api.get(f"{SUMS}/cases?limit=1").json() == {"cases": [{"q": "1+1", "a": 2}], "more": True}
    assert api.delete(f"{SUMS}/cases/1?baseVersion=2").json()["cases"] == 1
    assert api.get(f"{SUMS}@v1/cases?offset=1").json() == {"cases": [{"q": "2+2", "a": "4"}], "more": False}
    assert [each["version"] for each in api.get(f"{SUMS}/versions").json()["versions"]] == [3, 2, 1]


def test_a_preview_or_a_refused_file_saves_nothing(api):
    assert api.post("/api/dataset-preview?filename=a.csv", b"x\n1").json()["firstCases"] == [{"x": "1"}]
    assert api.put("/api/datasets/other?filename=a.csv", b"x,x\n1,2").status_code == 422
    assert [each["name"] for each in api.get("/api/datasets").json()["datasets"]] == ["sums"]


def test_downloads(api, owner):
    case = {"=h": "=1+1", "b": [1, "é"], "c": None}
    save_dataset(owner, "sums", Table(list(case), [case]))
    rows = list(csv.reader(io.StringIO(downloaded(api.get(f"{SUMS}/download")))))
    assert rows == [["'=h", "b", "c"], ["'=1+1", '[1,"é"]', ""]]
    assert json.loads(downloaded(api.get(f"{SUMS}/download?format=jsonl"))) == case


def test_datasets_count_towards_the_storage_limit(api, owner, settings):
    settings.STORAGE_LIMIT_MB = 1
    save_dataset(owner, "large", Table(["text"], [{"text": "x" * 2**20}]))
    assert api.post(f"{SUMS}/cases", {"cases": [{"q": "3+3"}]}).status_code == 429
    api.delete("/api/datasets/large")
    assert api.post(f"{SUMS}/cases", {"cases": [{"q": "3+3"}]}).status_code == 200


def test_runs_become_cases(api, owner, other_user):
    save_ladder(owner, "single", SINGLE)
    requests = [RunRequest(ladder="local/single", input=text, inputs={"tone": "dry"}, dry_run=True) for text in "xy"]
    ids = [start_run(owner, request, Trigger.API).id for request in requests]
    runs = read_runs(owner, ids)
    assert add_runs(owner, "new", runs, answers={ids[1]: "right"}).cases() == [
        {"input": "x", "tone": "dry", "answer": ""},
        {"input": "y", "tone": "dry", "answer": "right"},
    ]
    add_runs(owner, "sums", runs, {"q": "input.context"})
    assert find_dataset(owner, "sums").cases(2) == [{"q": "x", "a": None}, {"q": "y", "a": None}]
    with pytest.raises(NotFound):
        read_runs(other_user, ids)
