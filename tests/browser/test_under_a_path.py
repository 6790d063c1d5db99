"""The manual's nginx example, with TLS, under a path that is also one of the studio's own."""

import json
import ssl

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.run_page import RunPage
from tests.support.servers import Nginx
from tests.support.studio import TIMEOUT, Studio, body_of

LADDER = """
name: Echo
exit: answer
steps:
  - id: answer
    name: Answer
    fields: [{ name: Question, type: text, from: input.context }]
    systemPrompt: ECHO
"""
PAGES = """
    ladders ladders/new ladders/@owner/echo/edit ladders/@owner/echo/versions runs runs/import experiments datasets
    inbox slates cost settings settings/tools settings/keys settings/users manual manual/debugging api/docs
"""


@pytest.fixture(scope="module")
def studio(tmp_path_factory, scripted_server):
    """Its `url` is the proxy's, and `client` calls that with the owner's key."""
    nginx = Nginx()
    url = f"https://127.0.0.1:{nginx.port}/ladders"
    studio = Studio(tmp_path_factory.mktemp("home"), scripted_server, STUDIO_URL=url)
    studio.url, studio.certificate, nginx.upstream_port = url, nginx.certificate, studio.port
    trust = ssl.create_default_context(cafile=nginx.certificate)
    with studio, nginx, httpx.Client(base_url=url, verify=trust, trust_env=False, timeout=TIMEOUT) as studio.client:
        studio.client.headers["Authorization"] = f"Bearer {studio.output_of('apikey', 'create', 'owner')}"
        body_of(studio.client.put("/api/ladders/echo", json={"source": LADDER}))
        yield studio


def test_sign_in_watch_a_run_and_visit_every_main_page(open_page, studio, provider):
    page = open_page(studio, None, ignore_https_errors=True)
    failed = []
    page.on("response", lambda response: response.status >= 400 and failed.append(response.url))

    def expect_links_under_the_path():
        addresses = page.evaluate("[...document.links].map((link) => link.href)")
        own = [each for each in addresses if each.startswith(studio.url.removesuffix("ladders"))]
        assert [each for each in own if not each.startswith(f"{studio.url}/")] == []

    page.goto(f"{studio.url}/runs")
    expect(page).to_have_url(f"{studio.url}/signin?next=/ladders/runs")
    page.goto(studio.sign_in_link())
    expect(page).to_have_url(f"{studio.url}/ladders")
    expect(page.locator(".site-header [aria-current]")).to_have_text("Ladders")
    assert {(cookie["path"], cookie["secure"]) for cookie in page.context.cookies()} == {("/ladders", True)}
    # As another Django site on this host would set them.
    others = [
        {"name": name, "value": "x" * 32, "domain": "127.0.0.1", "path": "/"} for name in ("sessionid", "csrftoken")
    ]
    page.context.add_cookies(others)

    hold = provider.hold()
    provider.on("ECHO", ["Starch ", hold, "sets."])
    page.goto(f"{studio.url}/ladders/@owner/echo")
    page.get_by_label("Question").fill("Why?")
    expect(page.locator("#curl")).to_contain_text(f"{studio.url}/api/runs")
    with page.expect_websocket() as socket:
        page.get_by_role("button", name="Run", exact=True).click()
    assert socket.value.url.startswith(f"{studio.url.replace('https', 'wss')}/ws/runs/")
    expect(page.locator(".pane-text")).to_have_text("Starch")
    with socket.value.expect_event("framereceived", lambda frame: "pipeline_complete" in frame):
        hold.release()
    RunPage(page).expect_status("Completed")
    expect_links_under_the_path()

    for path in PAGES.split():
        page.goto(f"{studio.url}/{path}")
        expect_links_under_the_path()
    expect(page.get_by_text("/api/runs").first).to_be_visible()
    page.goto(f"{studio.url}/ladders/@owner/echo/api")
    expect(page.locator("main")).to_contain_text(f"{studio.url}/v1/chat/completions")
    page.goto(f"{studio.url}/experiments")
    page.get_by_role("button", name="example").click()
    with page.expect_response("**/experiments/new/preview"):
        page.get_by_role("link", name="Run again with changes").click()

    page.locator(".account-menu summary").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_url(f"{studio.url}/signin")
    assert not failed


def test_a_completion_arrives_in_pieces(studio, provider):
    hold = provider.hold()
    provider.on("ECHO", ["Starch", hold, " sets."])
    request = {"model": "@owner/echo", "messages": [{"role": "user", "content": "Why?"}], "stream": True}
    with studio.client.stream("POST", "/v1/chat/completions", json=request, timeout=10) as response:
        chunks = (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: {"))
        texts = filter(None, (choice["delta"].get("content") for chunk in chunks for choice in chunk["choices"]))
        assert next(texts) == "Starch"
        hold.release()
        assert "".join(texts) == " sets."


def test_push_and_pull_reach_it(studio, tmp_path):
    (pushed := tmp_path / "pushed.yaml").write_text(LADDER)
    key = studio.client.headers["Authorization"].removeprefix("Bearer ")
    remote = {"LADDER_STUDIO_URL": studio.url, "LADDER_KEY": key, "SSL_CERT_FILE": str(studio.certificate)}
    laptop = Studio(tmp_path / "home", **remote)
    assert laptop.output_of("push", pushed, "--label", "prod") == "@owner/pushed@v1 saved, labelled prod"
    laptop.output_of("pull", tmp_path / "out")
    assert (tmp_path / "out/pushed.yaml").read_text() == LADDER


def test_addresses_at_the_edge_of_the_path(studio):
    with httpx.Client(base_url=f"http://127.0.0.1:{studio.port}", trust_env=False) as direct:
        assert direct.get("/ladders/healthz").json() == {"status": "ok"}
        assert direct.get("/ladders?a=1").headers["location"] == "/ladders/?a=1"
        for outside in map(direct.get, ["/", "/runs", "/laddersruns", "/v1/models", "/static/studio/api.js"]):
            assert outside.status_code == 404
            assert studio.url in outside.text
    assert studio.client.get("/").headers["location"] == "/ladders/signin?next=/ladders/"
    assert "/ladders/api/docs" in studio.client.get("/api/nothing").json()["detail"]
    assert "NUL" in studio.client.get("/v1/models?a=%00").json()["error"]["message"]
    assert "/ladders/api/runs" in studio.client.get("/api/openapi.json").json()["paths"]
