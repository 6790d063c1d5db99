"""Sharing a ladder or a run opens that alone."""

import json

import pytest

from tests.studio.runs.ladders import AT_ANSWER, DIARY, REVIEW, SINGLE, rules
from tests.support.studio import body_of

SECRET = "known-to-alice-alone"


def everything_in(caller, run):
    return json.dumps([caller.read(run, part) for part in ("", "/events", "/state", "/export")])


def stored(caller, ladder):
    return [file["content"] for file in body_of(caller.get("/api/slates/files", params={"ladder": ladder}))["files"]]


@pytest.fixture
def front(alice):
    """A shared ladder that hands off to a private one."""
    private = alice.save(SINGLE.replace("ONLY", SECRET))
    steps = [{"id": "a", "systemPrompt": "A", "then": {"jump": {"ladderId": private}}}]
    return alice.save(json.dumps({"name": "Front", "exit": "a", "steps": steps}), shared=True)


def test_a_shared_ladder_does_not_open_the_private_one_it_hands_off_to(bob, front):
    run = bob.finish(front)
    assert run["status"] == "failed"
    assert SECRET not in everything_in(bob, run["id"])


def test_nor_does_a_fork_or_a_live_replay_of_a_shared_run_that_never_reached_it(alice, bob, front):
    run = alice.finish(front, budget={"maxHops": 1})["id"]
    body_of(alice.patch(f"/api/runs/{run}", json={"shared": True}))
    fork = bob.act(run, "fork", at=bob.events(run, "step_start")[0]["seq"])["id"]
    bob.act(fork, "resume")
    for own in (fork, bob.act(run, "replay", live=True)["id"]):
        bob.settle(own)
        assert SECRET not in everything_in(bob, own)


def test_a_shared_ladder_comes_without_its_owners_slates(alice, bob):
    diary = alice.save(DIARY, shared=True)
    alice.finish(diary, SECRET)
    assert SECRET not in everything_in(bob, bob.finish(diary, "mine")["id"])
    assert (stored(alice, diary), stored(bob, diary)) == ([SECRET], ["mine"])


def test_a_shared_run_shows_neither_later_slates_nor_a_way_to_change_them(alice, bob):
    ladder = alice.save(REVIEW)
    run = alice.finish(ladder, breakpoints=AT_ANSWER)["id"]
    body_of(alice.patch(f"/api/runs/{run}", json={"shared": True}))
    alice.edit(alice.finish(ladder, breakpoints=AT_ANSWER)["id"], rules(SECRET, persist=True))
    at = bob.events(run, "step_start")[0]["seq"]
    fork = bob.act(run, "fork", at=at)["id"]
    bob.post(f"/api/runs/{fork}/edits", json={"ifSeq": bob.read(fork)["lastSeq"], "edits": [rules("x", persist=True)]})
    assert SECRET not in everything_in(bob, run) + everything_in(bob, fork)
    assert stored(alice, ladder) == [SECRET]
    assert bob.post(f"/api/runs/{run}/fork", json={"at": at, "ladder": ladder}).status_code == 404
