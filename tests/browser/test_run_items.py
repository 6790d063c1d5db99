"""Steps with a node for each item, and code steps, on the timeline and the waterfall."""

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone
from tests.support.run_page import RunPage

REVIEWS = """
name: Reviews
exit: count
inputs:
  reviews: { type: array }
steps:
  - id: rate
    name: Rate
    forEach: input.reviews
    fields: [{ name: Review, type: item }]
    systemPrompt: RATE
    if: { equals: keep }
  - id: count
    name: Count
    type: code
    fields: [{ name: Kept, type: multi_ingest, from: [{ stepId: rate }] }]
    code: len(fields["Kept"])
"""


def test_many_items_are_paged_and_buttons_lead_to_the_failed_and_pruned(page, studio, provider):
    provider.on("<b>37</b>", 400)
    for number in (12, 58):
        provider.on(f"<b>{number}</b>", "drop")
    provider.on("RATE", "keep")
    owner = studio.user()
    reviews = [f"Review <b>{number}</b>" for number in range(1, 61)]
    view = RunPage(page, owner.finish(owner.save(REVIEWS), inputs={"reviews": reviews})["id"])

    expect(view.timeline.get_by_role("img", name="57 done, 2 pruned, 1 failed")).to_be_visible()
    expect(view.timeline.locator("[data-step=rate] .node")).to_have_count(5)
    expect(view.timeline.locator("[data-step=count]")).to_contain_text("code")
    expect(view.timeline.locator("[data-step=count]")).not_to_contain_text("$")

    selected = view.timeline.locator("[aria-current=true]")
    for number in (12, 58, 12):
        view.press("2 pruned: go to the next")
        expect(selected).to_have_accessible_name(f"Rate · Node {number}: pruned · Review <b>{number}</b>")
    view.press("1 failed: go to the next")
    expect(view.timeline).to_contain_text("36–40 of 60")
    page.wait_for_url("**node=*.37*")
    page.reload()
    view.node("Node 37: failed").focus()
    for number in (36, 35):
        page.keyboard.press("ArrowUp")
        expect(view.node(f"Node {number}: done")).to_be_focused()
    view.press("Next nodes")
    view.timeline.get_by_text("Review <b>40</b>", exact=True).click()
    expect(view.node("Node 40: done")).to_have_attribute("aria-current", "true")
    assert_accessible(page)
    assert_fits_a_phone(page)

    view.tab("Waterfall")
    expect(page.locator(".call[aria-current=true]")).to_contain_text("Review <b>40</b>")


def test_a_step_says_when_it_has_no_items_or_cannot_read_them(page, studio):
    owner = studio.user()
    ladder = owner.save(REVIEWS.replace("{ type: array }", "{}"))
    step = page.locator(".timeline [data-step=rate]")
    RunPage(page, owner.finish(ladder, inputs={"reviews": []})["id"])
    expect(step).to_contain_text("no items")
    view = RunPage(page, owner.finish(ladder, inputs={"reviews": "not a list"})["id"])
    expect(step).to_contain_text("could not read its items")
    view.scrub_to(1)
    expect(step).to_contain_text("each item")
