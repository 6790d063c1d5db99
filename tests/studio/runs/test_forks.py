from tests.studio.runs.ladders import AT_ANSWER, REVIEW, rules
from tests.support.studio import body_of

RECURSIVE = REVIEW.replace("systemPrompt: SETUP", "systemPrompt: SETUP, recursion: { maxDepth: 1 }")


def start_of(user, run, step_id):
    return next(event["seq"] for event in user.events(run, "step_start") if event["data"]["stepId"] == step_id)


def test_a_fork_inside_a_child_has_its_own_ids_and_outlives_its_parent(alice, provider):
    parent = alice.finish(alice.save(RECURSIVE), "long " * 1000)["id"]
    at = start_of(alice, parent, "answer")
    told = alice.act(parent, "fork/preview", at=at)
    assert (told["stepId"], told["inheritedCalls"], told["worstCaseUsd"] > 0) == ("answer", 4, True)
    fork = alice.act(parent, "fork", at=at)
    assert (fork["status"], fork["parent"], fork["costUsd"]) == ("paused", parent, 0)
    assert fork["position"]["instanceId"] == f"{fork['id']}.1"
    inherited = str(alice.events(parent)[: at - 1]).replace(parent, fork["id"])
    body_of(alice.delete(f"/api/runs/{parent}"))
    assert str(alice.events(fork["id"])[: at - 1]) == inherited
    alice.act(fork["id"], "resume")
    assert alice.settle(fork["id"]).items() >= {"status": "completed", "calls": 4, "costUsd": 0.00008}.items()


def test_a_fork_takes_another_version_and_model_or_says_why_not(alice, provider):
    ladder = alice.save(REVIEW, "forked")
    parent = alice.finish(ladder)["id"]
    alice.save(REVIEW.replace("ANSWER", "REPLY").replace("id: setup", "id: prepare"), "forked")
    for at in (start_of(alice, parent, "setup"), 1, 10_000):
        assert alice.post(f"/api/runs/{parent}/fork", json={"at": at, "ladder": ladder}).status_code == 422
    fork = alice.act(parent, "fork", at=start_of(alice, parent, "answer"), ladder=ladder, model="other")["id"]
    alice.act(fork, "resume")
    assert alice.settle(fork).items() >= {"version": 2, "output": "reply", "model": "custom:other"}.items()


def test_a_kept_edit_in_a_fork_is_stored_but_not_in_a_dry_run(alice, provider):
    ladder = alice.save(REVIEW)
    parent = alice.finish(ladder)["id"]
    alice.edit(alice.act(parent, "fork", at=start_of(alice, parent, "answer"))["id"], rules("Learnt.", persist=True))
    dry = alice.finish(ladder, dryRun=True, breakpoints=AT_ANSWER)
    edit = {"ifSeq": dry["lastSeq"], "edits": [rules("Dry.", persist=True)]}
    assert alice.post(f"/api/runs/{dry['id']}/edits", json=edit).status_code == 422
    assert alice.slates(dry["id"]) == {"Notes/house/rules.md": "Learnt."}


def test_a_replay_is_free_until_it_is_live(alice, provider):
    ladder = alice.save(REVIEW, "replayed")
    parent = alice.finish(ladder)["id"]
    alice.save(REVIEW.replace("ANSWER", "REPLY"), "replayed")
    choices = ({}, {"ladder": ladder}, {"ladder": ladder, "live": True})
    same, changed, live = (alice.settle(alice.act(parent, "replay", **each)["id"]) for each in choices)
    assert (same["output"], same["version"], same["costUsd"]) == ("answer", 1, 0)
    assert (changed["status"], changed["divergence"]["stepId"]) == ("failed", "answer")
    assert (live["output"], live["costUsd"], len(provider.prompts)) == ("reply", 0.00002, 5)


def test_a_shared_run_can_be_read_forked_and_replayed_but_not_controlled(alice, bob, provider):
    run = alice.finish(alice.save(REVIEW))["id"]
    assert bob.get(f"/api/runs/{run}").status_code == 404
    body_of(alice.patch(f"/api/runs/{run}", json={"shared": True}))
    copies = [bob.act(run, "fork", at=start_of(bob, run, "answer")), bob.act(run, "replay")]
    assert [copy["user"] for copy in copies] == ["bob", "bob"]
    assert bob.delete(f"/api/runs/{run}").status_code == 404
    assert run not in [listed["id"] for listed in body_of(bob.get("/api/runs"))["runs"]]


def test_a_fork_says_which_model_each_remaining_step_will_use(alice, provider):
    parent = alice.finish(alice.save(REVIEW), overrides={"answer": {"model": "strong"}})["id"]
    draft, answer = (start_of(alice, parent, step_id) for step_id in ("draft", "answer"))
    steps = alice.act(parent, "fork/preview", at=draft, model="other")["steps"]
    assert [(step["stepId"], step["model"]) for step in steps] == [
        ("draft", "custom:other"),
        ("answer", "custom:strong"),
    ]
    choices = ({"at": draft}, {"at": answer}, {"at": answer, "overrides": {"answer": {}}})
    models = [alice.act(parent, "fork", model="other", **each)["model"] for each in choices]
    assert models == ["custom:other", "custom:strong", "custom:other"]


def test_the_steps_of_later_loops_remain_too(alice, provider):
    parent = alice.finish(alice.save(REVIEW), maxLoops=2)["id"]
    steps = alice.act(parent, "fork/preview", at=start_of(alice, parent, "answer"))["steps"]
    assert [step["stepId"] for step in steps] == ["answer", "setup", "draft"]
