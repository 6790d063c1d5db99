"""A step's calls: its nodes at once or in turn, answered by a provider, a recording or a placeholder."""

import asyncio
from collections.abc import Coroutine
from decimal import Decimal
from typing import Any

from runtime.engine.attempts import NodeCall
from runtime.engine.billing import Route, route_of
from runtime.engine.budget import Purse, call_ceiling, overrun
from runtime.engine.endings import CeilingHit
from runtime.engine.live_log import LiveLog
from runtime.engine.prompts import NoPromptError, Prompt, Skip, next_prompts
from runtime.engine.replay import RecordedCall, Recording
from runtime.engine.state import Node, Visit
from runtime.events import Divergence, NodeComplete, NodeSkipped, RunError
from runtime.providers.catalog import Catalog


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

    def __init__(self, log: LiveLog, catalog: Catalog, recording: Recording | None) -> None:
        self._log, self._state, self._catalog, self._recording = log, log.state, catalog, recording
        self._purse = Purse(log.state)
        self._starved: CeilingHit | None = None
        self.missing: dict[str, str] = {}
        """By step, why its prompts could not be built."""
        self.unrecorded: list[Divergence] = []
        """In a replay, the calls that the recording cannot answer."""

    @property
    def ceiling(self) -> CeilingHit | None:
        return self._purse.hit or overrun(self._state) or self._starved

    async def make(self, visit: Visit) -> None:
        await together([self._call_step(member) for member in visit.members])

    async def _call_step(self, visit: Visit) -> None:
        if visit.starved:
            self._starved = self._starved or call_ceiling(self._state, visit.step.id)
            return
        route = route_of(self._state, visit, self._catalog)
        try:
            while prompts := next_prompts(self._state, visit):
                await together([self._call_node(visit, visit.nodes[n], route, prompt) for n, prompt in prompts.items()])
                if any(visit.nodes[number].status in ("waiting", "streaming") for number in prompts):
                    return
        except NoPromptError as missing:
            self.missing[visit.step.id] = str(missing)

    async def _call_node(self, visit: Visit, node: Node, route: Route, prompt: Prompt | Skip) -> None:
        if isinstance(prompt, Skip):
            self._log.emit(NodeSkipped(**visit.place, node_number=node.number, reason=prompt.reason))
            return
        call, recording = NodeCall(self._log, visit, node, route, prompt), self._recording
        if self._state.options.dry_run:
            call.answer(f"[dry run: {visit.step.name}, node {node.number}]")
        elif recording and (recorded := recording.match(self._state, visit, node.number, prompt.text, str(route))):
            self._repeat(call, recorded)
        elif recording and not recording.live:
            self.unrecorded.append(recording.divergence(self._state, visit, node.number, prompt.text))
        else:
            await self._call_provider(call)

    def _repeat(self, call: NodeCall, recorded: RecordedCall) -> None:
        if isinstance(recorded.outcome, NodeComplete):
            call.answer(recorded.outcome.output, finish_reason=recorded.outcome.finish_reason, reused=True)
            return
        call.start()
        if recorded.outcome:
            call.fail(recorded.outcome.message)
        else:
            self.unrecorded.append(call.cut_off_in_the_recording())

    async def _call_provider(self, call: NodeCall) -> None:
        if call.worst_case is None and call.route.provider and not self._state.warned_unpriced:
            message = f"{call.route} has no known price, so the spend cap cannot apply. An operator can give it one."
            self._log.emit(RunError(message=message, code="unpriced", non_fatal=True))
        worst_case = call.worst_case or Decimal(0)
        while await self._purse.admit(call.visit.step.id, worst_case, call.route.max_tokens):
            with self._purse.reserving(worst_case):
                backoff = await call.attempt()
            self._log.commit_soon()
            if backoff is None:
                return
            await asyncio.sleep(backoff)
