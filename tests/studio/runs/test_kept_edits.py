"""An edit is kept for later runs only if the run's copy has seen all that the stored file holds."""

import pytest

from tests.support.studio import body_of

LESSONS = """
name: Lessons
exit: last
slates: [{ title: M, folders: [{ name: f, files: [{ name: a.md }] }] }]
steps:
  - { id: learn, systemPrompt: GO, then: { write: { to: { slate: M, folder: f }, from: input.context } } }
  - { id: last, systemPrompt: END }
"""
FILE = {"slate": "M", "folder": "f", "file": "a.md"}
AT_LAST = [{"stepId": "last"}]


@pytest.fixture
def ladder(alice, provider):
    return alice.save(LESSONS, shared=True)


def fork(user, run, step_id):
    at = next(event["seq"] for event in user.events(run, "step_start") if event["data"]["stepId"] == step_id)
    return user.act(run, "fork", at=at)["id"]


def keep(user, run):
    edits = [{"kind": "slate", **FILE, "content": "kept", "persist": True}]
    return user.post(f"/api/runs/{run}/edits", json={"ifSeq": user.read(run)["lastSeq"], "edits": edits}).status_code


def stored(user, ladder):
    return body_of(user.get("/api/slates/file", params={"ladder": ladder, **FILE}))["content"].split()


def test_no_descendant_of_a_run_overwrites_what_later_runs_stored(alice, ladder):
    first, _ = (alice.finish(ladder, lesson)["id"] for lesson in ("one", "two"))
    child = fork(alice, first, "last")
    replay = alice.settle(alice.act(first, "replay")["id"])["id"]
    assert [keep(alice, run) for run in (child, fork(alice, child, "learn"), fork(alice, replay, "last"))] == [409] * 3
    assert stored(alice, ladder) == ["one", "two"]


def test_a_fork_has_seen_only_the_writes_that_its_parent_made_before_it(alice, ladder):
    parent = alice.finish(ladder, "one")["id"]
    before, after, sibling = (fork(alice, parent, step_id) for step_id in ("learn", "last", "last"))
    assert [keep(alice, run) for run in (before, after, after, sibling)] == [409, 200, 200, 409]
    alice.act(after, "resume")
    alice.settle(after)
    assert keep(alice, fork(alice, after, "last")) == 200


def test_a_copy_of_someone_elses_file_has_not_seen_mine_however_late_it_was_read(alice, bob, ladder):
    bob.finish(ladder, "mine")
    theirs = alice.finish(ladder, "theirs", breakpoints=AT_LAST)["id"]
    imported = body_of(bob.post("/api/runs/import", content=alice.get(f"/api/runs/{theirs}/export").content))["id"]
    body_of(alice.patch(f"/api/runs/{theirs}", json={"shared": True}))
    assert [keep(bob, imported), keep(bob, fork(bob, theirs, "learn")), stored(bob, ladder)] == [409, 409, ["mine"]]


def test_a_slate_that_is_loaded_at_a_handoff_has_seen_what_was_stored_until_then(alice, ladder):
    source = f"{{ name: Router, exit: a, steps: [{{ id: a, then: {{ jump: {{ ladderId: '{ladder}' }} }} }}] }}"
    run = alice.finish(alice.save(source), stepping=True)["id"]
    alice.finish(ladder, "meanwhile")
    alice.act(run, "step")
    assert alice.settle(run)["position"]["stepId"] == "learn"
    assert (keep(alice, run), stored(alice, ladder)) == (200, ["kept"])
