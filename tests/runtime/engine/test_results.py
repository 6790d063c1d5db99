"""A bad result never looks like a good one: replies, waits, replays and forks."""

import pytest

from runtime.engine.calls import attempts
from runtime.engine.memory import MemoryLibrary
from runtime.engine.ports import Controls
from runtime.events import OutputEdit, PromptEdit
from runtime.providers import Reply
from runtime.providers.port import RateLimitError
from runtime.run import Run
from tests.support.engine import BUSY, REFUSED, USAGE, contents, data, ending, finished, program, seq_of

ONE = "exit: a\nsteps: [{ id: a, systemPrompt: AA }]"
TWO = "exit: b\nsteps: [{ id: a, systemPrompt: AA }, { id: b, systemPrompt: BB }]"
CUT = ["half a sent", Reply("length", USAGE)]
CITED = 'As shown in [1], it is fine. {"score": 4}'
LIMITED = RateLimitError("slow down", retry_after=0)


def warnings(run):
    return [error["code"] for error in data(run, "error", nonFatal=True)]


@pytest.mark.parametrize(
    ("source", "cut", "partial"),
    [
        (TWO, "BB", True),
        (TWO, "AA", False),
        ("exit: a\nsteps: [{ id: a, systemPrompt: AA, then: { jump: { ladderId: local/other } } }]", "BB", True),
        ("exit: a\nsteps: [{ id: a, systemPrompt: AA, recursion: { maxDepth: 1 } }]", "AA", True),
    ],
)
async def test_a_run_knows_whether_its_answer_is_the_cut_reply(model, source, cut, partial):
    model.on(cut, CUT)
    run = await model.play(source, others={"local/other": TWO.replace("AA", "CC")})
    assert (ending(run).status, ending(run).is_partial, set(warnings(run))) == ("completed", partial, {"truncated"})


async def test_failed_calls_beside_a_good_one_are_a_warning(model):
    model.on("N: 1", "fine")
    model.on("AA", REFUSED)
    run = await model.play(TWO.replace("id: a,", "id: a, nodes: 3, fields: [ $N ],"))
    [warning] = data(run, "error")
    assert warning["message"] == '2 of 3 calls of step "a" failed. the provider said no'
    assert (ending(run).status, run.state.warnings, run.state.failed_calls) == ("completed", 1, 2)


async def test_rate_limits_do_not_use_up_attempts(model, monkeypatch):
    monkeypatch.setattr(attempts, "FIRST_BACKOFF_SECONDS", 0.002)
    model.on("AA", BUSY, *[LIMITED] * 5, BUSY, "ok")
    run = await model.play(ONE)
    assert (ending(run).output, len(data(run, "attempt_ended", retryReason="rate_limit"))) == ("ok", 5)


async def test_a_rate_limit_that_lasts_fails_the_node(model, monkeypatch):
    monkeypatch.setattr(attempts, "FIRST_BACKOFF_SECONDS", 0.02)
    monkeypatch.setattr(attempts, "RATE_LIMIT_SECONDS", 0.035)
    model.on("AA", LIMITED)
    assert "Gave up after waiting" in ending(await model.play(ONE)).error
    assert len(model.calls) == 5


@pytest.mark.parametrize(("cap", "limit"), [(5000, 32_000), (200, 10_000), (50, 4096)])
async def test_a_high_default_limit_is_lowered_to_what_the_spend_cap_allows(model, cap, limit):
    model.output_limit, price = 32_000, model.price
    model.price = lambda name, usage, cached=0: price(name, usage) / 1000
    await model.play(ONE, model="dear", budget={"maxSpend": cap / 1000})
    assert model.calls[0].max_tokens == limit


async def test_the_json_of_the_type_that_is_asked_for_is_found_everywhere(model):
    model.on("AA", CITED)
    model.on("PLAN", 'See [1]. {"systemPrompt": "DYNAMIC"}')
    run = await model.play("""
        slates: [{ title: M, folders: [{ name: f, files: [{ name: a.md }, { name: b.json }] }] }]
        exit: c
        steps:
          - id: a
            systemPrompt: AA
            slateWrite: { to: { slate: M, folder: f, file: a.md }, match: { type: object } }
            if:
              jsonMatches: { required: [score] }
              then: { write: { to: { slate: M, folder: f, file: b.json }, from: output, on: mergeByKey, key: score } }
          - { id: b, systemPrompt: PLAN }
          - { id: c, dynamic: true }
    """)
    assert (ending(run).output, contents(run)) == ("dynamic", {"a.md": '{"score":4}', "b.json": '[{"score":4}]'})


