"""An operator's limits apply however a run is started or resumed."""

from contextlib import closing

import pytest

from tests.support.provider import USAGE, chunk, ending
from tests.support.settings_pages import Operator
from tests.support.studio import Studio, until

ONE_STEP = "{name: One, exit: a, steps: [{id: a, fields: [{name: Text, type: text, from: input.context}]}]}"
THREE_STEPS = (
    "{name: Three, exit: c, steps: [{id: a, systemPrompt: A}, {id: b, systemPrompt: B}, {id: c, systemPrompt: C}]}"
)
FIVE_NODES = "{name: Five, exit: b, steps: [{id: a, nodes: 5, systemPrompt: WIDE}, {id: b, systemPrompt: B}]}"
A_CENT = [chunk("text"), ending(usage=USAGE | {"prompt_tokens": 0, "completion_tokens": 5000, "total_tokens": 5000})]


@pytest.fixture(scope="module")
def studio(tmp_path_factory, scripted_server):
    limits = {"STUDIO_RUNS_AT_ONCE": "3", "STUDIO_RUNS_AT_ONCE_PER_USER": "2"}
    with Studio(tmp_path_factory.mktemp("home"), scripted_server, **limits) as studio:
        yield studio


@pytest.fixture(scope="module")
def operator(studio):
    with closing(Operator(studio)) as operator:
        yield operator


@pytest.fixture
def allow_only(operator):
    """Restricts the allowed models on the shared server until the test ends."""
    yield operator.offer
    operator.offer()


def first_step(caller, run):
    return caller.events(run, "step_start")[0]["seq"]


def test_runs_past_a_limit_queue_and_a_free_slot_goes_to_the_user_with_fewest(studio, provider):
    alice, bob, owner = studio.user("alice"), studio.user("bob"), studio.user()
    runs, holds = {}, {}

    def start(caller, *names):
        for name in names:
            holds[name] = provider.hold()
            provider.on(name, [holds[name], "done"])
            runs[name] = caller.start(caller.save(ONE_STEP), name)

    def assert_running(*names):
        for name in names:
            holds[name].wait_until_reached()
        now = {name: owner.read(run) for name, run in runs.items()}
        assert {name for name in now if now[name]["status"] == "running"} == set(names)
        assert all(run["waiting"] for run in now.values() if run["status"] == "queued")

    start(alice, "a1", "a2", "a3", "a4")
    start(bob, "b1", "b2")
    assert_running("a1", "a2", "b1")
    start(owner, "o1")
    holds["a1"].release()
    assert_running("a2", "b1", "o1")
    holds["o1"].release()
    assert_running("a2", "a3", "b1")
    assert alice.act(runs["a4"], "abort")["status"] == "aborted"
    holds["a2"].release()
    assert_running("a3", "b1", "b2")
    provider.reset()
    assert [owner.settle(runs[name])["status"] for name in ("a3", "b1", "b2")] == ["completed"] * 3


def test_a_paused_run_holds_no_slot_and_queues_when_it_is_resumed(studio, provider):
    alice, hold = studio.user("alice"), provider.hold()
    provider.on("busy", [hold, "done"])
    ladder = alice.save(ONE_STEP)
    paused = alice.finish(ladder, stepping=True)["id"]
    busy = [alice.start(ladder, "busy") for _ in range(2)]
    hold.wait_until_reached(2)
    alice.act(paused, "resume")
    owner = studio.user()
    owner.finish(owner.save(ONE_STEP))
    assert alice.read(paused)["waiting"]
    hold.release()
    assert {alice.settle(run)["status"] for run in (paused, *busy)} == {"completed"}


def test_a_providers_calls_at_once_are_shared_by_all_runs(studio, operator, provider):
    operator.add_provider("narrow", provider, calls_at_once=3)
    alice, hold = studio.user("alice"), provider.hold()
    provider.on("WIDE", [hold, "done"])
    ladder = alice.save(FIVE_NODES)
    runs = [alice.start(ladder, model="narrow:scripted") for _ in range(2)]
    until(lambda: all(len(alice.events(run, "node_start")) == 5 for run in runs), "ten calls to be requested")
    hold.wait_until_reached(3)
    owner = studio.user()
    assert owner.finish(owner.save(ONE_STEP))["status"] == "completed"
    assert hold.reached == 3
    hold.release()
    assert {alice.settle(run)["status"] for run in runs} == {"completed"}


