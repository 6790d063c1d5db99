"""Small ladders and replies that demand an enormous amount of work. Without its limit, each of these would not end."""

import json

import pytest

from runtime.ladder import InvalidLadder, load_ladder, read_dynamic_step, read_ladder
from studio.diffs.lines import line_diff
from studio.refusals import TooLarge
from studio.runs.markdown import render_answer
from tests.support.engine import FakeProvider, data, ending

SLATES = [{"title": "M", "folders": [{"name": "f", "files": [{"name": "a.md"}]}]}]
TWICE_AT_EACH_LEVEL = {"allOf": [{"items": {"$ref": "#"}}] * 2}


def ladder_with(**step):
    return json.dumps({"name": "L", "exit": "a", "slates": SLATES, "steps": [{"id": "a", "systemPrompt": "A", **step}]})


def step_with(**step):
    return load_ladder(ladder_with(**step)).steps[0]


def doubling(reference, **naming):
    def level(n):
        return {key: name.format(n) for key, name in naming.items()}

    levels = {f"a{n}": {"anyOf": [{"$ref": reference.format(n + 1)}] * 2, **level(n)} for n in range(50)}
    return {"$defs": levels | {"a50": {"type": "string", **level(50)}}, "items": {"$ref": reference.format(0)}}


@pytest.mark.parametrize(
    ("schema", "named"),
    [
        (doubling("#/$defs/a{}"), "limit of 10,000 subschemas"),
        (doubling("#/%24defs/a{}"), "limit of 10,000 subschemas"),
        (doubling("#n{}", **{"$anchor": "n{}"}), "limit of 10,000 subschemas"),
        (doubling("urn:n:{}", **{"$id": "urn:n:{}"}), "Remove that $id"),
    ],
)
def test_references_that_double_are_refused_at_validation(schema, named):
    for use in (
        {"if": {"jsonMatches": schema}},
        {"slateWrite": {"to": {"slate": "M", "folder": "f"}, "match": schema}},
    ):
        [error] = read_ladder(ladder_with(**use)).errors
        assert named in error.message


def test_a_schema_that_doubles_with_the_depth_of_a_reply_fails_that_reply():
    write = {"to": {"slate": "M", "folder": "f"}, "match": TWICE_AT_EACH_LEVEL}
    step = step_with(**{"if": {"jsonMatches": TWICE_AT_EACH_LEVEL}, "slateWrite": write})
    deep = "[" * 80 + "]" * 80
    assert step.gate.judge("[[[]]]").passed
    assert "limit of 100,000 checks" in step.gate.judge(deep).reason
    assert "limit of 100,000 checks" in step.slate_write.select(deep).refusal


def test_an_ordinary_recursive_schema_takes_a_deep_tree():
    branch = {"anyOf": [{"type": "null"}, {"$ref": "#"}]}
    gate = step_with(**{"if": {"jsonMatches": {"type": "object", "properties": {"l": branch, "r": branch}}}}).gate
    assert gate.judge('{"r": null, "l": ' * 90 + "null" + "}" * 90).passed
    assert not gate.judge('{"r": null, "l": ' * 90 + "1" + "}" * 90).passed


def test_a_dynamic_step_of_too_many_values_is_refused_unread():
    ladder = load_ladder("{ name: L, exit: b, steps: [{ id: a, systemPrompt: A }, { id: b, dynamic: true }] }")
    with pytest.raises(InvalidLadder, match="limit of 5,000 values"):
        read_dynamic_step(ladder, ladder.steps[1], {f"key{n}": n for n in range(80_000)})


@pytest.mark.parametrize(("children", "fields"), [(2, 500), (20, 1)])
async def test_prompts_that_multiply_an_input_fail_before_any_call(children, fields):
    many = [{"name": f"F{n}", "type": "text", "from": "input.long"} for n in range(fields)]
    group = {
        "id": "g",
        "type": "group",
        "steps": [{"id": f"c{n}", "nodes": 20, "fields": many} for n in range(children)],
    }
    source = f"exit: z\nsteps: {json.dumps([group, {'id': 'z', 'systemPrompt': 'Z'}])}"
    run = await FakeProvider().play(source, inputs={"long": "x" * 2_000_000})
    assert "together 100,000,000" in ending(run).error
    assert data(run, "node_start") == []


def test_markdown_is_bounded_in_what_it_takes_and_gives():
    with pytest.raises(TooLarge, match="100,000 characters"):
        render_answer("[" * 4_000_000)
    repeating = f"[a]: /{'x' * 10_000}\n\n{'[a] ' * 500}"
    assert len(render_answer(repeating)) < 2 * len(repeating)


def test_a_large_difference_is_shown_by_lines_and_not_by_words():
    old, new = ("\n".join(f"{n} {word} {'same ' * 100}" for n in range(500)) for word in ("old", "new"))
    assert [len(line.pieces) for line in line_diff(old, new)] == [1] * 1000
