"""From the calls that a node's last reply asked for to their results, each at most once if it has effects."""

import time
from typing import Any

from runtime import events as ev
from runtime.engine.flow.endings import CeilingHit, tool_ceiling
from runtime.engine.ports import Debugger, Resources
from runtime.engine.state import Node, ToolUse, Visit
from runtime.engine.state.live_log import LiveLog
from runtime.engine.state.log import Log
from runtime.engine.tools.local import LocalTools, outcome_of
from runtime.engine.tools.reuse import call_key
from runtime.engine.tools.specs import CODE_SCHEMA, argument_error, function_name, offered
from runtime.events.requests import ToolReason
from runtime.ladder import suggest
from runtime.ladder.tools import PURE_TOOLS, SANDBOX_TOOLS
from runtime.ladder.wording import quote
from runtime.tools.port import OutcomeUnknownError, Toolbox, ToolRules, ToolSpec, ToolUnavailableError
from runtime.tools.python import PythonSandbox

_LOCAL_RULES = ToolRules(read_only=True)
"""What stays inside a node can always be done again."""
_INTERRUPTED = "The studio stopped while this call was running."
_SIMULATED = "This is an experiment, so the call was not run and had no effect."


class ToolEvents:
    """Writes the events of one tool call."""

    def __init__(self, log: Log, visit: Visit, node: Node, use: ToolUse) -> None:
        self._log, self._use = log, use
        self.key = call_key(log.state, visit, node, use)
        self._place: dict[str, Any] = visit.place | {"node_number": node.number, "turn": node.turn - 1}
        self._place |= {"call_id": use.asked.call_id, "tool": use.asked.tool}

    def start(self, arguments: Any, *, has_effects: bool = False) -> None:
        attempt = self._use.started.attempt + 1 if self._use.started else 1
        self._log.emit(
            ev.ToolCall(**self._place, key=self.key, arguments=arguments, attempt=attempt, has_effects=has_effects)
        )

    def finish(self, outcome: ev.ToolOutcome, **details: Any) -> None:
        if not self._use.started:
            self.start(outcome.arguments)
        self._log.emit(ev.ToolResult(**self._place, **dict(outcome), **details, key=self.key))

    def refuse(self, why: str, by: str | None = None) -> None:
        self.finish(ev.ToolOutcome(arguments=self._use.arguments, output=why, is_error=True, not_run=True, by=by))

    def ask(self, reason: ToolReason, spec: ToolSpec | None, message: str | None = None) -> None:
        about = {"description": spec.description, "input_schema": spec.input_schema} if spec else {}
        details = {"kind": "tool", "arguments": self._use.arguments, "reason": reason, "message": message}
        self._log.emit(ev.RequestOpened(**self._place, **about, **details, request_id=self._log.state.next_request_id))


