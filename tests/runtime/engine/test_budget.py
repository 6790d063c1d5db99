from decimal import Decimal

from runtime.providers import Reply, Usage
from tests.support.engine import BUSY, contents, data, ending

FAN = """
    exit: end
    $NOTES
    steps:
      - id: fan
        nodes: 8
        systemPrompt: FAN
        fields: [ $N ]
        if: { contains: fan, then: { write: { to: { slate: M, folder: f }, from: output } } }
      - { id: end, systemPrompt: END }
"""


async def test_a_caller_lowers_ceilings_and_never_raises_them(model):
    run = await model.play(FAN, budget={"maxSpend": 40, "maxHops": 7})
    assert data(run, "pipeline_start")[0]["ceilings"] == {
        "maxSpend": 5,
        "maxHops": 7,
        "maxLlmCalls": 500,
        "maxRecursion": 5,
    }


async def test_a_step_cut_short_keeps_its_finished_nodes_but_neither_gates_nor_writes(model):
    run = await model.play(FAN, model="dear", budget={"maxSpend": "0.17"})
    assert (ending(run).status, ending(run).output, ending(run).cost_usd) == ("completed", "fan1", Decimal("0.15"))
    assert (data(run, "gate_evaluated"), contents(run)) == ([], {"a.md": ""})
    assert 'from step "fan"' in data(run, "error", ceiling_exceeded=True, ceiling="maxSpend")[0]["message"]


async def test_a_call_that_does_not_fit_waits_for_those_in_flight(model):
    run = await model.play(FAN, model="dear", maxTokens=50, budget={"maxSpend": 1})
    assert (model.most_in_flight, len(model.calls), ending(run).ceiling) == (2, 9, None)


async def test_retries_count_against_the_cap(model):
    model.on("FAN", ["a long half of a reply", BUSY])
    run = await model.play(FAN.replace("nodes: 8", "nodes: 1"), model="dear", budget={"maxSpend": "0.12"})
    assert (len(model.calls), ending(run).cost_usd, ending(run).ceiling) == (2, Decimal("0.1"), "maxSpend")


async def test_an_overrun_is_billed_and_hits_the_ceiling(model):
    model.on("END", ["long", Reply(usage=Usage.of(1, 500))])
    run = await model.play(FAN, model="dear", budget={"maxSpend": 1})
    assert (ending(run).cost_usd, ending(run).ceiling, ending(run).output) == (Decimal("5.4"), "maxSpend", "long")


async def test_with_nothing_to_return_the_run_fails_and_says_what_would_do(model):
    run = await model.play(FAN, model="dear", budget={"maxSpend": "0.01"})
    assert (model.calls, ending(run).status) == ([], "failed")
    assert "Raise maxSpend to $0.05, or lower maxTokens from 5." in ending(run).error


async def test_a_groups_children_share_the_calls_left_in_declared_order(model):
    source = """
        exit: z
        steps:
          - id: g
            type: group
            steps: [{ id: x, type: sequential, nodes: 2, systemPrompt: X }, { id: y, nodes: 2, systemPrompt: Y }, { id: z }]
    """
    run = await model.play(source, budget={"maxLlmCalls": 3})
    assert sorted(start["stepId"] for start in data(run, "node_start")) == ["x", "x", "y"]
    assert [(each["stepId"], each["resolved"]) for each in data(run, "node_count_resolved")] == [("y", 1)]
    assert ending(run).ceiling == "maxLlmCalls"


async def test_the_best_output_is_the_exits_or_else_the_latest_that_is_no_score(model):
    model.on("DRAFT", "draft1", "draft2")
    source = """
        exit: end
        steps:
          - { id: draft, systemPrompt: DRAFT }
          - { id: judge, systemPrompt: GOOD, if: { in: [good] } }
          - { id: end, systemPrompt: END }
    """
    assert ending(await model.play(source, budget={"maxHops": 2})).output == "draft1"
    assert ending(await model.play(source, maxLoops=2, budget={"maxHops": 4})).output == "end"


async def test_an_unpriced_model_has_unknown_cost_and_says_so_once(model):
    run = await model.play(FAN, model="mystery", budget={"maxSpend": 0})
    assert (ending(run).status, ending(run).cost_usd, ending(run).ceiling) == ("completed", None, None)
    assert len(data(run, "error", nonFatal=True)) == 1


async def test_a_cost_that_the_provider_reports_wins(model):
    model.on("END", ["end", Reply(usage=Usage.of(1, 1), reported_cost=Decimal("0.25"))])
    assert data(await model.play(FAN), "node_complete", stepId="end")[0]["costUsd"] == 0.25
