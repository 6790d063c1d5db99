import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.studio.runs.ladders import AT_ANSWER, REVIEW, SINGLE
from tests.support.studio import TIMEOUT, body_of

WIDE = REVIEW.replace("nodes: 2", "nodes: 20")


def close_code(websocket):
    with pytest.raises(ConnectionClosed) as closed:
        list(iter(lambda: websocket.recv(TIMEOUT), None))
    return closed.value.rcvd.code


def test_tokens_arrive_live_and_a_reconnect_neither_loses_nor_repeats(alice, provider):
    hold = provider.hold()
    provider.on("ONLY", ["early ", hold, "late"])
    run, seen = alice.start(alice.save(SINGLE)), []
    for event in alice.watch(run):
        seen.append(event)
        if event["type"] == "token":
            break
    hold.release()
    assert seen[-1]["data"]["text"] == "early "
    assert [*seen, *alice.watch(run, after=seen[-1]["seq"])] == alice.events(run)


def test_an_event_too_large_for_a_frame_is_cut_and_can_be_fetched_whole(alice, provider):
    text = "é" * 600_000
    run = alice.finish(alice.save(REVIEW), text)["id"]
    cut = [event for event in alice.watch(run) if event.get("truncated")]
    assert [event["type"] for event in cut] == ["pipeline_start", "node_start", "node_start"]
    [whole] = alice.read(run, "/events", after=cut[1]["seq"] - 1, limit=1)["events"]
    assert text in whole["data"]["messages"][0]["content"]


def test_a_client_that_does_not_acknowledge_is_held_back_and_then_caught_up(alice, provider):
    run = alice.finish(alice.save(WIDE), "x" * 400_000)
    with alice.socket(run["id"]) as websocket:
        size, events = 0, []
        while size < 4_000_000:
            size += len(frame := websocket.recv(TIMEOUT))
            events += json.loads(frame)["events"]
        # The answer to a ping queues behind whatever the server has already sent.
        assert websocket.ping().wait(TIMEOUT)
        with pytest.raises(TimeoutError):
            list(iter(lambda: events.extend(json.loads(websocket.recv(0))["events"]), ...))
        assert events[-1]["seq"] < run["lastSeq"]
        while events[-1]["seq"] < run["lastSeq"]:
            websocket.send(json.dumps({"ack": events[-1]["seq"]}))
            events += json.loads(websocket.recv(TIMEOUT))["events"]
    assert [event["seq"] for event in events] == list(range(1, run["lastSeq"] + 1))


def test_a_page_hears_of_controls_set_elsewhere_and_of_deletion(alice, provider):
    run = alice.finish(alice.save(REVIEW), breakpoints=AT_ANSWER)
    with alice.socket(run["id"], f"{run['lastSeq']}&run=1") as websocket:
        assert json.loads(websocket.recv(TIMEOUT))["run"]["status"] == "paused"
        websocket.send("not an acknowledgement")
        body_of(alice.put(f"/api/runs/{run['id']}/breakpoints", json={"breakpoints": []}))
        assert json.loads(websocket.recv(TIMEOUT))["run"]["breakpoints"] == []
        body_of(alice.delete(f"/api/runs/{run['id']}"))
        assert close_code(websocket) == 4404


def test_a_revoked_key_loses_its_socket(studio, provider):
    user = studio.user("soon-revoked")
    run = user.finish(user.save(REVIEW), breakpoints=AT_ANSWER)["id"]
    with user.socket(run) as websocket:
        body_of(user.delete(f"/api/keys/{body_of(user.get('/api/keys'))['keys'][0]['id']}"))
        assert close_code(websocket) == 4401


def test_anonymous_callers_other_users_and_bad_queries_are_rejected(studio, alice, bob, provider):
    run = alice.finish(alice.save(SINGLE))["id"]
    stranger = lambda: connect(f"ws://127.0.0.1:{studio.port}/ws/runs/{run}", proxy=None)  # noqa: E731
    for attempt in (stranger, lambda: bob.socket(run), lambda: alice.socket(run, after="-1")):
        with pytest.raises(InvalidStatus):
            attempt()
