"""A step's calls: its nodes at once or one after another, each for as many turns as it takes."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from runtime.engine.calls.billing import Route, route_of
from runtime.engine.calls.budget import call_ceiling, has_spare_call, overrun
from runtime.engine.calls.code import CodeReplies
from runtime.engine.calls.node_call import NodeCall
from runtime.engine.calls.questions import AskReplies
from runtime.engine.calls.replies import KeptReplies, ReplySource
from runtime.engine.calls.tool_step import ToolStepReplies
from runtime.engine.flow.endings import CeilingHit
from runtime.engine.ports import Debugger, Resources
from runtime.engine.state import Node, Visit
from runtime.engine.state.live_log import LiveLog
from runtime.engine.state.log import T, compute_here
from runtime.engine.steps.effort import prompts_may_be_slow
from runtime.engine.steps.fields import NoPromptError
from runtime.engine.steps.prompts import Prompt, Prompts, Skip
from runtime.engine.tools.conversation import prompt_at_turn
from runtime.engine.tools.tool_calls import ToolCalls
from runtime.events import NodeSkipped
from runtime.providers.catalog import Catalog
from runtime.tools.port import Toolbox
from runtime.tools.python import PythonSandbox

# Past either of these, calls start only as the process has room for them.
LARGE_PROMPT_CHARACTERS = 64_000
MANY_NODES = 50


async def together(work: list[Coroutine[Any, Any, None]]) -> None:
    if len(work) == 1:
        # With no task in between, a lone node's end shares a commit with its step's.
        return await work[0]
    async with asyncio.TaskGroup() as group:
        for coroutine in work:
            group.create_task(coroutine)
    return None


class StepCalls:
    """Makes the calls that the open step still owes. Afterwards its attributes say what, if anything, stopped them."""

    def __init__(
        self,
        log: LiveLog,
        catalog: Catalog,
        replies: ReplySource,
        resources: Resources,
        toolbox: Toolbox,
        debugger: Debugger,
    ) -> None:
        self._log, self._state, self._catalog, self._replies = log, log.state, catalog, replies
        self._resources, self._sandbox = resources, PythonSandbox()
        self._toolbox, self._debugger = toolbox, debugger
        self._spend_ceiling: CeilingHit | None = None
        self._is_crowded = False
        self._call_ceiling: CeilingHit | None = None
        self.blocked_reason: str | None = None
        self.prompt_errors: dict[str, str] = {}
        """By step, why its prompts could not be built."""

    @property
    def ceiling(self) -> CeilingHit | None:
        return self._spend_ceiling or overrun(self._state) or self._call_ceiling

    async def make(self, visit: Visit) -> None:
        self._is_crowded = sum(len(member.nodes) for member in visit.members) > MANY_NODES
        # No call is paid for in a group that is sure to hit the ceiling over a member's items.
        if short := next((each for each in visit.members if each.over_call_limit and each.itemized), None):
            return self._hit_call_ceiling(short)
        async with self._sandbox:
            await together([self._call_step(member) for member in visit.members])
        return None

    async def _call_step(self, visit: Visit) -> None:
        if visit.over_call_limit:
            return self._hit_call_ceiling(visit)
        step, slow = visit.step, prompts_may_be_slow(self._state, visit)
        route = route_of(self._state, visit, self._catalog)
        prompts = Prompts(self._state, visit, self._resources.compute if slow else compute_here)
        queue = deque([] if visit.is_held_up else visit.having("waiting"))

        async def build(work: Callable[[], T]) -> T | None:
            try:
                return await self._resources.in_thread(work) if slow else work()
            except NoPromptError as error:
                self.prompt_errors.setdefault(step.id, str(error))
                queue.clear()
                return None

        async def work_through_queue() -> None:
            """Stops at a node that is left unanswered, as at a ceiling."""
            while queue and (prompt := await build(partial(prompts.of, (node := queue.popleft()).number))):
                await self._call_node(visit, node, route, prompt)
                if node.status in ("waiting", "streaming") or visit.is_held_up:
                    break

        await build(prompts.check)
        at_once = 1 if step.type == "sequential" else min(step.concurrency, len(queue))
        return await together([work_through_queue() for _ in range(at_once)])

    async def _call_node(self, visit: Visit, node: Node, route: Route, prompt: Prompt | Skip) -> None:
        if isinstance(prompt, Skip):
            return self._log.emit(NodeSkipped(**visit.place, node_number=node.number, reason=prompt.reason))
        if prompt.size < LARGE_PROMPT_CHARACTERS and not self._is_crowded:
            return await self._take_turns(visit, node, route, prompt)
        async with self._resources.sending(prompt.size):
            await self._take_turns(visit, node, route, prompt)
            if prompt.size >= LARGE_PROMPT_CHARACTERS:
                await self._log.committed()  # Until then its events hold the prompt.
        return None

    async def _take_turns(self, visit: Visit, node: Node, route: Route, prompt: Prompt) -> None:
        state, step, replies = self._state, visit.step, self._replies_for(visit)
        tools, answered_turn = None, 0
        while node.status == "waiting" and node.turn > answered_turn and not state.log_is_full:
            if node.owes_tool_results:
                ports = self._toolbox, self._debugger, self._sandbox, self._resources
                tools = tools or ToolCalls(self._log, visit, node, *ports)
                await tools.resolve()
                self._call_ceiling = self._call_ceiling or tools.ceiling
                if node.owes_tool_results:
                    return None
            if step.calls_model and node.turn > 1 and not node.attempts and not has_spare_call(state):
                return self._hit_call_ceiling(visit)
            answered_turn = node.turn
            call = NodeCall(self._log, visit, node, route, prompt_at_turn(state, step, node, prompt), self._resources)
            self._spend_ceiling = await replies.answer(call) or self._spend_ceiling
            self.blocked_reason = call.blocked_reason or self.blocked_reason
        return None

    def _replies_for(self, visit: Visit) -> ReplySource:
        match visit.kind:
            case "code":
                return CodeReplies(self._sandbox, self._resources)
            case "tool":
                return KeptReplies(ToolStepReplies())
            case "ask":
                return KeptReplies(AskReplies(self._debugger))
        return self._replies

    def _hit_call_ceiling(self, visit: Visit) -> None:
        self._call_ceiling = self._call_ceiling or call_ceiling(self._state, visit)
