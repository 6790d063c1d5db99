"""A signed-in browser on a real server: its websockets, and what it is never shown."""

import re
import socket
import uuid

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.studio.runs.ladders import AT_ANSWER, REVIEW
from tests.support.provider import Answer
from tests.support.studio import TIMEOUT, body_of


def submit(browser, address, **form):
    return browser.post(address, data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})


@pytest.fixture(scope="module")
def olga(studio):
    studio.user("olga", operator=True)
    with httpx.Client(base_url=studio.url, trust_env=False) as browser:
        browser.get(studio.sign_in_link("olga"))
        yield browser


@pytest.fixture
def visitor(studio, olga):
    """A new user's signed-in browser."""
    name = f"visitor-{uuid.uuid4().hex[:8]}"
    submit(olga, "/settings/users", username=name)
    link = re.search(r"/signin/[\w-]+", submit(olga, f"/settings/users/{name}/link").text)[0]
    with httpx.Client(base_url=studio.url, trust_env=False) as browser:
        browser.get(link)
        browser.name = name
        yield browser


@pytest.fixture
def watch(studio, alice):
    """Opens the socket of a paused run that Alice has shared."""
    run = alice.finish(alice.save(REVIEW), breakpoints=AT_ANSWER)["id"]
    body_of(alice.patch(f"/api/runs/{run}", json={"shared": True}))

    def watch(browser, origin=studio.url, host="127.0.0.1"):
        cookie = {"Cookie": f"sessionid={browser.cookies['sessionid']}"}
        # The connection is made here, so `host` is only ever a header.
        loopback = socket.create_connection(("127.0.0.1", studio.port))
        address = f"ws://{host}:{studio.port}/ws/runs/{run}"
        return connect(address, sock=loopback, origin=origin, additional_headers=cookie, proxy=None)

    watch.run = run
    return watch


def close_code(websocket):
    with pytest.raises(ConnectionClosed) as closed:
        list(iter(lambda: websocket.recv(TIMEOUT), None))
    return closed.value.rcvd.code


def test_a_cookie_opens_a_socket_only_from_the_studios_own_origin_and_host(studio, olga, watch):
    with watch(olga) as websocket:
        assert "pipeline_start" in websocket.recv(TIMEOUT)
    rebound = {"origin": f"http://rebound.test:{studio.port}", "host": "rebound.test"}
    for foreign in ({"origin": None}, {"origin": "null"}, {"origin": "http://127.0.0.1:1"}, rebound):
        with pytest.raises(InvalidStatus):
            watch(olga, **foreign)


def test_signing_out_closes_a_socket(visitor, watch):
    with watch(visitor) as websocket:
        submit(visitor, "/signout")
        assert close_code(websocket) == 4401


def test_a_deactivated_user_loses_their_socket(olga, visitor, watch):
    with watch(visitor) as websocket:
        assert submit(olga, f"/settings/users/{visitor.name}").status_code == 302  # "Active" is not ticked.
        assert close_code(websocket) == 4401


def test_a_run_that_is_private_again_closes_others_sockets(alice, visitor, watch):
    with watch(visitor) as websocket:
        body_of(alice.patch(f"/api/runs/{watch.run}", json={"shared": False}))
        assert close_code(websocket) == 4404


def test_a_key_that_its_provider_repeats_is_in_no_page_export_log_or_file(studio, olga, alice, provider):
    key = studio.environment["STUDIO_API_KEY"]
    provider.on("SETUP", lambda _: Answer(401, {"error": {"message": f"Bad key {key}"}}))
    run = alice.finish(alice.save(REVIEW))
    assert "Bad key [key]" in run["error"]
    parts = ("", "/events", "/state", "/trace", "/export", "/cost")
    pages = ("/runs", f"/runs/{run['id']}", "/cost", "/settings/providers", "/api/training?per=call")
    shown = [
        olga.get(address).raise_for_status().text
        for address in (*pages, *(f"/api/runs/{run['id']}{part}" for part in parts))
    ]
    chat = {"model": run["ladder"], "messages": [{"role": "user", "content": "hello"}]}
    shown += [alice.post("/v1/chat/completions", json=chat | {"stream": stream}).text for stream in (True, False)]
    assert not any(key in text for text in shown)
    assert [file for file in studio.home.rglob("*") if file.is_file() and key.encode() in file.read_bytes()] == []
