from concurrent.futures import ThreadPoolExecutor

from tests.studio.runs.ladders import AT_ANSWER, REVIEW, SINGLE, rules
from tests.support.studio import body_of, until

RULES = "Notes/house/rules.md"


def test_an_edit_shows_in_the_preview_the_prompt_and_the_log_but_not_in_later_runs(alice, provider):
    ladder = alice.save(REVIEW)
    paused = alice.finish(ladder, breakpoints=AT_ANSWER)
    run = paused["id"]
    assert paused["position"] == {"stepId": "answer", "loopIndex": 0, "instanceId": run}
    alice.edit(run, rules("Rhyme."))
    state = alice.read(run, "/state")
    assert alice.act(run, "resume")["status"] == "running"
    alice.settle(run)
    assert (
        provider.prompts[-1]
        == state["next"][0]["messages"][0]["content"]
        == "Rules: Rhyme.\n\n[System Instruction]\nANSWER"
    )
    assert alice.events(run, "edit_applied")[0]["data"].items() >= {"by": "alice", "replaced": "Be brief."}.items()
    assert alice.slates(run, at=paused["lastSeq"]) == alice.slates(alice.finish(ladder)["id"]) == {RULES: "Be brief."}


def test_a_kept_edit_never_overwrites_a_newer_one_and_rejects_the_whole_request(alice, provider):
    ladder = alice.save(REVIEW)
    first, second = (alice.finish(ladder, breakpoints=AT_ANSWER) for _ in range(2))
    alice.edit(first["id"], rules("Kept.", persist=True))
    alice.edit(first["id"], rules("Kept again.", persist=True))
    late = {"ifSeq": second["lastSeq"], "edits": [rules("Mine."), rules("Late.", persist=True)]}
    assert alice.post(f"/api/runs/{second['id']}/edits", json=late).status_code == 409
    assert alice.slates(second["id"]) == {RULES: "Be brief."}
    assert alice.slates(alice.finish(ladder)["id"]) == {RULES: "Kept again."}


def test_of_many_edits_or_resumes_at_once_one_wins(alice, provider):
    paused = alice.finish(alice.save(REVIEW), breakpoints=AT_ANSWER)
    edit = {"ifSeq": paused["lastSeq"], "edits": [rules("Mine.")]}
    with ThreadPoolExecutor(4) as pool:
        for verb, body in (("edits", edit), ("resume", {})):
            answers = [pool.submit(alice.post, f"/api/runs/{paused['id']}/{verb}", json=body) for _ in range(4)]
            assert sorted(answer.result().status_code for answer in answers) == [200, 409, 409, 409]
    assert alice.settle(paused["id"])["calls"] == len(provider.prompts) == 4


def test_no_step_starts_once_a_pause_is_answered(alice, provider):
    endless = SINGLE.replace("ONLY", "ONLY, then: { jump: { stepId: a } }")
    run = alice.start(alice.save(endless[:-1] + ", executionBudget: { maxHops: 5000, maxLlmCalls: 5000 } }"))
    for _ in range(5):
        calls = len(provider.prompts)
        until(lambda calls=calls: len(provider.prompts) > calls)
        answered = alice.act(run, "pause")
        assert alice.settle(run)["pauseReason"] == "requested"
        assert alice.events(run, "step_start")[-1]["seq"] <= answered["lastSeq"]
        alice.act(run, "resume")
    alice.act(run, "abort")
    assert alice.settle(run)["status"] == "aborted"


def test_breakpoints_can_be_set_during_a_run_and_step_moves_one_step(alice, provider):
    hold = provider.hold()
    provider.on("SETUP", [hold, "setup"])
    run = alice.start(alice.save(REVIEW), pauseOnTrouble=True)
    hold.wait_until_reached()
    changed = body_of(alice.put(f"/api/runs/{run}/breakpoints", json={"breakpoints": [{"stepId": "draft"}]}))
    assert changed["pauseOnTrouble"]
    hold.release()
    assert alice.settle(run)["position"]["stepId"] == "draft"
    body_of(alice.post(f"/api/runs/{run}/step"))
    assert (alice.settle(run)["position"]["stepId"], alice.read(run)["pauseReason"]) == ("answer", "step")


def test_abort_ends_a_call_in_flight_and_bills_what_it_had_said(alice, provider):
    provider.on("ONLY", ["some words", provider.hold()])
    run = alice.start(alice.save(SINGLE))
    until(lambda: alice.events(run, "token"))
    alice.act(run, "abort")
    ended = alice.settle(run)
    assert (ended["status"], ended["estimated"], ended["costUsd"] > 0) == ("aborted", True, True)


def test_a_paused_run_is_aborted_at_once_and_then_takes_no_control(alice, provider):
    run = alice.finish(alice.save(REVIEW), stepping=True)["id"]
    assert alice.post(f"/api/runs/{run}/resume", json={"at": "nowhere"}).status_code == 422
    assert alice.post(f"/api/runs/{run}/replay").status_code == 409
    assert alice.act(run, "abort")["status"] == "aborted"
    assert {alice.post(f"/api/runs/{run}/{verb}").status_code for verb in ("pause", "resume", "step", "abort")} == {409}
