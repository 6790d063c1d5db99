"""Ask steps in what is read from a log."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from runtime.traces.comparison import compare
from runtime.traces.cost import cost_by
from runtime.traces.run_trace.writing import RunMetadata, run_trace
from runtime.traces.training import call_examples, run_examples
from tests.runtime.engine.test_questions import AGAIN, answered, review
from tests.support.chat import hear
from tests.support.engine import FakeProvider

ASK = "{ id: review, type: ask, question: Send? }"


async def redrafted():
    (model := FakeProvider()).on("DRAFT", "rude", "kind")
    run = await answered(await model.play(review("approve: Reply", AGAIN)), reject=True, reason="Be kind.")
    return (await answered(run)).log


async def test_training_data_holds_neither_answers_nor_rejected_drafts():
    log = await redrafted()
    for examples in (call_examples(log, "run"), run_examples(log)):
        assert [each["messages"][-1]["content"] for each in examples] == ["kind"]


async def test_a_run_trace_says_who_answered_and_a_person_is_no_model():
    log = await redrafted()
    metadata = RunMetadata(trigger="cli", user=None, started_at=datetime.now(UTC), eur_per_usd=Decimal(1))
    assert [each["notes"] for each in run_trace(log, metadata)["activities"]] == [
        "Was rejected by a person.",
        "Was rejected by bob.",
        None,
        "Gave the answer. Was answered by bob.",
    ]
    assert [row.calls for row in cost_by(log, "model")] == [2]
    assert [(row.key, row.calls) for row in cost_by(log, "step")] == [("draft", 2), ("review", 0)]


async def test_a_comparison_tells_a_rejection_from_an_answer_in_the_same_words():
    model = FakeProvider()
    one = await answered(await model.play(review()), text="No")
    other = await answered(await model.play(review("timeout: 1h")), reject=True, reason="No")
    asked = compare(one.log, other.log).steps[1]
    assert (asked.nodes[0].differences, asked.settings) == (["settings", "verdict"], [("timeout", None, "1h")])


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize(
    "source",
    [
        review("approve: Reply", exit="draft"),
        review("approve: Reply", AGAIN, exit="draft") + "\nexecutionBudget: { maxHops: 2 }",
        f"exit: draft\nsteps: [{{ id: g, type: group, steps: [{{ id: draft, systemPrompt: DRAFT }}, {ASK}] }}]",
    ],
    ids=["abort", "ceiling", "sibling"],
)
async def test_a_caller_hears_nothing_of_an_exit_that_is_rejected(source, streamed):
    (model := FakeProvider()).on("DRAFT", "rude")
    heard = hear((await answered(await model.play(source), reject=True)).log, streamed=streamed)
    assert (heard.outcome.code in ("aborted", "ceiling"), "rude" in repr(heard)) == (True, False)


async def test_a_caller_hears_nothing_of_what_was_handed_off_and_rejected():
    (model := FakeProvider()).on("DRAFT", "rude")
    drafter = """
exit: draft
executionBudget: { maxHops: 4 }
steps: [{ id: draft, systemPrompt: DRAFT, then: { jump: { ladderId: local/reviewer } } }]
"""
    reviewer = review("approve: Reply", AGAIN).replace("ingest, from: { stepId: draft }", "text, from: input.context")
    run = await model.play(drafter, others={"local/reviewer": reviewer})
    heard = hear((await answered(run, reject=True)).log, may_ask_later=True)
    assert (heard.content, heard.outcome.code, run.state.ending.output) == ("", "ceiling", None)
    assert "rude" not in repr(heard)
