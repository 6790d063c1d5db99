"""Watching a run as it goes, and controlling it."""

import re

from playwright.sync_api import expect

from tests.support.browser import expect_console_errors, expect_refusal
from tests.support.run_page import BEST_OF_THREE, QUESTION, RULES, RunPage, paused_before, script
from tests.support.studio import Studio


def test_run_watch_reload_edit_the_slate_and_resume(page, studio, provider):
    hold = provider.hold()
    provider.on(["DRAFT", "Number: 1"], ["Starch ", hold, "sets."])
    provider.on(["DRAFT", "Number: 2"], ["Water ", hold, "leaves."])
    script(provider)
    page.goto(f"/ladders/{studio.user().save(BEST_OF_THREE)}")
    page.get_by_label("Question").fill(QUESTION)
    page.get_by_role("button", name="Breakpoint before Polish").click()
    page.get_by_role("button", name="Run", exact=True).click()
    page.wait_for_url("**/runs/run_*")

    view = RunPage(page)
    for _ in ("live", "after a reload"):
        view.expect_status("Running Draft")
        expect(view.pane("Candidate 1").locator(".pane-text")).to_have_text("Starch")
        expect(view.pane("Candidate 2").locator(".pane-text")).to_have_text("Water")
        first, second = (view.pane(f"Candidate {number}").bounding_box() for number in (1, 2))
        assert first["y"] == second["y"]
        page.reload()
    expect(view.node("Frame · Node 1: done")).to_have_class(re.compile("square"))
    expect(view.timeline.locator(".section")).to_have_text(["Setup", "Drafting", "Verifying"])
    view.node("Draft · Candidate 1: streaming").click()
    hold.release()

    view.expect_status("Paused before Polish · breakpoint")
    expect(view.inspector.locator(".code").first).to_have_text("Starch sets.")
    expect(view.node("Verdict 2: pruned")).to_have_attribute("title", re.compile("whole number from 4 to 5"))
    view.content.fill("Be brief. Name the cause.")
    view.press("Save edit")
    expect(view.next_prompt).to_contain_text("Rules: Be brief. Name the cause.")
    promised = view.next_prompt.text_content()
    view.press("Resume")

    view.expect_status("Completed")
    assert promised in provider.prompts
    expect(view.inspector.locator(".prose strong")).to_have_text("starch")
    view.press("Copy")
    assert page.evaluate("navigator.clipboard.readText()") == "It is the **starch**."


def test_pause_step_and_abort_say_what_is_true(page, studio, provider):
    framing, judging = provider.hold(), provider.hold()
    provider.on("FRAME", [framing, "framed"])
    provider.on("JUDGE", ["Let me see", judging])
    script(provider)
    view = RunPage(page, studio.user().start(studio.user().save(BEST_OF_THREE)))

    view.expect_status("Running Frame")
    view.press("Pause")
    view.expect_status("Pausing when Frame ends")
    framing.release()
    view.expect_status("Paused before Draft · on request")
    page.keyboard.press("s")
    view.expect_status("Paused before Judge · stepping")
    page.keyboard.press("r")
    expect(view.pane("Verdict 3")).to_contain_text("Let me see")
    view.press("Abort")
    view.press("Abort run")

    view.expect_status("Aborted")
    expect(view.notices).to_contain_text(re.compile("aborted", re.IGNORECASE))
    expect(view.node("Verdict 3: cut short")).to_be_visible()
    expect(view.meters).to_contain_text("≈")


def test_a_paused_run_and_unsaved_text_outlive_the_server(open_page, provider, tmp_path):
    with Studio(tmp_path, provider) as studio:
        page = open_page(studio)
        view = paused_before("polish", studio, provider, page)
        view.content.fill("Typed before the restart.")
        with expect_console_errors(page, "ERR_CONNECTION|WebSocket"):
            studio.stop()
            expect(view.notices).to_contain_text("Connection lost")
            studio.start()
            expect(view.notices).to_be_empty()

        view.press("Resume")
        view.press("Save and resume")
        view.expect_status("Completed")
        assert studio.user().slates(view.run)[RULES] == "Typed before the restart."
        page.close()


def test_breakpoints_are_set_during_a_run_and_kept(page, studio, provider):
    view = paused_before("draft", studio, provider, page)
    view.press("Breakpoint before Judge")
    view.tab("Breakpoints")
    view.debugger.get_by_label("Pause before").select_option("Choose")
    view.press("Add")
    view.press("Remove the breakpoint before Draft")
    expect(view.debugger.get_by_role("listitem")).to_contain_text(["Before Judge", "Before Choose"])

    view.press("Resume")
    view.expect_status("Paused before Judge")
    view.debugger.get_by_label("Pause once spend passes").fill("0.0001")
    page.keyboard.press("Enter")
    expect(view.button("Breakpoint before Choose")).to_have_attribute("aria-pressed", "true")
    view.press("Resume")
    view.expect_status("Paused before Polish · spend")
    view.press("Resume")
    view.expect_status("Paused before Choose")


def test_an_event_too_large_for_a_frame_is_shown_whole(page, studio, provider):
    script(provider)
    owner = studio.user()
    run = owner.finish(owner.save(BEST_OF_THREE), "loaf " * 250_000 + "THE END", knobs={"width": 1})
    view = RunPage(page, run["id"])
    view.node("Frame · Node 1").click()
    expect(view.inspector.locator(".prompt")).to_contain_text("THE END")
    expect(view.inspector.get_by_role("button", name="more characters")).to_be_visible()


def test_a_shared_run_can_be_read_and_forked_until_it_is_deleted(page, open_page, studio, provider):
    view = paused_before("polish", studio, provider, page)
    view.more("Share")
    expect(page.locator("#facts")).to_contain_text("Shared")
    view.more("Star")
    expect(page.locator("#facts")).to_contain_text("Starred")

    guest = RunPage(open_page(studio, "guest"), view.run)
    guest.expect_status("Paused before Polish")
    expect(guest.button("Fork")).to_be_visible()
    expect(guest.button("Resume")).to_have_count(0)
    expect(guest.content).to_have_count(0)

    with expect_refusal(guest.page, 404):
        view.more("Delete")
        view.press("Delete run")
        expect(guest.notices).to_contain_text("deleted")
    page.wait_for_url("**/runs")
