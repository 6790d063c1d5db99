import asyncio

import pytest

from runtime.engine.debugger import forks
from runtime.engine.starting import RefusedError
from runtime.engine.state.fold import fold
from runtime.engine.state.log import Log
from runtime.events import OutputEdit, PromptEdit, SlateEdit, VerdictEdit
from runtime.ladder import Ceilings
from tests.support.engine import REFUSED, contents, data, ending, finished, program, seq_of, started

LADDER = """
    exit: end
    knobs: { width: { type: nodes, input: numerical, min: 1, max: 5, default: 3 } }
    slates: [{ title: M, folders: [{ name: f, tokenLimit: 9, files: [{ name: a.md, init: old }] }] }]
    steps:
      - { id: setup, systemPrompt: SETUP }
      - id: draft
        nodes: width
        systemPrompt: DRAFT
        fields: [ $N ]
        slateWrite: { to: { slate: M, folder: f }, field: fact, match: { required: [fact] } }
        if: { not: { contains: 2 } }
      - { id: panel, type: group, steps: [{ id: x, systemPrompt: XX }, { id: y, systemPrompt: YY }] }
      - id: end
        systemPrompt: END
        fields:
          - { name: S, type: slateRead, from: { slate: M, folder: f, file: a.md } }
          - { name: D, type: multi_ingest, from: { stepId: draft } }
"""
CALLS = 7


def at(*step_ids):
    return [{"stepId": step_id} for step_id in step_ids]


def note(content):
    return SlateEdit(slate="M", folder="f", file="a.md", content=content)


def pauses(run):
    return [(pause["stepId"], pause["reason"]) for pause in data(run, "step_paused")]


async def resumed(run, **how):
    run.resume(**how)
    return await finished(run)


async def test_breakpoints_last_across_resumes_and_a_childs_stops_before_its_group(model):
    run = await model.play(LADDER, maxLoops=2, breakpoints=[*at("y"), {"stepId": "setup", "loopIndex": 1}])
    while run.state.pause:
        await resumed(run)
    assert [(p["stepId"], p["loopIndex"]) for p in data(run, "step_paused")] == [
        ("panel", 0),
        ("setup", 1),
        ("panel", 1),
    ]


async def test_step_runs_one_step_and_resume_ends_stepping(model):
    run = await resumed(await resumed(await model.play(LADDER, stepping=True), stepping=True))
    assert (pauses(run), ending(run).status) == ([("setup", "step"), ("draft", "step")], "completed")


async def test_spend_pauses_once(model):
    run = await resumed(await model.play(LADDER, model="dear", pauseAboveUsd="0.05"))
    assert (pauses(run), ending(run).status) == ([("panel", "spend")], "completed")


async def test_a_pause_waits_for_the_step_and_an_abort_does_not(model):
    hold = asyncio.Event()
    model.on("SETUP", ["half", hold])
    pausing, aborting = model.start(LADDER), model.start(LADDER)
    async for event in aborting.events():
        if event.type == "token":
            aborting.abort()
    async for event in pausing.events():
        if event.type == "token":
            pausing.pause()
            hold.set()
    assert (pauses(pausing), ending(aborting).status) == ([("draft", "requested")], "aborted")
    assert [(cut["cause"], cut["estimated"]) for cut in data(aborting, "attempt_ended")] == [("aborted", True)]


async def test_the_preview_follows_edits_and_is_what_gets_sent(model):
    run = await model.play(LADDER, breakpoints=at("end"))
    run.edit(
        note("new"),
        VerdictEdit(step_id="draft", node_number=1, survives=False),
        VerdictEdit(step_id="draft", node_number=2, survives=True),
        OutputEdit(step_id="draft", node_number=3, output="has a 2"),
        PromptEdit(step_id="end", system_prompt="OTHER"),
    )
    [call] = run.preview().next
    assert call.messages[0].content == "S: new\n\nD 1: draft2\nD 2: has a 2\n\n[System Instruction]\nOTHER"
    assert [edit["replaced"] for edit in data(run, "edit_applied")] == ["old", True, False, "draft3", "END"]
    await resumed(run)
    assert model.prompts[-1] == call.messages[0].content
    assert call.worst_case_usd >= data(run, "node_complete")[-1]["costUsd"] > 0


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        (note("x" * 37), "10 tokens"),
        (SlateEdit(slate="M", folder="f", file="b.md", content=""), 'Did you mean "M/f/a.md"'),
        (SlateEdit(slate="M", folder="f", file="a.md"), "either `content`"),
        (SlateEdit(slate="M", folder="f", file="a.md", metatag="size", value=1), "no metatag"),
        (OutputEdit(step_id="end", node_number=1, output=""), "has not run"),
        (OutputEdit(step_id="draft", node_number=4, output=""), "1, 2, 3"),
        (PromptEdit(step_id="panel", system_prompt=""), "not a step that calls"),
    ],
)
async def test_one_bad_edit_refuses_them_all(model, edit, says):
    run = await model.play(LADDER, breakpoints=at("end"))
    with pytest.raises(RefusedError, match=says):
        run.edit(note("fine"), edit)
    assert contents(run) == {"a.md": "old"}


async def test_resume_at_another_step(model):
    run = await model.play(LADDER, breakpoints=at("panel"))
    with pytest.raises(RefusedError, match='Resume at the group, "panel"'):
        run.resume("x")
    await resumed(await resumed(run, at="draft"), at="end")
    assert (started(run), len(pauses(run))) == (["setup", "draft", "draft", "end"], 2)


