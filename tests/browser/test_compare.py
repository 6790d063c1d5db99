from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone

LADDER = """
name: Compared
exit: answer
steps:
  - { id: frame, name: Frame, systemPrompt: FRAME }
  - { id: draft, name: Draft, systemPrompt: Write a short draft }
  - { id: answer, name: Answer, fields: [{ name: D, type: ingest, from: { stepId: draft } }], systemPrompt: ANSWER }
"""
WIDE = """
name: Wide
exit: a
steps: [{ id: a, type: sequential, nodes: 10, fields: [{ name: Q, type: text, from: input.context }] }]
"""


def test_a_fork_is_compared_with_its_parent(page, studio, provider):
    user = studio.user()
    provider.on(["ANSWER", "<b>"], "الخبز is 新鲜 today")
    provider.on("ANSWER", "الخبز is stale today")
    parent = user.finish(user.save(LADDER))["id"]
    fork = user.act(parent, "fork", at=user.events(parent, "step_start")[1]["seq"])["id"]
    page.goto(f"/runs/{fork}/compare/{parent}")
    expect(page.locator("#first-difference")).to_contain_text("2 steps only in A")

    user.edit(fork, {"kind": "prompt", "stepId": "draft", "systemPrompt": "Write a <b>long</b> draft"})
    user.act(fork, "resume")
    user.settle(fork)
    page.goto(f"/runs/{parent}/compare/{fork}")
    expect(page.get_by_role("region", name="Answer").locator("del, ins")).to_have_text(["stale", "新鲜"])
    expect(page.get_by_role("region", name="Run B")).to_contain_text("1 inherited")
    expect(page.get_by_role("region", name="What was changed")).to_contain_text("edited by owner")
    page.get_by_text("1 inherited step").click()
    page.get_by_role("link", name="Go to the first difference").click()
    first = page.locator("#first-difference")
    expect(first).to_be_focused()
    expect(first).to_contain_text("Prompt edited by hand")
    expect(first.locator("ins").last).to_have_text("<b>long</b>")
    assert_accessible(page)
    assert_fits_a_phone(page)


def test_many_differences_come_a_page_at_a_time(page, studio, provider):
    user = studio.user()
    ladder = user.save(WIDE)
    one, other = (user.finish(ladder, text, maxLoops=5, dryRun=True)["id"] for text in ("one", "other"))
    page.goto(f"/runs/{one}/compare/{other}")
    expect(page.get_by_role("article")).to_have_count(4)
    page.get_by_role("link", name="Show more steps").click()
    expect(page.get_by_role("article")).to_have_count(5)
    expect(page.get_by_role("link", name="Show more steps")).to_have_count(0)
