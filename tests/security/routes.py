"""Who gets what from every route. A route or method that is missing from these tables fails test_routes.py."""

import re

from tests.studio.runs.ladders import SINGLE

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
