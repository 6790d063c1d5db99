"""A run's state, the fold that builds it from events, and the log that events are emitted to."""

from runtime.engine.state.run_state import Instance, RunState, Spend
from runtime.engine.state.visits import Attempt, Node, ToolUse, Turn, Visit

__all__ = ["Attempt", "Instance", "Node", "RunState", "Spend", "ToolUse", "Turn", "Visit"]
