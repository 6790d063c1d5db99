"""What a run cost, by step, node, model, provider or loop. Every breakdown shares out the same calls."""

from bisect import bisect
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, NamedTuple, Self

from pydantic import Field

from runtime import events as ev
from runtime.providers.port import Usage
from runtime.traces.calls import CallGatherer, CallRecord
from runtime.traces.tool_calls import ToolCallRecord
from runtime.wire import Usd, Wire

Breakdown = Literal["step", "node", "model", "provider", "loop"]


class Cost(Wire):
    calls: int = 0
    usage: Usage = Usage()
    cost_usd: Usd | None = Field(Decimal(0), description="Null when a call had no known price.")
    priced_usd: Usd = Field(Decimal(0), description="The sum over the calls that had one.")
    estimated: bool = Field(False, description="Some of the usage is an estimate.")

    @classmethod
    def total(cls, parts: Iterable["Cost"], **more: object) -> Self:
        parts = list(parts)
        priced = sum((part.priced_usd for part in parts), Decimal(0))
        return cls(
            calls=sum(part.calls for part in parts),
            usage=Usage.of(
                sum(part.usage.prompt_tokens for part in parts), sum(part.usage.completion_tokens for part in parts)
            ),
            cost_usd=None if any(part.cost_usd is None for part in parts) else priced,
            priced_usd=priced,
            estimated=any(part.estimated for part in parts),
            **more,
        )


class CostRow(Cost):
    key: str


class ToolRow(Wire):
    """The calls of one tool. They have no price."""

    tool: str
    calls: int
    errors: int
    reused: int = Field(description="Those that were answered from another run's record.")
    duration_ms: int


class RunCost(NamedTuple):
    rows: list[CostRow]
    tools: list[ToolRow]


def rows_of(keyed: Iterable[tuple[str, Cost]]) -> list[CostRow]:
    """One row for each key, in order of first appearance."""
    parts: dict[str, list[Cost]] = {}
    for key, cost in keyed:
        parts.setdefault(key, []).append(cost)
    return [CostRow.total(costs, key=key) for key, costs in parts.items()]


def cost_of(call: CallRecord) -> Cost:
    """As in a run's own total, each turn counts as a call from its first bill."""
    return Cost(
        calls=call.billed_turns,
        usage=call.usage,
        cost_usd=call.cost_usd,
        priced_usd=call.priced_usd,
        estimated=call.estimated,
    )


def cost_by(events: Iterable[ev.Event], by: Breakdown) -> list[CostRow]:
    return run_cost(events, by).rows


def run_cost(events: Iterable[ev.Event], by: Breakdown) -> RunCost:
    """A fork's inherited calls are left out. A child instance's calls belong to the loop that started it."""
    gatherer, loop_starts = CallGatherer(prompts=False), []
    for event in events:
        gatherer.add(event)
        if isinstance(event.data, ev.LoopStart) and event.instance_id == event.run_id:
            loop_starts.append(event.seq)
    own_ladders = {call.ladder_id for call in gatherer.calls if not call.depth}

    def key(call: CallRecord) -> str:
        # A ladder that was handed off to may have steps of the same ids.
        step = call.step_id if call.ladder_id in own_ladders else f"{call.ladder_id}:{call.step_id}"
        return {
            "step": step,
            "node": f"{step}#{call.node_number}",
            "model": f"{call.provider}:{call.model}",
            "provider": call.provider,
            "loop": str(bisect(loop_starts, call.seq) - 1),
        }[by]

    own = [call for call in gatherer.calls if not call.inherited]
    listed = (call for call in own if call.kind != "ask" or by not in ("model", "provider"))  # A person is neither.
    return RunCost(rows_of((key(call), cost_of(call)) for call in listed), _tool_rows(own))


def _tool_rows(calls: Iterable[CallRecord]) -> list[ToolRow]:
    by_tool: dict[str, list[ToolCallRecord]] = {}
    for started in (each for call in calls for each in call.tool_calls if each.attempts):
        by_tool.setdefault(started.tool, []).append(started)
    return [
        ToolRow(
            tool=tool,
            calls=len(records),
            errors=sum(each.status == "failed" for each in records),
            reused=sum(each.reused for each in records),
            duration_ms=sum(each.duration_ms for each in records),
        )
        for tool, records in by_tool.items()
    ]
