"""Tool calls in a real studio, with a real MCP server."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.provider import calling
from tests.support.shop import Shop
from tests.support.studio import Studio, body_of, until

AGENT = "{ name: Agent, exit: a, steps: [{ id: a, tools: [shop.*], systemPrompt: HELP }] }"


def refund(order="A"):
    return "shop__refund", {"order_id": order, "cents": 5}


@pytest.fixture(scope="module")
def served(tmp_path_factory, scripted_server):
    shop = Shop(home := tmp_path_factory.mktemp("tools"))
    with Studio(home, scripted_server, STUDIO_MCP_CONFIG=shop.write_config(users=["alice"])) as studio:
        yield studio, shop


@pytest.fixture
def studio(served):
    return served[0]


@pytest.fixture
def shop(served):
    served[1].reset()
    served[1].write_config(users=["alice"])
    return served[1]


def requests_of(user, run):
    return body_of(user.get("/api/inbox", params={"runId": run}))["requests"]


def test_each_request_has_one_winner_and_the_last_answer_resumes_the_run(studio, shop, provider):
    alice, bob = studio.user("alice"), studio.user("bob")
    provider.on("HELP", calling(refund("A"), refund("B")), "done")
    run = alice.finish(alice.save(AGENT))
    assert (run["pauseReason"], run["actions"]["resume"]["allowed"]) == ("input", False)
    address, ids = f"/api/runs/{run['id']}", [request["requestId"] for request in requests_of(alice, run["id"])]
    assert alice.post(f"{address}/step").status_code == 409
    assert alice.post(f"{address}/answer", json={"requestId": ids[0], "arguments": {}}).status_code == 422
    assert (requests_of(bob, run["id"]), bob.post(f"{address}/answer", json={"requestId": ids[0]}).status_code) == (
        [],
        404,
    )
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda id: alice.post(f"{address}/answer", json={"requestId": id}), ids * 3))
    assert sorted(answer.status_code for answer in answers) == [200] * 2 + [409] * 4
    assert (alice.settle(run["id"])["output"], shop.calls()) == ("done", ["refund A 5", "refund B 5"])
    assert [event["data"]["by"] for event in alice.events(run["id"], "request_answered")] == ["alice"] * 2


def test_a_servers_approvers_alone_answer_and_see_nothing_else(studio, shop, provider):
    alice, bob = studio.user("alice"), studio.user("bob")
    shop.write_config(users=["alice"], approvers=["bob"])
    provider.on("HELP", calling(refund()), "done")
    run = alice.finish(alice.save(AGENT), breakpoints=[{"stepId": "a", "tools": True}])["id"]
    [request] = requests_of(bob, run)
    answer = {"requestId": request["requestId"]}
    assert "Only the approvers" in alice.post(f"/api/runs/{run}/answer", json=answer).json()["detail"]
    assert bob.act(run, "answer", **answer) == {"id": run, "status": "running"}
    assert (alice.settle(run)["output"], bob.get(f"/api/runs/{run}").status_code) == ("done", 404)


def test_never_confirming_holds_only_for_ones_own_ladders(studio, shop, provider):
    alice, bob = studio.user("alice"), studio.user("bob")
    shop.write_config(users=["alice"], confirm="never")
    provider.on("Refunded", "done")
    provider.on("HELP", calling(refund()))
    bob.save(AGENT, "agent")
    body_of(bob.patch("/api/ladders/agent", json={"shared": True}))
    assert "may not call" in bob.post("/api/runs", json={"ladder": "local/agent"}).json()["detail"]
    assert alice.finish(alice.save(AGENT))["output"] == "done"
    waiting = alice.finish("@bob/agent")["id"]
    alice.act(waiting, "abort")
    assert "aborted" in alice.post(f"/api/runs/{waiting}/answer", json={"requestId": "request_1"}).json()["detail"]
    assert (requests_of(alice, waiting), shop.calls()) == ([], ["refund A 5"])


def test_a_fork_keeps_its_parents_results_after_the_parent_is_deleted(studio, shop, provider):
    alice = studio.user("alice")
    shop.write_config(users=["alice"], confirm="never")
    provider.on("Refunded", "done")
    provider.on("HELP", calling(refund()))
    parent = alice.finish(alice.save(AGENT))["id"]
    fork = alice.act(parent, "fork", at=alice.events(parent, "step_start")[0]["seq"])["id"]
    alice.delete(f"/api/runs/{parent}").raise_for_status()
    alice.act(fork, "resume")
    assert (alice.settle(fork)["output"], shop.calls()) == ("done", ["refund A 5"])


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ("tools: [shop.get_ordr]", 'Did you mean "shop.get_order"'),
        ("codeExecution: { runtime: node, as: R, maxRounds: 1, requestMatch: true }", "STUDIO_SHELL"),
    ],
)
def test_a_run_is_refused_before_any_call(studio, shop, keys, says):
    alice = studio.user("alice")
    refusal = alice.post("/api/runs", json={"ladder": alice.save(AGENT.replace("tools: [shop.*]", keys))})
    assert (refusal.status_code, says in refusal.json()["detail"]) == (422, True), refusal.text


def test_a_slate_edit_reaches_the_stored_slate(studio, provider):
    alice = studio.user("alice")
    provider.on("FIX", '{"edit": {"file": "a", "op": "insertAfter", "anchor": "x", "content": "y"}}', "done")
    tool = "slateEdit: { to: { slate: M, folder: f }, as: R, maxRounds: 1, requestMatch: true }"
    slates = "[{ title: M, folders: [{ name: f, files: [{ name: a, init: x }] }] }]"
    ladder = alice.save(f"{{ name: E, exit: a, slates: {slates}, steps: [{{ id: a, systemPrompt: FIX, {tool} }}] }}")
    alice.finish(ladder)
    assert alice.slates(alice.finish(ladder)["id"]) == {"M/f/a": "xy"}


def test_a_call_cut_off_by_a_crash_is_put_to_a_person(studio, shop, provider):
    alice = studio.user("alice")
    shop.write_config(users=["alice"], confirm="never")
    provider.on("HELP", calling(refund("held")), "done")
    run = alice.start(alice.save(AGENT))
    until(shop.calls)
    studio.kill()
    shop.release()
    studio.start()
    [request] = until(lambda: requests_of(alice, run))
    assert request["reason"] == "outcome_unknown"
    alice.act(run, "answer", requestId=request["requestId"], text="It went through.")
    assert (alice.settle(run)["output"], shop.calls()) == ("done", ["refund held 5"])
