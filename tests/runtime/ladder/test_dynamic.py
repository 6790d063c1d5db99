import pytest

from runtime.ladder import InvalidLadder, Step, load_ladder, read_dynamic_step
from tests.runtime.ladder.builders import SLATES, ladder

LADDER = load_ladder(
    ladder(
        "id: plan, fields: [{ name: P, type: manifest }]",
        "id: work, name: Work, dynamic: true, timeline: circle, checkpoint: { heading: H }, "
        "fields: [{ name: N, type: nodeInfo }]",
        "id: g, type: group, steps: [{ id: child, dynamic: true }, { id: sibling }]",
        top=SLATES,
    ).replace("id: end", "id: end, dynamic: true")
)
GO = {"systemPrompt": "Go"}


def configure(config, step_id="work", within=LADDER):
    return read_dynamic_step(within, within.steps_by_id[step_id], config)


def reading(step_id):
    return GO | {"fields": [{"name": "F", "type": "ingest", "from": {"stepId": step_id}}]}


def test_the_json_configures_the_step_and_the_ladder_names_it():
    step = configure(
        {
            "id": "other",
            "name": "Other",
            "systemPrompt": "Go",
            "nodes": 5,
            "fields": "clone:plan",
            "if": "OK",
            "relikWrite": {"to": {"slate": "M", "folder": "one"}, "match": {"const": None}},
            "recursion": {"maxDepth": 1},
        }
    )
    assert (step.id, step.name, step.timeline, step.checkpoint.heading) == ("work", "Work", "circle", "H")
    assert (step.dynamic, step.system_prompt, step.nodes, step.fields[0].name) == (False, "Go", 5, "P")
    assert (step.gate.judge("OK").passed, step.slate_write.to.file, step.recursion.max_depth) == (True, "a.md", 1)
    assert Step.model_validate_json(step.model_dump_json()) == step
    assert LADDER.steps_by_id["work"].fields[0].name == "N"


def test_what_the_json_leaves_out_stays_as_written():
    assert [field.name for field in configure(GO).fields] == ["N"]


@pytest.mark.parametrize(
    ("step_id", "config", "says"),
    [
        ("work", [GO], "must be an object"),
        ("work", {}, "systemPrompt"),
        ("work", {"systemPrompt": "\x00"}, "U+0000"),
        ("work", {"systemPrompt": "x" * 2**20}, "1 MB"),
        ("work", GO | {"node": 2}, 'Did you mean "nodes"?'),
        ("work", GO | {"nodes": 6}, "from 1 to 5"),
        ("work", GO | {"nodes": "{{plan.output}}"}, "from 1 to 5"),
        ("work", GO | {"dynamic": True}, "dynamic itself"),
        ("work", GO | {"codeExecution": {}}, "is a tool loop"),
        ("work", GO | {"if": {"equals": "x", "else": {"jump": {"ladderId": "local/other"}}}}, "hand off"),
        ("work", GO | {"slateWrite": {"to": {"slate": "M", "folder": "locked"}, "match": True}}, "read-only"),
        ("work", reading("end"), "declared later"),
        ("child", reading("sibling"), "same group"),
        ("child", GO | {"recursion": {"maxDepth": 1}}, "in a group"),
        ("end", GO | {"nodes": 2}, "one answer"),
    ],
)
def test_invalid_json_is_refused_with_the_reason(step_id, config, says):
    with pytest.raises(InvalidLadder, match=f'step "{step_id}"') as raised:
        configure(config, step_id)
    assert says in str(raised.value)


def test_a_dynamic_step_cannot_be_the_second_to_recurse():
    within = load_ladder(ladder("id: a, recursion: { maxDepth: 1 }", "id: work, dynamic: true"))
    with pytest.raises(InvalidLadder, match='"a" does'):
        configure(GO | {"recursion": {"maxDepth": 1}}, within=within)
