import pytest

from tests.support.engine import REFUSED, contents, data, ending, started

RECURSIVE = """
    exit: up
    $NOTES
    steps:
      - id: down
        nodes: 2
        systemPrompt: DOWN
        fields: [{ name: Q, type: text, from: input.context }, { name: T, type: text, from: input.topic }]
        recursion: { maxDepth: 2 }
        then: { write: { to: { slate: M, folder: f }, from: output } }
      - { id: up, systemPrompt: UP, fields: [{ name: R, type: multi_ingest, from: { stepId: down } }] }
"""
ROUTER = """
    exit: end
    knobs: { width: { type: nodes, input: numerical, min: 1, max: 9, default: 5 } }
    slates: [{ title: M, folders: [{ name: f, files: [{ name: a.md, init: router }] }] }]
    steps:
      - id: route
        systemPrompt: ROUTE
        then: { jump: { ladderId: local/expert, stepId: two, passFields: [{ to: Asked, from: input.context }] } }
      - { id: end, systemPrompt: END }
"""
EXPERT = """
    exit: three
    knobs: { width: { type: nodes, input: numerical, min: 1, max: 2 } }
    slates: [{ title: M, folders: [{ name: f, files: [{ name: a.md, init: expert }] }] }]
    steps:
      - { id: one, systemPrompt: ONE }
      - id: two
        nodes: width
        fields:
          - { name: Q, type: text, from: input.context }
          - { name: Asked, type: text, from: input.nope }
          - { name: S, type: slateRead, from: { slate: M, folder: f, file: a.md } }
      - { id: three, systemPrompt: THREE }
"""


async def test_a_childs_answer_becomes_the_steps_only_output(model):
    model.on("UP", "u2", "u1", "u0")
    run = await model.play(RECURSIVE, inputs={"topic": "bread"})
    assert model.prompts[2] == "Q: down\n\ndown\n\nT: bread\n\n[System Instruction]\nDOWN"
    assert [prompt.partition("\n\n")[0] for prompt in model.prompts[6:]] == [
        "R 1: down\nR 2: down",
        "R 1: u2",
        "R 1: u1",
    ]
    assert (ending(run).output, contents(run)) == ("u0", {"a.md": "down\n\ndown\n\nu2\n\nu1"})


async def test_children_share_the_log_under_their_own_ids(model):
    run = await model.play(RECURSIVE, maxLoops=2)
    run_id = run.log[0].run_id
    starts = [
        (e.instance_id.removeprefix(run_id), e.data.depth, e.data.max_loops)
        for e in run.log
        if e.type == "pipeline_start"
    ]
    assert starts == [("", 0, 2), (".1", 1, 1), (".2", 2, 1), (".3", 1, 1), (".4", 2, 1)]
    assert (
        data(run, "recursion_start")[1].items()
        >= {"parentInstanceID": f"{run_id}.1", "childInstanceId": f"{run_id}.2"}.items()
    )
    assert [start["program"] is None for start in data(run, "pipeline_start")] == [False, True, True, True, True]


async def test_max_recursion_cuts_it_short_with_a_note(model):
    run = await model.play(RECURSIVE, budget={"maxRecursion": 1})
    assert (len(data(run, "recursion_start")), len(data(run, "error", nonFatal=True))) == (1, 1)
    assert (ending(run).status, ending(run).ceiling) == ("completed", None)


async def test_starting_a_child_is_a_hop(model):
    run = await model.play(RECURSIVE, budget={"maxHops": 2})
    assert (started(run), len(data(run, "recursion_start")), ending(run).ceiling) == (["down"], 1, "maxHops")


async def test_a_childs_failure_ends_every_instance(model):
    model.on("UP", REFUSED)
    run = await model.play(RECURSIVE)
    assert [done["status"] for done in data(run, "pipeline_complete")] == ["failed"] * 3


async def test_a_step_that_jumps_does_not_recurse(model):
    run = await model.play(
        "exit: b\nsteps: [{ id: a, recursion: { maxDepth: 2 }, then: { jump: { stepId: b } } }, { id: b }]"
    )
    assert not data(run, "recursion_start")


async def test_a_handoff_brings_output_fields_and_shared_knobs_but_not_slates(model):
    run = await model.play(ROUTER, others={"local/expert": EXPERT})
    assert model.prompts[1:3] == ["Q: route\n\nAsked: hello\n\nS: expert"] * 2
    assert [(s["stepId"], s["midLadderEntry"]) for s in data(run, "step_start")] == [
        ("route", False),
        ("two", True),
        ("three", False),
    ]
    assert ending(run).output == data(run, "handoff_complete")[0]["output"] == "three"
    assert "THREE" in data(run, "pipeline_start", depth=1)[0]["program"]["source"]


@pytest.mark.parametrize(
    ("others", "says"),
    [
        ({}, "no ladder"),
        ({"local/expert": EXPERT.replace("two", "too")}, 'no step "two"'),
        (
            {"local/expert": EXPERT + '    allowedTargets: { strategy: constrained, providers: ["*"], models: [x] }'},
            "may not run",
        ),
    ],
)
async def test_a_handoff_that_cannot_be_made_fails_the_run(model, others, says):
    run = await model.play(ROUTER, others=others)
    assert (ending(run).status, says in ending(run).error) == ("failed", True)


async def test_a_ladder_that_hands_off_to_itself_ends_at_the_hop_ceiling(model):
    source = "exit: a\nexecutionBudget: { maxHops: 2400, maxLlmCalls: 5000 }\nsteps: [{ id: a, systemPrompt: A, then: { jump: { ladderId: local/me } } }]"
    run = await model.play(source, others={"local/me": source})
    assert (len(model.calls), ending(run).ceiling, ending(run).output) == (1200, "maxHops", "a")


@pytest.mark.parametrize(("hops", "place"), [(1, ("a", 2)), (2, ("a", 2)), (3, ("there", 1))])
async def test_the_hop_ceiling_says_which_visit_it_stopped(model, hops, place):
    model.on("A", "again", "leave")
    gate = "{ equals: again, then: { jump: { stepId: a } }, else: { jump: { ladderId: local/other, stepId: there } } }"
    others = {"local/other": "exit: there\nsteps: [{ id: there }]"}
    source = f"exit: a\nsteps: [{{ id: a, systemPrompt: A, if: {gate} }}]"
    run = await model.play(source, others=others, budget={"maxHops": hops})
    [error] = data(run, "error")
    assert (error["stepId"], error["visit"]) == place
    assert [(start["from"], start["visit"]) for start in data(run, "handoff_start")] == [("a", 2)] * (hops == 3)
