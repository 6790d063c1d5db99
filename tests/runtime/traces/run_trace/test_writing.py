import asyncio
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.engine.memory import MemoryLibrary
from runtime.engine.state.fold import fold
from runtime.events import OutputEdit
from runtime.run import Run
from runtime.traces.calls import calls_of
from runtime.traces.run_trace.as_log import log_of
from runtime.traces.run_trace.reading import read_run_trace
from runtime.traces.run_trace.writing import RunMetadata, run_trace
from tests.support.engine import FakeProvider, ending, finished, seq_of
from tests.support.ladders import EXPERT, programs, steady_provider

LADDER = """
    exit: answer
    steps:
      - { id: draft, nodes: 2, fields: [$N ], systemPrompt: DRAFT, if: { equals: draft1 }, checkpoint: { heading: Go } }
      - { id: answer, systemPrompt: SAME }
      - { id: after, systemPrompt: SAME }
"""


def trace_of(run):
    about = RunMetadata(trigger="api", user="alice", started_at=run.log[0].time, eur_per_usd=Decimal("0.5"))
    return json.loads(json.dumps(run_trace(run.log, about)))


async def test_notes_say_which_call_answered_and_what_was_pruned_or_edited():
    run = await FakeProvider().play(LADDER, breakpoints=[{"stepId": "answer"}], maxTokens=9)
    run.edit(OutputEdit(step_id="draft", node_number=1, output="x" * 5000))
    run.resume()
    trace = trace_of(await finished(run))
    edited, pruned, answer, after = trace["activities"]
    assert "edited by hand" in edited["notes"]
    assert (len(edited["output"]["text"]), len(edited["output_summary"]["text"])) == (5000, 300)
    assert (pruned["activity_id"], pruned["output"]["node"], pruned["output"]["heading"]) == ("activity-002", 2, "Go")
    assert pruned["notes"].startswith("Was pruned: ")
    assert (answer["notes"], after["notes"], answer["route"]) == ("Gave the answer.", None, "fake:cheap")
    assert trace["params"] == {"input": "hello", "knobs": {}, "model": "fake:cheap", "maxTokens": 9}
    assert trace["cost"] == {
        "total_eur": 0.00004,
        "input_tokens": 40,
        "output_tokens": 20,
        "total_usd": 0.00008,
        "eur_per_usd": 0.5,
    }


@pytest.mark.parametrize(
    ("choices", "total", "unpriced"),
    [({"model": "unknown"}, 0, 4), ({"overrides": {"draft": {"model": "unknown"}}}, 0.00002, 2)],
)
async def test_the_total_is_the_priced_part_with_the_unpriced_calls_counted_beside_it(choices, total, unpriced):
    trace = trace_of(await FakeProvider().play(LADDER, **choices))
    assert (trace["cost"]["total_eur"], trace["cost"]["unpriced_calls"]) == (total, unpriced)
    assert trace["activities"][0]["cost_eur"] is None


async def test_an_aborted_run_failed_and_a_fork_counts_only_its_own_calls():
    run = await FakeProvider().play(LADDER)
    fork = run.fork(seq_of(run, "answer"))
    fork.abort()
    trace = trace_of(await finished(fork))
    assert (trace["status"], trace["error"]) == ("failed", "The run was aborted on request.")
    assert (trace["activities"], trace["cost"]["total_eur"], trace["params"]["inheritedCalls"]) == ([], 0, 2)


@settings(max_examples=40)
@given(programs(), st.integers(0, 99))
def test_any_run_has_a_trace_that_adds_up_and_reads_back(program, salt):
    run = Run.start(program, "hello", steady_provider(salt).catalog, library=MemoryLibrary([EXPERT]))
    asyncio.run(run.finish())
    trace, spend = trace_of(run), run.state.spend
    assert (len(trace["activities"]), trace["cost"]["total_usd"]) == (len(calls_of(run.log)), float(spend.cost))
    read = read_run_trace(trace)
    if ending(run).status == "completed":
        assert read.answer == ending(run).output
        assert sum("Gave the answer" in (each.notes or "") for each in read.activities) == 1
    log = log_of(read, "again")
    assert fold(log).ending.status == trace["status"]
    assert sorted(call.output or "" for call in calls_of(log)) == sorted(each.text for each in read.activities)
