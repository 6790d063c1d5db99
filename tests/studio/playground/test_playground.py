"""The playground's API, in a real studio."""

import pytest

from tests.studio.experiments import plans
from tests.support.provider import calling
from tests.support.studio import body_of, until

LADDER = """
name: Review
exit: end
defaults: { temperature: 0.3 }
slates: [{ title: S, folders: [{ name: f, files: [{ name: n, init: start }] }] }]
steps:
  - { id: draft, nodes: 2, fields: [{ name: Q, type: text, from: input.context }], systemPrompt: DRAFT }
  - id: check
    nodes: 2
    fields: [{ name: D, type: multi_ingest, from: [{ stepId: draft }] }, { name: N, type: nodeInfo }]
    systemPrompt: CHECK
    KEYS
  - id: end
    fields: [{ name: C, type: multi_ingest, from: [{ stepId: check }] }]
    systemPrompt: END
"""
GATE = "if: { contains: good }"


@pytest.fixture
def alice(studio, provider):
    provider.on("END", lambda prompt: prompt.split("\n\n")[0])
    provider.on("DRAFT", lambda prompt: prompt.splitlines()[0])
    return studio.user("player")


def finish(user, keys=GATE, **options):
    return user.finish(user.save(LADDER.replace("KEYS", keys)), **options)["id"]


def open_at(user, run, step="check", node=2):
    at = next(each["seq"] for each in user.events(run, "step_start") if each["data"]["stepId"] == step)
    found = body_of(user.post("/api/playgrounds", json={"runId": run, "at": at, "node": node}))
    return f"/api/playgrounds/{found['id']}"


def column(user, address, number):
    return next(each for each in body_of(user.get(f"{address}/columns"))["columns"] if each["number"] == number)


def draw(user, address, number, samples=1, **settings):
    body_of(user.put(f"{address}/columns/{number}", json={"settings": settings, "samples": samples}))
    return until(lambda: (now := column(user, address, number))["status"] != "running" and now)


def go_on(user, address, drawn, input=0):
    sample = drawn["inputs"][input]["samples"][0]["runId"]
    return user.settle(body_of(user.post(f"{address}/continue", json={"sample": sample}))["id"])


@pytest.mark.parametrize(
    "keys",
    [
        GATE,
        "type: sequential",
        "examples: [{ user: a, assistant: b }]\n    history: true\n    params: { seed: 1 }",
        "output: { schema: { type: integer } }",
        "tools: [python]",
        "slateRead: { from: { slate: S, folder: f }, as: File, requestMatch: { required: [file] }, maxRounds: 2 }",
    ],
)
def test_the_first_column_sends_the_very_request_of_the_node(alice, provider, keys):
    provider.on("CHECK", "7")
    chat = [{"role": role, "content": role} for role in ("user", "assistant", "user")]
    run = finish(alice, keys, input=None, messages=chat, overrides={"check": {"maxTokens": 77}})
    [original] = [body for body in provider.bodies if "N: 2" in str(body)]
    sample = draw(alice, open_at(alice, run), 1)["inputs"][0]["samples"][0]
    assert (provider.bodies[-1], sample["output"]) == (original, "7")
    assert provider.bodies[-1] is not original
    assert alice.settle(alice.act(sample["runId"], "replay")["id"])["status"] == "completed"


def test_columns_are_drawn_judged_billed_and_kept_apart(alice, studio, provider):
    provider.on("BETTER", "good", "bad", "good")
    provider.on("BROKEN", 401)
    address = open_at(alice, run := finish(alice))
    better, broken = (
        draw(alice, address, 2, 3, systemPrompt="BETTER", temperature=None),
        draw(alice, address, 3, systemPrompt="BROKEN"),
    )
    assert (better["gate"], better["errors"], better["spentUsd"]) == ({"passed": 2, "of": 3}, 0, 0.00006)
    assert (broken["gate"], broken["errors"]) == ({"passed": 0, "of": 0}, 1)
    assert ["temperature" in provider.bodies[index] for index in (-2, -1)] == [False, True]

    again = body_of(alice.get(open_at(alice, run)))
    assert (again["columns"], again["inputs"][0]["passed"]) == ([better, broken], False)
    assert body_of(alice.get("/api/runs"))["runs"][0]["id"] == run
    assert not any("Playground" in each["name"] for each in body_of(alice.get("/api/experiments"))["experiments"])
    assert studio.user("bob").get(address).status_code == 404

    replaced = better["inputs"][0]["samples"][0]["runId"]
    draw(alice, address, 2)
    until(lambda: alice.get(f"/api/runs/{replaced}").status_code == 404)
    refused = alice.put(f"{address}/columns/2", json={"settings": {"params": {"n": 2}}})
    assert (refused.status_code, "nodes" in refused.json()["detail"]) == (422, True)


