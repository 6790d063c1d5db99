"""Who may answer a question, and when it is too late."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from studio.ladders.library import save_ladder
from studio.runs.models import Run, Trigger
from studio.runs.schemas import RunRequest
from studio.runs.starting import start_run
from tests.studio.runs.driving import drive_until, eventually
from tests.support.studio import body_of, until

ASK = "{ name: Ask, exit: a, steps: [{ id: a, type: ask, question: Why?, assignees: [bob] }] }"


def waiting(user, run):
    return body_of(user.get("/api/inbox", params={"runId": run}))["requests"]


def test_each_kind_of_caller(studio):
    alice, bob, carol, operator = (studio.user(name) for name in ("alice", "bob", "carol", "owner"))
    run = alice.finish(alice.save(ASK))["id"]
    body_of(alice.patch(f"/api/runs/{run}", json={"shared": True}))
    assert [len(waiting(user, run)) for user in (alice, bob, carol, operator)] == [1, 1, 0, 1]
    answer = {"requestId": "request_1", "text": "Because"}
    assert carol.post(f"/api/runs/{run}/answer", json=answer).status_code == 404
    body_of(alice.patch(f"/api/runs/{run}", json={"shared": False}))
    for part in ("", "/events", "/state", "/answer", "/export", "/cost"):
        assert bob.get(f"/api/runs/{run}{part}").status_code == 404
    assert [bob.post(f"/api/runs/{run}/{verb}").status_code for verb in ("abort", "resume", "replay")] == [404] * 3
    assert bob.act(run, "answer", **answer) == {"id": run, "status": "running"}
    late = [user.post(f"/api/runs/{run}/answer", json=answer) for user in (alice, bob, carol)]
    assert [each.status_code for each in late] == [409, 409, 404]
    assert (late[0].json()["answeredBy"], alice.settle(run)["output"]) == ("bob", "Because")


def test_assignees_count_only_in_the_authors_own_runs(studio):
    alice, bob, carol = (studio.user(name) for name in ("alice", "bob", "carol"))
    alice.save(ASK, "asks-bob")
    body_of(alice.patch("/api/ladders/asks-bob", json={"shared": True}))
    run = carol.finish("@alice/asks-bob")["id"]
    assert (len(waiting(carol, run)), waiting(bob, run)) == (1, [])


def test_a_timeout_that_races_an_answer_has_one_winner(studio):
    alice = studio.user("alice")
    ladder = alice.save(ASK.replace("assignees: [bob]", "timeout: 0.15s"))

    def race(_):
        run = alice.start(ladder)
        until(lambda: alice.events(run, "step_paused"))
        status = alice.post(f"/api/runs/{run}/answer", json={"requestId": "request_1", "text": "Now"}).status_code
        ended = until(lambda: (found := alice.read(run))["endedAt"] and found)
        return status, ended["output"], len(alice.events(run, "request_answered"))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(race, range(8))) <= {(200, "Now", 1), (409, None, 1)}


@pytest.mark.django_db(transaction=True)
async def test_another_process_times_a_question_out(owner):
    def start():
        save_ladder(owner, "ask", ASK.replace("assignees: [bob]", "timeout: 0.5s"))
        return start_run(owner, RunRequest(ladder="local/ask"), Trigger.API)

    await eventually(start)
    await drive_until(Run.objects.exclude(pause_reason="", status__in=["queued", "running"]).exists)
    await drive_until(Run.objects.filter(status="aborted", error='Step "a" got no answer in time.').exists)
    assert (await Run.objects.aget()).output is None
