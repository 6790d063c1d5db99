"""Each rule that stops a ladder, beside the nearest ladders that it must let through."""

import pytest

from runtime.ladder import Ceilings, read_ladder
from tests.runtime.ladder.builders import KNOBS, SLATES, ingest, ladder, only_error

GROUP = "id: g, type: group, steps: [{ id: x }, { id: y }]"


def among_others(keys):
    return ladder("id: first, fields: [{ name: Q, type: nodeInfo }]", GROUP, f"id: a, {keys}", top=SLATES + KNOBS)


def reads_slate(reference):
    return f"fields: [{{ name: F, type: slateRead, from: {{ {reference} }} }}]"


def writes_slate(reference, more=""):
    return f"slateWrite: {{ to: {{ {reference} }}, match: true, {more} }}"


def knob(keys):
    return ladder(top=f"knobs: {{ k: {{ type: generic, {keys} }} }}")


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ("systemPromt: x", 'Did you mean "systemPrompt"?'),
        ("systemPrompt: { a: b }", "must be text"),
        ("type: sequental", 'Did you mean "sequential"?'),
        ("dynamic: yes", "true or false"),
        ("steps: [{ id: z }]", "only a group"),
        ("nodes: 0", "1 or more"),
        ("nodes: 2.5", "whole number"),
        ("nodes: [2]", "a number, a knob"),
        ("nodes: {}", "needs a source"),
        ("nodes: widht", 'Did you mean "width"?'),
        ("nodes: '{{frist.output}}'", 'Did you mean "first"?'),
        ("nodes: { from: { stepId: end } }", "declared later"),
        ("nodes: { from: { stepId: g } }", "is a group"),
        ("nodes: 2, timeline: init", "the init step has no"),
        ("recursion: {}", 'needs "maxDepth"'),
        ("recursion: { maxDepth: deep }", "not a knob"),
        ("recursion: { maxDepth: '{{first.output}}' }", "cannot come from an output"),
        ("fields: 'clone:frist'", 'Did you mean "first"?'),
        ("fields: 'clone:a'", "cycle"),
        ("fields: 'clone:g'", "has no fields"),
        ("fields: [{ name: F }]", 'needs a "type"'),
        ("fields: [{ type: nodeInfo }]", 'needs "name"'),
        ("fields: [{ name: F, type: nodeinfo }]", 'Did you mean "nodeInfo"?'),
        ("fields: [{ name: F, type: ingest }]", 'needs "from"'),
        ("fields: [{ name: F, type: text, from: context }]", "input.context"),
        ("fields: [{ name: F, type: knobInfo, from: dept }]", 'Did you mean "depth"?'),
        ("fields: [{ name: F, type: manifest, fallback: x }]", 'unknown key "fallback"'),
        ("fields: [{ name: F, type: multi_ingest, from: [{ stepId: end }] }]", "declared later"),
        (ingest("end"), "declared later"),
        (ingest("a"), "this step itself"),
        (ingest("g"), 'Read "x" or "y"'),
        (ingest("first, loopRef: accumulate"), "multi_ingest"),
        (ingest("first, nodeRef: accumulate"), "multi_ingest"),
        (ingest("first, loopRef: -1"), "0 or more"),
        (ingest("first, node: 1, nodeRef: current"), "Keep only one"),
        (ingest("first", "fallback: { stepId: gone }"), "not a step"),
        (ingest("first", "fallback: { slate: M, folder: two }"), 'needs one "file"'),
        (reads_slate("slate: N, folder: one"), "not a slate"),
        (reads_slate("slate: M, relik: M, folder: one"), "the same key"),
        (reads_slate("slate: M, folder: ones"), 'Did you mean "one"?'),
        (reads_slate("slate: M, folder: one, file: b.md"), "not a file"),
        (reads_slate("slate: M, folder: one, metatag: tag"), 'Did you mean "tags"?'),
        (reads_slate("slate: M, folder: two, file: b.md, metatag: score"), "not a metatag"),
        (writes_slate("slate: M, folder: locked"), "read-only"),
        (writes_slate("slate: M, folder: two"), '"a.md" or "b.md"'),
        (writes_slate("slate: M, folder: one, metatag: size"), "maintained automatically"),
        (writes_slate("slate: M, folder: one", "on: mergeByKey"), 'needs "key"'),
        ("slateWrite: { to: { slate: M, folder: one } }", 'needs "match"'),
        ("then: { write: { to: { slate: M, folder: locked }, from: output } }", "read-only"),
        ("if: x, continueIf: x", "both gates"),
        ("if: x, then: abort", 'inside "if"'),
        ("if: { else: continue }", "needs a condition"),
        ("if: { equals: x, contains: y }", "Keep one condition"),
        ("if: { and: [] }", "one item or more"),
        ("if: { not: { equals: x, then: abort } }", 'unknown key "then"'),
        ("if: { integerRange: [1] }", "2 items"),
        ("if: { integerRange: [5, 4] }", "[4, 5]"),
        ("if: { numberEquals: .nan }", "must be a number"),
        ("if: { matches: '(?=a)' }", "RE2"),
        ("if: { jsonMatches: { type: strin } }", "JSON Schema"),
        ("if: { jsonMatches: { pattern: '(?=a)' } }", "JSON Schema"),
        ("if: { jsonMatches: { $ref: other.json } }", "JSON Schema"),
        ("if: { jsonMatches: { const: .inf } }", "finite"),
        ("then: stop", '"continue" or "abort"'),
        ("then: { jump: {} }", "somewhere to go"),
        ("then: { jump: { stepId: x } }", 'Jump to "g"'),
        ("then: { jump: { ladderId: other } }", "local/name"),
        ("then: { jump: { stepId: first, passFields: [{ to: R, from: output }] } }", 'not a field of "first"'),
        ("dynamic: true, from: { stepId: end }", "fromFallback"),
        ("dynamic: true, onInvalid: { jump: { stepId: gone } }", "not a step"),
    ],
)
def test_a_mistake_in_a_step_is_one_error_that_names_the_step(keys, says):
    error = only_error(among_others(keys))
    assert says in error.message
    assert error.message.startswith('Step "a": ')
    assert error.line == 6


