"""The work that is measured, in a form that the studio, its baselines and the mock all understand."""

import json
from dataclasses import dataclass

QUESTION = "Why does bread go stale?"


@dataclass(frozen=True)
class Shape:
    """Steps in a chain, each of nodes that call at once. A node reads the node with its number in the step before."""

    steps: int = 1
    nodes: int = 1
    tokens: int = 5
    gap_ms: int = 0
    held: bool = False
    """The mock keeps the call waiting until it is told to release it."""
    stamped: bool = False
    """Each token is the monotonic clock, in nanoseconds, as the mock sends it."""

    @property
    def calls(self):
        return self.steps * self.nodes

    @property
    def all_tokens(self):
        return self.calls * self.tokens

    @property
    def instruction(self):
        return f"tokens={self.tokens} gap={self.gap_ms} held={self.held:d} stamped={self.stamped:d}"

    def prompt(self, text):
        """What the studio sends for a node that reads `text`."""
        return f"Text: {text}\n\n[System Instruction]\n{self.instruction}"


CLOSING = Shape(tokens=1)
"""A parallel step may not be a ladder's exit, so one more call follows it. Baselines make that call too."""


def replying(text, repeat=1, end=""):
    """The instruction for the mock to reply with exactly `text * repeat + end`."""
    return f"repeat={repeat} text={text.encode().hex()} end={end.encode().hex()}"


def calling(function, arguments, times):
    """The instruction for the mock to ask for a tool in each of a node's first turns."""
    return f"call={function} arguments={json.dumps(arguments).encode().hex()} times={times}"


def ladder(*shapes):
    """The source of a ladder that runs the shapes in turn. Its steps are s0, s1 and so on."""
    steps, field = [], {"type": "text", "from": "input.context"}
    for shape in shapes:
        for _ in range(shape.steps):
            step = {"id": f"s{len(steps)}", "fields": [{"name": "Text", **field}], "systemPrompt": shape.instruction}
            steps.append(step | {"timeline": "circle"} | ({"nodes": shape.nodes} if shape.nodes > 1 else {}))
            field = {"type": "ingest", "from": {"stepId": step["id"]}}
    if "nodes" in steps[-1]:
        steps.append({"id": "answer", "systemPrompt": CLOSING.instruction})
    budget = {"maxHops": 10_000, "maxLlmCalls": 5_000, "maxSpend": 50}
    return json.dumps({"name": "Benchmark", "exit": steps[-1]["id"], "executionBudget": budget, "steps": steps})
