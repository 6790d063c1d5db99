"""A run's state, the fold that builds it from events, and the log that events are emitted to."""

from runtime.engine.state.run_state import Attempt, Instance, Node, RunState, Spend, Visit

__all__ = ["Attempt", "Instance", "Node", "RunState", "Spend", "Visit"]
