import pytest

from tests.studio.runs.ladders import DIARY, REVIEW, SINGLE
from tests.support.studio import body_of


def test_a_run_is_summed_up_when_it_ends(alice, provider):
    ladder = alice.save(REVIEW)
    run = alice.finish(ladder)
    expected = {"ladder": ladder, "version": 1, "user": "alice", "trigger": "api", "status": "completed", "calls": 4}
    assert run.items() >= (expected | {"output": "answer", "costUsd": 0.00008, "position": None, "error": None}).items()
    assert (run["usage"]["total_tokens"], run["lastSeq"]) == (60, len(alice.events(run["id"])))


@pytest.mark.parametrize(
    ("request_", "status", "says"),
    [
        ({"ladder": "local/nope"}, 404, "no ladder"),
        ({"maxToken": 5}, 422, "maxToken"),
        ({"budget": {"maxHops": 0}}, 422, "maxHops"),
        ({"breakpoints": [{"stepId": "anser"}]}, 422, 'Did you mean "answer"'),
        ({"timezone": "Nowhere"}, 422, "time zone"),
        ({"input": "x" * 2_200_000}, 413, "2 MB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_refused_with_its_cause(alice, request_, status, says):
    refused = alice.post("/api/runs", json={"ladder": alice.save(REVIEW)} | request_)
    assert (refused.status_code, says in refused.json()["detail"]) == (status, True)


def test_an_unreachable_provider_is_named_with_what_to_do(alice, provider):
    provider.on("ONLY", 401)
    run = alice.finish(alice.save(SINGLE))
    assert (run["status"], run["output"], "key" in run["error"]) == ("failed", None, True)


def test_events_come_in_pages(alice, provider):
    run = alice.finish(alice.save(SINGLE))
    first, last = alice.read(run["id"], "/events", limit=2), alice.read(run["id"], "/events", after=run["lastSeq"] - 1)
    assert ([event["seq"] for event in first["events"]], first["more"]) == ([1, 2], True)
    assert ([event["type"] for event in last["events"]], last["more"]) == (["pipeline_complete"], False)


def test_the_answer_is_rendered_without_html_or_images(alice, provider):
    provider.on("ONLY", "**Bold** <script>x</script> ![a](http://127.0.0.1:1/a.png) [b](javascript:x)")
    html = alice.read(alice.finish(alice.save(SINGLE))["id"], "/answer")["html"]
    assert "<strong>Bold</strong>" in html
    assert not any(markup in html for markup in ("<script", "<img", 'href="javascript'))


def test_runs_that_write_at_once_keep_every_entry_and_only_real_runs_write(alice, provider):
    ladder, hold = alice.save(DIARY), provider.hold()
    provider.on("GO", [hold, "go"])
    runs = [alice.start(ladder, entry) for entry in ("one", "two", "three")]
    hold.wait_until_reached(3)
    hold.release()
    for run in runs:
        alice.settle(run)
    fork = alice.act(runs[0], "fork", at=alice.events(runs[0], "step_start")[0]["seq"])["id"]
    alice.act(fork, "resume")
    others = [fork, alice.act(runs[0], "replay", live=True)["id"]]
    others += [alice.start(ladder, "dry", dryRun=True), alice.start(ladder, "scoped", slateScope="app")]
    assert [alice.settle(run)["status"] for run in others] == ["completed"] * 4
    stored = alice.slates(alice.finish(ladder, "last")["id"])["M/f/a.md"]
    assert sorted(stored.split()) == ["last", "one", "three", "two"]


def test_local_in_a_handoff_is_the_ladders_author_and_must_be_readable(alice, bob, provider):
    alice.save(SINGLE, "expert")
    bob.save(SINGLE.replace("ONLY", "BOBS"), "expert")
    router = alice.save(SINGLE.replace("ONLY", "ROUTE, then: { jump: { ladderId: local/expert } }"), shared=True)
    assert "not shared" in bob.finish(router)["error"]
    alice.save(SINGLE, "expert", shared=True)
    run = bob.finish(router)
    assert (run["output"], bob.read(f"{run['id']}.1")["id"]) == ("only", run["id"])


def test_a_handoff_follows_a_label_and_its_replay_does_not(alice, provider):
    for instruction in ("FIRST", "SECOND"):
        alice.save(SINGLE.replace("ONLY", instruction), "released")
    router = alice.save(SINGLE.replace("ONLY", "ROUTE, then: { jump: { ladderId: local/released@prod } }"))
    runs = []
    for version in (1, 2):
        body_of(alice.put("/api/ladders/released/labels/prod", json={"version": version}))
        runs.append(alice.finish(router))
    runs.append(alice.settle(alice.act(runs[0]["id"], "replay")["id"]))
    assert [run["output"] for run in runs] == ["first", "second", "first"]


def test_a_run_outlives_its_ladder_and_is_deleted_only_when_paused_or_ended(alice, provider):
    hold = provider.hold()
    provider.on("ONLY", [hold, "only"])
    run = alice.start(alice.save(SINGLE, "doomed"))
    assert alice.delete(f"/api/runs/{run}").status_code == 409
    body_of(alice.delete("/api/ladders/doomed"))
    hold.release()
    alice.settle(run)
    assert alice.settle(alice.act(run, "replay")["id"])["output"] == "only"
    body_of(alice.delete(f"/api/runs/{run}"))
    assert alice.get(f"/api/runs/{run}").status_code == 404
