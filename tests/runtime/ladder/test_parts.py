"""What the parts of a ladder can tell the engine."""

import pytest

from runtime.ladder import LadderId, Metatag, load_ladder, suggest
from tests.runtime.ladder.builders import SLATES, ladder

SLIDER = (
    "input: slider, steps: [{ title: A, value: 0.3 }, { title: B, value: 0.1 }, { title: C, value: 5, default: %s }]"
)


@pytest.mark.parametrize(
    ("keys", "initial", "moves"),
    [
        ("input: numerical, min: 1, max: 9", 1, {0: 1, 2.5: 2.5, 10: 9}),
        ("input: numerical, min: -1, max: 9, default: 0", 0, {}),
        (SLIDER % "false", 0.3, {0.2: 0.1, 0.21: 0.3, -4: 0.1, 1e300: 5}),
        (SLIDER % "true", 5, {}),
    ],
)
def test_a_knob_has_an_initial_value_and_snaps_others_to_an_allowed_one(keys, initial, moves):
    knob = load_ladder(ladder(top=f"knobs: {{ k: {{ type: generic, {keys} }} }}")).knobs["k"]
    assert knob.initial == initial
    assert {value: knob.nearest(value) for value in moves} == moves


@pytest.mark.parametrize(
    ("keys", "allowed"),
    [
        ("strategy: universal", ["p:m", "p:n", "q:m"]),
        ("strategy: constrained, providers: [p], models: ['*']", ["p:m", "p:n"]),
        ("strategy: constrained, providers: '*', models: [m]", ["p:m", "q:m"]),
        ("strategy: constrained, providers: [p], models: [m]", ["p:m"]),
    ],
)
def test_allowed_targets(keys, allowed):
    targets = load_ladder(ladder(top=f"allowedTargets: {{ {keys} }}")).allowed_targets
    assert [target for target in ("p:m", "p:n", "q:m") if targets.allows(*target.split(":"))] == allowed


@pytest.mark.parametrize(
    ("keys", "fits", "violations"),
    [
        ({"type": "string"}, "a", 1),
        ({"type": "string[]"}, ["a"], ["a", 1]),
        ({"type": "number"}, 1.5, True),
        ({"type": "boolean"}, False, 0),
        ({"type": "object", "schema": {"required": ["a"]}}, {"a": 1}, {}),
    ],
)
def test_a_metatag_takes_only_its_type(keys, fits, violations):
    metatag = Metatag.model_validate({"name": "m", **keys})
    assert metatag.violation(fits) is None
    assert metatag.violation(violations)


def test_folders_files_and_metatags_are_found_by_name():
    read = load_ladder(ladder(top=SLATES))
    one, two = read.folder("M", "one"), read.folder("M", "two")
    assert (read.folder("N", "one"), one.file("b.md"), two.metatag("b.md", "score")) == (None, None, None)
    assert (one.metatag("a.md", "tags").type, two.metatag("a.md", "score").type) == ("string[]", "number")


@pytest.mark.parametrize(
    ("text", "parsed", "written"),
    [
        ("local/best-of-n", LadderId(None, "best-of-n"), "local/best-of-n"),
        ("@ann/a.b@v12", LadderId("ann", "a.b", 12), "@ann/a.b@v12"),
        ("ann/a@v2-beta", LadderId("ann", "a", label="v2-beta"), "@ann/a@v2-beta"),
        ("ann/a", LadderId("ann", "a"), "@ann/a"),
        ("@ann@example.org/a", LadderId("ann@example.org", "a"), "@ann@example.org/a"),
    ],
)
def test_a_ladder_id(text, parsed, written):
    assert LadderId.parse(text) == parsed
    assert str(parsed) == written


@pytest.mark.parametrize(
    "text", ["", "name", "local/..", "local/a/b", "local/a b", "local/a@v0", "local/a@Prod", "@/a"]
)
def test_a_wrong_ladder_id_gets_the_right_forms(text):
    with pytest.raises(ValueError, match="local/name or @author/name"):
        LadderId.parse(text)


def test_a_suggestion_is_the_nearest_name_or_the_choices():
    assert suggest("DARFT", ["judge", "draft"]) == ' Did you mean "draft"?'
    assert suggest("x", ["judge", "draft"]) == ' Use "judge" or "draft".'
    assert suggest("x", []) == ""
