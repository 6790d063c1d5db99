"""Keeping spend under its ceiling while many calls are in flight."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from runtime.engine.flow.endings import CeilingHit
from runtime.engine.state import RunState, Visit


def dollars(amount: Decimal) -> str:
    return f"${amount.normalize():f}"


class Reservations:
    """Holds back the worst case of each of a run's attempts in flight."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._reserved = Decimal(0)
        self._settled = asyncio.Event()
        self._hit: CeilingHit | None = None

    async def wait_for_room(self, step_id: str, worst_case: Decimal, max_tokens: int) -> CeilingHit | None:
        """Returns the ceiling if the attempt can never fit. From then on, no other attempt does."""
        spend, cap = self._state.spend, self._state.ceilings.max_spend
        while self._hit is None and spend.toward_ceiling + self._reserved + worst_case > cap:
            if self._reserved:
                await self._settled.wait()
                continue
            self._hit = CeilingHit(
                "maxSpend",
                f'A call of step "{step_id}" could cost {dollars(worst_case)}, which with '
                f"{dollars(spend.toward_ceiling)} spent would pass maxSpend ({dollars(cap)}).",
                f"Raise maxSpend to {dollars(spend.toward_ceiling + worst_case)}, or lower maxTokens from "
                f"{max_tokens}.",
            )
        return self._hit

    @contextmanager
    def reserve(self, worst_case: Decimal) -> Iterator[None]:
        self._reserved += worst_case
        try:
            yield
        finally:
            self._reserved -= worst_case
            self._settled.set()
            self._settled = asyncio.Event()


def over_daily_quota(call: str, worst_case: Decimal, left: Decimal) -> str:
    """Why `call` is not made. A run ends with this, and an experiment's trial pauses with it."""
    return (
        f"{call} could cost {dollars(worst_case)}, and {dollars(left)} is left of the daily spend limit, "
        "which resets at midnight UTC."
    )


def quota_ceiling(step_id: str, worst_case: Decimal, left: Decimal, max_tokens: int) -> CeilingHit:
    what = over_daily_quota(f'A call of step "{step_id}"', worst_case, left)
    return CeilingHit("maxSpend", what, f"Ask an operator to raise the limit, or lower maxTokens from {max_tokens}.")


def overrun(state: RunState) -> CeilingHit | None:
    """Spend passes its ceiling only when a provider ignores the output limit or bills more than its price."""
    spent, cap = state.spend.priced, state.ceilings.max_spend
    if spent <= cap:
        return None
    what = f"The provider billed more than was reserved: {dollars(spent)} is past maxSpend ({dollars(cap)})."
    return CeilingHit("maxSpend", what, "Raise maxSpend, or lower maxTokens.")


def has_spare_call(state: RunState) -> bool:
    """Whether a node may take another turn. Every planned node keeps the call that its first turn needs."""
    members = state.instance.open.members if state.instance.open else []
    nodes = (
        node
        for member in members
        if member.step.calls_model and not member.over_call_limit
        for node in member.having("waiting")
    )
    promised = sum(node.turn == 1 and not node.attempts for node in nodes)
    return state.calls + promised < state.ceilings.max_llm_calls


def call_ceiling(state: RunState, visit: Visit) -> CeilingHit:
    limit, count = state.ceilings.max_llm_calls, len(visit.having("waiting"))
    what = f'Step "{visit.step.id}" {f"has {count:,} items, which " if visit.itemized else ""}would pass maxLlmCalls'
    needed = max(limit + 1, state.calls + count if visit.itemized else 0)
    return CeilingHit("maxLlmCalls", f"{what} ({limit}).", f"Raise maxLlmCalls to at least {needed}.")