def test_a_stop_ends_the_calls_in_flight(alice, provider):
    provider.on("SLOW", ["so far", hold := provider.hold()])
    address = open_at(alice, finish(alice))
    body_of(alice.put(f"{address}/columns/1", json={"settings": {"systemPrompt": "SLOW"}, "samples": 2}))
    hold.wait_until_reached(2)
    assert body_of(alice.post(f"{address}/columns/1/stop"))["status"] == "stopped"
    until(lambda: [each["status"] for each in column(alice, address, 1)["inputs"][0]["samples"]] == ["stopped"] * 2)
    stopped = column(alice, address, 1)
    assert (stopped["status"], stopped["errors"]) == ("stopped", 0)


@pytest.mark.parametrize(
    ("keys", "first", "node", "answer"),
    [
        (GATE, "bad", 2, "C 1: good"),
        (GATE, 400, 2, "C 1: good"),
        ("then: continue", "bad", 1, "C 1: good\nC 2: bad"),
        ("type: sequential", 400, 1, "C 1: good\nC 2: later"),
    ],
)
def test_continuing_puts_the_sample_before_the_gate_and_replays(alice, provider, keys, first, node, answer):
    provider.on("BETTER", "good")
    provider.on(["CHECK", "N: 2"], "later" if "sequential" in keys else first)
    provider.on("CHECK", first)
    address = open_at(alice, run := finish(alice, keys), node=node)
    fork = go_on(alice, address, draw(alice, address, 2, systemPrompt="BETTER"))
    assert (fork["parent"], fork["status"], fork["output"]) == (run, "completed", answer)
    assert fork["calls"] == 1 + ("sequential" in keys)
    replay = alice.settle(alice.act(fork["id"], "replay")["id"])
    assert (replay["status"], replay["output"]) == ("completed", answer)


def test_a_fix_for_one_case_is_seen_to_break_another(alice, provider):
    provider.on("SOLVE", "Answer: 1")
    provider.on("FIXED", "Answer: 2")
    plans.result(alice, experiment := plans.start(alice, cases=3))
    right, wrong, also_wrong = (trial["runId"] for trial in plans.trials(alice, experiment))
    address = open_at(alice, wrong, "a", 1)
    offered = {each["runId"]: each["group"] for each in body_of(alice.get(f"{address}/candidates"))["runs"]}
    assert offered == {also_wrong: "failing", right: "passing"}
    assert body_of(alice.put(f"{address}/inputs", json={"runs": [right]}))["scorer"] == "correct"
    columns = draw(alice, address, 1), draw(alice, address, 2, systemPrompt="FIXED")
    assert [[each["scorer"]["passed"] for each in drawn["inputs"]] for drawn in columns] == [[0, 1], [1, 0]]
    assert go_on(alice, address, columns[1], input=1)["parent"] == right

    refused = alice.put(f"{address}/inputs", json={"runs": [finish(alice)]})
    assert (refused.status_code, 'Step "a" called no model' in refused.json()["detail"]) == (422, True)


def test_a_tool_that_needs_confirming_is_not_run(alice, provider):
    provider.on("was not run", "told")
    provider.on("CALL", [calling(("python", {"code": "6 * 7"}))])
    address = open_at(alice, finish(alice, "tools: [python]\n    confirm: true"))
    assert draw(alice, address, 2, systemPrompt="CALL")["inputs"][0]["samples"][0]["output"] == "told"


def test_samples_go_with_the_playgrounds_run(alice):
    sample = draw(alice, open_at(alice, run := finish(alice)), 1)["inputs"][0]["samples"][0]["runId"]
    assert alice.get(f"/api/runs/{sample}/export").status_code == 200
    body_of(alice.delete(f"/api/runs/{run}"))
    until(lambda: alice.get(f"/api/runs/{sample}").status_code == 404)
