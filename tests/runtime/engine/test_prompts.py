import json

import pytest

from runtime.engine.starting import InputTooLargeError, RefusedError
from tests.support.engine import REFUSED, data, ending

FAN = "{ id: fan, nodes: 3, systemPrompt: FAN, fields: [ $N ], if: { not: { contains: 2 } } }"


def reading(source, *, step="", field="", type="ingest", first=FAN):
    return f"""
        exit: end
        steps:
          - {first}
          - {{ id: read, {step} fields: [{{ name: V, type: {type}, from: {source}, {field} }}] }}
          - {{ id: end, systemPrompt: END }}
    """


def read(model):
    return [prompt for prompt in model.prompts if prompt.startswith("V")]


async def test_fields_come_first_and_braces_stay_as_written(model):
    await model.play("""
        exit: a
        steps:
          - id: a
            systemPrompt: "Say {{input.context}} {x}"
            fields: [{ name: Q, type: text, from: input.context }, { name: Absent, type: text, from: input.nope }]
    """)
    assert model.prompts == ["Q: hello\n\nAbsent: \n\n[System Instruction]\nSay {{input.context}} {x}"]


async def test_inputs(model):
    keys = ["conversation", "systemTime", "localTime", "timezone", "size"]
    fields = ", ".join(f"{{ name: {key}, type: text, from: input.{key} }}" for key in keys)
    await model.play(
        f"exit: a\nsteps: [{{ id: a, fields: [{fields}] }}]", inputs={"size": [1, 2]}, timezone="Asia/Tokyo"
    )
    values = dict(line.split(": ", 1) for line in model.prompts[0].split("\n\n"))
    assert (values["conversation"], values["timezone"], values["size"]) == ("User: hello", "Asia/Tokyo", "[1,2]")
    assert (values["systemTime"][-1], values["localTime"][-6:]) == ("Z", "+09:00")


