"""The server's CPU for a turn that calls a trivial tool, against its CPU for a plain step."""

import json
from statistics import median

from tests.benchmarks.shapes import Shape, calling, ladder
from tests.benchmarks.table import ratio
from tests.support.shop import Shop

PLAIN = Shape(steps=100, tokens=5)
AGENTS = Shape(steps=20, tokens=5)
ROUNDS = 4
"""With the turn that answers, each chain makes the same number of model calls."""
TOOLS = {
    "a trivial MCP tool": ("shop.repeat", {"text": "bread"}),
    "trivial Python": ("python", {"code": "1 + 1"}),
}


def ladder_calling(tool, arguments):
    source = json.loads(ladder(AGENTS))
    instruction = f"{AGENTS.instruction} {calling(tool.replace('.', '__'), arguments, ROUNDS)}"
    for step in source["steps"]:
        step |= {"tools": [tool], "systemPrompt": instruction}
    return json.dumps(source)


def measure(bench):
    config = Shop(bench.folder).write_config(users="*")
    with bench.server(STUDIO_MCP_CONFIG=config) as server:
        plain = server.owner.save(ladder(PLAIN))
        for name, call in TOOLS.items():
            yield cpu_per_turn(bench, server, name, plain, server.owner.save(ladder_calling(*call)))


def cpu_per_turn(bench, server, name, plain, agents):
    def measure_both():
        return server.cost_of(plain, PLAIN.all_tokens).cpu, server.cost_of(agents, AGENTS.all_tokens).cpu

    results = server.owner.events(server.owner.finish(agents)["id"], "tool_result")
    assert [result["data"]["isError"] for result in results] == [False] * AGENTS.steps * ROUNDS, results[:1]
    measure_both()
    with bench.profiling(server):
        samples = [measure_both() for _ in bench.rounds(5)]
    plain_ms, agents_ms = (median(seconds) * 1000 for seconds in zip(*samples, strict=True))
    step_ms = plain_ms / PLAIN.steps
    turn_ms = (agents_ms / AGENTS.steps - step_ms) / ROUNDS  # The turn that answers is taken off, as a plain step.
    what = f"CPU per turn with {name}, against a plain step"
    return ratio(1.5, what, turn_ms / step_ms, f"{turn_ms:.1f} ms; {step_ms:.1f} ms")
