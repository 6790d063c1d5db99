"""The port that every reply comes through.

A model's reply comes from a provider (`attempts.py`), a recording (`debugger/replay.py`) or one of the sources here.
Steps that call no model have a source each: `code.py`, `tool_step.py` and `questions.py`.
"""

from typing import Protocol

from runtime.engine.calls.node_call import NodeCall
from runtime.engine.flow.endings import CeilingHit


class ReplySource(Protocol):
    async def answer(self, call: NodeCall) -> CeilingHit | None:
        """End the call's turn, or leave it unanswered. Returns the ceiling, if one is the reason."""


class DryRunReplies:
    async def answer(self, call: NodeCall) -> None:
        await call.answer_for_free(f"[dry run: {call.visit.step.name}, node {call.node.number}]", finish_reason="stop")


class KeptReplies:
    """When one member makes a group run again, the others keep the outputs that are already paid for."""

    def __init__(self, fallback: ReplySource) -> None:
        self._fallback = fallback

    async def answer(self, call: NodeCall) -> CeilingHit | None:
        instance, step_id = call.log.state.instance, call.visit.step.id
        is_first_turn = instance.retried and call.node.turn == 1
        node = instance.kept_node(step_id, call.node.number, hash(call.request.messages)) if is_first_turn else None
        if node is None:
            return await self._fallback.answer(call)
        await call.answer_for_free(node.output, finish_reason="length" if node.ending == "cut" else "stop", reused=True)
        return None
