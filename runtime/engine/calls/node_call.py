"""One turn of one node, and the events that record it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any, Literal

from runtime.engine.calls.billing import Route, cut_attempt
from runtime.engine.calls.structured import check_reply, repair_request
from runtime.engine.ports import Resources
from runtime.engine.state import Node, Visit
from runtime.engine.state.live_log import LiveLog, Stream
from runtime.engine.state.log import T
from runtime.engine.steps.effort import off_the_loop
from runtime.engine.steps.prompts import Prompt
from runtime.engine.tools import parsing
from runtime.events import (
    Message,
    ModelReply,
    NodeComplete,
    NodeFailed,
    NodeOrigin,
    NodeStart,
    RunError,
    Token,
    TurnComplete,
)
from runtime.ladder.matching import json_effort
from runtime.providers.endings import ending_of
from runtime.providers.port import FunctionCall, JsonObject, Usage

_FREE: dict[str, Any] = {"usage": Usage(), "cost_usd": Decimal(0), "first_token_ms": None}


class NodeCall:
    """A source of replies reads `request`, and writes each attempt with `start` and then `complete` or `fail`."""

    def __init__(
        self, log: LiveLog, visit: Visit, node: Node, route: Route, prompt: Prompt, resources: Resources
    ) -> None:
        self.log, self.visit, self.node, self.route = log, visit, node, route
        self.request = route.request(prompt)
        self.worst_case = route.worst_case(self.request)
        self.blocked_reason: str | None = None
        """Set by a source that leaves the call unanswered because the host has blocked it."""
        self.share_key: str | None = None
        """Set by a source that wants the reply to be found again."""
        self.prompt, self._resources = prompt, resources
        self._place = visit.place | {"node_number": node.number, "turn": node.turn}

    def reroute(self, route: Route) -> None:
        """Take today's provider, output limit and price. The same provider is not sent what it has refused."""
        if route.provider is self.route.provider:
            self.request = replace(self.request, max_tokens=route.max_tokens)
        else:
            self.request = route.request(self.prompt)
        self.route, self.worst_case = route, route.worst_case(self.request)

    def start(self) -> Stream:
        request = self.request
        self.log.emit(
            NodeStart(
                **self._place,
                attempt=self.node.attempts + 1,
                kind=self.visit.kind,
                provider=self.route.provider_name,
                model=request.model,
                max_tokens=request.max_tokens,
                max_tokens_sent=request.limit != "unsent",
                temperature=request.temperature,
                reasoning_effort=request.reasoning_effort,
                params=request.params,
                worst_case_usd=self.worst_case,
                messages=list(request.messages),
                fields=self.prompt.fields,
                response_format=request.response_format,
                schema_in_prompt=self.visit.step.output is not None and request.response_format is None,
                tools=request.tools,
            )
        )
        return Stream(self.log, self._place, self.node.attempts)

    async def complete(
        self,
        output: str,
        function_calls: Sequence[FunctionCall] = (),
        reasoning: JsonObject | None = None,
        **reply: Any,
    ) -> None:
        """End the turn with the fields of a `ModelReply`. Tool calls, or JSON that needs repair, lead to another."""
        reply |= self._place | {"provider": self.route.provider_name, "model": self.route.model}
        reply |= {"attempts": self.node.attempts, "kind": self.visit.kind, "share_key": self.share_key}
        # A call that was cut off may look whole, and must not run.
        is_cut = ending_of(reply["finish_reason"], output) == "cut"
        if not is_cut and (calls := await self._tool_calls_in(output, function_calls)):
            if self.prompt.may_call_tools:
                asked = parsing.numbered(self.log.state, calls)
                return self.log.emit(
                    TurnComplete(**reply, output=output, follow_up=[], tool_calls=asked, reasoning=reasoning)
                )
            step = self.visit.step
            self.warn_once("rounds", f'Step "{step.id}" still called a tool after its maxRounds ({step.rounds}).')
        wanted = None if self.log.state.options.dry_run else self.visit.step.output
        if wanted is None:
            return self._end(NodeComplete(**reply, output=output))
        schema = wanted.json_schema
        checked = await self._compute(partial(check_reply, output, schema), json_effort(len(output), schema))
        if checked.violation is None:
            raw = None if checked.output == output else output
            return self._end(NodeComplete(**reply, output=checked.output, reply=raw))
        if sum(not turn.uses for turn in self.node.turns) < wanted.retries:
            follow_up = [Message(content=repair_request(checked.violation))]
            return self.log.emit(TurnComplete(**reply, output=output, follow_up=follow_up))
        self.log.emit(last := TurnComplete(**reply, output=output, follow_up=[]))
        hint = " It was cut off, so raise maxTokens." if last.ending == "cut" else ""
        message = f"The reply does not satisfy the step's output schema: {checked.violation}.{hint}"
        return self.log.emit(NodeFailed(**self._place, message=message))

    async def answer_for_free(self, output: str, **reply: Any) -> None:
        """A whole attempt with no provider."""
        self.start()
        await self.complete_for_free(output, **reply)

    async def repeat(self, reply: ModelReply, **details: Any) -> None:
        """A whole attempt that gives what the model said in another run."""
        if isinstance(reply, TurnComplete) and reply.tool_calls:
            functions = [asked.function for asked in reply.tool_calls if asked.function]
            details |= {"function_calls": functions, "reasoning": reply.reasoning}
        said = reply.reply if isinstance(reply, NodeComplete) and reply.reply else reply.output
        await self.answer_for_free(said, finish_reason=reply.finish_reason, reused=True, **details)

    async def complete_for_free(self, output: str, duration_ms: int = 0, **reply: Any) -> None:
        if output:
            self.log.emit(Token(**self._place, attempt=self.node.attempts, channel="output", text=output))
        await self.complete(output, **reply, **_FREE, duration_ms=duration_ms)

    async def reject(self, reason: str, withheld: tuple[NodeOrigin, ...]) -> None:
        """For an ask step. The reason is not streamed, since a client would take that for the answer."""
        self.start()
        await self.complete(reason, **_FREE, duration_ms=0, finish_reason="stop", rejected=True, withheld=withheld)

    def fail(self, message: str, *, retry_in_ms: int | None = None, **details: Any) -> None:
        """End the attempt, and with no `retry_in_ms` the node."""
        self.log.emit_tokens()  # They are the estimate of what the attempt cost.
        why = {"cause": "provider", "message": message, "retry_in_ms": retry_in_ms}
        self.log.emit(cut_attempt(self.visit, self.node, self.route, **why, **details))
        if retry_in_ms is None:
            self.log.emit(NodeFailed(**self._place, message=message))

    def warn_once(self, code: Literal["parameter_dropped", "prompt_truncated", "rounds"], message: str) -> None:
        """For what is the same in each of a step's calls."""
        if (code, self.visit.step.id) not in self.log.state.reported:
            self.log.emit(RunError(**self.visit.place, message=message, code=code, non_fatal=True))

    async def _tool_calls_in(self, output: str, function_calls: Sequence[FunctionCall]) -> list[parsing.ParsedCall]:
        step = self.visit.step
        if step.tool_keys:
            effort = json_effort(len(output), parsing.request_match(step))
            return await self._compute(partial(parsing.calls_in_text, step, output), effort)
        return parsing.function_calls(self.log.state, step, self.node, function_calls) if function_calls else []

    async def _compute(self, work: Callable[[], T], effort: float) -> T:
        return await off_the_loop(self._resources, work, effort)

    def _end(self, end: NodeComplete) -> None:
        self.log.emit(end)
        if (ending := end.ending) == "whole":
            return
        node = f'Node {self.node.number} of step "{self.visit.step.id}"'
        about = self.visit.place | {"node_number": self.node.number, "non_fatal": True}
        if ending == "empty":
            self.log.emit(RunError(**about, code="empty_output", message=f"{node} gave an empty output."))
        else:
            cause = "at the output limit. Raise maxTokens" if ending == "cut" else "by the provider"
            self.log.emit(RunError(**about, code="truncated", message=f"{node} was cut off {cause}."))
