"""Structured output, selectors, items and code."""

import json

import pytest

from runtime.engine.starting import RefusedError
from runtime.events import OutputEdit, PromptEdit
from runtime.run import Run
from runtime.traces.cost import cost_by
from tests.support.engine import REFUSED, data, ending, finished, seq_of

SCORED = "exit: a\nsteps: [{ id: a, systemPrompt: AA, output: { schema: { required: [score] } } }]"
END = (
    "{ id: z, type: code, fields: [{ name: All, type: multi_ingest, from: [{ stepId: b }] }], code: 'fields[\"All\"]' }"
)


def mapping(keys="", field=""):
    step = f"{{ id: b, forEach: input.docs, fields: [{{ name: N, type: item{field} }}], systemPrompt: DOC{keys} }}"
    return f"exit: z\nexecutionBudget: {{ maxLlmCalls: 2000 }}\nsteps: [{step}, {END}]"


async def test_json_that_fails_its_schema_is_repaired_in_another_turn(model):
    model.on("AA", '{"points": 4}', 'Sure!\n```json\n{ "score": 4 }\n```')
    run = await model.play(SCORED)
    assert [message.role for message in model.calls[1].messages] == ["user", "assistant", "user"]
    assert '"score" is a required property' in model.calls[1].messages[2].content
    [end] = data(run, "node_complete")
    assert (end["output"], end["turn"], end["reply"][:5]) == ('{"score":4}', 2, "Sure!")
    assert run.state.spend.calls == sum(row.calls for row in cost_by(run.log, "step")) == 2
    for live in (False, True):
        assert (ending(await finished(run.replay(live=live))).output, len(model.calls)) == ('{"score":4}', 2)

    cut = next(event.seq for event in run.log if event.type == "turn_complete")
    resumed = await finished(Run(run.log[:cut], model.catalog))
    assert (ending(resumed).output, model.calls[2]) == ('{"score":4}', model.calls[1])


async def test_a_node_fails_with_the_violation_once_its_retries_are_used(model):
    model.on("AA", "Sorry.")
    run = await model.play(SCORED)
    assert "it holds no JSON" in ending(run).error
    assert (ending(await finished(run.replay())).error, len(model.calls)) == (ending(run).error, 2)


async def test_a_provider_that_knows_no_response_formats_gets_the_schema_in_the_prompt(model):
    model.on("AA", '{"score": 4}')
    run = await model.play(SCORED)
    assert model.prompts[0].endswith('JSON Schema:\n{"required":["score"]}')
    assert (data(run, "node_start")[0]["schemaInPrompt"], data(run, "error")[0]["code"]) == (True, "parameter_dropped")


async def test_a_repair_never_takes_the_call_that_a_planned_node_needs(model):
    model.on("AA", "no", '{"score": 1}', "no")
    run = await model.play(SCORED.replace("id: a,", "id: a, type: sequential, nodes: 2,"), budget={"maxLlmCalls": 3})
    assert [(start["nodeNumber"], start["turn"]) for start in data(run, "node_start")] == [(1, 1), (1, 2), (2, 1)]
    assert ending(run).ceiling == "maxLlmCalls"


@pytest.mark.parametrize(
    ("field", "prompt"),
    [
        ("type: ingest, from: { stepId: a, node: 1 }, path: a.b", "F: [1,2]"),
        ("type: ingest, from: { stepId: a, node: 1 }, path: s, extract: '(\\d)/5'", "F: 4"),
        ("type: ingest, from: { stepId: a, node: 2 }, path: s, fallback: none", "F: none"),
        ("type: multi_ingest, from: [{ stepId: a }], path: s", "F 1: 2/5, then 4/5"),
        ("type: multi_ingest, from: [{ stepId: a }], path: a.b, fallback: '-'", "F 1: [1,2]\nF 2: -"),
        ("type: ingest, from: { stepId: a, node: 2 }, path: s", None),
    ],
)
async def test_a_field_takes_the_part_that_it_selects(model, field, prompt):
    model.on("AA", 'See [1]. {"a": {"b": [1, 2]}, "s": "2/5, then 4/5"}', "no JSON")
    source = f"exit: b\nsteps: [{{ id: a, nodes: 2, systemPrompt: AA }}, {{ id: b, fields: [{{ name: F, {field} }}] }}]"
    run = await model.play(source)
    assert model.prompts[2:] == ([prompt] if prompt else [])
    assert prompt or 'Step "b": in field "F" of node 1, path "s" selects nothing' in ending(run).error
    assert ending(await model.play(source, dryRun=True)).status == "completed"


async def test_survivors_of_reads_the_drafts_that_their_judges_passed(model):
    await model.play("""
        exit: z
        steps:
          - { id: d, nodes: 3, fields: [ $N ], systemPrompt: D }
          - { id: j, nodes: 3, fields: [ $N ], systemPrompt: J, if: { not: { contains: "2" } } }
          - { id: z, fields: [{ name: D, type: multi_ingest, from: [{ stepId: d, survivorsOf: j }] }] }
    """)
    assert model.prompts[-1] == "D 1: d1\nD 2: d3"


