import asyncio
from decimal import Decimal
from typing import get_args

from hypothesis import given, settings

from runtime.providers import Reply
from runtime.run import Run
from runtime.traces.cost import Breakdown, Cost, cost_by
from tests.support.engine import BUSY, FakeProvider, finished, seq_of
from tests.support.ladders import programs, steady_provider

TWO_STEPS = "exit: b\nsteps: [{ id: a, nodes: 2, systemPrompt: FIRST }, { id: b, systemPrompt: SECOND }]"
CALL_USD = Decimal("0.00002")


def calls_by(run, by):
    return {row.key: row.calls for row in cost_by(run.log, by)}


async def test_each_breakdown_has_its_keys():
    run = await FakeProvider().play(TWO_STEPS, maxLoops=2, overrides={"b": {"model": "dear"}})
    assert calls_by(run, "step") == {"a": 4, "b": 2}
    assert calls_by(run, "node") == {"a#1": 2, "a#2": 2, "b#1": 2}
    assert calls_by(run, "model") == {"fake:cheap": 4, "fake:dear": 2}
    assert calls_by(run, "provider") == {"fake": 6}
    assert calls_by(run, "loop") == {"0": 3, "1": 3}


async def test_a_child_belongs_to_the_loop_that_started_it_and_keeps_its_own_steps():
    recursing = await FakeProvider().play("exit: a\nsteps: [{ id: a, recursion: { maxDepth: 1 } }]", maxLoops=2)
    assert list(calls_by(recursing, "loop")) == ["0", "1"]
    assert len(set(calls_by(recursing, "loop").values())) == 1
    handing = "exit: a\nsteps: [{ id: a, then: { jump: { ladderId: local/expert } } }]"
    run = await FakeProvider().play(handing, others={"local/expert": "exit: a\nsteps: [{ id: a }]"})
    assert calls_by(run, "step") == {"a": 1, "local/expert:a": 1}


async def test_unpriced_and_estimated_amounts_are_marked():
    model = FakeProvider()
    model.on("FIRST", ["no usage", Reply(usage=None)])
    rows = cost_by((await model.play(TWO_STEPS, overrides={"b": {"model": "unknown"}})).log, "step")
    assert [(row.estimated, row.cost_usd is None) for row in rows] == [(True, False), (False, True)]
    total = Cost.total(rows)
    assert (total.cost_usd, total.priced_usd) == (None, rows[0].cost_usd)


async def test_a_cut_attempt_is_paid_for_but_is_no_second_call():
    model = FakeProvider()
    model.on("SECOND", ["cut off", BUSY], "whole")
    row = cost_by((await model.play(TWO_STEPS)).log, "step")[1]
    assert (row.calls, row.estimated, row.cost_usd > CALL_USD) == (1, True, True)


async def test_inherited_and_replayed_calls_are_not_spend():
    parent = await FakeProvider().play(TWO_STEPS)
    fork = parent.fork(seq_of(parent, "b"))
    assert cost_by(fork.log, "step") == []
    fork.resume()
    assert [(row.key, row.cost_usd) for row in cost_by((await finished(fork)).log, "step")] == [("b", CALL_USD)]
    assert Cost.total(cost_by((await finished(parent.replay())).log, "step")).cost_usd == 0


@settings(max_examples=15)
@given(programs())
def test_every_breakdown_sums_to_the_runs_total(program):
    run = Run.start(program, "hello", steady_provider(0, flaky=True).catalog)
    spend = asyncio.run(run.finish()).spend
    for by in get_args(Breakdown):
        total = Cost.total(cost_by(run.log, by))
        assert (total.calls, total.usage, total.cost_usd) == (spend.calls, spend.usage, spend.cost)
