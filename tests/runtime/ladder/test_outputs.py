import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.ladder import Found, find_json, whole_integer
from tests.runtime.ladder.builders import step


@pytest.mark.parametrize(
    ("output", "value"),
    [
        (" null ", None),
        ('"[1]"', "[1]"),
        ("[1] then ```json\n[2]\n```", [2]),
        ("[1] ```\nnot yet\n``` and ```\ntrue\n```", True),
        ("```true```", True),
        ('Hm [sic]. {"a": "mind the }"} [2]', {"a": "mind the }"}),
        ('{"cut": [1, {"b": 2}], "off', [1, {"b": 2}]),
        ('["unclosed {"a": 1}', {"a": 1}),
        ('{"a": NaN} [Infinity] [1e999] [3]', [3]),
        (r'["\u0000", "\ud800", "\ud83d\ude42", "\\u0000"]', ["\ufffd", "\ufffd", "🙂", r"\u0000"]),
    ],
)
def test_the_outputs_json_is_found(output, value):
    assert find_json(output) == Found(value)


@pytest.mark.parametrize("output", ["", "NaN", "{'a': 1}", "[1,]", '{"a":}', "9" * 5000])
def test_text_without_json_has_none(output):
    assert find_json(output) is None


@pytest.mark.parametrize("unit", ["[", "{", '["', '{"a":', "[1,", "`"])
def test_json_is_found_after_a_flood_of_openings(unit):
    assert find_json(unit * 50_000 + '\n? {"a": 1}') == Found({"a": 1})


def test_json_too_deep_to_store_is_never_returned():
    assert json.dumps(find_json("[" * 5000 + "]" * 5000).value) == "[" * 100 + "]" * 100


def by_trying_every_bracket(text):
    for start in (index for index, character in enumerate(text) if character in "[{"):
        try:
            return Found(json.JSONDecoder().raw_decode(text, start)[0])
        except ValueError:
            continue
    return None


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*'[]{}",:\\ 1-.e\n', '"a":', '{"a":', "null", '"["']), max_size=25).map("".join))
def test_the_linear_search_agrees_with_the_obvious_one(text):
    assert find_json(f"x{text}") == by_trying_every_bracket(text)


@pytest.mark.parametrize(
    ("text", "number"),
    [(" 5\n", 5), ("5.0", 5), ("-3", -3), ("1e2", 100), ("5.5", None), ("five", None), ("1e-999999999", None)],
)
def test_a_whole_integer(text, number):
    assert whole_integer(text) == number


ITEMS = "match: { type: array, items: { required: [id] } }"


def select(keys, output):
    return step(f"slateWrite: {{ to: {{ slate: M, folder: one }}, {keys} }}").slate_write.select(output)


@pytest.mark.parametrize(
    ("keys", "output", "value"),
    [
        ("match: {}", 'See {"a": 1}', {"a": 1}),
        ("match: {}, field: a", '{"a": null}', None),
        (ITEMS, '[{"no": 0}, {"id": 1}]', [{"id": 1}]),
        (ITEMS, "[]", []),
    ],
)
def test_a_slate_write_selects_what_matches(keys, output, value):
    selected = select(keys, output)
    assert (selected.value, selected.refusal) == (value, None)


@pytest.mark.parametrize(
    ("keys", "output", "says"),
    [
        ("match: {}", "Sorry", "no JSON"),
        ("match: { required: [a] }", "{}", '"a" is a required property'),
        ("match: { type: object }", "[1]", "does not match"),
        ("match: {}, field: a", '{"b": 1}', 'no field "a"; it has "b"'),
        (ITEMS, '[{"no": 0}]', "does not match"),
        (f"{ITEMS}, atomic: true", '[{"id": 1}, {"no": 0}]', "at /1"),
        ("match: { minItems: 2, items: { type: integer } }", '[1, "a"]', "does not match"),
    ],
)
def test_a_slate_write_says_why_it_selects_nothing(keys, output, says):
    assert says in select(keys, output).refusal
