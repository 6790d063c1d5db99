"""Experiments in a real studio."""

import pytest

from tests.studio.experiments.plans import (
    CORRECT,
    JUDGE,
    PANEL,
    QUESTION,
    SOLVER,
    after,
    case_of,
    result,
    scores,
    solve,
    start,
    sums,
    trials,
    upload,
)
from tests.support.studio import Studio, body_of, until

CALL = 0.00002


@pytest.fixture
def alice(studio, provider):
    return studio.user("experimenter")


def test_variants_pay_only_for_what_differs_and_the_funnel_finds_the_loss(alice, studio, provider):
    provider.on(["DRAFT", "N: 2"], lambda prompt: ("unsure " if case_of(prompt) == 1 else "") + solve(prompt))
    provider.on("DRAFT", lambda prompt: f"Answer: -{case_of(prompt)}")
    provider.on("PICK", lambda prompt: prompt.split("\n\n")[0].splitlines()[-1])
    address = start(alice, PANEL, grid={"knobs.width": [1, 2]}, repeats=2)
    found = result(alice, address)
    narrow, wide = found["variants"]
    assert sum("DRAFT" in prompt for prompt in provider.prompts) == 4 * 2 * 2
    # The wide variant's pick has the narrow one's prompt where its second draft was pruned.
    assert (found["sharedCalls"], found["done"]) == (10, 16)
    assert [narrow["costUsd"], wide["costUsd"], found["spentUsd"]] == pytest.approx([16 * CALL, 24 * CALL, 30 * CALL])
    assert scores(found) == [(0, 4, 0), (0.75, 4, 0)]
    assert [(step["produced"], step["survived"]) for step in wide["funnel"]] == [(1, 0.75), (0.75, 0.75)]
    assert "in 100% of trials, and its gate kept one in 75%" in wide["funnelSummary"]
    assert wide["scores"]["correct"]["vsBaseline"]["summary"].startswith("It is unclear whether")

    grid = body_of(alice.get(f"{address}/cases", params={"only": "disagreements"}))
    assert [case["case"] for case in grid["cases"]] == [2, 3, 4]
    assert grid["counts"] == {"failures": 4, "errors": 0, "regressions": 0, "disagreements": 3}
    lost = trials(alice, address)[1]
    assert (lost["variant"], lost["lossStepId"], "pruned" in lost["loss"]) == ("width=2", "draft", True)

    run = lost["runId"]
    assert alice.settle(alice.act(run, "replay")["id"])["output"] == lost["output"]
    assert run not in [each["id"] for each in body_of(alice.get("/api/runs"))["runs"]]
    assert len(body_of(alice.get("/api/runs", params={"experiment": found["id"]}))["runs"]) == 16
    imported = body_of(
        studio.user("bob").post("/api/runs/import", content=alice.get(f"/api/runs/{run}/export").content)
    )
    assert (imported["output"], imported["experiment"]) == (lost["output"], None)
    assert alice.delete(address).status_code == 204
    assert alice.get(f"/api/runs/{run}").status_code == 404


def test_an_earlier_experiment_answers_for_cases_that_have_moved(alice, provider):
    provider.on("SOLVE", solve)
    first = result(alice, start(alice))
    moved = upload(alice, sums(4).replace("answer\n", "answer\nq9,9\n"))
    second = result(alice, start(alice, dataset=moved, reuse=first["id"]))
    assert (len(provider.prompts), second["reuse"]["calls"], scores(second)) == (5, 4, [(1, 5, 0)])
    result(alice, start(alice, variants=[{"name": "a"}, {"name": "b"}], share=False))
    assert len(provider.prompts) == 13


def test_errors_are_kept_apart_from_wrong_answers_and_retried_alone(alice, provider):
    provider.on(["DRAFT", "q1"], "unsure")
    provider.on("DRAFT", solve)
    provider.on(["PICK", "Answer: 2"], 401, "Answer: 2")
    provider.on("PICK", lambda prompt: prompt.splitlines()[0])
    provider.on(["JUDGE", "Expected: 3"], "Splendid!", '{"score": 0.5, "reason": "Terse."}')
    provider.on("JUDGE", "1")
    address = start(alice, PANEL, scorers=[CORRECT, {"name": "polite", "ladder": alice.save(JUDGE)}])
    found = result(alice, address)
    assert (scores(found), scores(found, "polite"), found["errors"]) == ([(2 / 3, 3, 1)], [(0.5, 2, 2)], 2)
    aborted, failed, unjudged, _ = trials(alice, address)
    assert (aborted["scores"], aborted["error"]) == ({"correct": 0, "polite": 0}, None)
    assert ("401" in failed["error"], "Splendid!" in unjudged["error"]) == (True, True)

    before, found = len(provider.prompts), after(alice, address, "retry")
    assert sorted(prompt.splitlines()[-1] for prompt in provider.prompts[before:]) == ["JUDGE", "JUDGE", "PICK"]
    assert (scores(found), scores(found, "polite")) == ([(0.75, 4, 0)], [(0.625, 4, 0)])
    assert found["variants"][0]["judgeCostUsd"] == pytest.approx(3 * CALL)
    judged = trials(alice, address)[2]["details"]["polite"]
    assert (judged["reason"], alice.read(judged["runId"])["experiment"]) == ("Terse.", found["id"])
    assert alice.post(f"{address}/retry").status_code == 409


def test_new_scorers_need_no_new_trial(alice, provider):
    provider.on("SOLVE", solve)
    address = start(alice, cases=30, scorers=[])
    result(alice, address)
    added = [{"name": "even", "code": "int(output[-1]) % 2 == 0"}, CORRECT]
    found = after(alice, address, "scorers", scorers=added)
    assert (scores(found, "even"), scores(found), len(provider.prompts)) == ([(0.5, 30, 0)], [(1, 30, 0)], 30)
    assert found["variants"][0]["funnel"][0]["produced"] == 0.5
    assert alice.post(f"{address}/scorers", json={"scorers": [CORRECT]}).status_code == 409


