"""A run's state, the fold that builds it from events, and the log that events are emitted to."""

from runtime.engine.state.run_state import Attempt, Instance, Node, RunState, Spend, Visit
from runtime.engine.state.turns import ToolUse, Turn

__all__ = ["Attempt", "Instance", "Node", "RunState", "Spend", "ToolUse", "Turn", "Visit"]
