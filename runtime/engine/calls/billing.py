"""Where a step's calls go, what a call may cost, and what it did."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from math import ceil
from typing import Any, Literal, cast

from runtime.engine.calls.settings import settings_of
from runtime.engine.slates.files import CHARACTERS_PER_TOKEN
from runtime.engine.state import Node, RunState, Visit
from runtime.engine.state.log import Log
from runtime.engine.steps.prompts import Prompt
from runtime.events import AttemptEnded
from runtime.ladder.matching import JsonSchema
from runtime.providers.catalog import Catalog
from runtime.providers.port import Call, PlanningProvider, Provider, Usage
from runtime.providers.presets import DEFAULT_OUTPUT_LIMIT
from runtime.wire import as_json

CHAT_TEMPLATE_TOKENS = 64
TOOL_TEMPLATE_TOKENS = 600
# Fine enough for one token of the cheapest model, and coarse enough to survive a JSON number exactly.
SMALLEST_AMOUNT = Decimal("1e-10")


@dataclass(frozen=True, slots=True)
class Route:
    """Where a step's calls go. `provider` is None when none of that name is set up any more."""

    provider_name: str
    provider: Provider | None
    model: str
    max_tokens: int
    """0 for a step that calls no model."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of its calls."""

    def __str__(self) -> str:
        return f"{self.provider_name}:{self.model}"

    def request(self, prompt: Prompt) -> Call:
        parameters = {**self.parameters, "tools": prompt.tools}
        if prompt.may_call_tools:  # On many servers a response format would leave no way to call one.
            parameters["response_format"] = None
        return Call.of(self.model, prompt.messages, max_tokens=self.max_tokens, **parameters, may_change=False)

    def adapt(self, request: Call) -> Call:
        """A provider that cannot say what it takes may know nothing of response formats."""
        if planner := _as_planner(self.provider):
            return planner.adapt(request)
        return request.with_schema_in_prompt()

    def price(self, usage: Usage, cached_tokens: int = 0) -> Decimal | None:
        price = self.provider.price(self.model, usage, cached_tokens) if self.provider else None
        return None if price is None else rounded(price)

    def worst_case(self, request: Call) -> Decimal | None:
        """No tokenizer makes more tokens than there are bytes."""
        if not self.max_tokens:
            return Decimal(0)
        size = len(request.with_schema_in_prompt().prompt.encode())
        if extras := [*request.tools, *(message.reasoning for message in request.conversation if message.reasoning)]:
            size += len(as_json(extras).encode()) + TOOL_TEMPLATE_TOKENS
        usage = Usage.of(size + CHAT_TEMPLATE_TOKENS * max(1, len(request.conversation)), self.max_tokens)
        if (planner := _as_planner(self.provider)) and (price := planner.highest_price(self.model, usage)):
            return rounded(price)
        return self.price(usage)

    def estimate(self, prompt_characters: int, reply_characters: int) -> Usage:
        prompt, reply = (ceil(count / CHARACTERS_PER_TOKEN) for count in (prompt_characters, reply_characters))
        return Usage.of(prompt, min(reply, self.max_tokens))


def rounded(amount: Decimal) -> Decimal:
    return amount.quantize(SMALLEST_AMOUNT)


def route_of(state: RunState, visit: Visit, catalog: Catalog, quota_left: Decimal | None = None) -> Route:
    if not visit.step.calls_model:
        names = {"code": ("sandbox", "python"), "tool": ("tool", visit.step.tool or ""), "ask": ("person", "answer")}
        return Route(names[visit.kind][0], None, names[visit.kind][1], 0)
    settings, output = settings_of(state, visit.step), visit.step.output
    name, _, model = (settings.model or "").partition(":")
    provider = catalog.providers.get(name)
    parameters: dict[str, Any] = {
        "temperature": settings.temperature,
        "reasoning_effort": settings.reasoning_effort,
        "params": settings.params,
        "response_format": output and _response_format(output.json_schema),
        "limit": "given" if settings.max_tokens else "default",
    }
    limit = settings.max_tokens or (
        _affordable_limit(state, provider, model, quota_left) if provider else DEFAULT_OUTPUT_LIMIT
    )
    return Route(name, provider, model, limit, parameters)


def _as_planner(provider: Provider | None) -> PlanningProvider | None:
    """By its class, where Python remembers the answer. `isinstance` would inspect the protocol for every call."""
    return cast(PlanningProvider, provider) if issubclass(type(provider), PlanningProvider) else None


def _response_format(schema: JsonSchema) -> dict[str, Any]:
    return {"type": "json_schema", "json_schema": {"name": "output", "schema": {} if schema is True else schema}}


def _affordable_limit(state: RunState, provider: Provider, model: str, quota_left: Decimal | None) -> int:
    """The provider's default, lowered where reserving it for each node would stall the step or end the run."""
    limit = provider.output_limit
    if limit <= DEFAULT_OUTPUT_LIMIT or not (price := provider.price(model, Usage.of(0, limit))):
        return limit
    nodes = state.instance.open.width if state.instance.open else 1
    left = state.ceilings.max_spend - state.spend.toward_ceiling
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
        kind=visit.kind,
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
