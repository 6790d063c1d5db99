"""A step's calls: its nodes at once or one after another, each for as many turns as it takes."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from runtime.engine.calls.billing import Route, route_of
from runtime.engine.calls.budget import call_ceiling, has_spare_call, overrun
from runtime.engine.calls.node_call import NodeCall
from runtime.engine.calls.replies import ReplySource
from runtime.engine.flow.endings import CeilingHit
from runtime.engine.ports import Resources
from runtime.engine.state import Node, Visit
from runtime.engine.state.live_log import LiveLog
from runtime.engine.steps.prompts import NoPromptError, Prompt, Skip, next_prompts
from runtime.events import NodeSkipped
from runtime.providers.catalog import Catalog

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

    def __init__(self, log: LiveLog, catalog: Catalog, replies: ReplySource, resources: Resources) -> None:
        self._log, self._state, self._catalog, self._replies = log, log.state, catalog, replies
        self._resources = resources
        self._spend_ceiling: CeilingHit | None = None
        self._is_crowded = False
        self._call_ceiling: CeilingHit | None = None
        self.objection: str | None = None
        self.prompt_errors: dict[str, str] = {}
        """By step, why its prompts could not be built."""

    @property
    def ceiling(self) -> CeilingHit | None:
        return self._spend_ceiling or overrun(self._state) or self._call_ceiling

    async def make(self, visit: Visit) -> None:
        self._is_crowded = sum(len(member.nodes) for member in visit.members) > MANY_NODES
        await together([self._call_step(member) for member in visit.members])

    async def _call_step(self, visit: Visit) -> None:
        if visit.over_call_limit:
            return self._hit_call_ceiling(visit)
        route = route_of(self._state, visit, self._catalog)
        try:
            while prompts := next_prompts(self._state, visit):
                await together([self._call_node(visit, visit.nodes[n], route, prompt) for n, prompt in prompts.items()])
                if any(visit.nodes[number].status in ("waiting", "streaming") for number in prompts):
                    break
        except NoPromptError as error:
            self.prompt_errors[visit.step.id] = str(error)
        return None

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
        answered_turn = 0
        while node.turn > answered_turn and not self._state.log_is_full:
            if node.turn > 1 and not node.attempts and not has_spare_call(self._state):
                return self._hit_call_ceiling(visit)
            answered_turn = node.turn
            call = NodeCall(self._log, visit, node, route, prompt)
            self._spend_ceiling = await self._replies.answer(call) or self._spend_ceiling
            self.objection = call.objection or self.objection
        return None

    def _hit_call_ceiling(self, visit: Visit) -> None:
        self._call_ceiling = self._call_ceiling or call_ceiling(self._state, visit.step.id)
