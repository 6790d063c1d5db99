"""An operator's settings hold for runs that are going, in whichever process."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.provider import USAGE, ScriptedServer, chunk, ending
from tests.support.settings_pages import Operator
from tests.support.studio import TIMEOUT, Studio, until

ONE_CALL = "{name: One, exit: a, steps: [{id: a, systemPrompt: A}]}"
CHAIN = "{name: Chain, exit: a, steps: [{id: a, type: sequential, nodes: 2, systemPrompt: A}]}"
THIRTY_CENTS = [chunk("text"), ending(usage=USAGE | {"prompt_tokens": 0, "completion_tokens": 150_000})]


@pytest.fixture(scope="module")
def studio(tmp_path_factory, scripted_server):
    with Studio(tmp_path_factory.mktemp("home"), scripted_server, STUDIO_RUNS_AT_ONCE_PER_USER="20") as studio:
        yield studio


@pytest.fixture(scope="module")
def operator(studio):
    with closing(Operator(studio)) as operator:
        yield operator


@pytest.fixture
def hold(provider):
    """Stalls the first call."""
    provider.on("", [hold := provider.hold(), "first"], "later")
    return hold


def test_twenty_runs_started_together_keep_within_the_daily_limit(studio, operator, provider):
    erin, hold = studio.user("erin"), provider.hold()
    operator.limit_spend(erin, "1")
    provider.on("", [hold, *THIRTY_CENTS])
    ladder = erin.save(ONE_CALL)
    runs = [erin.start(ladder, maxTokens=150_000) for _ in range(20)]
    hold.wait_until_reached(3)
    hold.release()
    ended = [erin.settle(run) for run in runs]
    stopped = [run for run in ended if run["ceiling"] == "maxSpend"]
    assert (len(provider.prompts), len(stopped), sum(run["costUsd"] for run in ended)) == (3, 17, pytest.approx(0.9))
    assert all("$0.1 is left of the daily spend limit" in run["error"] for run in stopped)


def test_a_call_waits_for_another_process_and_its_reservation_dies_with_it(studio, operator, provider, hold, tmp_path):
    owner = studio.user()
    operator.submit("users/owner", is_active=True, is_staff=True, daily_spend_limit="0.5")
    operator.add_provider("dear", provider)
    operator.submit("providers/prices", model="dear:scripted", input=0, output=3000)
    (file := tmp_path / "one.yaml").write_text(ONE_CALL)
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    command = studio.spawn("run", file, "--input", "hello", "--model", "dear:scripted", **quiet)
    try:
        hold.wait_until_reached()
        waiting = owner.start(owner.save(ONE_CALL), model="dear:scripted")
        until(lambda: owner.events(waiting, "nodes_planned"))
        operator.offer()  # Any change of settings takes long enough for a call to have started.
        assert len(provider.prompts) == 1
    finally:
        command.kill()
        command.wait(TIMEOUT)
    both = owner.get("/api/runs?user=owner").json()["runs"]
    assert [owner.settle(run["id"])["status"] for run in both] == ["completed"] * 2


def test_a_deactivated_users_runs_pause_also_after_a_restart_and_resume_later(studio, operator, provider):
    frank, owner, holds = studio.user("frank"), studio.user(), [provider.hold(), provider.hold()]
    provider.on("", *([hold, "first"] for hold in holds), "later")
    ladder, runs = frank.save(CHAIN), []
    for hold in holds:
        runs.append(frank.start(ladder))
        hold.wait_until_reached()
    operator.submit("users/frank")
    holds[0].release()
    owner.settle(runs[0])
    studio.kill()
    studio.start()
    for run in runs:
        paused = owner.settle(run)
        assert (paused["pauseReason"], "frank is deactivated" in paused["error"]) == ("blocked", True)
        refusal = owner.post(f"/api/runs/{run}/resume", json={})
        assert (refusal.status_code, refusal.json()["detail"]) == (409, paused["error"])
    assert len(provider.prompts) == 2

    operator.submit("users/frank", is_active=True)
    for run in runs:
        assert frank.act(run, "resume")["error"] is None
        assert frank.settle(run)["output"] == frank.settle(frank.act(run, "replay")["id"])["output"] == "later"


def test_the_next_node_uses_a_replaced_address_key_output_limit_and_price(studio, operator, provider, hold):
    alice = studio.user("alice")
    operator.add_provider("moving", provider, key="old")
    run = alice.start(alice.save(CHAIN), model="moving:scripted")
    hold.wait_until_reached()
    with ScriptedServer() as moved:
        operator.submit("providers/prices", model="moving:scripted", input=0, output=1000)
        operator.submit("providers/moving/edit", base_url=moved.url, api_key="new", output_limit=77, calls_at_once=9)
        hold.release()
        alice.settle(run)
        assert (moved.requests[0].headers["authorization"], moved.bodies[0]["max_tokens"]) == ("Bearer new", 77)
    assert alice.events(run, "node_start")[1]["data"]["worstCaseUsd"] == 0.077


@pytest.mark.parametrize("words", ["not allowed", "not set up any more"])
def test_a_run_that_loses_its_model_pauses_and_can_be_forked_onto_another(studio, operator, provider, hold, words):
    alice, name = studio.user("alice"), words.split()[1]
    operator.add_provider(name, provider)
    run = alice.start(alice.save(CHAIN), overrides={"a": {"model": f"{name}:scripted"}})
    hold.wait_until_reached()
    if words == "not allowed":
        operator.offer("custom:scripted")
    else:
        operator.submit(f"providers/{name}/remove")
    hold.release()
    paused = alice.settle(run)
    refusal = alice.post(f"/api/runs/{run}/resume", json={})
    fork = alice.act(run, "fork", at=alice.events(run, "step_start")[0]["seq"], overrides={"a": {}})["id"]
    operator.offer()
    assert (paused["pauseReason"], words in paused["error"], len(provider.prompts)) == ("blocked", True, 1)
    assert alice.events(run, "step_paused")[0]["data"]["message"] == paused["error"] == refusal.json()["detail"]
    alice.act(fork, "resume")
    assert alice.settle(fork)["status"] == "completed"


def test_a_whole_chat_completion_is_told_when_its_run_is_blocked(studio, operator, provider, hold):
    alice = studio.user("alice")
    operator.add_provider("leaving", provider)
    body = {"model": "leaving:scripted", "messages": [{"role": "user", "content": "hello"}]}
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(alice.post, f"/v1/{alice.save(CHAIN)}/chat/completions", json=body)
        hold.wait_until_reached()
        operator.submit("providers/leaving/remove")
        hold.release()
    assert (asking.result().status_code, asking.result().json()["error"]["code"]) == (409, "blocked")


def test_a_call_is_billed_under_the_name_and_tags_that_its_run_has_by_then(studio, provider):
    hana, holds = studio.user("hana"), [provider.hold(), provider.hold()]
    provider.on("", *([hold, "text"] for hold in holds))
    run = hana.start(hana.save(CHAIN, "before"))
    holds[0].wait_until_reached()
    assert hana.patch("/api/ladders/before", json={"name": "after"}).is_success
    assert hana.patch(f"/api/runs/{run}", json={"tags": ["late"]}).is_success
    holds[0].release()
    until(lambda: hana.events(run, "node_complete"))
    keys = [[row["key"] for row in hana.get(f"/api/cost?by={by}").json()["rows"]] for by in ("ladder", "tag")]
    holds[1].release()
    assert (keys, hana.settle(run)["status"]) == ([["@hana/after"], ["late"]], "completed")


def test_a_run_holds_none_of_the_daily_limit_between_its_calls_or_once_paused(studio, operator, provider):
    ivan, hold = studio.user("ivan"), provider.hold()
    operator.limit_spend(ivan, "0.4")
    provider.on("", "cheap", [hold, "cheap"], "cheap")
    steps = "[{id: a, systemPrompt: A}, {id: b, systemPrompt: B}]"
    ladder = ivan.save(f"{{name: Two, exit: b, steps: {steps}}}")
    paused = ivan.finish(ladder, maxTokens=150_000, breakpoints=[{"stepId": "b"}])  # Each call could cost $0.30.
    other = ivan.start(ladder, maxTokens=150_000)
    hold.wait_until_reached()
    ivan.act(paused["id"], "resume")
    hold.release()
    ended = [ivan.settle(run) for run in (paused["id"], other)]
    assert [(run["status"], run["ceiling"], run["calls"]) for run in ended] == [("completed", None, 2)] * 2
