"""Replies from a provider: attempts and waits within the spend ceiling, and what each kind of reply leads to."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from decimal import Decimal
from functools import partial
from typing import Any

from runtime.engine.calls.billing import Route, rounded, route_of
from runtime.engine.calls.budget import Reservations, quota_ceiling
from runtime.engine.calls.host import Host
from runtime.engine.calls.node_call import NodeCall
from runtime.engine.calls.settings import params_error
from runtime.engine.flow.endings import CeilingHit
from runtime.engine.state import RunState
from runtime.events import RunError
from runtime.ladder.wording import quoted_list, shorten
from runtime.providers.endings import ReplyEnding, ending_of
from runtime.providers.port import Provider, ProviderError, RateLimitError, RefusedParameterError, Reply
from runtime.providers.text import split_reasoning

MAX_ATTEMPTS = 3
AT_ONCE = 0.0
FIRST_BACKOFF_SECONDS = 0.5
RATE_LIMIT_SECONDS = 120
"""How long one turn waits out rate limits before it fails."""
LONG_PROMPT_CHARACTERS = 8000
MOST_CHARACTERS_PER_TOKEN = 10


class _OutdatedError(ProviderError):
    pass


class ProviderReplies:
    def __init__(self, state: RunState, host: Host) -> None:
        self._state, self._host, self._reservations = state, host, Reservations(state)

    async def answer(self, call: NodeCall) -> CeilingHit | None:
        attempts = _Attempts(call)
        while True:
            outcome = await self._attempt(call, attempts)
            if not isinstance(outcome, int | float):
                return outcome
            await asyncio.sleep(outcome)

    async def _attempt(self, call: NodeCall, attempts: "_Attempts") -> CeilingHit | float | None:
        """One attempt, on the host's settings as they are now. A number is how long to wait before the next."""
        await self._host.refresh()
        call.reroute(route := self._route(call))
        if reason := self._host.why_blocked(str(route)):
            call.blocked_reason = reason
            return None
        if route.provider is None:
            call.start()
            call.fail(f'The provider "{route.provider_name}" is not set up any more. Fork the run on another model.')
            return None
        if error := params_error(route.provider, call.request.params):
            call.start()
            call.fail(error)
            return None
        if call.worst_case is None and ("unpriced", None) not in self._state.reported:
            message = f"{route} has no known price, so the spend cap cannot apply. An operator can give it one."
            call.log.emit(RunError(message=message, code="unpriced", non_fatal=True))
        worst_case = call.worst_case or Decimal(0)
        if hit := await self._reservations.wait_for_room(call.visit.step.id, worst_case, route.max_tokens):
            return hit
        with self._reservations.reserve(worst_case):
            is_outdated = partial(self._is_outdated, call, self._host.quota_left is not None)
            return await self._within_quota(call, worst_case, partial(attempts.make_one, route.provider, is_outdated))

    async def _within_quota(
        self, call: NodeCall, worst_case: Decimal, send: Callable[[], Awaitable[float | None]]
    ) -> CeilingHit | float | None:
        host, limit, holder = self._host, call.route.max_tokens, object()
        has_quota = host.quota_left is not None
        reserves = has_quota and worst_case > 0
        if reserves and not await host.reserve(holder, worst_case):
            if await self._is_outdated(call, has_quota) or self._route(call).max_tokens < limit:
                return AT_ONCE
            return quota_ceiling(call.visit.step.id, worst_case, host.quota_left or Decimal(0), limit)
        wait = AT_ONCE if await self._is_outdated(call, has_quota) else await send()
        call.log.commit_soon()
        if reserves:
            call.log.after_commit(partial(host.release, holder))
        return wait

    def _route(self, call: NodeCall) -> Route:
        return route_of(self._state, call.visit, self._host.catalog, self._host.quota_left)

    async def _is_outdated(self, call: NodeCall, had_quota: bool) -> bool:
        """Whether the host's settings changed while the call waited for room."""
        host, route = self._host, call.route
        await host.refresh()
        return (
            host.catalog.providers.get(route.provider_name) is not route.provider
            or route.worst_case(call.request) != call.worst_case
            or host.why_blocked(str(route)) is not None
            or (host.quota_left is not None) != had_quota
        )