class ToolCalls:
    """For one node. Its calls run one after another, in the order in which the reply asked for them."""

    def __init__(
        self,
        log: LiveLog,
        visit: Visit,
        node: Node,
        toolbox: Toolbox,
        debugger: Debugger,
        sandbox: PythonSandbox,
        resources: Resources,
    ) -> None:
        self._log, self._state, self._visit, self._node = log, log.state, visit, node
        self._toolbox, self._debugger = toolbox, debugger
        self._local = LocalTools(log.state, visit, node, sandbox, resources)
        self._specs = offered(log.state, visit.step)
        if code := visit.step.code_execution:
            self._specs[code.runtime] = ToolSpec(name=code.runtime, input_schema=CODE_SCHEMA)
        self.ceiling: CeilingHit | None = None

    async def resolve(self) -> None:
        """Give each call a result or a request, unless a ceiling or the end of a recording prevents it."""
        for use in self._node.turns[-1].uses:
            if use.result is None and not any(each.call_id == use.asked.call_id for each in self._node.requests):
                if self._state.log_is_full or self._hits_ceiling(use):
                    return
                await self._resolve(use, ToolEvents(self._log, self._visit, self._node, use))

    async def _resolve(self, use: ToolUse, events: ToolEvents) -> None:
        tool, spec = use.asked.tool, self._specs.get(use.asked.tool)
        # Behind an open request, a call may open a request of its own, but must not run yet.
        must_wait = bool(self._node.requests)
        if use.may_have_had_effect and not use.approved:
            return events.ask("outcome_unknown", spec, _INTERRUPTED)
        if error := self._error_in(use):
            return events.refuse(error)
        stops = not (use.approved or use.started) and self._debugger.stops_at_tools(self._state, self._visit)
        if recorded := self._recorded(use, events.key):
            if stops:
                return events.ask("breakpoint", spec)
            return None if must_wait else events.finish(recorded, reused=True)
        if tool not in PURE_TOOLS and not self._debugger.may_run_tool(self._visit, self._node, use):
            return None
        try:
            rules = await self._rules(tool)
        except ToolUnavailableError as unavailable:
            return None if must_wait else self._not_sent(events, spec, unavailable, again=use.may_have_had_effect)
        warning = self._why_may_have_run(use, events.key)
        reason = self._why_ask(use, rules, warning) or ("breakpoint" if stops else None)
        if self._debugger.simulates_tools and (reason or not rules.read_only):
            return events.finish(ev.ToolOutcome(arguments=use.arguments, output=_SIMULATED, not_run=True))
        if reason:
            if self._debugger.can_ask:
                return events.ask(reason, spec, warning)
            return events.refuse("This call needs a person's approval, which a replay cannot wait for. It was not run.")
        return None if must_wait or self._hits_ceiling(use) else await self._run(use, events, rules)

    @staticmethod
    def _not_sent(events: ToolEvents, spec: ToolSpec | None, error: Exception, *, again: bool) -> None:
        if again:
            return events.ask("outcome_unknown", spec, f"It could not be run again. {error}")
        return events.refuse(str(error))

    def _why_may_have_run(self, use: ToolUse, key: str) -> str | None:
        """Why the same call may already have had its effect."""
        if key in self._state.unknown_outcomes:
            return "The original run started this call and never got its result, so it may have had its effect."
        state, visit = self._state, self._visit
        for made in state.instance.effects if state.instance.retried else ():
            is_earlier_try = made.step_id == visit.step.id and made.visit != visit.number
            if is_earlier_try and (made.tool, made.arguments) == (use.asked.tool, use.arguments):
                return "The step is running again after trouble, and it made this same call before."
        for earlier in self._node.tool_uses:
            was_rejected = (
                earlier.may_have_had_effect and earlier.result and earlier.result.by and earlier.result.is_error
            )
            if was_rejected and (earlier.asked.tool, earlier.arguments) == (use.asked.tool, use.arguments):
                return "The model repeats a call whose outcome is unknown, and which may have had its effect."
        return None

    def _hits_ceiling(self, use: ToolUse) -> bool:
        self.ceiling = None if use.started else tool_ceiling(self._state, self._visit)
        return self.ceiling is not None

    def _error_in(self, use: ToolUse) -> str | None:
        tool, function = use.asked.tool, use.asked.function
        if function is None and tool in PURE_TOOLS:
            return None
        if tool not in self._specs:
            return f"There is no tool {quote(tool)}.{suggest(tool, map(function_name, self._specs))}"
        return argument_error(self._specs[tool].input_schema, use.arguments)

    def _recorded(self, use: ToolUse, key: str) -> ev.ToolOutcome | None:
        if use.started or use.arguments != use.asked.arguments:
            return None
        recorded = self._debugger.recorded_result(self._state, key)
        # A slate may have been edited since, so these run again, unless a person answered or changed the call.
        if recorded and use.asked.tool in PURE_TOOLS and not recorded.by and recorded.arguments == use.arguments:
            return None
        return recorded

    async def _rules(self, tool: str) -> ToolRules:
        if tool in ("bash", "node") and not self._toolbox.allows_shell:
            raise ToolUnavailableError(f"The {tool} sandbox is turned off.")
        return _LOCAL_RULES if tool in (*PURE_TOOLS, *SANDBOX_TOOLS) else await self._toolbox.rules(tool)

    def _why_ask(self, use: ToolUse, rules: ToolRules, warning: str | None) -> ToolReason | None:
        if use.approved not in (None, "breakpoint") or (use.started and rules.read_only):
            return None
        if not rules.read_only and (self._state.is_fork or not self._debugger.can_ask):
            return "new_in_fork"
        return "confirm" if rules.needs_confirming or self._visit.step.confirm or warning else None

    async def _run(self, use: ToolUse, events: ToolEvents, rules: ToolRules) -> None:
        tool, arguments, again = use.asked.tool, use.arguments, use.may_have_had_effect
        events.start(arguments, has_effects=not rules.read_only)
        if tool not in PURE_TOOLS:
            await self._log.committed()  # After a crash, the log must show that the tool may have run.
        started = time.monotonic()
        try:
            if rules is _LOCAL_RULES:
                outcome = await self._local.run(use)
            else:
                assert isinstance(arguments, dict)
                outcome = outcome_of(await self._toolbox.call(tool, arguments), arguments)
        except ToolUnavailableError as error:
            return self._not_sent(events, self._specs.get(tool), error, again=again)
        except OutcomeUnknownError as error:
            if not rules.read_only:
                return events.ask("outcome_unknown", self._specs.get(tool), str(error))
            outcome = ev.ToolOutcome(arguments=arguments, output=str(error), is_error=True)
        events.finish(outcome, duration_ms=round((time.monotonic() - started) * 1000))
        if not rules.read_only:
            self._log.commit_soon()  # Until then, a crash would leave its outcome unknown.
        return None