def test_a_stop_keeps_the_calls_in_flight_and_versions_and_slates_stay_fixed(alice, provider):
    target = alice.save(SOLVER)
    source = f"""
        name: Noting
        exit: a
        slates: [{{ title: S, folders: [{{ name: f, files: [{{ name: n, init: start }}] }}] }}]
        steps:
          - id: a
            fields: [{QUESTION}, {{ name: Note, type: slateRead, from: {{ slate: S, folder: f, file: n }} }}]
            systemPrompt: NOTE
            then: {{ write: {{ to: {{ slate: S, folder: f, file: n }}, from: output }} }}
          - id: b
            type: code
            fields: [{QUESTION}]
            code: fields["Q"]
            then: {{ jump: {{ ladderId: "{target}" }} }}
    """
    provider.on("NOTE", [hold := provider.hold(), "noted"])
    provider.on("SOLVE", solve)
    ladder = alice.save(source)
    address = start(alice, cases=30, ladder=ladder)
    hold.wait_until_reached(24)
    assert after(alice, address, "stop")["stopReason"] == "experimenter stopped it."
    hold.release()
    alice.save(SOLVER.replace("SOLVE", "CHANGED"), target.rpartition("/")[2])
    alice.finish(ladder, "q0")
    run = trials(alice, address)[0]["runId"]
    assert alice.settle(run)["status"] == "paused"
    assert [alice.post(f"/api/runs/{run}/resume").status_code, alice.delete(f"/api/runs/{run}").status_code] == [
        409
    ] * 2

    found = after(alice, address, "continue")
    assert scores(found) == [(1, 30, 0)]
    assert found["variants"][0]["funnelSummary"] == 'Step "Solver › a" produced a right answer in 100% of trials.'
    notes = [prompt for prompt in provider.prompts if "NOTE" in prompt]
    assert (len(notes), all("Note: start\n" in prompt for prompt in notes)) == (31, True)


def test_the_cap_stops_it_and_a_higher_one_lets_it_finish(alice, provider):
    provider.on("SOLVE", solve)
    address = start(alice, cases=30, maxTokens=5, maxSpend=0.0003)
    found = result(alice, address)
    assert (found["status"], "maxSpend ($0.0003)" in found["stopReason"]) == ("stopped", True)
    assert 0 < found["spentUsd"] <= 0.0003
    assert scores(found) == [(1, len(provider.prompts), 0)]
    assert after(alice, address, "continue")["status"] == "stopped"
    found = after(alice, address, "continue", maxSpend=1)
    assert (found["status"], scores(found), len(provider.prompts)) == ("completed", [(1, 30, 0)], 30)


def test_ask_steps_approve_or_take_their_column(alice):
    source = """
        name: Asks
        exit: ok
        steps:
          - { id: answer, type: ask, question: What? }
          - id: ok
            type: ask
            question: Fine?
            fields: [{ name: A, type: ingest, from: { stepId: answer } }]
            approve: A
    """
    address = start(alice, source, scorers=[{"name": "correct", "equals": {"column": "answer"}}])
    assert scores(result(alice, address)) == [(1, 4, 0)]


def test_a_persons_run_starts_beside_an_experiment_that_fills_its_slots(tmp_path, provider):
    provider.on("Q: q", [hold := provider.hold(), "Answer: 0"])
    with Studio(tmp_path, provider, STUDIO_RUNS_AT_ONCE_PER_USER="4") as studio:
        owner = studio.user()
        address = start(owner, cases=8)
        hold.wait_until_reached(3)
        assert owner.finish(owner.save(SOLVER))["status"] == "completed"
        assert len(provider.prompts) == 4
        hold.release()
        assert result(owner, address)["done"] == 8


def test_sharing_takes_no_variant_past_its_own_ceiling(alice, provider):
    provider.on("SOLVE", solve)
    variants = [{"name": "free"}, {"name": "capped", "budget": {"maxSpend": 0.00001}}]
    assert scores(result(alice, start(alice, variants=variants))) == [(1, 4, 0), (0, 4, 0)]


def test_the_funnel_does_not_credit_a_step_with_its_childs_answer(alice, provider):
    source = f"""
        name: Deep
        exit: b
        steps:
          - {{ id: a, fields: [{QUESTION}], systemPrompt: WRONG, recursion: {{ maxDepth: 1 }} }}
          - {{ id: b, systemPrompt: RIGHT }}
    """
    provider.on("RIGHT", "Answer: 1")
    funnel = result(alice, start(alice, source, cases=1))["variants"][0]["funnel"]
    assert [step["produced"] for step in funnel] == [0, 1]


def test_it_outlives_its_ladder_and_keeps_the_cost_of_an_aborted_trial(alice, provider):
    provider.on("DRAFT", [hold := provider.hold(), "sure"])
    address = start(alice, cases=30, ladder=(ladder := alice.save(PANEL)))
    hold.wait_until_reached(24)
    after(alice, address, "stop")
    hold.release()
    alice.settle(run := trials(alice, address)[0]["runId"])
    alice.act(run, "abort")
    until(lambda: trials(alice, address)[0]["error"])
    body_of(alice.delete(f"/api/runs/{run}"))
    body_of(alice.post(f"{address}/continue"))
    body_of(alice.delete(f"/api/ladders/{ladder.rpartition('/')[2]}"))
    found = result(alice, address)
    assert (found["status"], found["errors"], found["spentUsd"]) == ("completed", 1, pytest.approx(59 * CALL))
