"""Requests every route as each kind of caller, and compares the answers with the tables in routes.py."""

import re
from urllib.parse import urlencode

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from runtime.engine.starting import new_run_id
from runtime.events import RequestOpened
from runtime.experiments.plan import Plan
from runtime.experiments.tables import Table
from studio.accounts.keys import create_key
from studio.api import api
from studio.asgi import http, websocket
from studio.datasets.library import save_dataset
from studio.experiments.starting import draft
from studio.ladders.labels import move_label
from studio.ladders.library import save_ladder
from studio.playground.columns import draw
from studio.playground.inputs import open_playground
from studio.playground.schemas import DrawRequest
from studio.providers.models import StoredProvider
from studio.runs.models import Run, Status, Trigger
from studio.runs.schemas import RunRequest
from studio.runs.starting import start_run
from studio.tools.models import StoredServer
from tests.security.routes import (
    API,
    COLUMN,
    FILE,
    OPEN_ON_A_SHARED_RUN,
    PAGES,
    PLAIN_ASGI,
    PLAN,
    SECRET,
    SIGN_IN,
    STORE,
    anyone,
    owner_or_operator,
)
from tests.studio.runs.ladders import REVIEW, SINGLE
from tests.studio.runs.stored import play, store

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def routes_under(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + re.sub(r"<\w+:", "<", str(pattern.pattern))
        yield from routes_under(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def test_the_tables_know_every_route():
    operations = {
        f"{method.upper()} {path.removeprefix('/api/').replace('{', '<').replace('}', '>')}"
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method in methods
    }
    assert operations == set(API)
    assert set(routes_under(get_resolver().url_patterns)) == {*PAGES, *(f"api/{call.split()[1]}" for call in API)}
    assert [str(route.pattern) for route in http.routes] == [*PLAIN_ASGI, ""]
    assert [str(route.pattern) for route in websocket.routes] == ["ws/runs/<str:id>", ""]


def playground_of(owner):
    run = store(owner, play(SECRET, SINGLE))
    playground = open_playground(owner, run, run.events.get(type="step_start").seq, 1)
    draw(playground, 1, DrawRequest(**COLUMN))
    return playground


@pytest.fixture
def world(owner, provider):
    """What goes into addresses. The user, the ladder, the provider and the MCP server are all named alice."""
    move_label(owner, save_ladder(owner, "alice", REVIEW.replace("Review", SECRET)).ladder, "prod", 1)
    save_dataset(owner, "alice", Table(["text"], [{"text": SECRET}]))
    StoredProvider.objects.create(name="alice", preset="custom", base_url=provider.url, calls_at_once=1)
    StoredServer.objects.create(name="alice", url=f"{provider.url}/mcp", users="alice", timeout=1)
    run = start_run(owner, RunRequest(**STORE, input=SECRET, dry_run=True), Trigger.API)
    experiment = draft(owner, Plan.model_validate(PLAN)).start()
    ids = {"id": run.id, "other_id": run.id, "key_id": create_key(owner, SECRET)[0].pk, "price_id": 1, "link_id": 1}
    ids |= {"number": 1, "experiment_id": experiment.id, "playground_id": playground_of(owner).id}
    ids |= {"page": "language", "image": "paused-run", "label": "prod"}
    return ids | {"name": "alice", "ladder_id": STORE["ladder"], "preset": "custom", "token": "none", "run": run}


def ask(client, method, route, world, body=None):
    """The status of one request, whose effects are then undone."""
    named = re.sub(r"(experiment|playground)s/<id>", r"\1s/<\1_id>", route)
    address = "/" + re.sub(r"<(\w+)>", lambda name: str(world[name[1]]), named)
    cookies = {name: cookie.value for name, cookie in client.cookies.items()}
    with transaction.atomic():
        if not route.startswith("api/"):
            query = f"?{urlencode(FILE)}" if route.startswith("slates/") else ""
            response = client.generic(method, address + query)
        elif method == "GET":
            response = client.get(address, body)
        else:
            response = getattr(Client, method.lower())(client, address, body or {}, "application/json")
        transaction.set_rollback(True)
    client.cookies.load(cookies)
    client.shown = "" if response.streaming else response.content.decode(errors="replace")
    sent_away = response.status_code == 401 or response.get("Location", "").startswith("/signin")
    return SIGN_IN if sent_away else response.status_code


def walk(calls, clients, world):
    answers = {}
    for method, route, body in calls:
        answers[method, route] = tuple(ask(client, method, route, world, body) for client in clients)
        assert SECRET not in clients[1].shown + clients[3].shown, (method, route)
    return answers


PAGE_CALLS = {(method, route): answers for route, methods in PAGES.items() for method, answers in methods.items()}
API_CALLS = [(call.split()[0], f"api/{call.split()[1]}", next(iter(body), None)) for call, (_, *body) in API.items()]
API_ANSWERS = {call[:2]: answers for call, (answers, *_) in zip(API_CALLS, API.values(), strict=True)}


def test_every_page(world, pages_as, owner, other_user, operator):
    clients = [*map(pages_as, (owner, other_user, operator)), Client()]
    assert walk([(*call, None) for call in PAGE_CALLS], clients, world) == PAGE_CALLS


@pytest.mark.parametrize("way_in", ["api_as", "pages_as"])
def test_every_api_route(request, way_in, world, owner, other_user, operator):
    clients = [*map(request.getfixturevalue(way_in), (owner, other_user, operator)), Client()]
    assert walk(API_CALLS, clients, world) == API_ANSWERS


def test_no_other_method_is_taken(world, pages_as, operator):
    client, known = pages_as(operator), PAGE_CALLS | API_ANSWERS
    routes = {route for _, route in known} - {"", "api/", "api/docs", "api/openapi.json"}
    others = {(method, route) for method in METHODS for route in routes} - set(known)
    assert {call for call in others if ask(client, *call, world) != 405} == {("PUT", "signin")}  # Django's own view.


def test_every_unsafe_route_wants_the_csrf_token(world, pages_as, operator):
    client = pages_as(operator, enforce_csrf_checks=True)
    unsafe = [call for call in PAGE_CALLS | API_ANSWERS if call[0] != "GET"]
    assert [call for call in unsafe if ask(client, *call, world) != 403 or "CSRF" not in client.shown] == []


def test_sharing_a_run_opens_reading_forking_and_replaying_and_nothing_else(world, api_as, owner, other_user):
    api_as(owner).patch(f"/api/runs/{world['id']}", {"shared": True})
    client = api_as(other_user)
    for name, (method, route, body) in zip(API, API_CALLS, strict=True):
        expected = API_ANSWERS[method, route][0 if OPEN_ON_A_SHARED_RUN.fullmatch(name) else 1]
        assert ask(client, method, route, world, body) == expected, name
    assert client.get("/api/runs").json()["runs"] == []


def test_an_assignee_gets_the_request_and_nothing_else(world, pages_as, owner, other_user, operator, django_user_model):
    place = {"loop_index": 0, "step_id": "a", "visit": 1, "node_number": 1}
    opened = RequestOpened(**place, request_id="request_1", kind="question", question="Send it?")
    Run.objects.update(status=Status.PAUSED, title="Asking")
    request = world["run"].requests.create(
        request_id="request_1", data=opened.model_dump_json(), opened_at=timezone.now()
    )
    request.assignees.create(username="carol")
    assignee = pages_as(django_user_model.objects.create_user("carol"))

    answer = ("POST", "api/runs/<id>/answer", {"requestId": "request_1"})
    for call in [*((*call, None) for call in PAGE_CALLS if call[1] != "signout"), *API_CALLS]:
        if call != answer:
            assert ask(assignee, *call[:2], world, call[2]) == (PAGE_CALLS | API_ANSWERS)[call[:2]][1], call
            assert SECRET not in assignee.shown, call

    clients = [*map(pages_as, (owner, other_user, operator)), Client(), assignee]
    # The log has no such request, so 422 means that its caller was let in.
    assert walk([answer], clients, world) == {answer[:2]: (*owner_or_operator(422), 422)}
    del clients[3]
    for address in ("/api/inbox", "/inbox/count", "/inbox/changes"):
        assert [client.get(address).json()["count"] for client in clients] == [1, 0, 1, 1]
    links = [[each["runUrl"] for each in client.get("/inbox/changes").json()["added"]] for client in clients]
    assert links == [[f"/runs/{world['id']}"], [], [f"/runs/{world['id']}"], [None]]
    request.run.requests.update(closed_at=timezone.now(), answered_by="olga")
    drafted = [client.get("/inbox/changes", {"drafted": f"{world['id']}:request_1"}) for client in clients]
    assert [b"olga" in each.content for each in drafted] == [True, False, True, True]


def test_a_missing_run_and_someone_elses_look_alike(world, api_as, other_user):
    client = api_as(other_user)
    assert client.get(f"/api/runs/{world['id']}").json() == client.get(f"/api/runs/{new_run_id()}").json()


@pytest.fixture
def headers(studio):
    callers = studio.user("alice"), studio.user("bob"), studio.user("olga", operator=True)
    return [*(caller.authorization for caller in callers), {"Authorization": ""}]


def test_every_plain_asgi_route(studio, provider, headers):
    alice = studio.user("alice")
    chat = {"model": alice.save(SINGLE, "walked"), "messages": [{"role": "user", "content": "hello"}]}
    for taken, address, answers in PLAIN_ASGI.values():
        for method in METHODS:
            got = tuple(alice.request(method, address, headers=each, json=chat).status_code for each in headers)
            assert got == (answers if taken in (method, None) else anyone(405)), (method, address)


def test_the_websocket(studio, provider, headers):
    alice = studio.user("alice")
    run = alice.finish(alice.save(SINGLE))["id"]

    def handshake(header):
        try:
            with connect(f"ws://127.0.0.1:{studio.port}/ws/runs/{run}", additional_headers=header, proxy=None):
                return 101
        except InvalidStatus as refusal:
            return refusal.response.status_code

    assert list(map(handshake, headers)) == [101, 403, 101, 403]
    alice.patch(f"/api/runs/{run}", json={"shared": True})
    assert list(map(handshake, headers)) == [101, 101, 101, 403]