class _Attempts:
    """Those of one turn. Each method returns how long to wait before the next, or None when the turn has ended."""

    def __init__(self, call: NodeCall) -> None:
        self._call = call
        self._rate_limited_seconds = 0.0

    async def make_one(self, provider: Provider, is_outdated: Callable[[], Awaitable[bool]]) -> float | None:
        async def recheck() -> None:
            if await is_outdated():
                raise _OutdatedError("The studio's settings changed while this call waited, so it was not sent.")

        call, route, clock = self._call, self._call.route, asyncio.get_running_loop().time
        call.request = route.adapt(call.request)
        self._warn_of_dropped_parameters()
        stream, started = call.start(), clock()
        stream.recheck = recheck
        try:
            reply = await provider.complete(call.request, stream)
        except ProviderError as error:
            return self._after_error(error)
        usage = reply.usage or route.estimate(len(call.request.prompt), stream.characters + _unstreamed(reply))
        cost = route.price(usage, reply.cached_tokens) if reply.reported_cost is None else rounded(reply.reported_cost)
        bill: dict[str, Any] = {"usage": usage, "cost_usd": cost, "estimated": reply.estimated or reply.usage is None}
        thinking, output = ("", stream.output) if stream.has_thinking else split_reasoning(stream.output)
        ending = ending_of(reply.finish_reason, output)
        if problem := self._why_unusable(ending, reply, output):
            return self._fail(problem, self._backoff() if ending == "interrupted" else None, **bill, ending=ending)
        self._warn_if_prompt_was_cut(reply)
        await call.complete(
            **bill,
            output=output,
            thinking=thinking,
            finish_reason=reply.finish_reason,
            function_calls=reply.tool_calls,
            reasoning=reply.reasoning,
            duration_ms=_milliseconds(clock() - started),
            first_token_ms=stream.first_token_at and _milliseconds(stream.first_token_at - started),
        )
        return None

    def _after_error(self, error: ProviderError) -> float | None:
        match error:
            case _OutdatedError():
                return self._fail(str(error), AT_ONCE, retry_reason="parameter")
            case RefusedParameterError():
                self._call.request = error.instead
                return self._fail(str(error), 0, retry_reason="parameter")
            case RateLimitError() if self._rate_limited_seconds < RATE_LIMIT_SECONDS:
                wait = max(error.retry_after or 0, FIRST_BACKOFF_SECONDS / 2)
                self._rate_limited_seconds += wait
                return self._fail(str(error), wait, retry_reason="rate_limit")
            case RateLimitError():
                return self._fail(f"{error} Gave up after waiting {self._rate_limited_seconds:.0f} s.", None)
        return self._fail(str(error), self._backoff(error.retry_after) if error.retryable else None)

    def _fail(self, message: str, wait: float | None, **details: Any) -> float | None:
        self._call.fail(message, retry_in_ms=None if wait is None else _milliseconds(wait), **details)
        return wait

    def _backoff(self, asked: float | None = None) -> float | None:
        failures = self._call.node.failed_attempts
        if failures + 1 >= MAX_ATTEMPTS:
            return None
        return FIRST_BACKOFF_SECONDS * (1 << failures) * random.uniform(0.75, 1.25) if asked is None else asked

    def _why_unusable(self, ending: ReplyEnding, reply: Reply, output: str) -> str | None:
        route = self._call.route
        match ending:
            case "refused":
                said = shorten(" ".join((reply.refusal or output).split()), 400)
                return f'{route} refused to answer: "{said}"' if said else f"{route} refused to answer."
            case "filtered":
                return f"The content filter of {route} stopped the reply ({reply.finish_reason}). Reword the prompt."
            case "interrupted":
                return f"{route} gave up in the middle of its reply ({reply.finish_reason}). Try again."
            case "cut" if not output.strip():
                return (
                    f"{route} used its whole output limit of {route.max_tokens:,} tokens before it began to answer. "
                    "Raise maxTokens, or lower the model's reasoning effort."
                )
        return None

    def _warn_of_dropped_parameters(self) -> None:
        route, sent = self._call.route, self._call.request
        names = ("temperature", "reasoning_effort", "response_format")
        wanted = {**route.parameters} | ({"response_format": None} if self._call.prompt.may_call_tools else {})
        dropped = [name for name in names if wanted[name] is not None and getattr(sent, name) is None]
        dropped += [name for name in route.parameters["params"] if name not in sent.params]
        if dropped:
            instead = " The schema is in the prompt instead." if "response_format" in dropped else ""
            message = f"{route} does not take {quoted_list(dropped)}, so the request went without.{instead}"
            self._call.warn_once("parameter_dropped", message)

    def _warn_if_prompt_was_cut(self, reply: Reply) -> None:
        call, characters = self._call, len(self._call.request.prompt)
        counted = reply.usage.prompt_tokens if reply.usage else 0
        if (cached := reply.cached_tokens + reply.cache_write_tokens) > counted:
            counted += cached  # This server counts them apart.
        if characters > LONG_PROMPT_CHARACTERS and 0 < counted < characters / MOST_CHARACTERS_PER_TOKEN:
            call.warn_once(
                "prompt_truncated",
                f"{call.route} counted only {counted:,} tokens in a prompt of {characters:,} characters for step "
                f'"{call.visit.step.id}", so it probably dropped most of it. Raise the server\'s context length '
                "(OLLAMA_CONTEXT_LENGTH in Ollama), or shorten the prompt.",
            )


def _unstreamed(reply: Reply) -> int:
    """The characters that the model wrote besides its text."""
    return len(reply.refusal or "") + sum(len(call.name) + len(call.arguments) for call in reply.tool_calls)


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)