def test_a_model_that_is_not_allowed_cannot_be_reached(studio, allow_only, provider):
    alice = studio.user("alice")
    ladder, large = alice.save(THREE_STEPS), "custom:scripted-large"
    usual, earlier = alice.finish(ladder)["id"], alice.finish(ladder, model=large)["id"]
    allow_only("custom:scripted")
    provider.reset()
    for path, body in [
        ("/api/runs", {"ladder": ladder, "model": large}),
        ("/api/runs", {"ladder": ladder, "overrides": {"b": {"model": large}}}),
        (f"/api/runs/{usual}/fork", {"at": first_step(alice, usual), "model": large}),
        (f"/api/runs/{earlier}/fork", {"at": first_step(alice, earlier)}),
        (f"/api/runs/{earlier}/replay", {"live": True}),
    ]:
        answer = alice.post(path, json=body)
        assert (answer.status_code, "not allowed" in answer.text) == (422, True), path
    assert alice.settle(alice.act(earlier, "replay")["id"])["status"] == "completed"
    assert not provider.prompts


def test_a_paused_run_cannot_resume_with_a_model_that_is_no_longer_allowed(studio, allow_only, provider):
    alice = studio.user("alice")
    paused = alice.finish(alice.save(THREE_STEPS), model="scripted-large", stepping=True)["id"]
    allow_only("custom:scripted")
    answer = alice.post(f"/api/runs/{paused}/resume", json={})
    alice.settle(paused)
    assert (answer.status_code, "not allowed" in answer.text) == (422, True)


def test_a_spent_daily_quota_refuses_only_paid_requests(studio, operator, provider):
    carol = studio.user("carol")
    provider.on("", A_CENT)
    ladder = carol.save(THREE_STEPS)
    ended, paused = carol.finish(ladder, maxTokens=5000)["id"], carol.finish(ladder, stepping=True)["id"]
    operator.limit_spend(carol, "0.03")
    fork = carol.act(ended, "fork", at=first_step(carol, ended))["id"]
    for caller, path, body in [
        (carol, "/api/runs", {"ladder": ladder}),
        (carol, f"/api/runs/{paused}/resume", {}),
        (carol, f"/api/runs/{paused}/step", {}),
        (carol, f"/api/runs/{fork}/resume", {}),
        (carol, f"/api/runs/{ended}/replay", {"live": True}),
        (carol, "/v1/chat/completions", {"model": ladder, "messages": [{"role": "user", "content": "hello"}]}),
        (studio.user(), f"/api/runs/{paused}/resume", {}),
    ]:
        answer = caller.post(path, json=body)
        assert (answer.status_code, "daily spend limit" in answer.text) == (429, True), path
    assert carol.settle(carol.act(ended, "replay")["id"])["status"] == "completed"
    assert carol.finish(ladder, dryRun=True)["status"] == "completed"
    carol.delete(f"/api/runs/{ended}").raise_for_status()
    assert carol.post("/api/runs", json={"ladder": ladder}).status_code == 429
    assert len(provider.prompts) == 3


def test_no_call_starts_that_could_pass_the_daily_quota(studio, operator, provider):
    dave = studio.user("dave")
    provider.on("", A_CENT)
    ladder = dave.save(THREE_STEPS)
    ended = dave.finish(ladder, maxTokens=5000)["id"]
    fork = dave.act(ended, "fork", at=first_step(dave, ended))["id"]
    operator.limit_spend(dave, "0.045")
    dave.act(fork, "resume")
    stopped = dave.settle(fork)
    assert (stopped["ceiling"], stopped["costUsd"]) == ("maxSpend", 0.01)

    operator.limit_spend(dave, "0.065")
    capped = dave.finish(ladder, maxTokens=5000)
    assert (capped["ceiling"], capped["costUsd"]) == ("maxSpend", 0.02)
