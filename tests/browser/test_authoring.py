import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone, expect_console_errors, expect_refusal

SOURCE = "name: Helper\nexit: answer\nsteps:\n  - id: answer\n    systemPrompt: Be brief.\n"
DIARY = """\
name: Diary
exit: anser
slates: [{ title: Memory, folders: [{ name: notes, files: [{ name: log.md }] }] }]
steps:
  - id: answer
    timeline: circle
    fields:
      - { name: Question, type: text, from: input.context }
      - { name: Log, type: slateRead, from: { slate: Memory, folder: notes, file: log.md } }
    systemPrompt: Reply.
    then: { write: { to: { slate: Memory, folder: notes }, from: output } }
"""
RUN_PAGE = re.compile(r"/runs/[\w-]+")


def text_of(page):
    return page.evaluate("ace.edit('source').getValue()")


def paste(page, text, *, replacing=False):
    page.wait_for_load_state()
    page.locator("#source .ace_content").click()
    page.keyboard.press("Control+a" if replacing else "Control+End")
    page.keyboard.insert_text(text)


def run_of(page):
    page.wait_for_url(RUN_PAGE)
    return RUN_PAGE.search(page.url)[0].removeprefix("/runs/")


@pytest.fixture
def ladder(studio):
    return studio.user().save(SOURCE)


def test_from_a_mistake_to_an_edited_slate_without_a_terminal(page, studio, provider):
    page.goto("/ladders")
    page.get_by_role("link", name="New ladder").click()
    page.get_by_label("Name in the ladder’s id").fill("diary")
    paste(page, DIARY, replacing=True)
    problem = page.get_by_role("button", name=re.compile('Error, line 2.*Did you mean "answer"'))
    expect(problem).to_be_visible()
    expect(page.locator(".ace_gutter-cell.ace_error")).to_have_text("2")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Not saved. Line 2")).to_be_visible()
    assert_accessible(page)
    assert_fits_a_phone(page)

    problem.click()
    page.keyboard.press("Shift+End")
    page.keyboard.type("answer")
    expect(page.get_by_text("No problems")).to_be_visible()
    expect(page.get_by_role("button", name="Breakpoint before answer")).to_be_visible()
    page.keyboard.press("Control+s")
    expect(page.get_by_role("heading", name="Diary")).to_be_visible()

    page.goto("/settings/providers")
    page.get_by_text("Add a provider").click()
    page.get_by_role("link", name="Ollama").click()
    page.get_by_label("Name").fill("attic")
    page.get_by_label("Base URL").fill(provider.url)
    page.get_by_label("API key").fill("sk-attic")
    page.get_by_role("button", name="Save").click()
    page.wait_for_url(re.compile(r"/settings/providers([?#].*)?$"))

    provider.on("Reply.", "Dear diary")
    page.get_by_role("link", name="Ladders").click()
    page.get_by_role("link", name="Edit @owner/diary").click()
    expect(page.get_by_text("No problems")).to_be_visible()
    page.get_by_label("Question").fill("How was today?")
    page.get_by_label("Model", exact=True).fill("attic:scripted")
    page.keyboard.press("Control+Enter")
    run = run_of(page)
    assert studio.user().settle(run)["output"] == "Dear diary"
    assert provider.requests[-1].headers["authorization"] == "Bearer sk-attic"

    page.get_by_role("navigation", name="Main").get_by_role("link", name="Slates").click()
    page.get_by_role("link", name="Diary", exact=True).click()
    expect(page.get_by_role("link", name="a run")).to_have_attribute("href", f"/runs/{run}")
    expect(page.get_by_label("Content")).to_have_value("Dear diary")
    page.get_by_label("Content").fill("Edited by hand")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved log.md.")).to_be_visible()
    studio.user().finish("local/diary")
    assert "Log: Edited by hand" in provider.prompts[-1]

    page.goto("/settings/providers/attic/edit")
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("Removed attic.")).to_be_visible()


