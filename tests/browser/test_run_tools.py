"""Tool calls on the run page, with a real MCP server and the Python sandbox."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, expect_refusal
from tests.support.provider import calling, chunk
from tests.support.run_page import RunPage
from tests.support.shop import Shop
from tests.support.studio import Studio

SUPPORT = """
name: Refund desk
exit: resolve
steps:
  - id: stock
    name: Check stock
    type: tool
    tool: shop.stock
  - id: resolve
    name: Resolve
    tools: [shop.*, python]
    fields: [{ name: Message, type: text, from: input.context }]
    systemPrompt: Resolve the customer's complaint.
"""
MESSAGE = "The lid of my teapot arrived chipped. Order A-17, paid $42."
CODE = 'paid = 4200\nrefund = paid * 30 // 100\nprint(f"{refund} cents")'


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="module")
def studio(tmp_path_factory, scripted_server, shop):
    with Studio(tmp_path_factory.mktemp("home"), scripted_server, STUDIO_MCP_CONFIG=shop.write_config()) as studio:
        yield studio


def saying(text, *calls):
    return chunk(text) + calling(*calls)


def test_a_call_is_changed_and_the_turns_read_as_a_conversation(page, studio, provider, shop):
    shop.reset()
    provider.on(
        "Resolve",
        saying("I will look up the order first.", ("shop__get_order", {"order": "A-17"})),
        saying("The argument is called order_id.", ("shop__get_order", {"order_id": "A-17"})),
        saying("A chipped lid is worth 30% of the price.", ("python", {"code": CODE})),
        saying("Now I can refund that amount.", ("shop__refund", {"order_id": "A-17", "cents": 1260})),
        "I am sorry about the lid. We have refunded $15.00, and the teapot is yours to keep.",
    )
    owner = studio.user()
    view = RunPage(page, owner.start(owner.save(SUPPORT), MESSAGE))
    request = page.get_by_role("region", name="Run shop.refund?")
    expect(request).to_contain_text("needs a person's approval")
    expect(view.node("Resolve · Node 1: waiting for a person, 4 tool calls, 1 error")).to_be_visible()

    view.press("Change the arguments")
    box = request.get_by_label("Arguments, as JSON")
    box.fill('{"order_id": "A-17", "cents": "many"}')
    page.reload()
    with expect_refusal(page, 422):
        view.press("Run with these arguments")
        expect(request.get_by_role("alert")).to_contain_text("many")
    assert_accessible(page)
    box.fill('{"order_id": "A-17", "cents": 1500}')
    view.button("Run with these arguments").dblclick()
    view.expect_status("Completed")
    assert shop.calls() == ["get_order A-17", "refund A-17 1500"]

    view.node("Resolve · Node 1").click()
    assert view.pane("Call of python").locator("pre").first.text_content() == CODE
    expect(view.pane("Call of shop.refund")).to_contain_text("Changed and approved by owner")
    expect(view.meters).to_contain_text("Tool calls 5 of 1,000")
    view.press("Request of turn 2")
    expect(view.inspector.locator(".turns .prompt")).to_contain_text('shop__get_order({"order": "A-17"})')
    view.node("Check stock").click()
    expect(view.pane("Call of shop.stock")).to_contain_text("teapots")
    view.tab("Waterfall")
    expect(page.locator("#waterfall-rows .call").first).to_contain_text("shop.stock")
    view.tab("Cost")
    expect(page.get_by_role("row", name="shop.get_order 2 1 0")).to_be_visible()


CLERK = """
name: Clerk
exit: clerk
slates: [{ title: Notes, folders: [{ name: house, files: [{ name: rules.md, init: Be brief. }] }] }]
steps:
  - id: clerk
    name: Clerk
    systemPrompt: CLERK
    files: { as: File, maxRounds: 3, requestMatch: { type: object } }
    slateEdit: { as: Edited, to: { slate: Notes, folder: house } }
"""


def test_a_tool_breakpoint_is_set_in_the_form_and_answered_once(page, open_page, studio, provider):
    provider.on(
        "CLERK",
        '{"write": {"path": "plan.txt", "content": "Be kind."}}',
        '{"edit": {"file": "rules.md", "op": "replace", "anchor": "brief", "content": "kind"}}',
        "Done.",
    )
    owner = studio.user()
    page.goto(f"/ladders/{owner.save(CLERK)}")
    page.get_by_label("Pause at each tool call of Clerk").check()
    view = RunPage(page)
    view.press("Run")
    expect(page.get_by_role("region", name="Run files?")).to_contain_text("A tool breakpoint stopped")
    expect(view.button("Breakpoint before Clerk")).to_have_attribute("aria-pressed", "false")

    owner.patch(f"/api/runs/{view.run}", json={"shared": True}).raise_for_status()
    studio.user("bob")
    reader = RunPage(open_page(studio, "bob"), view.run)
    expect(reader.page.get_by_text("Only owner or an operator can answer this")).to_be_visible()
    expect(reader.button("Approve")).to_have_count(0)

    def answer_first(route):
        owner.act(view.run, "answer", requestId="request_1")
        route.continue_()

    page.route("**/answer", answer_first, times=1)
    with expect_refusal(page, 409):
        view.press("Approve")
        expect(page.locator("#toasts")).to_contain_text("owner has already answered")
    page.get_by_role("region", name="Run slateEdit?").get_by_role("button", name="Approve").click()
    view.expect_status("Completed")
    view.node("Clerk · Node 1").click()
    expect(view.pane("Call of slateEdit").locator("ins")).to_have_text("Be kind.")
    file = view.inspector.locator("summary", has_text="plan.txt")
    expect(file).to_be_visible()
    view.scrub_to(owner.events(view.run, "tool_call")[0]["seq"])
    expect(file).to_have_count(0)


def test_a_call_with_an_unknown_outcome_cannot_simply_be_approved(page, studio, provider, shop):
    shop.reset()
    provider.on("Resolve", calling(("shop__refund", {"order_id": "crash", "cents": 5})), "Refunded.")
    owner = studio.user()
    view = RunPage(page, owner.start(owner.save(SUPPORT), MESSAGE))
    view.press("Approve")
    request = page.get_by_role("region", name="What happened to shop.refund?")
    expect(request.locator(".choices button")).to_have_text(["Give the result", "Reject", "Run again"])
    expect(view.pane("Call of shop.refund")).to_contain_text("outcome unknown")
    view.press("Give the result")
    request.get_by_label("Result", exact=True).fill("It went through.")
    view.press("Use this result")
    view.expect_status("Completed")
    view.node("Resolve · Node 1").click()
    expect(view.pane("Call of shop.refund")).to_contain_text("Approved by owner · Result given by owner")
    assert shop.calls() == ["refund crash 5"]
