"""Answering a trial's calls from the logs of the other trials of its case and repeat."""

from collections.abc import Iterable
from hashlib import blake2b

from pydantic_core import to_json

from runtime.engine.calls.node_call import NodeCall
from runtime.engine.calls.replies import ReplySource
from runtime.engine.debugger.recording import content_of, settings_key, step_key
from runtime.engine.flow.endings import CeilingHit
from runtime.events import Event, ModelReply, NodeComplete, TurnComplete
from runtime.events.calls import Original

REPLY_EVENTS = (NodeComplete.type, TurnComplete.type)


def share_key(call: NodeCall) -> str:
    state = call.log.state
    place = step_key(state, call.visit), call.node.number, call.node.turn, settings_key(state, call.visit)
    return blake2b(to_json(place) + content_of(call.request), digest_size=16).hexdigest()


def shareable(events: Iterable[Event], experiment_id: str) -> dict[str, ModelReply]:
    """The replies among a run's `REPLY_EVENTS` by their keys, each naming the call that paid for it."""
    replies = {}
    for event in events:
        if isinstance(reply := event.data, ModelReply) and reply.share_key:
            paid = {"cost_usd": reply.cost_usd, "duration_ms": reply.duration_ms}
            original = reply.original or Original(run_id=event.run_id, experiment_id=experiment_id, **paid)
            replies[reply.share_key] = reply.model_copy(update={"original": original})
    return replies


class SharedReplies:
    def __init__(self, replies: dict[str, ModelReply], fallback: ReplySource) -> None:
        self._replies, self._fallback = replies, fallback

    async def answer(self, call: NodeCall) -> CeilingHit | None:
        call.share_key = share_key(call)
        state = call.log.state
        # Sharing must not take a variant past the ceiling that it would meet alone.
        fits = state.spend.toward_ceiling + (call.worst_case or 0) <= state.ceilings.max_spend
        if not fits or (reply := self._replies.get(call.share_key)) is None:
            return await self._fallback.answer(call)
        await call.repeat(reply, original=reply.original)
        return None
