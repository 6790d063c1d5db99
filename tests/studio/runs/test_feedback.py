import json
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from studio.runs.models import Run, RunTag
from tests.studio.runs.ladders import AT_ANSWER, REVIEW, rules
from tests.support.studio import body_of

FEEDBACK = ("tags", "metadata", "note", "rating")


def found(user, **filters):
    return [run["id"] for run in body_of(user.get("/api/runs", params=filters))["runs"]]


def test_feedback_is_set_found_and_exported(alice, bob, provider):
    ladder = alice.save(REVIEW)
    run = alice.finish(ladder, tags=[" beta", "beta", "a, b"], metadata={"ticket": "7"})["id"]
    other = alice.finish(ladder, tags=["beta"])["id"]
    body_of(alice.patch(f"/api/runs/{run}", json={"rating": -1, "note": "Wrong."}))
    assert (found(alice, tag="beta"), found(bob, tag="beta")) == ([other, run], [])
    assert (found(alice, tag="beta", rating=-1), found(alice, tag="beta", rating=0)) == ([run], [other])
    body_of(alice.patch(f"/api/runs/{other}", json={"tags": []}))
    assert found(alice, tag="beta") == [run]

    export = alice.get(f"/api/runs/{run}/export").json()
    copy = body_of(bob.post("/api/runs/import", json=export))
    assert [copy[key] for key in FEEDBACK] == [["beta", "a, b"], {"ticket": "7"}, "Wrong.", -1]
    assert found(bob, tag="a, b") == [copy["id"]]
    body_of(bob.delete(f"/api/runs/{copy['id']}"))
    export["run"] = {key: value for key, value in export["run"].items() if key not in (*FEEDBACK, "forkNotes")}
    older = body_of(bob.post("/api/runs/import", json=export))
    assert [older[key] for key in FEEDBACK] == [[], {}, "", 0]


def test_the_openai_endpoint_keeps_what_fits(alice, provider):
    chat = {"model": alice.save(REVIEW), "messages": [{"role": "user", "content": "Hi"}]}
    metadata = {"kept": "yes", "number": 1, "long": "x" * 513}
    for sent, kept in [
        ({"tags": ["ok", 3, "", "x" * 101], "metadata": metadata}, (["ok"], {"kept": "yes"})),
        ({"tags": "text", "metadata": ["list"]}, ([], {})),
    ]:
        run = alice.read(alice.post("/v1/chat/completions", json=chat | sent).headers["x-run-id"])
        assert (run["tags"], run["metadata"]) == kept
    assert alice.post("/api/runs", json={"ladder": chat["model"], "metadata": metadata}).status_code == 422


def test_cost_by_tag_and_version_follows_changes_and_outlives_the_run(alice, provider):
    ladder = alice.save(REVIEW, "billed")
    run = alice.finish(ladder, tags=["old"], breakpoints=AT_ANSWER)["id"]
    body_of(alice.patch(f"/api/runs/{run}", json={"tags": ["one", "two"]}))
    alice.act(run, "resume")
    ended = alice.settle(run)
    body_of(alice.delete(f"/api/runs/{run}"))

    def calls(by):
        spend = body_of(alice.get("/api/cost", params={"by": by, "ladder": ended["ladder"]}))
        return spend["total"]["calls"], {row["key"]: row["calls"] for row in spend["rows"]}

    count = ended["calls"]
    assert calls("tag") == (count, {"one": count, "two": count})
    assert calls("version") == (count, {f"{ended['ladder']}@v1": count})
    assert ',"1","[""one"",""two""]"' in alice.get("/api/cost/csv").text


def test_a_fork_says_where_it_starts_and_what_changed(alice, provider):
    parent = alice.finish(alice.save(REVIEW))["id"]
    at = alice.events(parent, "step_start")[-1]["seq"]
    fork = alice.act(parent, "fork", at=at, model="other")["id"]
    alice.edit(fork, rules("Changed."))
    notes = alice.get(f"/api/runs/{fork}/export").json()["run"]["forkNotes"]
    assert notes == ["from answer", "model custom:other", "rules.md edited"]


@pytest.mark.parametrize(
    "bad", [{"rating": 2}, {"rating": True}, {"tags": ["a\nb"]}, {"tags": list("x" * 21)}, {"note": "x" * 10_001}]
)
def test_bad_feedback_changes_nothing(api_as, owner, bad):
    Run.objects.create(id="one", user=owner)
    response = api_as(owner).patch("/api/runs/one", {"starred": True} | bad)
    assert (response.status_code, Run.objects.get().starred) == (422, False)
    assert next(iter(bad)) in json.loads(response.text)["detail"]


def test_the_list_shows_feedback_in_few_queries_and_offers_the_newest_to_a_dataset(pages_as, owner):
    columns = {"user": owner, "tags": ["<b>"], "rating": -1, "output": "Because.", "fork_notes": ["from draft"]}
    runs = Run.objects.bulk_create(Run(id=f"r{number}", **columns) for number in range(201))
    RunTag.objects.bulk_create(RunTag(run=run, name="<b>") for run in runs)
    client = pages_as(owner)
    with CaptureQueriesContext(connection) as queries:
        page = client.get("/runs", {"tag": "<b>", "rating": -1})
    assert len(queries) < 20
    assert page.context["selection"].count("run=") == 200
    for text in (">&lt;b&gt;</a>", "Because.", "from draft", "More than 200 runs match"):
        assert text in page.text


def test_the_migration_fills_in_older_bills_and_forks(owner):
    fork = Run.objects.create(id="fork", user=owner, trigger="fork", version_number=3)
    for seq, (type, step) in enumerate([("step_paused", "inherited"), ("forked", ""), ("step_paused", "answer")], 1):
        fork.events.create(seq=seq, instance=0, type=type, data=json.dumps({"stepId": step}))
    usage = {"attempt": 1, "prompt_tokens": 1, "completion_tokens": 1, "estimated": False}
    bill = fork.bills.create(user=owner, at=fork.created_at, **usage)
    for operation in import_module(
        "studio.runs.migrations.0018_fill_bill_versions_and_fork_notes"
    ).Migration.operations:
        operation.code(apps, None)
    bill.refresh_from_db()
    assert (bill.version_number, Run.objects.get().fork_notes) == (3, ["from answer"])