@pytest.mark.parametrize(("keys", "at_once"), [("", 20), (", concurrency: 3", 3), (", type: sequential", 1)])
async def test_every_item_gets_a_node_a_few_at_a_time(model, keys, at_once):
    run = await model.play(mapping(keys, ", path: n"), inputs={"docs": [{"n": n} for n in range(60)]})
    assert (json.loads(ending(run).output), model.most_in_flight) == ([f"doc{n}" for n in range(60)], at_once)
    assert (ending(await finished(run.replay())).output, run.state.spend.calls) == (ending(run).output, 60)


@pytest.mark.parametrize(
    ("docs", "options", "words"),
    [
        (list(range(1001)), {}, "more than 1,000 items"),
        ({"list": []}, {}, "no JSON array"),
        ([{"n": 1}] * 30, {"budget": {"maxLlmCalls": 20}}, "has 30 items, which would pass maxLlmCalls (20)"),
        ([{"n": 1}] * 29 + [{}], {}, 'node 30, path "n" selects nothing'),
    ],
)
async def test_no_item_is_dropped_silently(model, docs, options, words):
    run = await model.play(mapping(field=", path: n"), inputs={"docs": docs}, **options)
    assert (ending(run).status, model.calls) == ("failed", [])
    assert words in ending(run).error


async def test_a_failed_item_is_a_warning_and_no_items_are_no_error(model):
    model.on("N: 2", REFUSED)
    run = await model.play(mapping(), inputs={"docs": [1, 2, 3]})
    assert (ending(run).output, [error["code"] for error in data(run, "error")]) == (
        '["doc1","doc3"]',
        ["items_failed"],
    )
    assert ending(await model.play(mapping(), inputs={"docs": []})).output == "[]"
    assert len(data(await model.play(mapping(), inputs={"docs": "text"}, dryRun=True), "node_start", stepId="b")) == 1


async def test_a_later_step_follows_the_items_past_twenty_nodes(model):
    first = "{ id: a, forEach: input.docs, fields: [{ name: N, type: item }], systemPrompt: A, if: { not: { equals: a0 } } }"
    second = "{ id: b, nodes: { from: { stepId: a, pruned: true } }, fields: [{ name: F, type: ingest, from: { stepId: a } }] }"
    run = await model.play(f"exit: z\nsteps: [{first}, {second}, {END}]", inputs={"docs": list(range(30))})
    assert json.loads(ending(run).output) == [f"f: a{n}" for n in range(1, 30)]


async def test_items_come_from_every_output_of_their_source(model):
    model.on("AA", '{"asks": [1, 2]}', '{"asks": [3]}')
    source = mapping().replace("input.docs", "{ from: { stepId: a }, path: asks }")
    run = await model.play(source.replace("steps: [", "steps: [{ id: a, nodes: 2, systemPrompt: AA }, "))
    assert ending(run).output == '["doc1","doc2","doc3"]'


@pytest.mark.parametrize(("reply", "output"), [("As [1] says: [7, 8]", '["doc7","doc8"]'), ("{} Only [7]", '["doc7"]')])
async def test_a_citation_is_not_the_list_of_items(model, reply, output):
    model.on("AA", reply)
    source = mapping().replace("input.docs", "{ from: { stepId: a } }")
    assert (
        ending(await model.play(source.replace("steps: [", "steps: [{ id: a, systemPrompt: AA }, "))).output == output
    )


async def test_code_costs_no_call_and_gives_the_same_result_in_a_fork_and_a_replay(model):
    code = "import random, datetime\nprint('hi')\n[random.random(), str(datetime.datetime.now())]"
    steps = [{"id": "a", "systemPrompt": "A"}, {"id": "b", "type": "code", "code": code}]
    run = await model.play(f"exit: b\nsteps: {json.dumps(steps)}", budget={"maxLlmCalls": 1})
    assert (run.state.spend.calls, data(run, "node_complete", kind="code")[0]["printed"]) == (1, "hi\n")
    fork = run.fork(seq_of(run, "b"))
    with pytest.raises(RefusedError, match="calls no model"):
        fork.edit(PromptEdit(step_id="b", system_prompt="B"))
    fork.resume()
    assert ending(await finished(fork)).output == ending(await finished(run.replay())).output == ending(run).output


async def test_an_exception_fails_the_node_and_a_person_can_stand_in(model):
    run = await model.play('exit: a\nsteps: [{ id: a, type: code, code: "x = 0\\n1 / x" }]', pauseOnTrouble=True)
    assert "Line 2: ZeroDivisionError" in data(run, "node_failed")[0]["message"]
    run.edit(OutputEdit(step_id="a", node_number=1, output="by hand"))
    run.resume()
    assert ending(await finished(run)).output == ending(await finished(run.replay())).output == "by hand"
