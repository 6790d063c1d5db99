"""Who may call which server, and Settings > Tools."""

import json

import pytest
from django.core import checks
from playwright.sync_api import expect

from runtime.tools.mcp import loop
from runtime.tools.port import ToolUnavailableError
from studio.tools.models import StoredServer
from studio.tools.toolbox import (
    UserToolbox,
    approvers_by_server,
    approvers_of,
    close_tool_connections,
    find_tools,
    servers,
    tool_rules,
)
from tests.support.browser import assert_accessible, assert_fits_a_phone, expect_refusal
from tests.support.shop import Shop
from tests.support.studio import Studio

TOKEN = "till-key-4471"
FIELDS = {"name": "till", "confirm": "writes", "timeout": 60}


@pytest.fixture
def shop(tmp_path, settings):
    shop = Shop(tmp_path)
    settings.STUDIO_MCP_CONFIG = shop.write_config()
    yield shop
    loop.submit(close_tool_connections()).result()


def test_access_follows_the_file(shop, owner, operator, django_assert_num_queries):
    toolbox = UserToolbox(lambda: owner, lambda: current, lambda: True)

    def call(tool, **arguments):
        return loop.submit(toolbox.call(tool, arguments))

    def pid():
        return json.loads(call("shop.process").result().text)["pid"]

    with django_assert_num_queries(1):
        current = servers()
    assert [spec.name for spec in find_tools(operator, ["shop.re*d"])] == ["shop.refund"]
    with pytest.raises(ToolUnavailableError, match="Ask an operator"):
        call("shop.refund", order_id="A", cents=1).result()
    with pytest.raises(ToolUnavailableError, match="Ask an operator to add it"):
        find_tools(owner, ["shpo.*"])

    shop.write_config(users="*")
    current = servers()
    first = pid()
    shop.write_config(users=["alice"], approvers=["bob"], confirm="never")
    assert not tool_rules(owner, "shop.refund", is_own_ladder=True).needs_confirming
    assert tool_rules(owner, "shop.refund", is_own_ladder=False).needs_confirming
    assert (approvers_by_server(), approvers_of("other")) == ({"shop": ["bob"]}, None)
    with pytest.raises(ToolUnavailableError, match="olga may not call"):
        find_tools(operator, ["shop.*"])
    assert pid() == first

    held = call("shop.refund", order_id="held", cents=1)
    assert pid() == first  # Calls are sent in order, so the refund is now in flight.
    shop.write_config(users="*", env={"CHANGED": "1"})
    current = servers()
    assert pid() != first
    shop.release()
    assert (held.result().text, shop.calls()) == ("Refunded 1 cents.", ["refund held 1"])


def test_a_bad_file_is_reported_to_operators(shop, pages_as, operator, owner):
    shop.config_path.unlink()
    assert [message.id for message in checks.run_checks(tags=["tools"])] == ["tools.W001"]
    assert "cannot be read" in pages_as(operator).get("/settings/tools").text
    assert str(shop.config_path) not in pages_as(owner).get("/settings/tools").text


def test_an_operator_adds_changes_and_removes_a_server(shop, pages_as, operator, owner, other_user):
    pages, alice = pages_as(operator), pages_as(owner)
    with shop.over_http(TOKEN) as url:
        fields = {**FIELDS, "url": url, "users": "Alice"}
        header = {"headers": f"Authorization: Bearer {TOKEN}"}
        mistakes = [{"name": "shop"}, {"name": "a.b"}, {"url": "ftp://x"}, {"users": "nobody"}, {"headers": TOKEN}]
        for mistake in mistakes:
            refusal = pages.post("/settings/tools/add", fields | header | mistake)
            assert (refusal.status_code, TOKEN in refusal.text) == (422, False)

        assert pages.post("/settings/tools/add", fields).status_code == 302
        assert pages.post("/settings/tools/add", fields).status_code == 422
        assert "HTTP status 401" in pages.post("/settings/tools/till/test").text
        pages.post("/settings/tools/till/edit", fields | header)
        pages.post("/settings/tools/till/edit", fields | {"approvers": "bob"})
        assert "lists 7 tools" in pages.post("/settings/tools/till/test").text
        assert TOKEN not in str(StoredServer.objects.values().get()) + pages.get("/settings/tools/till/edit").text
        moved = pages.post("/settings/tools/till/edit", fields | {"url": url.replace("http:", "https:")})
        assert "not sent to a new server" in moved.text

    shown = alice.get("/settings/tools").text + alice.get("/settings/tools/till/listing").text
    assert [text in shown for text in ("till.refund", "cents", url, "<h3>shop")] == [True, True, False, False]
    assert pages_as(other_user).get("/settings/tools/till/listing").status_code == 404
    assert approvers_of("till") == ["bob"]
    pages.post("/settings/tools/till/remove")
    assert list(servers()) == ["shop"]


def test_the_page_in_a_browser(tmp_path, open_page):
    shop = Shop(tmp_path)
    with Studio(tmp_path / "home", STUDIO_MCP_CONFIG=shop.write_config()) as studio:
        studio.user("olga", operator=True)
        page = open_page(studio, "olga")
        page.goto(f"{studio.url}/settings/tools")
        page.get_by_text("shop.refund").click()
        expect(page.get_by_text("integer, required")).to_be_visible()
        page.get_by_role("button", name="Test shop").dblclick()
        expect(page.get_by_text("lists 7 tools")).to_be_visible()
        assert_accessible(page)
        assert_fits_a_phone(page)

        page.get_by_role("link", name="Add a server").click()
        page.get_by_label("Name").fill("till")
        page.get_by_label("URL").fill("not a URL")
        page.get_by_label("Headers").fill(f"Key: {TOKEN}")
        page.get_by_label("Headers").blur()
        stored = page.evaluate("JSON.stringify(sessionStorage)")
        assert ("not a URL" in stored, TOKEN in stored) == (True, False)
        with expect_refusal(page, 422):
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_text("A URL starts with")).to_be_visible()
            expect(page.get_by_label("Headers")).to_have_value(f"Key: {TOKEN}")