async def edited_at_a_pause(model):
    run = await model.play(TWO, breakpoints=[{"stepId": "b"}])
    run.edit(PromptEdit(step_id="b", system_prompt="BY HAND"))
    run.resume()
    return await finished(run)


@pytest.mark.parametrize(("instruction", "differs"), [("IN FRENCH", True), ("BY HAND", False), ("BB", False)])
async def test_a_changed_instruction_wins_over_an_old_edit_in_a_replay(model, instruction, differs):
    run = await edited_at_a_pause(model)
    replay = await finished(run.replay(program(f"description: new\n{TWO}".replace("BB", instruction))))
    assert (ending(replay).divergence is not None) == differs


async def test_a_changed_instruction_wins_over_an_old_edit_in_a_fork(model):
    run = await edited_at_a_pause(model)
    fork = run.fork(seq_of(run, "b"), program=program(TWO.replace("BB", "IN FRENCH")))
    fork.resume()
    assert ending(await finished(fork)).output == ending(await finished(fork.replay())).output == "in french"


@pytest.mark.parametrize(
    ("source", "kind"), [(ONE, "unused"), (TWO.replace("exit: b", "exit: a"), "answer"), (f"id: same\n{TWO}", None)]
)
@pytest.mark.parametrize("dry", [False, True])
async def test_a_replay_whose_prompts_all_match_can_still_differ(model, source, kind, dry):
    run = await model.play(TWO, dryRun=dry)
    end = ending(await finished(run.replay(program(source))))
    assert (end.status, end.divergence and end.divergence.kind) == ("failed" if kind else "completed", kind)


async def test_a_replay_of_a_named_version_hands_off_to_the_latest_ladder(model):
    source = "exit: a\nsteps: [{ id: a, systemPrompt: AA, then: { jump: { ladderId: local/other } } }]"
    recorded = await model.play(source, others={"local/other": TWO})
    changed = MemoryLibrary([program(TWO.replace("BB", "CHANGED"), "local/other")])
    run = Run(recorded.log, model.catalog, library=changed)
    replays = [run.replay(), run.replay(handoffs="latest"), run.replay(program(source))]
    replays.append(run.replay(program(source), handoffs="recorded"))
    assert [ending(await finished(each)).status for each in replays] == ["completed", "failed", "failed", "completed"]


async def test_a_fork_can_change_every_model_setting(model):
    run = await model.play(TWO, overrides={"a": {"model": "dear"}, "b": {"model": "dear"}}, budget={"maxHops": 9})
    changes = {"overrides": {"b": {}}, "temperature": 0.5, "max_tokens": 3, "budget": {"maxSpend": 1}}
    fork = run.fork(seq_of(run, "a"), model="other", **changes)
    fork.resume()
    state = await fork.finish()
    assert [(call.model, call.temperature, call.max_tokens) for call in model.calls[2:]] == [
        ("dear", 0.5, 3),
        ("other", 0.5, 3),
    ]
    assert (state.ceilings.max_spend, state.ceilings.max_hops) == (1, 9)


async def test_each_new_spend_mark_pauses_once(model):
    paused = await model.play(ONE, model="dear", maxLoops=6, pauseAboveUsd="0.01")
    run = Run(paused.log, model.catalog, controls=Controls(pause_above_usd="0.12"))
    run.resume()
    assert ((await run.finish()).pause.reason, len(model.calls)) == ("spend", 3)
    run.resume()
    assert (await run.finish()).ending.status == "completed"


async def test_an_output_edited_at_a_gates_trouble_is_judged_and_not_paid_for_again(model):
    run = await model.play("exit: a\nsteps: [{ id: a, systemPrompt: AA, if: { contains: good } }]", pauseOnTrouble=True)
    for output in ("still bad", "good"):
        assert run.state.pause.reason == "trouble"
        run.edit(OutputEdit(step_id="a", node_number=1, output=output))
        run.resume()
        await run.finish()
    assert (ending(run).output, ending(await finished(run.replay())).output, len(model.calls)) == ("good", "good", 1)


@pytest.mark.parametrize(
    ("edits", "called"), [([], "AA BB BB"), ([PromptEdit(step_id="a", system_prompt="CC")], "AA BB CC BB")]
)
async def test_a_group_that_runs_again_keeps_the_members_that_finished(model, edits, called):
    model.on("BB", REFUSED, "ok")
    group = "{ id: g, type: group, steps: [{ id: a, systemPrompt: AA }, { id: b, systemPrompt: BB }] }"
    run = await model.play(f"exit: a\nsteps: [{group}]", pauseOnTrouble=True)
    run.edit(*edits)
    run.resume()
    assert ending(await finished(run)).status == ending(await finished(run.replay())).status == "completed"
    assert " ".join(prompt[-2:] for prompt in model.prompts) == called
