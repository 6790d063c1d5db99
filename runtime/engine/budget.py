"""Keeping spend under its ceiling while many calls are in flight."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from runtime.engine.endings import CeilingHit
from runtime.engine.state import RunState


def dollars(amount: Decimal) -> str:
    return f"${amount.normalize():f}"


class Purse:
    """Holds back the worst case of each attempt in flight, for one step."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._reserved = Decimal(0)
        self._settled = asyncio.Event()
        self.hit: CeilingHit | None = None
        """Once set, no further attempt starts."""

    async def admit(self, step_id: str, worst_case: Decimal, max_tokens: int) -> bool:
        """Wait until the attempt fits. If it cannot, the ceiling is hit."""
        spend, cap = self._state.spend, self._state.ceilings.max_spend
        while self.hit is None and spend.priced + self._reserved + worst_case > cap:
            if self._reserved:
                await self._settled.wait()
                continue
            self.hit = CeilingHit(
                "maxSpend",
                f'A call of step "{step_id}" could cost {dollars(worst_case)}, which with {dollars(spend.priced)} '
                f"spent would pass maxSpend ({dollars(cap)}).",
                f"Raise maxSpend to {dollars(spend.priced + worst_case)}, or lower maxTokens from {max_tokens}.",
            )
        return self.hit is None

    @contextmanager
    def reserving(self, worst_case: Decimal) -> Iterator[None]:
        self._reserved += worst_case
        try:
            yield
        finally:
            self._reserved -= worst_case
            self._settled.set()
            self._settled = asyncio.Event()


def overrun(state: RunState) -> CeilingHit | None:
    """Spend passes its ceiling only when a provider ignores the output limit or bills more than its price."""
    spent, cap = state.spend.priced, state.ceilings.max_spend
    if spent <= cap:
        return None
    what = f"The provider billed more than was reserved: {dollars(spent)} is past maxSpend ({dollars(cap)})."
    return CeilingHit("maxSpend", what, "Raise maxSpend, or lower maxTokens.")


def call_ceiling(state: RunState, step_id: str) -> CeilingHit:
    limit = state.ceilings.max_llm_calls
    what = f'Step "{step_id}" would pass maxLlmCalls ({limit}).'
    return CeilingHit("maxLlmCalls", what, f"Raise maxLlmCalls to at least {limit + 1}.")
