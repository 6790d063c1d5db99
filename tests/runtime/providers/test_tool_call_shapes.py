"""From the tool calls in a stream to what the provider is sent in the next turn.

Each file in `tool_call_shapes/` has the `deltas` of a reply, written for this test, not recorded, the `calls`
that they add up to, and any `extra_content` or keys that must be `sentBack`.
"""

from pathlib import Path

import pytest
from ruamel.yaml import YAML

from runtime.providers import Catalog
from runtime.run import Run
from tests.support import engine
from tests.support.provider import chunk, ending

SHAPES = sorted(Path(__file__).with_name("tool_call_shapes").glob("*.yaml"))


@pytest.mark.parametrize("path", SHAPES, ids=lambda path: path.stem)
async def test_calls_are_put_together_and_sent_back(connect, provider, path):
    case = YAML(typ="safe").load(path)
    provider.on("", b"".join(chunk(**delta) for delta in case["deltas"]) + ending(case["finishReason"]), "done")
    ladder = engine.program("exit: a\nsteps: [{ id: a, tools: [python], systemPrompt: Go }]")
    run = await engine.finished(Run.start(ladder, "", Catalog([connect()], "m")))

    _, asked, *results = provider.bodies[1]["messages"]
    calls = asked["tool_calls"]
    assert [[call["function"]["name"], call["function"]["arguments"]] for call in calls] == case["calls"]
    assert [call.get("extra_content") for call in calls] == case.get("extra_content", [None] * len(calls))
    assert {key: asked[key] for key in asked.keys() - {"role", "content", "tool_calls"}} == case.get("sentBack", {})
    ids = [result["tool_call_id"] for result in results]
    assert ids == [call["id"] for call in calls]
    assert len(set(filter(None, ids))) == len(calls)
    assert engine.ending(await engine.finished(run.replay())).output == "done"
