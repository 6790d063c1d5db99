"""What only a real server shows: Host, size limits and static files."""

import http.client
import re

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

OVER_THE_LIMIT = b" " * (16 * 2**20 + 1)


def get(studio, path, **headers):
    return httpx.get(studio.url + path, headers=headers, trust_env=False)


@pytest.mark.parametrize("path", ["/healthz", "/api/keys", "/v1/models", "/static/studio/icon.svg"])
def test_an_unknown_host_is_refused_everywhere(studio, path):
    refused = get(studio, path, host="rebound.invalid")
    assert refused.status_code == 400
    assert "Set STUDIO_URL" in refused.text


@pytest.mark.parametrize("body", [OVER_THE_LIMIT, [OVER_THE_LIMIT]], ids=["announced", "chunked"])
def test_a_large_body_is_refused_with_the_limit(studio, body):
    refused = studio.user().post("/api/keys", content=body)
    assert refused.status_code == 413
    assert "over 16 MB" in refused.json()["detail"]


def test_the_files_that_pages_link_to_may_be_cached_forever(studio):
    address = re.search(r'"(/static/\w+/studio/page.js)"', get(studio, "/signin").text)[1]
    assert "immutable" in get(studio, address).headers["cache-control"]
    assert "max-age=0" in get(studio, "/static/studio/page.js").headers["cache-control"]


@pytest.mark.parametrize("path", ["/api/keys/%00", "/api/keys?q=a%00", "/static/%00"])
def test_an_address_may_not_hold_nul(studio, path):
    assert studio.user().get(path).status_code == 422


@pytest.mark.parametrize("path", ["studio/page.js", "django_htmx/htmx-2.min.js", "django_ace/ace/ace.js"])
def test_static_files_are_served_and_revalidated(studio, path):
    first = get(studio, f"/static/{path}")
    assert "javascript" in first.headers["content-type"]
    assert get(studio, f"/static/{path}", **{"if-none-match": first.headers["etag"]}).status_code == 304


@pytest.mark.parametrize(
    "path", ["../manage.py", "%2e%2e/manage.py", "studio", "studio/nothing.js", "x" * 5000], ids=range(5)
)
def test_nothing_else_is_served_as_static(studio, path):
    connection = http.client.HTTPConnection("127.0.0.1", studio.port)  # httpx would tidy the path first.
    connection.request("GET", f"/static/{path}")
    assert connection.getresponse().status == 404
    connection.close()


def test_a_connection_goes_on_working_after_a_static_file(studio):
    with httpx.Client(base_url=studio.url, trust_env=False) as client:
        paths = ["/static/django_ace/ace/ace.js", "/static/studio/page.js", "/signin"] * 10
        assert {client.get(path).status_code for path in paths} == {200}


def test_an_unknown_websocket_is_refused(studio):
    with pytest.raises(InvalidStatus, match="403"), connect(f"ws://127.0.0.1:{studio.port}/ws/nothing", proxy=None):
        pass


def test_requests_are_not_logged(studio):
    assert get(studio, "/api/not-in-the-log").status_code == 404
    assert "not-in-the-log" not in studio.log
