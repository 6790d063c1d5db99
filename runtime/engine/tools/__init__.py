"""Tools in a node's turns: what is offered, what a reply asks for, and running it. Start at `tool_calls.py`."""
