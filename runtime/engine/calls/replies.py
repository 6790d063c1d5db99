"""Where replies come from. A replay's source is in `debugger/replay.py`."""

import asyncio
import random
from decimal import Decimal
from typing import Protocol

from runtime.engine.calls.billing import rounded
from runtime.engine.calls.budget import Reservations
from runtime.engine.calls.node_call import NodeCall
from runtime.engine.flow.endings import CeilingHit
from runtime.engine.state import RunState
from runtime.events import RunError
from runtime.providers.port import Provider, ProviderError

MAX_ATTEMPTS = 3
FIRST_BACKOFF_SECONDS = 0.5


class ReplySource(Protocol):
    async def answer(self, call: NodeCall) -> CeilingHit | None:
        """End the call's turn, or leave it unanswered. Returns the ceiling, if one is the reason."""


class DryRunReplies:
    async def answer(self, call: NodeCall) -> None:
        call.answer_for_free(f"[dry run: {call.visit.step.name}, node {call.node.number}]", finish_reason="stop")


class ProviderReplies:
    """Asks the model, with retries, within the run's spend ceiling."""

    def __init__(self, state: RunState) -> None:
        self._state, self._reservations = state, Reservations(state)

    async def answer(self, call: NodeCall) -> CeilingHit | None:
        route, reservations = call.route, self._reservations
        if route.provider is None:
            call.start()
            call.fail(f'The provider "{route.provider_name}" is not set up any more. Fork the run on another model.')
            return None
        if call.worst_case is None and not self._state.warned_unpriced:
            message = f"{route} has no known price, so the spend cap cannot apply. An operator can give it one."
            call.log.emit(RunError(message=message, code="unpriced", non_fatal=True))
        worst_case = call.worst_case or Decimal(0)
        while not (hit := await reservations.wait_for_room(call.visit.step.id, worst_case, route.max_tokens)):
            with reservations.reserve(worst_case):
                backoff = await _attempt(call, route.provider)
            call.log.commit_soon()
            if backoff is None:
                break
            await asyncio.sleep(backoff)
        return hit


async def _attempt(call: NodeCall, provider: Provider) -> float | None:
    """Ask once. Returns how long to wait before asking again, or None when the turn has ended."""
    clock, route = asyncio.get_running_loop().time, call.route
    stream, started = call.start(), clock()
    try:
        reply = await provider.complete(call.request, stream)
    except ProviderError as error:
        backoff = _backoff(error, call.node.failed_attempts)
        call.fail(str(error), retry_in_ms=None if backoff is None else _milliseconds(backoff))
        return backoff
    usage = reply.usage or route.estimate(len(call.request.prompt), stream.characters)
    reported = reply.reported_cost
    call.complete(
        output=stream.output,
        usage=usage,
        cost_usd=route.price(usage, reply.cached_tokens) if reported is None else rounded(reported),
        estimated=reply.estimated or reply.usage is None,
        finish_reason=reply.finish_reason,
        duration_ms=_milliseconds(clock() - started),
        first_token_ms=stream.first_token_at and _milliseconds(stream.first_token_at - started),
    )
    return None


def _backoff(error: ProviderError, failures: int) -> float | None:
    if not error.retryable or failures + 1 >= MAX_ATTEMPTS:
        return None
    if error.retry_after is not None:
        return error.retry_after
    return FIRST_BACKOFF_SECONDS * (1 << failures) * random.uniform(0.75, 1.25)


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)