def test_a_draft_survives_an_invalid_save_a_lost_connection_and_a_reload(page, studio, ladder):
    page.goto(f"/ladders/{ladder}/edit")
    paste(page, "colour: red\n")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Not saved. Line 6")).to_be_visible()
    page.reload()
    expect(page.get_by_text("This is your unsaved draft")).to_be_visible()
    assert text_of(page) == f"{SOURCE}colour: red\n"

    with expect_console_errors(page, "ERR_INTERNET_DISCONNECTED"):
        page.context.set_offline(True)
        paste(page, f"{SOURCE}# fixed\n", replacing=True)
        page.keyboard.press("Control+s")
        expect(page.locator("#toasts")).to_contain_text("Cannot reach the studio")
        page.context.set_offline(False)
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Saved as version 2")).to_be_visible()
    page.reload()
    expect(page.get_by_text("No problems")).to_be_visible()
    expect(page.get_by_text("unsaved draft")).to_have_count(0)


def test_two_tabs_keep_their_own_drafts_and_neither_overwrites_the_other_unasked(page, studio, ladder):
    other = page.context.new_page()
    for tab, note in ((page, "# mine"), (other, "# theirs")):
        tab.goto(f"/ladders/{ladder}/edit")
        paste(tab, note)
    other.keyboard.press("Control+s")
    expect(other.get_by_text("Saved as version 2")).to_be_visible()

    page.reload()
    expect(page.get_by_text("Version 2 has been saved since")).to_be_visible()
    assert text_of(page) == f"{SOURCE}# mine"
    conflict = page.get_by_role("dialog")
    with expect_refusal(page, 409):
        page.keyboard.press("Control+s")
        expect(conflict.locator("del")).to_have_text("# theirs")
    assert_accessible(page)
    assert studio.user().get(f"/api/ladders/{ladder}").json()["version"] == 2
    conflict.get_by_role("button", name="Save mine as the latest").click()
    expect(page.get_by_text("Saved as version 3")).to_be_visible()

    paste(other, " again")
    with expect_refusal(other, 409):
        other.keyboard.press("Control+s")
        other.get_by_role("button", name="Discard my text").click()
    expect(other.get_by_text("Saved as version 3")).to_be_visible()
    assert text_of(other) == f"{SOURCE}# mine"


def test_the_draft_of_a_closed_tab_is_allowed(page, ladder):
    closed = page.context.new_page()
    closed.goto(f"/ladders/{ladder}/edit")
    paste(closed, "# half an idea")
    closed.close()
    page.goto(f"/ladders/{ladder}/edit")
    paste(page, "# another")
    for note in ("# half an idea", "# another"):
        page.get_by_role("button", name="Open it").click()
        assert text_of(page) == SOURCE + note
    page.get_by_role("button", name="Discard draft").click()
    assert text_of(page) == SOURCE


def test_keys_values_and_step_ids_complete_where_they_belong(page, ladder):
    page.goto(f"/ladders/{ladder}/edit")
    expect(page.get_by_text("No problems")).to_be_visible()
    options = page.locator(".ace_autocomplete .ace_line")
    for before, typed, completed in [
        ("  - id: next\n    ", "sys", "systemPrompt: "),
        ("  - id: next\n    type: ", "seq", "sequential"),
        ("  - id: next\n    fields:\n      - { name: A, from: { ", "nodeR", "nodeRef: "),
        ("  - id: next\n    fields: [\n      { name: 'A, }', from: { stepId: ", "an", "answer"),
        ("knobs:\n  width:\n    ", "inp", "input: "),
    ]:
        paste(page, SOURCE + before, replacing=True)
        page.keyboard.type(typed)
        expect(options.first).to_contain_text(completed.rstrip(": "))
        expect(options.first.locator(".ace_completion-highlight")).to_have_text(typed)
        page.keyboard.press("Enter")
        assert text_of(page) == SOURCE + before + completed

    paste(page, f"{SOURCE}  - id: next\n    systemPrompt: |\n      ", replacing=True)
    page.keyboard.press("Control+Space")
    page.keyboard.type("na\n")
    assert text_of(page).endswith("      na\n      ")


def test_the_keyboard_leaves_the_editor_and_starts_a_dry_run_of_the_saved_text(page, studio, provider, ladder):
    page.goto(f"/ladders/{ladder}/edit")
    paste(page, "# changed")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.locator("#source:focus-within")).to_have_count(0)
    page.keyboard.press("Control+Shift+Enter")
    run = studio.user().settle(run_of(page))
    assert (run["dryRun"], run["version"], provider.prompts) == (True, 2, [])
    page.go_back()
    expect(page.get_by_text("Saved as version 2")).to_be_visible()


