"""One node's call, attempt by attempt, as events."""

import asyncio
import random
from decimal import Decimal
from typing import Any

from runtime.engine.billing import Route, cut_attempt, rounded
from runtime.engine.live_log import LiveLog, Stream
from runtime.engine.prompts import Prompt
from runtime.engine.state import Attempt, Node, Visit
from runtime.events import Divergence, NodeComplete, NodeFailed, NodeStart, Token
from runtime.providers.port import ProviderError, Reply, Usage

MAX_ATTEMPTS = 3
FIRST_BACKOFF_SECONDS = 0.5


class NodeCall:
    def __init__(self, log: LiveLog, visit: Visit, node: Node, route: Route, prompt: Prompt) -> None:
        self._log, self._node, self._prompt = log, node, prompt
        self.visit, self.route = visit, route
        self.worst_case = route.worst_case(prompt.text)
        self._place = visit.place | {"node_number": node.number}

    def start(self) -> None:
        route = self.route
        self._log.emit(
            NodeStart(
                **self._place,
                attempt=self._node.attempts + 1,
                provider=route.provider_name,
                model=route.model,
                max_tokens=route.max_tokens,
                temperature=route.temperature,
                worst_case_usd=self.worst_case,
                messages=self._prompt.messages,
                fields=self._prompt.fields,
            )
        )

    async def attempt(self) -> float | None:
        """Ask the provider once. Returns how long to wait before asking again, or None when the node has ended."""
        self.start()
        if self.route.provider is None:
            self.fail(
                f'The provider "{self.route.provider_name}" is not set up any more. Fork the run on another model.'
            )
            return None
        clock = asyncio.get_running_loop().time
        stream, started = Stream(self._log, self._place, self._node.attempts), clock()
        try:
            reply = await self.route.provider.complete(self.route.call(self._prompt.text), stream)
        except ProviderError as error:
            backoff = self._backoff(error)
            self.fail(str(error), streamed=stream.characters, backoff=backoff)
            return backoff
        self._complete(
            **self._bill(reply, stream),
            output=stream.output,
            finish_reason=reply.finish_reason,
            duration_ms=_milliseconds(clock() - started),
            first_token_ms=stream.first_token_at and _milliseconds(stream.first_token_at - started),
        )
        return None

    def answer(self, output: str, *, finish_reason: str = "stop", reused: bool = False) -> None:
        """Run the node with no provider, at no cost."""
        self.start()
        if output:
            self._log.emit(Token(**self._place, attempt=self._node.attempts, channel="output", text=output))
        free = {"usage": Usage(), "cost_usd": Decimal(0), "duration_ms": 0, "first_token_ms": None}
        self._complete(**free, output=output, finish_reason=finish_reason, reused=reused)

    def fail(self, message: str, *, streamed: int = 0, backoff: float | None = None) -> None:
        """End the attempt, and with no `backoff` the node."""
        route = self.route
        attempt = Attempt(route.provider_name, route.model, route.max_tokens, len(self._prompt.text), streamed)
        retry_in_ms = None if backoff is None else _milliseconds(backoff)
        why = {"cause": "provider", "message": message, "retry_in_ms": retry_in_ms}
        self._log.emit(cut_attempt(self.visit, self._node, route, attempt, **why))
        if backoff is None:
            self._log.emit(NodeFailed(**self._place, message=message))

    def cut_off_in_the_recording(self) -> Divergence:
        return Divergence(
            step_id=self.visit.step.id, node_number=self._node.number, recorded=None, actual=self._prompt.text
        )

    def _backoff(self, error: ProviderError) -> float | None:
        failures = self._node.failed_attempts
        if not error.retryable or failures + 1 >= MAX_ATTEMPTS:
            return None
        if error.retry_after is not None:
            return error.retry_after
        return FIRST_BACKOFF_SECONDS * (1 << failures) * random.uniform(0.75, 1.25)

    def _bill(self, reply: Reply, stream: Stream) -> dict[str, Any]:
        usage = reply.usage or self.route.estimate(len(self._prompt.text), stream.characters)
        reported = reply.reported_cost
        cost = self.route.price(usage, reply.cached_tokens) if reported is None else rounded(reported)
        return {"usage": usage, "cost_usd": cost, "estimated": reply.estimated or reply.usage is None}

    def _complete(self, **outcome: Any) -> None:
        names = {"provider": self.route.provider_name, "model": self.route.model}
        self._log.emit(NodeComplete(**self._place, **names, **outcome, attempts=self._node.attempts))


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)
