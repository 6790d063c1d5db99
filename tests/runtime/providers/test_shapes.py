"""From what a provider sends to how the run ends.

Each file in `shapes/` is a case, written for this test and not recorded. A case has `replies`, each the `chunks`
of a stream or a `status` and `body`, and what to `expect`. It may set the `preset`, `model`, run `options`,
keys of the `step` and `inputCharacters`. The model `m` costs $1 and $2 for a million tokens.
"""

import json
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from runtime.events import RunOptions
from runtime.providers import PRESETS, Catalog, Price
from runtime.run import Run
from tests.support.engine import data, ending, finished, program
from tests.support.provider import DONE, Answer, event

SHAPES = sorted(Path(__file__).with_name("shapes").glob("*/*.yaml"))
STEP = {"id": "a", "fields": [{"name": "Q", "type": "text", "from": "input.context"}]}


def scripted(reply):
    return b"".join(map(event, reply["chunks"])) + DONE if "chunks" in reply else Answer(**reply)


@pytest.mark.parametrize("path", SHAPES, ids=lambda path: f"{path.parent.name}/{path.stem}")
async def test_a_reply_is_reported_as_what_it_is(connect, provider, path):
    case = YAML(typ="safe").load(path)
    expected = {"output": None, "warnings": []} | case["expect"]
    provider.on("", *map(scripted, case["replies"]))
    client = connect(preset=PRESETS[case.get("preset", "custom")], prices={"m": Price(input=1, output=2)})
    catalog, options = Catalog([client], case.get("model", "m")), RunOptions(**case.get("options", {}))
    ladder = program(f"exit: a\nsteps: {json.dumps([STEP | case.get('step', {})])}")
    run = await finished(Run.start(ladder, "x" * case.get("inputCharacters", 1), catalog, options=options))

    starts, ends = data(run, "node_start"), data(run, "attempt_ended")
    seen = {
        "output": ending(run).output,
        "warnings": [error["code"] for error in data(run, "error", nonFatal=True)],
        "endings": [bill.get("ending") for bill in ends + data(run, "node_complete")],
        "costUsd": float(ending(run).cost_usd),
        "params": [start.get("params", {}) for start in starts],
        "waits": [end["retryInMs"] for end in ends],
        "temperatures": [start["temperature"] for start in starts],
        "limits": [start["maxTokens"] if start.get("maxTokensSent", True) else None for start in starts],
    }
    assert expected.pop("error", "") in (ending(run).error or "")
    assert ending(run).status == ("failed" if expected["output"] is None else "completed")
    assert {key: seen[key] for key in expected} == expected
    # The log shows every request, as it was sent.
    assert seen["temperatures"] == [body.get("temperature") for body in provider.bodies]
    assert [start["messages"] for start in starts] == [body["messages"] for body in provider.bodies]
    assert seen["limits"] == [body.get("max_tokens", body.get("max_completion_tokens")) for body in provider.bodies]

    replay = await finished(run.replay())
    assert (ending(replay).output, ending(replay).error) == (ending(run).output, ending(run).error)
    assert ending(replay).ending == ending(run).ending
