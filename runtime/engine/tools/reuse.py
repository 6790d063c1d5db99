"""Matches a tool call with one in another run's log, so that a fork or a replay can reuse the result."""

import json
from collections.abc import Iterable
from hashlib import blake2b
from itertools import takewhile

from runtime.engine.state import Node, RunState, ToolUse, Visit
from runtime.events import Event, ToolCall, ToolOutcome, ToolResult, ToolResultsInherited
from runtime.ladder.tools import FILES, SANDBOX_TOOLS


def call_key(state: RunState, visit: Visit, node: Node, use: ToolUse) -> str:
    """Code is the same only after the same code and files. Any other call, as the nth of its kind in its node."""
    asked = use.asked
    before = [
        (each.asked.tool, each.asked.arguments) for each in takewhile(lambda each: each is not use, node.tool_uses)
    ]
    if asked.tool in SANDBOX_TOOLS:
        history: object = [call for call in before if call[0] in (*SANDBOX_TOOLS, FILES)]
    else:
        history = before.count((asked.tool, asked.arguments))
    place = (state.instance.id.removeprefix(state.run_id), visit.loop, visit.step.id, visit.number, node.number)
    text = json.dumps([place, asked.tool, asked.arguments, history], sort_keys=True)
    return blake2b(text.encode(), digest_size=16).hexdigest()


def is_reusable(outcome: ToolOutcome) -> bool:
    """Whether a fork or a live replay may reuse it. A call that never reached its tool gets another chance."""
    return bool(outcome.by) or not outcome.not_run


def inherited_results(events: Iterable[Event]) -> ToolResultsInherited:
    """From a parent's events after the fork point."""
    results: dict[str, ToolOutcome] = {}
    unknown: set[str] = set()
    for event in events:
        match event.data:
            case ToolResultsInherited() as inherited:
                results |= inherited.results
                unknown.update(inherited.unknown)
            case ToolCall(has_effects=True) as call:
                unknown.add(call.key)
            case ToolResult() as result:
                unknown.discard(result.key)
                results |= {result.key: result.outcome} if is_reusable(result) else {}
    return ToolResultsInherited(results=results, unknown=sorted(unknown))
