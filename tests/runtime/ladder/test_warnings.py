import pytest

from runtime.ladder import read_ladder
from tests.runtime.ladder.builders import KNOBS, SLATES, ingest, ladder

WRITE = "slateWrite: { to: { slate: M, folder: one }, match: true }"
SKIP = "then: { jump: { stepId: end } }"
NUMBER_GATE = "if: { integerRange: [4, 5] }, systemPrompt:"
BUDGET = "executionBudget: { maxLlmCalls: 5 }"


def folder(keys):
    return ladder(top=f"slates: [{{ title: M, folders: [{{ name: f, {keys} }}] }}]")


@pytest.mark.parametrize(
    ("says", "warned", "fixed"),
    [
        (
            "asks for JSON",
            ladder(f"id: a, {NUMBER_GATE} Reply in JSON"),
            ladder(f"id: a, {NUMBER_GATE} A digit and no JSON"),
        ),
        (
            "never be reached",
            ladder(f"id: a, {SKIP}", "id: b"),
            ladder(f"id: a, if: {{ equals: x, {SKIP}, else: continue }}", "id: b"),
        ),
        (
            "never be reached",
            ladder("id: g, type: group, steps: [{ id: x }, { id: y, then: abort }]"),
            ladder(f"id: g, type: group, steps: [{{ id: x, {SKIP} }}, {{ id: y }}]"),
        ),
        ('"a": nothing reads', ladder("id: a"), ladder("id: a", f"id: b, {ingest('a')}")),
        ('"a": nothing reads', ladder(f"id: a, {ingest('a, loopRef: previous')}"), ladder("id: a, continueIf: x")),
        ('"a": nothing reads', ladder("id: a", "id: b"), ladder("id: a", "id: b, nodes: '{{a.output}}'")),
        ('"a": nothing reads', ladder("id: a", "id: b"), ladder("id: a", "id: b, dynamic: true")),
        (
            '"a": nothing reads',
            ladder("id: a", "id: b, fields: [{ name: F, type: text, from: input.x, fallback: none }]"),
            ladder("id: a", "id: b, fields: [{ name: F, type: text, from: input.x, fallback: previous }]"),
        ),
        ("at most 20", ladder("id: a, nodes: 21"), ladder("id: a, nodes: 20")),
        (
            "at most 2 calls left",
            ladder("id: a, nodes: 3", "id: b, nodes: 3", top=BUDGET),
            ladder("id: a, nodes: 3", "id: b, nodes: 2", top=BUDGET),
        ),
        (
            "no sections",
            ladder("id: a", "id: b", "id: c"),
            ladder("id: a", "id: b", "id: c, checkpoint: { heading: C }"),
        ),
        ("no sections", ladder("id: a", "id: b", "id: c"), ladder("id: a", "id: b")),
        ("gate is hidden", ladder("id: a, if: x"), ladder("id: a, if: x, timeline: circle")),
        (
            "write is hidden",
            ladder(f"id: a, {WRITE}", top=SLATES),
            ladder(f"id: a, {WRITE}, timeline: init", top=SLATES),
        ),
        ("also stores", ladder(f"id: a, if: x, {WRITE}", top=SLATES), ladder(f"id: a, {WRITE}", top=SLATES)),
        ("a recursion knob", ladder("id: a, nodes: depth", top=KNOBS), ladder("id: a, nodes: width", top=KNOBS)),
        (
            "a nodes knob",
            ladder("id: a, recursion: { maxDepth: width }", top=KNOBS),
            ladder("id: a, recursion: { maxDepth: depth }", top=KNOBS),
        ),
        ("allSteps", ladder(top="trace: { allSteps: false }"), ladder(top="trace: { mode: inline }")),
        ("acts as FIFO", folder("evictionPolicy: LRU"), folder("evictionPolicy: reject")),
        (
            "starts over the limit",
            folder("tokenLimit: 1, files: [{ name: a, init: abcde }]"),
            folder("tokenLimit: 1, files: [{ name: a, init: abcd }]"),
        ),
        (
            "built-in",
            folder("metatags: [{ name: size, type: number }]"),
            folder("metatags: [{ name: n, type: number }]"),
        ),
        ("has no effect", ladder("id: a, from: previous"), ladder("id: a, from: previous, dynamic: true")),
        (
            "has no effect",
            ladder(top="allowedTargets: { models: [m] }"),
            ladder(top="allowedTargets: { strategy: constrained, models: [m] }"),
        ),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_warning_does_not_stop_the_ladder_and_goes_when_fixed(says, warned, fixed):
    before, after = read_ladder(warned), read_ladder(fixed)
    assert before.ladder
    assert after.ladder
    assert any(says in problem.message for problem in before.problems)
    assert not any(says in problem.message for problem in after.problems)
