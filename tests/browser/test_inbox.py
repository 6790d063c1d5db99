"""The example that asks a person, with its owner on the run page and an assignee in the Inbox on a phone."""

from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_accessible, assert_fits_a_phone
from tests.support.run_page import RunPage
from tests.support.studio import ROOT

EXAMPLE = (ROOT / "studio/ladders/examples/approve-a-reply.yaml").read_text()
QUESTION = "Send this reply to the customer?"
FINAL = "We are sorry. A new lid ships <b>today</b>."


def test_an_assignee_rejects_a_draft_and_edits_the_next(open_page, studio, provider):
    provider.on("Say sorry first.", "We are sorry. A new lid is on its way.")
    provider.on("friendly reply", "Lids chip.")
    author = studio.user("ines")
    studio.user("sam")
    ladder = author.save(EXAMPLE.replace("# assignees: [USERNAME]", "assignees: [sam] #"))
    view = RunPage(open_page(studio, "ines"), author.start(ladder, "My teapot's lid arrived chipped."))
    view.expect_status("waiting for a person")

    phone = open_page(studio, "sam", viewport=PHONE)
    phone.goto("/inbox")
    request = phone.get_by_role("region", name=QUESTION).last
    expect(request).to_contain_text("Lids chip.")
    expect(phone.get_by_role("link", name="Inbox 1")).to_be_visible()
    expect(request.get_by_role("link")).to_have_count(0)
    request.get_by_role("button", name="Reject").click()
    request.get_by_label("Reason").fill("Say sorry first.")
    request.get_by_role("button", name="Send the rejection").dblclick()

    expect(request).to_contain_text("A new lid is on its way.")
    expect(view.timeline).to_contain_text("Rejected by sam")
    request.get_by_role("button", name="Edit").click()
    request.get_by_label("Reply, with your changes").fill(FINAL)
    phone.reload()
    expect(request.get_by_label("Reply, with your changes")).to_have_value(FINAL)
    assert_accessible(phone)
    assert_fits_a_phone(phone)

    late = view.page.get_by_role("region", name=QUESTION)
    expect(late).to_contain_text("A new lid is on its way.")
    view.press("Edit")
    late.get_by_label("Reply, with your changes").fill("Too slow.")
    request.get_by_role("button", name="Approve with changes").click()
    expect(phone.get_by_text("Nothing is waiting for you")).to_be_visible()
    view.expect_status("Completed")
    assert author.read(view.run)["output"] == FINAL

    view.page.reload()
    expect(late.get_by_role("alert")).to_have_text("sam has already answered this request.")
    expect(late.get_by_label("What you typed")).to_have_value("Too slow.")
    expect(view.timeline).to_contain_text("Edited and approved by sam")
    view.node("Rejected by sam").click()
    expect(view.inspector).to_contain_text("Rejected by sam. Say sorry first.")
    assert_accessible(view.page)
    view.press("Dismiss")
    expect(late).to_have_count(0)
