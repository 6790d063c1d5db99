from decimal import Decimal

import pytest

from runtime.events import OutputEdit, PromptEdit, VerdictEdit
from runtime.traces.calls import calls_of
from runtime.traces.training import call_examples, run_examples
from tests.support.engine import BUSY, REFUSED, FakeProvider, finished, seq_of

GATED = """
    exit: answer
    steps:
      - id: draft
        nodes: 3
        fields: [{ name: Q, type: text, from: input.context }, $N ]
        systemPrompt: DRAFT
        if: { not: { equals: draft2 } }
      - id: answer
        fields: [{ name: D, type: multi_ingest, from: [{ stepId: draft }] }]
        systemPrompt: ANSWER
"""


@pytest.fixture
def fake():
    return FakeProvider()


async def test_each_call_has_its_prompt_outcome_and_the_sum_of_its_attempts(fake):
    fake.on(["DRAFT", "N: 1"], ["half ", BUSY], "whole")
    fake.on(["DRAFT", "N: 3"], REFUSED)
    run = await fake.play(GATED)
    retried, pruned, failed, answer = calls = calls_of(run.log)
    assert {call.prompt for call in calls} == set(fake.prompts)
    assert (retried.attempts, retried.output, retried.error, retried.estimated) == (2, "whole", None, True)
    assert (pruned.pruned, pruned.survives, bool(pruned.pruned_reason)) == (True, False, True)
    assert (failed.status, failed.error, failed.output) == ("failed", "the provider said no", None)
    assert answer.cost_usd == Decimal("0.00002")
    assert sum(call.cost_usd for call in calls) == run.state.spend.cost


async def test_an_unpriced_call_has_no_cost_and_prompts_can_be_left_out(fake):
    calls = calls_of((await fake.play(GATED, model="unknown")).log, prompts=False)
    assert {(call.cost_usd, call.prompt) for call in calls} == {(None, "")}


async def test_a_fork_inherits_and_a_replay_reuses(fake):
    run = await fake.play(GATED)
    fork = run.fork(seq_of(run, "answer"))
    fork.resume()
    assert [call.inherited for call in calls_of((await finished(fork)).log)] == [True, True, True, False]
    assert [call.reused for call in calls_of((await finished(run.replay())).log)] == [True] * 4


async def test_training_examples_mark_what_a_person_changed(fake):
    run = await fake.play(GATED, breakpoints=[{"stepId": "answer"}])
    run.edit(
        OutputEdit(step_id="draft", node_number=1, output="mine"),
        VerdictEdit(step_id="draft", node_number=2, survives=True),
        VerdictEdit(step_id="draft", node_number=3, survives=False),
        PromptEdit(step_id="answer", system_prompt="REPLY"),
    )
    assert not list(run_examples(run.log))
    run.resume()
    await run.finish()
    examples = list(call_examples(run.log, "id"))
    assert [(each["messages"][1]["content"], each["metadata"]["edits"]) for each in examples] == [
        ("mine", ["output"]),
        ("draft2", ["verdict"]),
        ("reply", ["prompt"]),
    ]
    assert examples[0]["metadata"]["modelOutput"] == "draft1"
    [whole] = run_examples(run.log)
    assert whole["messages"] == [{"role": "user", "content": "hello"}, {"role": "assistant", "content": "reply"}]
    assert (whole["metadata"]["edited"], whole["metadata"]["edits"]) == (True, ["output", "verdict", "prompt"])