async def test_trouble_holds_writes_back_and_a_revived_node_needs_no_new_call(model):
    model.on("DRAFT", '{"fact": "2"}')
    run = await model.play(LADDER, knobs={"width": 1}, pauseOnTrouble=True)
    assert (pauses(run), contents(run)) == ([("draft", "trouble")], {"a.md": "old"})
    assert [call.step_id for call in run.preview().next] == ["draft"]
    run.edit(VerdictEdit(step_id="draft", node_number=1, survives=True))
    assert [call.step_id for call in run.preview().next] == ["x", "y"]
    await resumed(run)
    assert (ending(run).status, len(model.calls), contents(run)) == ("completed", 5, {"a.md": "old\n\n2"})


async def test_trouble_that_is_not_mended_runs_again(model):
    model.on("SETUP", REFUSED, "fine")
    run = await resumed(await model.play(LADDER, pauseOnTrouble=True))
    assert [done["action"] for done in data(run, "step_complete", stepId="setup")] == ["retry", "continue"]


async def test_a_failed_child_of_a_group_can_be_given_an_output(model):
    model.on("YY", REFUSED)
    run = await model.play(LADDER, pauseOnTrouble=True)
    with pytest.raises(RefusedError, match="has no output"):
        run.edit(VerdictEdit(step_id="y", node_number=1, survives=True))
    run.edit(OutputEdit(step_id="y", node_number=1, output="by hand"))
    assert (pauses(run), ending(await resumed(run)).status, len(model.calls)) == (
        [("y", "trouble")],
        "completed",
        CALLS,
    )


async def test_a_fork_inherits_calls_but_not_spend_or_breakpoints(model):
    parent = await resumed(await model.play(LADDER, breakpoints=at("end"), budget={"maxLlmCalls": CALLS}))
    fork = parent.fork(seq_of(parent, "y"), model="dear")
    assert (fork.state.pause.step_id, fork.state.pause.reason, fork.state.calls) == ("panel", "fork", 4)
    await resumed(fork)
    assert ([call.model for call in model.calls[CALLS:]], ending(fork).usage.total_tokens) == (["dear"] * 3, 45)


async def test_a_fork_changes_knobs_and_version_unless_its_step_is_gone(model):
    parent = await model.play(LADDER)
    newer = program(LADDER.replace("init: old", "init: newer").replace("END", "FIN")).model_copy(update={"version": 2})
    await resumed(parent.fork(seq_of(parent, "draft"), program=newer, knobs={"width": 1}))
    assert model.prompts[-1] == "S: newer\n\nD 1: draft1\n\n[System Instruction]\nFIN"
    with pytest.raises(RefusedError, match='no step "setup"'):
        parent.fork(seq_of(parent, "setup"), program=program(LADDER.replace("id: setup", "id: start")))
    with pytest.raises(RefusedError, match="step_start"):
        parent.fork(1)


async def test_a_replay_of_another_version_stops_at_the_first_difference(model):
    parent = await model.play(LADDER)
    changed = ending(await finished(parent.replay(program(LADDER.replace("YY", "WHY")))))
    added = ending(await finished(parent.replay(program(LADDER.replace("default: 3", "default: 4")))))
    assert (changed.status, changed.divergence.step_id, changed.divergence.recorded[-2:]) == ("failed", "y", "YY")
    assert (added.divergence.node_number, added.divergence.recorded, added.cost_usd) == (4, None, 0)
    assert len(model.calls) == CALLS


async def test_a_live_replay_pays_only_for_what_changed(model):
    parent = await model.play(LADDER)
    replay = await finished(
        parent.replay(program(LADDER.replace("YY", "WHY").replace("id: x", "id: renamed")), live=True)
    )
    assert (model.prompts[CALLS:], ending(replay).usage.total_tokens) == (["[System Instruction]\nWHY"], 15)


async def test_a_replay_repeats_a_forks_changes_and_an_abort(model):
    parent = await model.play(LADDER)
    fork = parent.fork(seq_of(parent, "draft"), knobs={"width": 4}, program=program(LADDER.replace("XX", "EX")))
    fork.edit(note("forked"))
    await resumed(await resumed(fork, stepping=True), stepping=True)
    fork.abort()
    replay = await finished((await finished(fork)).replay())
    assert [s["messages"] for s in data(replay, "node_start")] == [s["messages"] for s in data(fork, "node_start")]
    assert (ending(replay).status, contents(replay), pauses(replay)) == ("aborted", {"a.md": "forked"}, [])


async def test_a_dry_run_passes_every_gate_and_takes_no_backward_jump(model):
    source = """
        exit: end
        steps:
          - { id: count, systemPrompt: COUNT, if: { integerEquals: 3 } }
          - { id: fan, nodes: "{{count.output}}", then: { jump: { stepId: count } } }
          - { id: do, dynamic: true }
          - { id: end, systemPrompt: END }
    """
    run = await model.play(source, dryRun=True, model="dear", budget={"maxSpend": 0})
    assert (model.calls, started(run), ending(run).cost_usd) == ([], ["count", "fan", "do", "end"], 0)
    assert [start["worstCaseUsd"] for start in data(run, "node_start")] == [0.05] * 4
    assert ending(run).output == "[dry run: end, node 1]"


async def test_a_fork_keeps_within_the_hosts_maxima_whatever_its_parent_had(model):
    parent = await model.play(LADDER)
    log = Log(fold(parent.log[: seq_of(parent, "end") - 1]))
    forks.fork(log, "parent", catalog=model.catalog, maxima=Ceilings(max_hops=9))
    assert (log.state.ceilings.max_hops, log.state.pause.step_id) == (9, "end")


async def test_a_run_aborted_before_its_first_step_replays_with_its_slates(model):
    run = await model.play(LADDER, stepping=True)
    run.abort()
    replay = await finished((await finished(run)).replay())
    assert (ending(replay).status, contents(replay)) == ("aborted", {"a.md": "old"})
