"""Which model a step calls, what a call may cost, and what it did."""

from dataclasses import dataclass
from decimal import Decimal
from math import ceil
from typing import Any, Literal

from runtime.engine.slates.files import CHARACTERS_PER_TOKEN
from runtime.engine.state import Node, RunState, Visit
from runtime.engine.state.log import Log
from runtime.engine.steps.prompts import Prompt
from runtime.events import AttemptEnded, Override
from runtime.providers.catalog import Catalog
from runtime.providers.port import Call, PlanningProvider, Provider, Usage
from runtime.providers.presets import DEFAULT_OUTPUT_LIMIT

CHAT_TEMPLATE_TOKENS = 64
# Fine enough for one token of the cheapest model, and coarse enough to survive a JSON number exactly.
SMALLEST_AMOUNT = Decimal("1e-10")
NO_OVERRIDE = Override()


@dataclass(frozen=True, slots=True)
class Route:
    """Where a step's calls go. `provider` is None when none of that name is set up any more."""

    provider_name: str
    provider: Provider | None
    model: str
    max_tokens: int
    temperature: float | None = None
    limit: Literal["given", "default"] = "given"

    def __str__(self) -> str:
        return f"{self.provider_name}:{self.model}"

    def request(self, prompt: Prompt, node: Node) -> Call:
        """What the node sends at its current turn."""
        messages = prompt.messages + node.conversation
        settings = {"max_tokens": self.max_tokens, "temperature": self.temperature, "limit": self.limit}
        return Call.of(self.model, messages, **settings, may_change=False)

    def adapt(self, request: Call) -> Call:
        return self.provider.adapt(request) if isinstance(self.provider, PlanningProvider) else request

    def price(self, usage: Usage, cached_tokens: int = 0) -> Decimal | None:
        price = self.provider.price(self.model, usage, cached_tokens) if self.provider else None
        return None if price is None else rounded(price)

    def worst_case(self, request: Call) -> Decimal | None:
        """No tokenizer makes more tokens than there are bytes."""
        usage = Usage.of(len(request.prompt.encode()) + CHAT_TEMPLATE_TOKENS, self.max_tokens)
        if isinstance(self.provider, PlanningProvider) and (price := self.provider.highest_price(self.model, usage)):
            return rounded(price)
        return self.price(usage)

    def estimate(self, prompt_characters: int, reply_characters: int) -> Usage:
        prompt, reply = (ceil(count / CHARACTERS_PER_TOKEN) for count in (prompt_characters, reply_characters))
        return Usage.of(prompt, min(reply, self.max_tokens))


def rounded(amount: Decimal) -> Decimal:
    return amount.quantize(SMALLEST_AMOUNT)


def settings_of(state: RunState, visit: Visit) -> Override:
    """What the caller asked of this step's calls. No default is filled in, since defaults change between releases."""
    options = state.options
    overrides = options.overrides if state.instance.program.id == state.top.program.id else {}
    override = overrides.get(visit.step.id) or overrides.get(visit.group_id or "", NO_OVERRIDE)
    return Override.model_construct(
        model=override.model or options.model,
        max_tokens=override.max_tokens or options.max_tokens,
        temperature=options.temperature if override.temperature is None else override.temperature,
    )


def route_of(state: RunState, visit: Visit, catalog: Catalog, quota_left: Decimal | None = None) -> Route:
    settings = settings_of(state, visit)
    name, _, model = (settings.model or "").partition(":")
    provider = catalog.providers.get(name)
    if settings.max_tokens:
        return Route(name, provider, model, settings.max_tokens, settings.temperature)
    limit = _affordable_limit(state, provider, model, quota_left) if provider else DEFAULT_OUTPUT_LIMIT
    return Route(name, provider, model, limit, settings.temperature, "default")


def _affordable_limit(state: RunState, provider: Provider, model: str, quota_left: Decimal | None) -> int:
    """The provider's default, lowered where reserving it for each node would stall the step or end the run."""
    limit = provider.output_limit
    if limit <= DEFAULT_OUTPUT_LIMIT or not (price := provider.price(model, Usage.of(0, limit))):
        return limit
    members = state.instance.open.members if state.instance.open else []
    nodes = sum(node.status in ("waiting", "streaming") for member in members for node in member.nodes.values())
    left = state.ceilings.max_spend - state.spend.priced
    if quota_left is not None:
        left = min(left, quota_left)
    share = left / max(nodes, 1) / 2  # The other half is for the prompt.
    return max(DEFAULT_OUTPUT_LIMIT, min(limit, int(limit * share / price)))


def cut_attempt(visit: Visit, node: Node, route: Route, **details: Any) -> AttemptEnded:
    """The bill of an attempt that gave no output: as in `details`, or else an estimate of what it streamed."""
    attempt = node.in_flight
    assert attempt is not None
    billed = attempt.streamed_characters > 0
    usage = route.estimate(attempt.prompt_characters, attempt.streamed_characters) if billed else Usage()
    estimate = {"usage": usage, "cost_usd": route.price(usage) if billed else Decimal(0), "estimated": billed}
    return AttemptEnded(
        **visit.place,
        **estimate | details,
        node_number=node.number,
        turn=node.turn,
        provider=route.provider_name,
        model=route.model,
        attempts=node.attempts,
    )


def close_attempts(log: Log, catalog: Catalog, cause: Literal["aborted", "crash"]) -> None:
    """Bill whatever is still in flight."""
    message = "The run was ended during this call." if cause == "aborted" else "The process stopped during this call."
    visit = log.state.instance.open
    for member in visit.members if visit else ():
        for node in member.nodes.values():
            if attempt := node.in_flight:
                route = Route(
                    attempt.provider, catalog.providers.get(attempt.provider), attempt.model, attempt.max_tokens
                )
                log.emit(cut_attempt(member, node, route, cause=cause, message=message))
