"""Reading the keys for settings, selectors, inputs, items and code."""

import pytest

from runtime.ladder import InvalidLadder, load_ladder, read_dynamic_step, read_ladder


def source(keys, top=""):
    return f"name: L\nexit: z\n{top}\nsteps:\n  - {{ id: a, timeline: circle, {keys} }}\n  - {{ id: z, fields: [{{ name: A, type: ingest, from: {{ stepId: a }} }}] }}"


@pytest.mark.parametrize(
    ("condition", "passing", "failing"),
    [
        ("sameText: yes", ["Yes.", "**YES**", '"yes!"', "**Yes.**", "“Yes”."], ["yes, but", "Yes?", "yes.."]),
        ("sameText: New  York", ["new\nyork"], ["newyork"]),
        (
            "sameNumber: '1,200'",
            ["1200", "$1200.00", "**1,200**.", "1.2e3"],
            ["1200 or 1300", "12,00", "-1200", "1 200"],
        ),
        ("sameNumber: -0.5", ["-.5", "-$0.50", "\u22120.5"], ["0.5", "--0.5"]),
        ("extract: '(\\d)/5', integerRange: [4, 5]", ["2/5, or rather 4/5"], ["4/5, or rather 2/5", "none"]),
        ("extract: '\\d*', equals: '12'", ["a 12 b"], ["12 3"]),
        ("path: ok, not: { equals: x }", ['{"ok": false}'], ['{"ok": "x"}', '{"ok": null}', "{}", "text"]),
        ("not: { path: ok, equals: x }", ['{"ok": false}'], ['{"ok": "x"}', "{}", "text"]),
        (
            "not: { or: [{ path: a, equals: x }, { and: [{ path: b, equals: x }, { path: c, equals: x }] }] }",
            ['{"a": 1, "c": 1}'],
            ['{"b": 1, "c": 1}', '{"a": 1, "c": "x"}', '{"a": "x", "c": 1}'],
        ),
        (
            "and: [{ path: a, equals: '1' }, { path: 'length(b)', sameNumber: 2 }]",
            ['{"a": 1, "b": [0, 0]}'],
            ['{"a": 1, "b": 7}'],
        ),
    ],
)
def test_gates_select_and_forgive(condition, passing, failing):
    ladder = load_ladder(source(f"if: {{ {condition} }}"))
    gate = type(ladder).model_validate_json(ladder.model_dump_json()).steps[0].gate
    assert [output for output in passing + failing if gate.judge(output).passed] == passing


def test_a_verdict_says_when_nothing_was_selected():
    reason = load_ladder(source("if: { path: ok, equals: x }")).steps[0].gate.judge("{}").reason
    assert reason == 'expected exactly "x" at path "ok", but that selects nothing in "{}"'


ITEM = "fields: [{ name: I, type: item }]"


@pytest.mark.parametrize(
    ("keys", "top", "words"),
    [
        ("temperature: 3", "", "a number from 0 to 2"),
        ("params: { max_tokens: 9 }", "", 'Use the key "maxTokens"'),
        ("", "defaults: { params: { stream: false } }", "which the studio sets"),
        ("messageFormat: single, history: true", "", "need the chat format"),
        ("output: { schema: { type: objct } }", "", "not a usable JSON Schema"),
        ("output: { schema: true, retries: 6 }", "", "from 0 to 5"),
        ("if: { path: 'a..b', equals: x }", "", "not a JMESPath expression"),
        ("if: { path: 'lenght(a)', equals: x }", "", 'no function "lenght"'),
        (f"if: {{ path: '{'|'.join(['[@,@]'] * 30)}', equals: x }}", "", "multiply the size"),
        ("fields: [{ name: F, type: text, from: input.x, extract: '(?=a)' }]", "", "not an RE2 pattern"),
        ("if: { sameNumber: twelve }", "", "not one number"),
        ("fields: [{ name: F, type: text, from: input.tikcet }]", "inputs: { ticket: }", 'Did you mean "input.ticket"'),
        (f"forEach: input.docs, {ITEM}", "inputs: {}", "not a declared input"),
        ("", "inputs: { n: { type: integer, default: one } }", 'default of input "n"'),
        (ITEM, "", 'Add "forEach"'),
        (f"forEach: docs, {ITEM}", "", 'Use "input.KEY"'),
        (f"forEach: input.docs, nodes: 2, {ITEM}", "", 'Remove "nodes"'),
        (f"forEach: {{ from: {{ stepId: z }} }}, {ITEM}", "", "declared later"),
        (
            "fields: [{ name: F, type: multi_ingest, from: [{ stepId: a, loopRef: previous, survivorsOf: y }] }]",
            "",
            '"y", which is not a step',
        ),
        ("type: code", "", 'needs "code"'),
        ("code: '1'", "", 'Add "type: code"'),
        ("type: code, code: '1', model: x", "", 'calls no model. Remove "model"'),
        ("mailbox: {}", "", "not supported"),
        ("", "indexer: {}", "not supported"),
    ],
)
def test_a_mistake_is_one_error_at_its_line(keys, top, words):
    [error] = read_ladder(source(keys or "name: A", top)).errors
    assert words in error.message
    assert error.line == (5 if keys else 3)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("systemPrompt: 'Use {{ Topic }}', fields: [{ name: Topic, type: nodeInfo }]", "nothing is interpolated"),
        ("systemPrompt: 'It is {{input.localTime}}'", "nothing is interpolated"),
        ("params: { top_pp: 1 }", 'Did you mean "top_p"'),
        ("forEach: { from: input.docs, concurrency: 2 }", "no node sees its item"),
        ("type: code, code: 'x = 1'", "the output will be null"),
    ],
)
def test_a_likely_mistake_is_a_warning(keys, words):
    [problem] = read_ladder(source(keys, "ladrVersion: 1")).problems
    assert (problem.severity, words in problem.message) == ("warning", True)


def test_a_syntax_error_is_at_its_own_line():
    [error] = read_ladder(
        "name: L\nexit: a\nsteps:\n  - id: a\n    type: code\n    code: |\n      x = 1\n      x +\n"
    ).errors
    assert (error.line, "syntax error" in error.message) == (8, True)


@pytest.mark.parametrize(("keys", "warned"), [("", True), (", survivorsOf: j", False)])
def test_all_drafts_beside_their_judges_survivors_is_a_warning(keys, warned):
    problems = read_ladder(f"""
        name: L
        exit: z
        steps:
          - {{ id: d, nodes: 3, systemPrompt: D }}
          - {{ id: j, nodes: 3, fields: [{{ name: D, type: ingest, from: {{ stepId: d }} }}], if: {{ contains: ok }} }}
          - {{ id: z, fields: [{{ name: A, type: multi_ingest, from: [{{ stepId: d{keys} }}, {{ stepId: j }}] }}] }}
    """).problems
    assert any("numbered differently" in problem.message for problem in problems) == warned


@pytest.mark.parametrize(
    "keys",
    [
        {"model": "dear"},
        {"forEach": "input.docs"},
        {"if": {"not": {"sameText": "x"}}},
        {"fields": [{"name": "F", "type": "text", "from": "input.context", "path": "a"}]},
    ],
)
def test_a_dynamic_steps_json_may_set_none_of_them(keys):
    ladder = load_ladder(source("dynamic: true"))
    with pytest.raises(InvalidLadder):
        read_dynamic_step(ladder, ladder.steps[0], {"systemPrompt": "A", **keys})