@pytest.mark.parametrize(
    ("choices", "error", "says"),
    [
        ({"timezone": "Mars/Olympus"}, RefusedError, "not a time zone"),
        ({"timezone": "../../etc"}, RefusedError, "not a time zone"),
        ({"inputs": {"big": "é" * 1_100_000}}, InputTooLargeError, "2 MB"),
        ({"overrides": {"ned": {}}}, RefusedError, 'Did you mean "end"'),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(model, choices, error, says):
    with pytest.raises(error, match=says):
        model.start(reading("{ stepId: fan }"), **choices)


@pytest.mark.parametrize(
    ("source", "step", "expected"),
    [
        ("{ stepId: fan }", "", ["V: fan1\n\nfan3"]),
        ("{ stepId: fan }", "nodes: 3,", ["V: fan1", "V: fan3"]),
        ("{ stepId: fan }", "nodes: 4,", ["V: fan1\n\nfan3"] * 4),
        ("{ stepId: fan }", "nodes: 2, type: sequential,", ["V: fan1\n\nfan3"] * 2),
        ("{ stepId: fan, nodeRef: { node: 3 } }", "", ["V: fan3"]),
        ("{ stepId: fan, node: 1 }", "", ["V: fan1"]),
        ("{ stepId: fan, loopRef: previous }", "", ["V: "]),
    ],
)
async def test_ingest(model, source, step, expected):
    await model.play(reading(source, step=step))
    assert read(model) == expected


async def test_a_sequential_source_gives_its_last_survivor(model):
    await model.play(reading("{ stepId: fan }", first=FAN.replace("nodes: 3", "type: sequential, nodes: 2")))
    assert read(model) == ["V: fan1"]


async def test_a_node_whose_partner_failed_or_was_pruned_is_skipped(model):
    model.on("N: 3", REFUSED)
    run = await model.play(reading("{ stepId: fan, nodeRef: current }", step="nodes: 3,"))
    assert read(model) == ["V: fan1"]
    assert [skip["reason"].rpartition("which ")[2] for skip in data(run, "node_skipped")] == ["was pruned.", "failed."]


async def test_a_field_that_finds_nothing_fails_the_run_by_name(model):
    run = await model.play(reading("{ stepId: fan, node: 2 }"))
    assert ending(run).status == "failed"
    assert 'Step "read": field "V" reads "fan"' in ending(run).error


@pytest.mark.parametrize(
    ("fallback", "expected"),
    [
        ("none yet", "none yet"),
        ("input.context", "hello"),
        ("previous", "fan1\n\nfan3"),
        ("{ stepId: fan, node: 3 }", "fan3"),
    ],
)
async def test_a_fallback_comes_before_skipping_or_failing(model, fallback, expected):
    run = await model.play(
        reading("{ stepId: fan, nodeRef: current }", step="nodes: 2,", field=f"fallback: {fallback}")
    )
    assert read(model) == ["V: fan1", f"V: {expected}"]
    assert data(run, "node_start", stepId="read", nodeNumber=2)[0]["fields"][0]["via"] == "fallback"


async def test_a_fallback_replaces_an_empty_value(model):
    await model.play(reading("input.nope", type="text", field="fallback: default"))
    assert read(model) == ["V: default"]


async def test_many_values_are_numbered_through_all_sources_and_none_give_nothing(model):
    await model.play("""
        exit: b
        steps:
          - { id: a, nodes: 2, systemPrompt: A, fields: [ $N ] }
          - id: b
            systemPrompt: B
            fields:
              - { name: Old, type: multi_ingest, from: { stepId: a, loopRef: accumulate } }
              - { name: V, type: multi_ingest, from: [{ stepId: a }, { stepId: a, node: 9 }, { stepId: a, node: 1 }] }
    """)
    assert model.prompts[-1] == "V 1: a1\nV 2: a2\nV 3: a1\n\n[System Instruction]\nB"


async def test_loops_are_read_by_name_and_by_index(model):
    model.on("GO", "one", "two", "three")
    source = """
        exit: a
        steps:
          - id: a
            systemPrompt: GO
            fields:
              - { name: Last, type: ingest, from: { stepId: a, loopRef: previous } }
              - { name: First, type: ingest, from: { stepId: a, loopRef: 0 }, fallback: none }
              - { name: All, type: multi_ingest, from: { stepId: a, loopRef: accumulate } }
    """
    run = await model.play(source, maxLoops=3)
    assert model.prompts[2].startswith("Last: two\n\nFirst: one\n\nAll 1: one\nAll 2: two\n\n")
    assert ending(run).output == "three"


async def test_the_manifest_describes_the_run_so_far(model):
    await model.play(f"""
        exit: b
        knobs: {{ heat: {{ type: generic, input: numerical, min: 0.5, max: 2 }} }}
        $NOTES
        steps: [{FAN}, {{ id: b, fields: [{{ name: M, type: manifest }}] }}]
    """)
    manifest = json.loads(model.prompts[-1].removeprefix("M: "))
    assert manifest.pop("time").endswith("Z")
    assert manifest == {
        "inputs": ["context", "conversation", "systemTime"],
        "knobs": {"heat": 0.5},
        "steps": [{"id": "fan", "loop": 0, "nodes": 3, "survivors": [1, 3]}],
        "slates": [{"title": "M", "folders": [{"name": "f", "files": [{"name": "a.md", "size": 0}]}]}],
    }


async def test_each_value_in_a_prompt_says_where_it_came_from(model):
    model.on("N: 1", "😀 one")
    run = await model.play(reading("{ stepId: fan }", type="multi_ingest"))
    [start] = data(run, "node_start", stepId="read")
    prompt = start["messages"][0]["content"]
    traced = [
        (prompt[f["start"] : f["end"]], f["origins"][0]["stepId"], f["origins"][0]["nodeNumber"])
        for f in start["fields"]
    ]
    assert traced == [("😀 one", "fan", 1), ("fan3", "fan", 3)]


async def test_knobs_are_brought_into_range_with_a_note(model):
    source = """
        exit: a
        knobs:
          size: { type: generic, input: numerical, min: 1, max: 4, default: 2 }
          mood: { type: generic, input: slider, steps: [{ title: Low, value: 0.5 }, { title: High, value: 1.5 }] }
        steps: [{ id: a, fields: [{ name: S, type: knobInfo, from: size }, { name: M, type: knobInfo, from: mood }] }]
    """
    assert not data(await model.play(source), "error")
    run = await model.play(source, knobs={"size": 9, "mood": 1, "sise": 3})
    assert model.prompts == ["S: 2\n\nM: 0.5", "S: 4\n\nM: 0.5"]
    assert len(data(run, "error", nonFatal=True)) == 3


async def test_overrides_reach_their_step_alone(model):
    overrides = {"end": {"model": "dear", "temperature": 0, "maxTokens": 7}}
    await model.play(reading("{ stepId: fan }"), temperature=1, overrides=overrides)
    settings = [(call.model, call.temperature, call.max_tokens) for call in model.calls[-2:]]
    assert settings == [("cheap", 1, 5), ("dear", 0, 7)]


async def test_a_groups_override_reaches_the_children_that_have_none(model):
    source = "exit: a\nsteps: [{ id: g, type: group, steps: [{ id: a }, { id: b }] }]"
    await model.play(source, overrides={"g": {"maxTokens": 7}, "b": {"maxTokens": 9}})
    assert [call.max_tokens for call in model.calls] == [7, 9]


def test_a_model_outside_the_allowed_targets_is_refused(model):
    source = (
        "exit: a\nsteps: [{ id: a }]\nallowedTargets: { strategy: constrained, providers: [fake], models: [cheap] }"
    )
    model.start(source)
    with pytest.raises(RefusedError, match="may not run on fake:dear"):
        model.start(source, overrides={"a": {"model": "dear"}})
