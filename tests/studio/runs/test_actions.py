"""The run object says what may be done with a run, and the routes agree."""

import pytest

from studio.ladders.library import save_ladder
from studio.runs.models import Run
from studio.runs.schemas import RunOut
from tests.studio.runs.ladders import AT_ANSWER, REVIEW
from tests.studio.runs.stored import play, store
from tests.support.studio import body_of


def allowed(user, run):
    return {name for name, action in user.read(run)["actions"].items() if action["allowed"]}


def check_refusals(user, id):
    run = user.read(id)
    requests = {
        **{name: ("POST", f"/{name}", {}) for name in ("pause", "resume", "step", "abort", "replay")},
        "breakpoints": ("PUT", "/breakpoints", {"breakpoints": []}),
        "edit": ("POST", "/edits", {"ifSeq": run["lastSeq"], "edits": []}),
        "mark": ("PATCH", "", {"starred": True}),
        "delete": ("DELETE", "", None),
        "trace": ("GET", "/trace", None),
    }
    for name, (method, path, body) in requests.items():
        if reason := run["actions"][name]["reason"]:
            assert user.request(method, f"/api/runs/{id}{path}", json=body).json()["detail"] == reason


def test_each_reason_is_the_one_that_the_route_refuses_with(alice, bob, provider):
    run = alice.finish(alice.save(REVIEW), breakpoints=AT_ANSWER)["id"]
    body_of(alice.patch(f"/api/runs/{run}", json={"shared": True}))
    always = {"mark", "delete", "fork", "compare", "runAgain", "openLadder", "editLadder"}
    assert allowed(alice, run) == always | {"pause", "resume", "step", "abort", "breakpoints", "edit"}
    assert allowed(bob, run) == {"fork", "compare"}
    check_refusals(alice, run)
    check_refusals(bob, run)
    alice.act(run, "resume")
    alice.settle(run)
    assert allowed(alice, run) == always | {"replay", "trace"}
    check_refusals(alice, run)
    replay = alice.act(run, "replay")
    assert replay["actions"]["pause"] == {"allowed": False, "reason": replay["actions"]["breakpoints"]["reason"]}
    body_of(alice.patch(f"/api/runs/{replay['id']}", json={"shared": True}))
    body_of(alice.patch(f"/api/runs/{run}", json={"shared": False}))
    assert ("openParent" in allowed(alice, replay["id"]), "openParent" in allowed(bob, replay["id"])) == (True, False)


def test_a_ladder_that_took_a_deleted_ones_name_is_not_the_runs(alice, bob, provider):
    ladder = alice.save(REVIEW, "reused", shared=True)
    run = bob.finish(ladder)
    assert (run["currentLadder"], allowed(bob, run["id"]) & {"runAgain", "editLadder"}) == (ladder, {"runAgain"})
    body_of(alice.delete("/api/ladders/reused"))
    alice.save(REVIEW, "reused", shared=True)
    assert bob.read(run["id"])["currentLadder"] is None
    assert not allowed(bob, run["id"]) & {"runAgain", "openLadder"}


@pytest.mark.django_db
def test_a_list_takes_two_queries_for_all_its_runs(owner, django_assert_num_queries):
    parent = store(owner, play("first"))
    for number in range(3):
        version = save_ladder(owner, f"ladder-{number}", REVIEW)
        Run.objects.filter(id=store(owner, play("next")).id).update(version=version, parent=parent)
    runs = list(Run.objects.select_related("user"))
    with django_assert_num_queries(2):
        listed = RunOut.list_of(runs, owner)
    assert sum(run.actions["editLadder"].allowed and run.actions["openParent"].allowed for run in listed) == 3