@pytest.mark.parametrize(
    "keys",
    [
        ingest("x"),
        ingest("end", "fallback: none"),
        ingest("a", "fallback: none"),
        ingest("a, loopRef: previous"),
        ingest("end, loopRef: 0"),
        "type: sequential, " + ingest("a, nodeRef: previous", "skipFirstNode: true"),
        "fields: [{ name: F, type: multi_ingest, from: [{ stepId: a, loopRef: accumulate, nodeRef: accumulate }] }]",
        reads_slate("slate: M, folder: locked"),
        reads_slate("slate: M, folder: two, metatag: tree, depth: 2"),
        reads_slate("slate: M, folder: two, metatag: score"),
        reads_slate("slate: M, folder: two, file: b.md, metatag: modified"),
        writes_slate("slate: M, folder: one, metatag: tags"),
        "nodes: 50",
        "then: { jump: { stepId: g } }",
        "then: { jump: { stepId: a } }",
        "then: { jump: { ladderId: '@ann/other@v2', stepId: elsewhere, passFields: [{ to: R, from: output }] } }",
        "then: { write: { to: { slate: M, folder: one }, from: { stepId: a } } }",
        "dynamic: true, from: { stepId: end }, fromFallback: '{}'",
    ],
)
def test_what_the_language_allows_is_no_error(keys):
    assert read_ladder(among_others(keys)).errors == []


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("exit: a\nsteps: [{ id: a }]", 'needs "name"'),
        ("name: T\nsteps: [{ id: a }]", 'needs "exit"'),
        ("name: T\nexit: a", 'needs "steps"'),
        ("name: T\nexit: a\nsteps: []", "one item or more"),
        (ladder("systemPrompt: x"), 'Step 1: item 1 of "steps" needs "id"'),
        (ladder("id: x", GROUP), 'duplicate step "x", first on line 4'),
        (ladder(GROUP).replace("exit: end", "exit: g"), 'Use "x" or "y"'),
        (ladder().replace("id: end", "id: end, nodes: 2"), "sequential"),
        (ladder().replace("id: end", "id: end, timeline: init"), "cannot be the init"),
        (ladder("id: a, timeline: init", "id: b, timeline: init"), "only one step may be init"),
        (ladder("id: a, recursion: { maxDepth: 1 }", "id: b, recursion: { maxDepth: 1 }"), "only one step may recurse"),
        (ladder("id: g, type: group, steps: [{ id: x }]"), "two or more"),
        (ladder(GROUP + ", systemPrompt: x"), "no call of its own"),
        (ladder(f"id: h, type: group, steps: [{{ {GROUP} }}, {{ id: z }}]"), "do not nest"),
        (ladder(GROUP.replace("id: y", "id: y, recursion: { maxDepth: 1 }")), 'Step "y": a step in a group'),
        (ladder(GROUP.replace("id: y", f"id: y, {ingest('x')}")), "same group"),
        (ladder("id: a, fields: 'clone:c'", "id: b", f"id: c, {ingest('b')}"), 'Step "a": field "F" reads "b"'),
        (ladder(top="executionBudget: { maxSpend: 50.01 }"), "maximum of 50."),
        (ladder(top="executionBudget: { maxHops: 10001 }"), "maximum of 10000."),
        (ladder(top="executionBudget: { maxLlmCalls: 5001 }"), "maximum of 5000."),
        (ladder(top="executionBudget: { maxRecursion: 21 }"), "maximum of 20."),
        (ladder(top="executionBudget: { maxSpend: -1 }"), "0 or more"),
        (ladder(top="allowedTargets: { strategy: constrained, models: ['*', m] }"), "must be the only item"),
        (ladder(top=KNOBS.replace("nodes", "recursion")), "only one knob may be of type recursion"),
        (ladder(top=KNOBS.replace("nodes", "loops").replace("recursion", "loops")), "only one knob"),
        (knob("min: 1, max: 2"), 'Knob "k": "k" needs "input"'),
        (knob("input: numerical, min: 1"), 'Add "max"'),
        (knob("input: numerical, min: 2, max: 1"), "Swap"),
        (knob("input: numerical, min: 1, max: 2, default: 3"), "from 1 to 2"),
        (knob("input: slider, steps: [{ title: A, value: 1 }]"), "two or more"),
        (knob("input: slider, steps: [&s { title: A, value: 1, default: true }, *s]"), "one position"),
        (ladder(top=SLATES + "  - { title: M, folders: [] }"), 'duplicate slate "M"'),
        (ladder(top=SLATES.replace("locked", "one")), 'duplicate folder "one"'),
        (ladder(top=SLATES.replace("b.md", "a.md")), 'Slate "M": duplicate file "a.md"'),
        (ladder(top=SLATES.replace("access: read", "tokenLimit: 0")), "1 or more"),
    ],
)
def test_a_top_level_mistake_is_one_error(source, says):
    assert says in only_error(source).message


@pytest.mark.parametrize("keys", ["nodes: 1", "type: sequential, nodes: 3"])
def test_an_exit_step_may_have_nodes_that_give_one_answer(keys):
    assert read_ladder(ladder().replace("id: end", f"id: end, {keys}")).errors == []


def test_the_exit_may_be_in_a_group():
    assert read_ladder(ladder(GROUP).replace("exit: end", "exit: y")).errors == []


def test_the_operator_can_move_the_maxima():
    source = ladder(top="executionBudget: { maxHops: 20000 }")
    assert read_ladder(source, Ceilings(max_hops=20_000)).errors == []
    assert "maximum of 7." in read_ladder(source, Ceilings(max_hops=7)).errors[0].message
