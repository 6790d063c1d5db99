import pytest

from runtime.ladder import read_ladder
from tests.support.engine import FakeProvider, program

WRITE = """
    exit: write
    steps:
      - id: write
        systemPrompt: WRITE
        fields: [{ name: Critique, type: ingest, from: { stepId: critic, loopRef: previous } }]
"""
GATE = "timeline: circle, if: { equals: good, else: { jump: { stepId: write } } }"
OWN_GATE = f"{WRITE}      - {{ id: critic, systemPrompt: CRITIC, {GATE} }}"
LATER_GATE = (
    f"{WRITE}      - {{ id: critic, systemPrompt: CRITIC }}\n      - {{ id: judge, systemPrompt: JUDGE, {GATE} }}"
)


def warnings(source):
    return [problem.message for problem in read_ladder(program(source).source).problems]


async def reads_the_critique(source):
    model = FakeProvider()
    model.on("CRITIC", "too long", "good")
    model.on("JUDGE", "bad", "good")
    await model.play(source)
    return any("Critique: too long" in prompt for prompt in model.prompts)


@pytest.mark.parametrize(
    ("source", "advice", "jump"),
    [
        (LATER_GATE, 'no "loopRef" and a "fallback"', "stepId: write"),
        (OWN_GATE, "passFields", "stepId: write, passFields: [{ to: Critique, from: output }]"),
    ],
    ids=["later gate", "own gate"],
)
async def test_the_warning_names_the_form_that_reads_across_a_jump_back(source, advice, jump):
    [warning] = warnings(source)
    assert advice in warning
    fixed = source.replace("stepId: write", jump)
    if advice != "passFields":
        fixed = fixed.replace(", loopRef: previous }", " }, fallback: None yet.")
    assert (await reads_the_critique(source), await reads_the_critique(fixed), warnings(fixed)) == (False, True, [])


def test_the_previous_loop_is_fine_with_no_jump_back():
    assert warnings(OWN_GATE.replace("{ jump: { stepId: write } }", "continue")) == []
