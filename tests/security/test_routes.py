"""Who gets what from every route. A route or method that is missing from these tables fails the tests."""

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
from tests.studio.runs.ladders import REVIEW, SINGLE
from tests.studio.runs.stored import play, store

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
COLUMN = {"settings": {"model": "alice:m"}}
SIGN_IN = "sent to sign in"
SECRET = "known-to-alice-alone"


# Each gives the answers to the owner, another user, an operator and an anonymous caller (always 401 in the API).
def anyone(status):
    return status, status, status, status


def users(status):
    return status, status, status, SIGN_IN


def owner_only(status):
    return status, 404, 404, SIGN_IN


def owner_or_operator(status):
    return status, 404, status, SIGN_IN


def operators(status):
    return 403, 403, status, SIGN_IN


PAGES = {
    "": {"GET": users(302)},
    "healthz": {"GET": anyone(200)},
    "signin": {"GET": anyone(200), "POST": anyone(200)},
    "signin/<token>": {"GET": users(302)},
    "signout": {"POST": anyone(SIGN_IN)},
    "settings": {"GET": users(302)},
    "settings/keys": {"GET": users(200), "POST": users(200)},
    "settings/keys/<key_id>/revoke": {"POST": owner_only(302)},
    "settings/password": {"GET": users(200), "POST": users(200)},
    "settings/users": {"GET": operators(200), "POST": operators(200)},
    "settings/users/<name>": {"GET": operators(200), "POST": operators(302)},
    "settings/users/<name>/password": {"POST": operators(200)},
    "settings/users/<name>/link": {"POST": operators(200)},
    "settings/users/<name>/links/<link_id>/withdraw": {"POST": operators(302)},
    "settings/providers": {"GET": operators(200)},
    "settings/providers/offer": {"POST": operators(422)},
    "settings/providers/default": {"POST": operators(422)},
    "settings/providers/prices": {"POST": operators(422)},
    "settings/providers/prices/<price_id>/remove": {"POST": operators(404)},
    "settings/providers/<preset>/add": {"GET": operators(200), "POST": operators(422)},
    "settings/providers/<name>/edit": {"GET": operators(200), "POST": operators(422)},
    "settings/providers/<name>/remove": {"POST": operators(302)},
    "settings/providers/<name>/test": {"POST": operators(200)},
    "settings/tools": {"GET": users(200)},
    "settings/tools/add": {"GET": operators(200), "POST": operators(422)},
    "settings/tools/<name>/listing": {"GET": (200, 404, 200, SIGN_IN)},
    "settings/tools/<name>/test": {"POST": operators(200)},
    "settings/tools/<name>/edit": {"GET": operators(200), "POST": operators(422)},
    "settings/tools/<name>/remove": {"POST": operators(302)},
    "ladders": {"GET": users(200)},
    "ladders/new": {"GET": users(200)},
    "ladders/upload": {"POST": users(422)},
    "ladders/examples/<name>": {"POST": users(404)},
    **{f"ladders/<ladder_id>{page}": {"GET": owner_only(200)} for page in ("", "/edit", "/versions", "/download")},
    "ladders/<ladder_id>/rename": {"GET": owner_only(200), "POST": owner_only(200)},
    "ladders/<ladder_id>/api": {"GET": owner_only(200)},
    "ladders/<ladder_id>/upload": {"POST": owner_only(422)},
    "ladders/<ladder_id>/duplicate": {"GET": owner_only(200), "POST": owner_only(302)},
    **{f"ladders/<ladder_id>/{act}": {"POST": owner_only(422)} for act in ("label", "unlabel")},
    "ladders/<ladder_id>/compare": {"POST": owner_only(200)},
    **{f"ladders/<ladder_id>/{act}": {"POST": owner_only(302)} for act in ("restore", "share", "delete")},
    "slates": {"GET": users(200)},
    "slates/files": {"GET": owner_only(200), "POST": owner_only(422)},
    "slates/reset": {"POST": owner_only(302)},
    "slates/upload": {"POST": owner_only(422)},
    "slates/file/delete": {"POST": owner_only(422)},
    "slates/file/reset": {"POST": owner_only(422)},
    "slates/file/restore": {"POST": owner_only(422)},
    "datasets": {"GET": users(200)},
    "datasets/-/preview": {"POST": users(422)},
    "datasets/-/upload": {"GET": users(200), "POST": users(422)},
    "datasets/-/add": {"GET": users(422), "POST": users(422)},
    **{f"datasets/<name>{page}": {"GET": owner_only(200)} for page in ("", "/versions")},
    **{
        f"datasets/<name>/{page}": {"GET": owner_only(200), "POST": owner_only(422)}
        for page in ("upload", "cases/new", "cases/<number>")
    },
    "datasets/<name>/cases/<number>/remove": {"POST": owner_only(422)},
    "datasets/<name>/delete": {"POST": owner_only(302)},
    "experiments": {"GET": users(200)},
    "experiments/new": {"GET": users(200), "POST": users(422)},
    **{f"experiments/new/{part}": {"POST": users(422)} for part in ("preview", "plan.yaml")},
    "experiments/example": {"POST": users(302)},
    "experiments/<id>/plan.yaml": {"GET": owner_or_operator(200)},
    "experiments/<id>/scorers": {"GET": owner_or_operator(200), "POST": owner_or_operator(422)},
    "experiments/<id>": {"GET": owner_or_operator(200)},
    "cost": {"GET": users(200)},
    **{f"inbox{part}": {"GET": users(200)} for part in ("", "/count", "/changes")},
    "runs": {"GET": users(200)},
    "runs/import": {"GET": users(200)},
    "runs/<id>": {"GET": owner_or_operator(200)},
    "runs/<id>/playground": {"GET": owner_or_operator(200)},
    "playgrounds/<id>": {"GET": owner_only(302)},
    "runs/<id>/compare/<other_id>": {"GET": owner_or_operator(200)},
    **{f"manual{page}": {"GET": users(200)} for page in ("", "/<page>", "/images/<image>.png")},
    "api/": {"GET": anyone(404)},
    "api/docs": {"GET": anyone(200)},
    "api/openapi.json": {"GET": anyone(200)},
}

