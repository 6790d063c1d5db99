import asyncio

import pytest

from runtime.providers import Reply
from tests.support.engine import BUSY, REFUSED, contents, data, ending, started

ONE = "exit: a\nsteps: [{ id: a, systemPrompt: ONLY }]"


def fan(nodes, more=""):
    return f"""
        exit: end
        knobs: {{ width: {{ type: nodes, input: numerical, min: 1, max: 30, default: 2 }} }}
        steps:
          - {{ id: first, nodes: 3, systemPrompt: FIRST, fields: [ $N ], if: {{ not: {{ contains: 2 }} }} }}
          - {{ id: count, systemPrompt: COUNT }}
          - {{ id: fan, nodes: {nodes}, systemPrompt: FAN, fields: [ $N ], {more} }}
          - {{ id: end, systemPrompt: END }}
    """


@pytest.mark.parametrize(
    ("nodes", "count", "numbers"),
    [
        ("width", "", [1, 2]),
        ("{ from: width }", "", [1, 2]),
        ('"{{knobs.width}}"', "", [1, 2]),
        ("{ from: { stepId: first } }", "", [1, 2, 3]),
        ("{ from: { stepId: first, pruned: true } }", "", [1, 3]),
        ('"{{count.output}}"', " 3.0\n", [1, 2, 3]),
        ('"{{count.output}}"', "9" * 30, list(range(1, 21))),
        ('"{{count.output}}"', "0", []),
        ('"{{count.output}}"', "three", []),
    ],
)
async def test_node_counts(model, nodes, count, numbers):
    model.on("COUNT", count)
    run = await model.play(fan(nodes))
    assert [start["nodeNumber"] for start in data(run, "node_start", stepId="fan")] == numbers
    assert [each["accepted"] for each in data(run, "node_count_resolved")] == ([bool(numbers)] if count else [])
    assert ending(run).status == "completed"


async def test_a_step_with_no_nodes_continues_past_its_gate(model):
    run = await model.play(fan('"{{count.output}}"', "if: never"))
    assert (ending(run).status, data(run, "gate_evaluated", stepId="fan")) == ("completed", [])


async def test_nodes_run_at_once_and_sequential_ones_in_turn(model):
    await model.play(fan(5, "type: sequential"))
    assert model.most_in_flight == 3
    await model.play(fan(5))
    assert model.most_in_flight == 5


async def test_a_failed_node_stops_only_the_later_nodes_of_a_sequential_step(model):
    model.on(["FAN", "N: 2"], REFUSED)
    parallel, sequential = await model.play(fan(3)), await model.play(fan(3, "type: sequential"))
    assert [len(data(run, "node_complete", stepId="fan")) for run in (parallel, sequential)] == [2, 1]
    assert [ending(run).status for run in (parallel, sequential)] == ["completed", "completed"]


async def test_retries_stop_at_three_and_the_run_quotes_the_provider(model):
    model.on("ONLY", BUSY)
    run = await model.play(ONE)
    assert [start["attempt"] for start in data(run, "node_start")] == [1, 2, 3]
    assert (ending(run).status, ending(run).error) == ("failed", 'Step "a" failed: the provider is busy')


async def test_a_cut_attempt_is_billed_by_estimate_and_its_text_is_void(model):
    model.on("ONLY", ["half an ans", BUSY], "whole")
    run = await model.play(ONE, budget={"maxLlmCalls": 1})
    [cut] = data(run, "attempt_ended")
    assert (cut["estimated"], cut["usage"]["completion_tokens"]) == (True, 3)
    assert (ending(run).output, ending(run).usage.completion_tokens, ending(run).ceiling) == ("whole", 8, None)


async def test_a_reply_without_usage_is_estimated_and_keeps_its_finish_reason(model):
    model.on("ONLY", ["12345678", Reply(finish_reason="length")])
    [done] = data(await model.play(ONE), "node_complete")
    assert (done["estimated"], done["usage"]["completion_tokens"], done["finishReason"]) == (True, 2, "length")


async def test_tokens_are_joined_but_the_first_is_not_kept_waiting(model):
    hold = asyncio.Event()
    model.on("ONLY", ["first", hold, *"abcdefghij"])
    run = model.start(ONE)
    async for event in run.events():
        if event.type == "token":
            hold.set()
    texts = [token["text"] for token in data(run, "token")]
    assert (texts[0], "".join(texts[1:])) == ("first", "abcdefghij")
    assert len(texts) < 11


async def test_a_gate_that_prunes_all_aborts_without_quoting_an_output(model):
    run = await model.play(fan(2, "if: { integerRange: [4, 5] }"))
    assert (ending(run).status, ending(run).output) == ("aborted", None)
    assert '"fan"' in ending(run).error
    assert "4 to 5" in ending(run).error
    assert "fan1" not in ending(run).error
    assert "fan1" in data(run, "gate_evaluated", stepId="fan")[0]["verdicts"][0]["reason"]


async def test_else_fires_when_every_node_is_skipped(model):
    run = await model.play("""
        exit: end
        steps:
          - { id: a, nodes: 2, systemPrompt: A, if: { equals: never, else: continue } }
          - { id: b, nodes: 2, fields: [{ name: V, type: ingest, from: { stepId: a } }], if: { contains: v, else: { jump: { stepId: end } } } }
          - { id: c }
          - { id: end, systemPrompt: END }
    """)
    assert started(run) == ["a", "b", "end"]


