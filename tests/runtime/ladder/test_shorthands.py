"""What the engine is given for each way of writing a thing."""

from decimal import Decimal

import jsonschema_rs
import pytest
from ruamel.yaml import YAML

from runtime.ladder import (
    Ceilings,
    KnobCount,
    Ladder,
    NodeNumber,
    OutputCount,
    SlateRef,
    Step,
    StepCount,
    StepRef,
    ladder_schema,
    load_ladder,
    read_ladder,
)
from tests.runtime.ladder.builders import KNOBS, SLATES, ingest, ladder, step

EDITOR = jsonschema_rs.Draft202012Validator(ladder_schema())
FIRST = StepRef(step_id="first")
FORMS = [
    ("nodes: 5", "nodes", 5),
    ("nodes: '5'", "nodes", 5),
    ("nodes: width", "nodes", KnobCount(knob="width")),
    ("nodes: { from: width }", "nodes", KnobCount(knob="width")),
    ("nodes: '{{knobs.width}}'", "nodes", KnobCount(knob="width")),
    ("nodes: '{{ first.output }}'", "nodes", OutputCount(output_of="first")),
    ("nodes: { from: { stepId: first } }", "nodes", StepCount(step_id="first")),
    ("nodes: { from: { stepId: first, pruned: true } }", "nodes", StepCount(step_id="first", pruned=True)),
    ("name: ", "name", "a"),
    ("recursion: { maxDepth: 0 }", "recursion.max_depth", 0),
    ("recursion: { maxDepth: depth }", "recursion.max_depth", KnobCount(knob="depth")),
    ("recursion: { maxDepth: '{{knobs.depth}}' }", "recursion.max_depth", KnobCount(knob="depth")),
    ("if: READY", "gate.condition.equals", "READY"),
    ("continueIf: 1", "gate.condition.equals", "1"),
    ("if: { equals: x }", "gate.then", "continue"),
    ("if: { equals: x }", "gate.otherwise", "abort"),
    (ingest("first, node: 2"), "fields.0.source.node_ref", NodeNumber(node=2)),
    (ingest("first, nodeRef: { node: 2 }"), "fields.0.source.node_ref", NodeNumber(node=2)),
    (ingest("first, loopRef: 0"), "fields.0.source.loop_ref", 0),
    (ingest("first", "fallback: 0"), "fields.0.fallback", "0"),
    (ingest("first", "fallback: ''"), "fields.0.fallback", ""),
    (ingest("first", "fallback: { stepId: first }"), "fields.0.fallback", FIRST),
    (
        ingest("first", "fallback: { relik: M, folder: one, file: a.md }"),
        "fields.0.fallback",
        SlateRef(slate="M", folder="one", file="a.md"),
    ),
    ("fields: [{ name: F, type: multi_ingest, from: { stepId: first } }]", "fields.0.source", [FIRST]),
    ("fields: 'clone:first'", "fields", []),
    ("slateWrite: { to: { slate: M, folder: one }, match: true }", "slate_write.to.file", "a.md"),
    ("slateWrite: { to: { slate: M, folder: one }, match: { const: null } }", "slate_write.match", {"const": None}),
    ("then: { write: { to: { slate: M, folder: one }, from: output } }", "then.write.to.file", "a.md"),
    ("dynamic: true", "source", "previous"),
]


@pytest.mark.parametrize(("written", "path", "expected"), FORMS)
def test_a_shorthand_is_expanded_stored_and_known_to_editors(written, path, expected):
    read = value = step(written)
    for part in path.split("."):
        value = value[int(part)] if part.isdigit() else getattr(value, part)
    assert value == expected
    assert Step.model_validate(read.model_dump(mode="json", exclude_none=True)) == read
    assert Step.model_validate_json(read.model_dump_json()) == read
    EDITOR.validate(YAML(typ="safe").load(ladder("id: first", f"id: a, {written}", top=SLATES + KNOBS)))


@pytest.mark.parametrize("written", ["systemPromt: x", "nodes: [1]", "if: { then: abort }", "fields: [{ name: F }]"])
def test_the_editor_schema_refuses_a_wrong_shape(written):
    assert not EDITOR.is_valid(YAML(typ="safe").load(ladder(f"id: a, {written}")))


def test_the_editor_schema_describes_every_key():
    schema = ladder_schema()
    assert all(
        key["description"] for part in (schema, *schema["$defs"].values()) for key in part["properties"].values()
    )


def test_a_clone_follows_other_clones_in_any_order():
    source = ladder(
        "id: a, fields: 'clone:b'", "id: b, fields: 'clone: c'", "id: c, fields: [{ name: N, type: nodeInfo }]"
    )
    assert [field.name for field in load_ladder(source).steps[0].fields] == ["N"]


def test_a_blank_file_is_empty():
    top = "slates: [{ title: M, folders: [{ name: f, files: [{ name: a, init: blank }, { name: b, init: blanks }] }] }]"
    assert [file.init for file in load_ladder(ladder(top=top)).folder("M", "f").files] == ["", "blanks"]


def test_a_default_ceiling_comes_down_to_the_operators_maximum():
    maxima = Ceilings(max_spend=Decimal(1), max_hops=10_000)
    assert read_ladder(ladder(), maxima).ladder.execution_budget == Ceilings(max_spend=Decimal(1))
    assert load_ladder(ladder()).execution_budget.model_dump() == {
        "maxSpend": 5,
        "maxHops": 200,
        "maxLlmCalls": 500,
        "maxRecursion": 5,
    }


def test_a_stored_ladder_loads_without_being_checked_again():
    gate = {"not": {"in": ["x"]}, "then": "continue", "else": {"jump": {"stepId": "gone", "passFields": []}}}
    stored = {"name": "T", "exit": "gone", "steps": [{"id": "a", "name": "a", "if": gate}]}
    loaded = Ladder.model_validate(stored | {"executionBudget": {"maxSpend": 1000.17}})
    assert loaded.execution_budget.max_spend == Decimal("1000.17")
    assert loaded.model_dump(mode="json", exclude_none=True)["steps"][0]["if"] == gate