STORE = {"ladder": "@alice/alice"}
FILE = STORE | {"slate": "Notes", "folder": "house", "file": "rules.md"}
PLAN = STORE | {"name": SECRET, "dataset": "alice", "input": "text", "dryRun": True}
RUN_PARTS = ("", "/events", "/state", "/answer", "/cost", "/export", "/compare/<other_id>")

# The answers, then any body. The run is still queued, so 409 means that its caller was let in.
API = {
    "GET keys": [users(200)],
    "POST keys": [users(201)],
    "DELETE keys/<key_id>": [owner_only(204)],
    "GET ladder.schema.json": [anyone(200)],
    "POST validate": [users(200), {"source": SINGLE}],
    "GET ladders": [users(200)],
    "GET latest-version": [users(200), {"serial": 1}],
    "PUT ladders/<name>": [users(200), {"source": SINGLE}],
    "GET ladders/<name>": [owner_only(200)],
    "PATCH ladders/<name>": [owner_only(200), {"shared": True}],
    "DELETE ladders/<name>": [owner_only(204)],
    "GET ladders/<ladder_id>": [owner_only(200)],
    "GET ladders/<ladder_id>/versions": [owner_only(200)],
    "GET ladders/<name>/labels": [owner_only(200)],
    "GET ladders/<name>/labels/<label>": [owner_only(200)],
    "PUT ladders/<name>/labels/<label>": [owner_only(200), {"version": 1}],
    "DELETE ladders/<name>/labels/<label>": [owner_only(204)],
    "GET ladder-sources": [users(200)],
    "POST ladder-sources": [users(200), {"ladders": [{"name": "pushed", "source": SINGLE}]}],
    "GET slates": [users(200)],
    "GET slates/files": [owner_only(200), STORE],
    "POST slates/reset": [owner_only(200), STORE],
    "GET slates/file": [owner_only(200), FILE],
    "PATCH slates/file": [owner_only(200), FILE | {"baseRevision": 0, "content": "new"}],
    "PUT slates/file": [owner_only(422), FILE | {"content": "new"}],
    "DELETE slates/file": [owner_only(422), FILE],
    "GET slates/file/revisions": [owner_only(200), FILE],
    "POST slates/file/restore": [owner_only(404), FILE | {"baseRevision": 0, "revision": 1}],
    "POST slates/file/reset": [owner_only(200), FILE | {"baseRevision": 0}],
    "GET datasets": [users(200)],
    "POST dataset-preview": [users(422)],
    "PUT datasets/<name>": [users(422)],
    "DELETE datasets/<name>": [owner_only(204)],
    **{f"GET datasets/<name>{part}": [owner_only(200)] for part in ("", "/versions", "/download", "/cases")},
    "POST datasets/<name>/cases": [owner_only(200), {"cases": [{"text": "new"}]}],
    "PATCH datasets/<name>/cases/<number>": [owner_only(200), {"values": {"text": "new"}, "baseVersion": 1}],
    "DELETE datasets/<name>/cases/<number>": [users(422)],
    "POST playgrounds": [users(404), {"runId": "none", "at": 1}],
    **{f"GET playgrounds/<id>{part}": [owner_only(200)] for part in ("", "/columns", "/candidates")},
    "PUT playgrounds/<id>/inputs": [owner_only(200), {"runs": []}],
    "PUT playgrounds/<id>/columns/<number>": [owner_only(200), COLUMN],
    "DELETE playgrounds/<id>/columns/<number>": [owner_only(204)],
    "POST playgrounds/<id>/columns/<number>/stop": [owner_only(200)],
    "POST playgrounds/<id>/continue": [users(404), {"sample": "none"}],
    "GET experiments": [users(200)],
    "POST experiments": [owner_only(201), PLAN],
    "POST experiments/preview": [owner_only(200), PLAN],
    **{f"GET experiments/<id>{part}": [owner_or_operator(200)] for part in ("", "/trials", "/cases", "/csv")},
    "DELETE experiments/<id>": [owner_or_operator(409)],
    "POST experiments/<id>/stop": [owner_or_operator(200)],
    "POST experiments/<id>/continue": [owner_or_operator(200)],
    "POST experiments/<id>/retry": [owner_or_operator(409)],
    "POST experiments/<id>/scorers": [owner_or_operator(409), {"scorers": [{"name": "kind", "contains": "please"}]}],
    "GET cost": [users(200)],
    "GET cost/csv": [users(200)],
    "GET training": [users(200)],
    "GET runs": [users(200)],
    "POST runs": [owner_only(201), STORE | {"dryRun": True}],
    "POST runs/import": [users(422)],
    **{f"GET runs/<id>{part}": [owner_or_operator(200)] for part in RUN_PARTS},
    "GET runs/<id>/trace": [owner_or_operator(409)],
    "PATCH runs/<id>": [owner_or_operator(200), {"shared": True}],
    "DELETE runs/<id>": [owner_or_operator(409)],
    "GET inbox": [users(200)],
    "POST runs/<id>/answer": [users(404), {"requestId": "request_1"}],
    "POST runs/<id>/pause": [owner_or_operator(200)],
    "POST runs/<id>/resume": [owner_or_operator(409)],
    "POST runs/<id>/step": [owner_or_operator(409)],
    "POST runs/<id>/abort": [owner_or_operator(200)],
    "PUT runs/<id>/breakpoints": [owner_or_operator(200), {"breakpoints": []}],
    "POST runs/<id>/edits": [owner_or_operator(409), {"ifSeq": 1, "edits": []}],
    "POST runs/<id>/fork": [owner_or_operator(422), {"at": 1}],
    "POST runs/<id>/fork/preview": [owner_or_operator(422), {"at": 1}],
    "POST runs/<id>/save-step": [owner_or_operator(422), {"at": 0, "stepId": "answer", "changes": {}, "base": 1}],
    "POST runs/<id>/save-step/preview": [owner_or_operator(422), {"at": 0, "stepId": "answer", "changes": {}}],
    "POST runs/<id>/replay": [owner_or_operator(409)],
}
OPEN_ON_A_SHARED_RUN = re.compile(r"GET runs/<id>.*|POST runs/<id>/(fork|fork/preview|replay|save-step.*)")

# By pattern: a method, an address, and the answers. Other methods get 405.
PLAIN_ASGI = {
    "^static/": ("GET", "/static/studio/api.js", anyone(200)),
    r"^v1/(?:(?P<ladder>[^/]+/[^/]+)/)?chat/completions/?$": ("POST", "/v1/chat/completions", (200, 404, 404, 401)),
    r"^v1/models/?$": ("GET", "/v1/models", (200, 200, 200, 401)),
    r"^v1/models/(?P<ladder>.+)$": ("GET", "/v1/models/@alice/walked", (200, 404, 404, 401)),
    r"^v1/(?P<ladder>[^/]+/[^/]+)/models/?$": ("GET", "/v1/alice/walked/models", (200, 404, 404, 401)),
    r"^v1(?:/.*)?$": (None, "/v1/embeddings", anyone(404)),
}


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