async def test_an_aborted_run_keeps_its_exit_output(model):
    run = await model.play("exit: a\nsteps: [{ id: a, systemPrompt: A, then: abort }, { id: b }]")
    assert (ending(run).status, ending(run).output) == ("aborted", "a")


async def test_a_run_that_passes_over_its_exit_fails_saying_so(model):
    run = await model.play(
        "exit: b\nsteps: [{ id: a, if: { equals: x, else: { jump: { stepId: c } } } }, { id: b }, { id: c }]"
    )
    assert (ending(run).status, "without an answer" in ending(run).error) == ("failed", True)


async def test_a_backward_jump_counts_visits_and_passes_fields_once(model):
    model.on("TRY", "try1", "try2", "try3")
    model.on("JUDGE", "too long", "again", "ok")
    run = await model.play("""
        exit: try
        steps:
          - { id: try, systemPrompt: TRY, fields: [{ name: Hint, type: text, from: input.nope }] }
          - { id: check, systemPrompt: JUDGE, if: { not: { equals: too long }, else: { jump: { stepId: try, passFields: [{ to: Hint, from: output }] } } } }
          - { id: again, fields: [{ name: V, type: ingest, from: { stepId: check } }], if: { contains: ok, else: { jump: { stepId: try } } } }
    """)
    assert [prompt.partition("\n")[0] for prompt in model.prompts if "TRY" in prompt] == [
        "Hint: ",
        "Hint: too long",
        "Hint: ",
    ]
    assert [start["visit"] for start in data(run, "step_start", stepId="try")] == [1, 2, 3]
    assert ending(run).output == "try3"


GROUP = """
    exit: end
    $NOTES
    steps:
      - id: g
        type: group
        steps:
          - { id: x, systemPrompt: XX, then: { write: { to: { slate: M, folder: f }, from: output } } }
          - { id: y, systemPrompt: YY, then: { jump: { stepId: end, passFields: [{ to: V, from: output }] } } }
          - { id: z, systemPrompt: ZZ, if: never }
      - { id: over }
      - { id: end, fields: [{ name: V, type: text, from: input.nope }, { name: P, type: text, from: input.nope, fallback: previous }] }
"""


async def test_a_group_is_one_hop_and_its_first_leaving_action_wins(model):
    run = await model.play(GROUP, budget={"maxHops": 2})
    assert (model.most_in_flight, started(run)) == (3, ["g", "x", "y", "z", "end"])
    assert (model.prompts[-1], contents(run)) == ("V: yy\n\nP: xx\n\nyy", {"a.md": "xx"})
    assert [done["action"] for done in data(run, "step_complete")] == ["continue", "jump", "abort", "jump", "continue"]


async def test_a_failed_child_fails_the_run_and_every_step_that_began_ends(model):
    model.on("XX", REFUSED)
    run = await model.play(GROUP)
    assert ending(run).status == "failed"
    assert sorted(done["stepId"] for done in data(run, "step_complete", cutShort=True)) == sorted(started(run))


async def test_loops_come_from_the_caller_then_the_knob_and_are_clamped(model):
    source = ONE + "\nknobs: { rounds: { type: loops, input: numerical, min: 1, max: 9, default: 2 } }"
    runs = [await model.play(source, maxLoops=loops) for loops in (None, 3, 99)]
    assert [len(data(run, "loop_complete")) for run in runs] == [2, 3, 50]
    [clamp] = data(runs[2], "node_count_resolved", requested=99, resolved=50, clamped=True)
    assert "stepId" not in clamp


DYNAMIC = """
    exit: end
    steps:
      - { id: plan, systemPrompt: PLAN }
      - { id: do, dynamic: true, MORE }
      - { id: end, systemPrompt: END }
"""


async def test_a_dynamic_step_takes_its_configuration_from_the_step_before(model):
    model.on("PLAN", 'Here: {"systemPrompt": "DO", "nodes": 2, "if": {"equals": "no", "else": "abort"}}')
    run = await model.play(DYNAMIC.replace("MORE", ""))
    assert (model.prompts[1:], ending(run).status) == (["[System Instruction]\nDO"] * 2, "aborted")
    assert data(run, "dynamic_loaded")[0]["config"]["nodes"] == 2


async def test_a_dynamic_step_falls_back_when_its_source_holds_no_json(model):
    await model.play(DYNAMIC.replace("MORE", """fromFallback: '{"systemPrompt": "SPARE"}'"""))
    assert model.prompts[1].endswith("SPARE")


@pytest.mark.parametrize(
    "plan",
    ["no json", '{"nodes": 2}', '{"systemPrompt": "X", "nodes": 6}', '{"systemPrompt": "X", "dynamic": true}', "[1]"],
)
@pytest.mark.parametrize(("more", "status"), [("", "aborted"), ("onInvalid: continue", "completed")])
async def test_an_invalid_dynamic_step_says_why_and_fires_on_invalid(model, plan, more, status):
    model.on("PLAN", plan)
    run = await model.play(DYNAMIC.replace("MORE", more))
    assert (ending(run).status, len(data(run, "error", stepId="do", nonFatal=True))) == (status, 1)
