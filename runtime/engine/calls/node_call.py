"""One turn of one node, and the events that record it."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, Literal

from runtime.engine.calls.billing import Route, cut_attempt
from runtime.engine.state import Node, Visit
from runtime.engine.state.live_log import LiveLog, Stream
from runtime.engine.steps.prompts import Prompt
from runtime.events import Message, NodeComplete, NodeFailed, NodeStart, RunError, Token, TurnComplete
from runtime.providers.endings import ReplyEnding
from runtime.providers.port import Usage


class NodeCall:
    """A source of replies reads `request`, and writes each attempt with `start` and then `complete` or `fail`."""

    def __init__(self, log: LiveLog, visit: Visit, node: Node, route: Route, prompt: Prompt) -> None:
        self.log, self.visit, self.node, self.route = log, visit, node, route
        self.request = route.request(prompt, node)
        self.worst_case = route.worst_case(self.request)
        self.objection: str | None = None
        """Set by a source that leaves the call unanswered because the host objects to it."""
        self._prompt = prompt
        self._place = visit.place | {"node_number": node.number, "turn": node.turn}

    def reroute(self, route: Route) -> None:
        """Take today's provider, output limit and price. The same provider is not sent what it has refused."""
        if route.provider is self.route.provider:
            self.request = replace(self.request, max_tokens=route.max_tokens)
        else:
            self.request = route.request(self._prompt, self.node)
        self.route, self.worst_case = route, route.worst_case(self.request)

    def start(self) -> Stream:
        request = self.request
        self.log.emit(
            NodeStart(
                **self._place,
                attempt=self.node.attempts + 1,
                provider=self.route.provider_name,
                model=request.model,
                max_tokens=request.max_tokens,
                max_tokens_sent=request.limit != "unsent",
                temperature=request.temperature,
                worst_case_usd=self.worst_case,
                messages=list(request.messages),
                fields=self._prompt.fields,
                response_format=request.response_format,
                tools=request.tools,
            )
        )
        return Stream(self.log, self._place, self.node.attempts)

    def complete(self, *, follow_up: Sequence[Message] = (), **reply: Any) -> None:
        """End the node with the fields of a `ModelReply`. With a `follow_up`, it takes another turn instead."""
        reply |= {"provider": self.route.provider_name, "model": self.route.model, "attempts": self.node.attempts}
        if follow_up:
            self.log.emit(TurnComplete(**self._place, **reply, follow_up=list(follow_up)))
        else:
            self.log.emit(end := NodeComplete(**self._place, **reply))
            self._warn_of(end.ending)

    def answer_for_free(self, output: str, **reply: Any) -> None:
        """A whole attempt with no provider."""
        self.start()
        if output:
            self.log.emit(Token(**self._place, attempt=self.node.attempts, channel="output", text=output))
        self.complete(**reply, output=output, usage=Usage(), cost_usd=Decimal(0), duration_ms=0, first_token_ms=None)

    def fail(self, message: str, *, retry_in_ms: int | None = None, **details: Any) -> None:
        """End the attempt, and with no `retry_in_ms` the node."""
        self.log.emit_tokens()  # They are the estimate of what the attempt cost.
        why = {"cause": "provider", "message": message, "retry_in_ms": retry_in_ms}
        self.log.emit(cut_attempt(self.visit, self.node, self.route, **why, **details))
        if retry_in_ms is None:
            self.log.emit(NodeFailed(**self._place, message=message))

    def warn_once(self, code: Literal["parameter_dropped", "prompt_truncated"], message: str) -> None:
        """For what is the same in each of a step's calls."""
        if (code, self.visit.step.id) not in self.log.state.reported:
            self.log.emit(RunError(**self.visit.place, message=message, code=code, non_fatal=True))

    def _warn_of(self, ending: ReplyEnding) -> None:
        if ending == "whole":
            return
        node = f'Node {self.node.number} of step "{self.visit.step.id}"'
        about = self.visit.place | {"node_number": self.node.number, "non_fatal": True}
        if ending == "empty":
            self.log.emit(RunError(**about, code="empty_output", message=f"{node} gave an empty output."))
        else:
            cause = "at the output limit. Raise maxTokens" if ending == "cut" else "by the provider"
            self.log.emit(RunError(**about, code="truncated", message=f"{node} was cut off {cause}."))
