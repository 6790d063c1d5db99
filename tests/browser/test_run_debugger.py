"""From a bad answer to its cause, and on to a fixed run."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import expect_refusal
from tests.support.run_page import BEST_OF_THREE, QUESTION, RULES, RunPage, paused_before, script


@pytest.fixture
def finished(page, studio, provider):
    script(provider)
    owner = studio.user()
    return RunPage(page, owner.finish(owner.save(BEST_OF_THREE), f"🍞 {QUESTION}")["id"])


def test_pruned_nodes_stand_side_by_side_and_fields_lead_to_their_origins(finished, page):
    finished.node("Judge · Verdict 2").click()
    finished.tab("All nodes of step")
    expect(finished.pane("Verdict 1")).to_contain_text("Passed.")
    expect(finished.pane("Verdict 2")).to_contain_text(re.compile("Pruned.*whole number from 4 to 5.*Score: 5"))

    finished.tab("Node")
    finished.press("Candidate")
    expect(finished.inspector.get_by_role("heading", level=2)).to_contain_text("Draft · Candidate 2")
    expect(finished.inspector.locator(".prompt bdi")).to_have_text([f"🍞 {QUESTION}", "Be brief.", "2"])
    finished.press("Notes / house / rules.md")
    expect(finished.slate).to_be_focused()
    finished.press("input.context")
    expect(finished.dialog).to_contain_text(QUESTION)


def test_the_scrubber_moves_timeline_text_slate_and_spend_together(page, studio, provider):
    view = paused_before("polish", studio, provider, page)
    expect(view.next_prompt).to_contain_text("Be brief.")
    view.content.fill("Be very brief.")
    view.press("Save edit")
    expect(view.next_prompt.locator("ins")).to_have_text("very")
    view.tab("Changes")
    expect(view.slate.get_by_role("listitem")).to_contain_text("edited by owner")
    expect(view.slate.locator("ins")).to_have_text("very")
    view.tab("Slate")
    view.press("Resume")
    view.expect_status("Completed")

    drafting = next(e["seq"] for e in studio.user().events(view.run, "nodes_planned") if e["data"]["stepId"] == "draft")
    view.scrub_to(drafting)
    view.node("Draft · Candidate 2: waiting").click()
    page.wait_for_url(re.compile(rf"(?=.*node=\d+\.2\b)(?=.*at={drafting}\b)"))
    page.reload()
    expect(view.inspector).to_contain_text("Draft · Candidate 2")
    expect(view.inspector).not_to_contain_text("Water leaves.")
    expect(view.slate.locator(".code")).to_have_text("Be brief.")
    expect(view.meters).to_contain_text("Spend $0.00002 of")

    page.get_by_label("Speed").select_option("16×")
    view.press("Play")
    expect(view.node("Choose · Node 1: done")).to_be_visible()
    expect(view.inspector).to_contain_text("Water leaves.")
    expect(view.slate.locator(".code")).to_have_text("Be very brief.")
    expect(view.meters).to_contain_text("Spend $0.0002 of")


def test_fork_edit_everything_step_and_compare(finished, page, studio, provider):
    view, parent = finished, finished.run
    view.node("Polish · Node 1").click()
    view.press("Fork from here")
    expect(view.dialog).to_contain_text(re.compile(r"Reuses 7 calls.*at most \$0\.0\d"))
    view.leave_by("Create fork")
    view.expect_status("Paused before Polish · new fork")
    expect(view.meters).to_contain_text(re.compile(r"Spend \$0 of.*7 inherited"))

    view.node("Judge · Verdict 2").click()
    view.press("Revive node")
    expect(view.inspector).to_contain_text("Revived by owner")
    view.debugger.get_by_label("Next call").select_option("Polish · node 2")
    view.node("Draft · Candidate 2").click()
    view.press("Edit output")
    view.inspector.get_by_role("textbox").fill("Water moves.")
    page.keyboard.press("Control+Enter")
    expect(view.node("Candidate 2: done, edited")).to_be_visible()
    view.press("Edit instruction")
    view.debugger.get_by_role("textbox").fill("SHORTEN")
    view.debugger.get_by_role("button", name="Save edit").click()
    wanted = "Candidate: Water moves.\n\nRules: Be brief.\n\n[System Instruction]\nSHORTEN"
    expect(view.next_prompt).to_have_text(wanted)

    view.press("Step")
    view.expect_status("Paused before Choose")
    assert wanted in provider.prompts
    view.more("Resume at…")
    view.dialog.get_by_label("Step").select_option("Polish")
    view.press("Resume there")
    view.expect_status("Completed")
    expect(view.button("Resumed at Polish")).to_be_visible()
    assert provider.prompts.count(wanted) == 2

    fork = view.run
    page.get_by_role("link", name="Compare with parent").click()
    page.wait_for_url(f"**/runs/{parent}/compare/{fork}")
    expect(page.locator("ins", has_text="moves").first).to_be_attached()


def test_a_fork_may_change_the_model_and_a_knob(finished, page, provider):
    finished.press("Fork")
    finished.dialog.get_by_label("Start again from").select_option("Draft")
    finished.dialog.get_by_label("Model").fill("scripted-large")
    finished.dialog.get_by_label("Candidates").fill("2")
    expect(finished.dialog).to_contain_text(re.compile("Reuses 1 call at no cost.*unpriced"))
    finished.leave_by("Create fork")
    finished.press("Step")
    finished.expect_status("Paused before Judge")
    expect(finished.button("Step")).to_be_enabled()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    finished.button("Step").dispatch_event("click", {"detail": 2})  # The second half of a double click.
    expect(finished.node("Draft · Candidate")).to_have_count(2)
    expect(finished.meters).to_contain_text("Spend unpriced")
    assert provider.bodies[-1]["model"] == "scripted-large"
    assert not [url for url in requests if url.endswith("/step")]


def test_replay_finds_the_first_changed_prompt_free_or_pays_only_for_changes(finished, page, studio, provider):
    view, original, owner = finished, finished.run, studio.user()
    owner.save(BEST_OF_THREE.replace("CHOOSE", "CHOOSE wisely"), owner.read(original)["ladder"].split("/")[1])
    calls = len(provider.prompts)

    view.press("Replay")
    expect(view.dialog.get_by_label("Ladder version")).to_have_value(re.compile("@v2$"))
    view.leave_by("Start replay")
    expect(view.notices).to_contain_text("The first prompt that differs is Choose, node 1")
    expect(view.notices.locator("ins")).to_have_text("wisely")
    assert len(provider.prompts) == calls

    view.leave_by("Replay live")
    expect(view.notices).to_contain_text("1 call went to the model. 9 calls reused")

    page.get_by_role("link", name="Replay of another run").click()
    view.press("Replay")
    view.dialog.get_by_label("Ladder version").select_option("v2 (latest)")
    view.dialog.get_by_label("Call the model").check()
    view.leave_by("Start replay")
    expect(view.notices).to_contain_text("1 call went to the model. 9 calls reused")
    assert len(provider.prompts) == calls + 2


def test_a_breakpoint_for_a_later_loop_is_not_marked_or_cleared_in_this_one(page, studio, provider):
    view = paused_before("draft", studio, provider, page, maxLoops=2)
    view.tab("Breakpoints")
    view.debugger.get_by_label("Pause before").select_option("Judge")
    view.debugger.get_by_label("In loop").fill("2")
    view.press("Add")
    expect(view.debugger).to_contain_text("Before Judge, in loop 2")
    expect(view.button("Breakpoint before Judge")).to_have_attribute("aria-pressed", "false")

    view.press("Breakpoint before Judge")
    expect(view.debugger.get_by_role("listitem")).to_have_count(3)


def test_run_again_takes_the_same_input(finished, studio):
    finished.leave_by("Run again")
    finished.expect_status("Completed")
    assert studio.user().read(finished.run)["input"] == f"🍞 {QUESTION}"


def test_trouble_pauses_at_the_step_and_a_revived_node_goes_on(page, studio, provider):
    provider.on("JUDGE", "1")
    script(provider)
    view = RunPage(page, studio.user().start(studio.user().save(BEST_OF_THREE), pauseOnTrouble=True))
    view.expect_status("Paused at Judge · trouble")
    expect(view.notices).to_contain_text("would have ended the run")
    view.pane("Verdict 3").get_by_role("button", name="Revive node").click()
    expect(view.next_prompt).to_contain_text("Crumb firms.")
    view.press("Resume")
    view.expect_status("Completed")


def test_two_tabs_stay_in_step_and_neither_overwrites_the_other_unseen(page, studio, provider):
    one = paused_before("polish", studio, provider, page)
    two = RunPage(page.context.new_page(), one.run)
    two.content.fill("From the second tab.")
    one.press("Breakpoint before Choose")
    expect(two.button("Breakpoint before Choose")).to_have_attribute("aria-pressed", "true")

    one.content.fill("From the first tab.")
    one.press("Save edit")
    expect(two.slate.get_by_role("alert")).to_contain_text(re.compile("owner changed this.*first tab"))
    expect(two.content).to_have_value("From the second tab.")
    expect(two.button("Save edit")).to_be_disabled()
    two.press("Keep my text")
    two.press("Save edit")
    expect(one.content).to_have_value("From the second tab.")

    two.content.fill("Never saved.")
    one.press("Resume")
    two.expect_status("Paused before Choose")
    expect(two.content).to_have_value("Never saved.")


def test_a_refused_edit_keeps_its_text_through_a_reload_and_a_resume(page, studio, provider):
    view = paused_before("polish", studio, provider, page)
    text = "far too long " * 10
    view.content.fill(text)
    expect(view.slate).to_contain_text("33 of 20 tokens")
    with expect_refusal(page, 422):
        view.press("Save edit")
        expect(view.slate.get_by_role("alert")).to_contain_text("may hold 20")
    page.reload()
    expect(view.content).to_have_value(text)

    view.press("Resume")
    expect(view.dialog).to_contain_text("rules.md")
    view.press("Resume without saving, and keep my text")
    view.expect_status("Completed")
    expect(view.content).to_have_value(text)
    assert studio.user().slates(view.run)[RULES] == "Be brief."


def test_an_edit_can_be_kept_for_later_runs_and_a_metatag_is_json(page, studio, provider):
    view, owner = paused_before("polish", studio, provider, page), studio.user()
    view.content.fill("Kept.")
    view.slate.get_by_label("Keep for later runs").check()
    view.press("Save edit")
    expect(view.slate).to_contain_text("kept for later runs")

    view.slate.get_by_label("Part of the file").select_option("tags")
    expect(view.slate.get_by_role("textbox")).not_to_have_value("Kept.")
    view.slate.get_by_role("textbox").fill("crust")
    view.press("Save edit")
    expect(view.slate.get_by_role("alert")).to_contain_text("written as JSON")
    view.slate.get_by_role("textbox").fill('["crust"]')
    view.press("Save edit")
    expect(page.get_by_role("tab", name="Changes (2)")).to_be_visible()

    assert owner.read(view.run, "/state")["slates"][0]["metatags"] == {"tags": ["crust"]}
    assert owner.slates(owner.finish(owner.read(view.run)["ladder"])["id"])[RULES] == "Kept."
