"""Every construct of the language on the timeline, and the other views of a whole run."""

import json
import re

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone
from tests.support.run_page import BEST_OF_THREE, RunPage, paused_before

TANGLE = """
name: Tangle
exit: refine
slates:
  - title: Notes
    folders: [{ name: log, files: [{ name: seen.md, init: "🍞 A first line, long enough to be patched around." }] }]
steps:
  - { id: plan, name: Plan, systemPrompt: PLAN }
  - id: panel
    name: Panel
    type: group
    steps:
      - { id: pro, name: For, nodes: 2, fields: [{ name: N, type: nodeInfo }], systemPrompt: PRO }
      - { id: con, name: Against, timeline: circle, systemPrompt: CON }
  - id: check
    name: Check
    timeline: circle
    systemPrompt: CHECK
    if:
      equals: "yes"
      then: { write: { to: { slate: Notes, folder: log, file: seen.md }, from: output } }
      else: { jump: { stepId: panel } }
  - { id: refine, name: Refine, timeline: circle, systemPrompt: REFINE, recursion: { maxDepth: 1 } }
"""


def test_groups_jumps_loops_and_recursion_and_a_fork_inside_them(page, studio, provider):
    provider.on("CHECK", "no", "yes")
    provider.on(["PRO", "N: 2"], 400, "pro")
    provider.on("CON", 503, "con")
    owner = studio.user()
    view = RunPage(page, owner.finish(owner.save(TANGLE), maxLoops=2)["id"])
    view.timeline.get_by_role("button", name=re.compile("Loop 1 of 2 .*1 pruned · 1 failed")).click()
    expect(view.node("Panel / For · Node 2: failed")).to_be_visible()
    expect(view.node("Panel / Against · Node 1: done, retried")).to_be_visible()
    expect(view.timeline).to_contain_text("↩ Panel")
    expect(view.timeline.get_by_role("button", name="Back to Panel")).to_have_attribute("aria-expanded", "false")
    expect(view.node("Plan · Node 1")).to_have_count(0)
    page.get_by_label("Show hidden steps (1)").check()
    expect(view.node("Plan · Node 1").first).to_be_visible()

    expect(view.slate.locator(".code")).to_have_text(owner.slates(view.run)["Notes/log/seen.md"])
    view.tab("Changes (4)")
    view.slate.get_by_role("button", name="Check · depth 1").first.click()
    expect(view.button("Recursion from Refine · depth 1")).to_be_in_viewport()
    view.press("Fork from here")
    view.leave_by("Create fork")
    view.expect_status("Paused before Check, depth 1")


def test_a_handoff_nests_and_a_clamp_and_a_ceiling_show_on_their_steps(page, studio, provider):
    owner = studio.user()
    steps = [{"id": "wide", "nodes": 5, "systemPrompt": "WIDE"}, {"id": "last", "systemPrompt": "LAST"}]
    target = owner.save(json.dumps({"name": "Specialist", "exit": "last", "steps": steps}))
    route = {"id": "route", "systemPrompt": "ROUTE", "then": {"jump": {"ladderId": target}}}
    router = owner.save(json.dumps({"name": "Router", "exit": "route", "steps": [route]}))
    view = RunPage(page, owner.finish(router, budget={"maxLlmCalls": 4})["id"])

    view.expect_status("Stopped at the call ceiling")
    expect(view.button("Handoff from route to Specialist")).to_be_visible()
    expect(view.timeline.locator("[data-step=wide]")).to_contain_text("clamped 5 to 3")
    expect(view.timeline.locator("[data-step=last]")).to_contain_text("call ceiling")
    expect(view.inspector).to_contain_text("Best output so far")


def test_only_what_is_on_screen_is_drawn_and_keys_reach_the_rest(page, studio):
    owner = studio.user()
    steps = [{"id": f"s{index}", "timeline": "circle", "systemPrompt": "GO"} for index in range(120)]
    ladder = owner.save(json.dumps({"name": "Long", "exit": "s119", "steps": steps}))
    view = RunPage(page, owner.finish(ladder, dryRun=True)["id"])
    view.node("s119 · Node 1").click()
    assert view.timeline.locator(".node").count() < 20
    for index in range(118, 100, -1):
        page.keyboard.press("ArrowLeft")
        expect(view.node(f"s{index} · Node 1")).to_be_focused()
    expect(view.node("s101 · Node 1")).to_be_in_viewport()

    page.keyboard.press("2")
    expect(page.locator(".call", has_text="s101 · Node 1")).to_be_in_viewport()
    assert page.locator(".call").count() < 60


def test_waterfall_events_and_cost_follow_the_moment(page, studio, provider):
    view = paused_before("polish", studio, provider, page)
    view.tab("Waterfall")
    expect(page.locator(".call")).to_have_count(7)
    view.tab("Cost")
    expect(page.get_by_role("row", name="Total")).to_contain_text("$0.00014")
    view.press("By model")
    expect(page.get_by_role("row", name="custom:scripted").get_by_role("cell").first).to_have_text("7")

    view.tab("Events")
    page.get_by_label("Type").select_option("step_complete")
    page.get_by_label("Search events").fill("DRAFT")
    expect(page.locator(".event")).to_contain_text(["frame", "draft"])
    page.locator(".event").first.click()
    expect(page.locator("#event-detail")).to_contain_text('"nextStepId": "draft"')
    view.tab("Cost")
    expect(page.get_by_role("row", name="Total")).to_contain_text("$0.00002")


def test_markup_from_a_user_or_a_model_stays_text(page, studio, provider):
    markup = "<img src=x onerror=alert(1)></script><b id=injected>"
    provider.on("CHOOSE", f"{markup} ![leak](/healthz) [go](javascript:alert(1))")
    provider.on("JUDGE", "5")
    provider.on("DRAFT", markup)
    source = BEST_OF_THREE
    for name in ("Best of three", "Draft\n", "Drafting", "Be brief."):
        source = source.replace(name, json.dumps(markup) + "\n" * name.count("\n"), 1)
    view = RunPage(page, studio.user().finish(studio.user().save(source), markup)["id"])

    expect(view.inspector.locator(".prose")).to_contain_text(markup)
    intruders = page.locator("main img, #injected, a[href^=javascript]")
    expect(intruders).to_have_count(0)
    view.node("Candidate 1").click()
    for tab in ("Waterfall", "Events", "Cost", "All nodes of step", "Node"):
        view.tab(tab)
        expect(view.inspector).to_contain_text(markup)
        expect(intruders).to_have_count(0)


def test_the_page_is_accessible_and_fits_a_phone(page, studio, provider):
    view = paused_before("polish", studio, provider, page)
    view.node("Judge · Verdict 2").click()
    expect(view.next_prompt).to_be_visible()
    assert_accessible(page)
    assert_fits_a_phone(page)
    for tabs in (("Waterfall", "All nodes of step", "Changes", "Breakpoints"), ("Events",)):
        for tab in tabs:
            view.tab(tab)
        assert_accessible(page)
        assert_fits_a_phone(page)

    view.press("Resume")
    view.expect_status("Completed")
    view.tab("Cost")
    assert_accessible(page)
    page.keyboard.press("?")
    expect(view.dialog).to_contain_text("Run one step")
    page.keyboard.press("Escape")
    page.keyboard.press("f")
    expect(view.dialog).to_contain_text("Reuses")
    assert_accessible(page)