def test_an_upload_with_a_mistake_becomes_a_draft(page):
    page.goto("/ladders")
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Upload").click()
    choosing.value.set_files({"name": "from disk.yaml", "mimeType": "text/yaml", "buffer": DIARY.encode()})
    expect(page.get_by_text("from disk.yaml is not saved yet")).to_be_visible()
    page.wait_for_url("**/ladders/new")
    page.reload()
    expect(page.get_by_label("Name in the ladder’s id")).to_have_value("from-disk")
    assert text_of(page) == DIARY

    page.goto("/ladders")
    page.get_by_role("link", name="New ladder").click()
    expect(page.get_by_text("No problems")).to_be_visible()
    expect(page.get_by_text("unsaved draft")).to_have_count(0)
    page.get_by_label("Name in the ladder’s id").fill("only-a-name")
    page.reload()
    expect(page.get_by_label("Name in the ladder’s id")).to_have_value("only-a-name")


def test_a_deleted_ladders_draft_never_reaches_the_ladder_that_takes_its_name(page, studio, ladder):
    owner, name = studio.user(), ladder.partition("/")[2]
    page.goto(f"/ladders/{ladder}/edit")
    paste(page, "# old idea")
    owner.delete(f"/api/ladders/{name}")
    owner.save(f"{SOURCE}# new", name)
    page.keyboard.press("Control+s")
    expect(page.locator("#save-state")).to_have_text("Deleted")
    assert owner.get(f"/api/ladders/{ladder}").json()["version"] == 1
    page.get_by_role("button", name="Continue as a new ladder").click()
    expect(page.get_by_role("heading", name="New ladder")).to_be_visible()
    expect(page.locator("#source")).to_contain_text("# old idea")

    page.goto(f"/ladders/{ladder}/edit")
    paste(page, " idea")
    owner.delete(f"/api/ladders/{name}")
    owner.save(SOURCE, name)
    page.reload()
    expect(page.get_by_text("Saved as version 1")).to_be_visible()
    assert text_of(page) == SOURCE


def test_an_editor_keeps_up_with_its_own_saves_and_with_others(page, studio, ladder):
    page.goto(f"/ladders/{ladder}/edit")
    paste(page, SOURCE.replace("Helper", "Aide"), replacing=True)
    page.keyboard.press("Control+s")
    expect(page).to_have_title("Aide · Edit · Ladder Studio")
    studio.user().save(SOURCE, ladder.partition("/")[2])
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#save-state")).to_have_text("Version 2, not the latest")
    page.get_by_role("button", name="Open it").click()
    expect(page.get_by_text("Saved as version 3")).to_be_visible()


def test_a_renamed_ladder_keeps_its_paused_run_its_slates_and_its_costs(page, studio, provider):
    owner = studio.user()
    provider.on("Reply.", "Dear diary")
    old = owner.save(DIARY.replace("anser", "answer"), "journal")
    ended = owner.finish(old)["id"]
    paused = owner.start(old, breakpoints=[{"stepId": "answer"}])
    owner.settle(paused)

    page.goto(f"/ladders/{old}")
    page.get_by_text("More", exact=True).click()
    page.get_by_role("link", name="Rename").click()
    page.get_by_label("Name", exact=True).fill("logbook")
    page.get_by_label("Let a new ladder take").check()
    assert_accessible(page)
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_text("This ladder is now @owner/logbook.")).to_be_visible()
    by_old_id = owner.finish(old)["id"]
    assert "Log: Dear diary" in provider.prompts[-1]

    owner.save(DIARY.replace("anser", "answer") + "# another", "journal")
    owner.post(f"/api/runs/{paused}/resume")
    assert owner.settle(paused)["status"] == "completed"
    for ladder, writes in (("@owner/logbook", 3), (old, 0)):
        [file] = owner.get("/api/slates/files", params={"ladder": ladder}).json()["files"]
        assert file["content"].count("Dear diary") == writes
    runs = owner.get("/api/runs", params={"ladder": "local/logbook"}).json()["runs"]
    assert {run["id"] for run in runs} == {ended, paused, by_old_id}
    calls = {row["key"]: row["calls"] for row in owner.get("/api/cost", params={"by": "ladder"}).json()["rows"]}
    assert (calls["@owner/logbook"], old in calls) == (3, False)
