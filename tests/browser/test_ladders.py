import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone, expect_console_errors, expect_refusal
from tests.support.studio import body_of, until

SOURCE = """\
name: 助手 مساعد <b>with a name</b> that-is-far-too-long-for-the-screen-of-any-phone-on-the-market
exit: answer
knobs:
  width: { name: Drafts, type: nodes, input: numerical, default: 2, min: 1, max: 20 }
  care: { name: Care, type: generic, input: slider, steps: [{ title: Low, value: 1 }, { title: High, value: 7 }] }
steps:
  - id: draft
    nodes: width
    fields:
      - { name: Question, type: text, from: input.context }
      - { name: Tone, type: text, from: input.tone }
      - { name: Care, type: knobInfo, from: care }
    systemPrompt: Draft.
  - id: answer
    fields: [{ name: Draft, type: multi_ingest, from: [{ stepId: draft }] }]
    systemPrompt: Merge.
"""
AWKWARD = 'It\'s "$HOME" `id` $(id) \\n !! {x}\n第二行 ' + "long " * 80


def run_of(page):
    page.wait_for_url("**/runs/*")
    return re.search(r"/runs/([\w-]+)", page.url)[1]


@pytest.fixture
def ladder(studio):
    return studio.user().save(SOURCE)


def test_a_first_visit_leads_to_a_run_in_two_clicks(open_page, studio, provider):
    page = open_page(studio, "newcomer")
    page.goto("/")
    assert_accessible(page)
    assert_fits_a_phone(page)
    page.get_by_role("button", name="Open the first example").click()
    expect(page.get_by_label("Question")).not_to_be_empty()
    page.get_by_role("button", name="Run", exact=True).click()
    assert studio.user().settle(run_of(page))["status"] == "completed"


def test_everything_in_the_form_reaches_the_run(page, studio, provider, ladder):
    page.goto(f"/ladders/{ladder}")
    page.get_by_label("Question").fill("Why?")
    page.get_by_label("tone").fill("dry")
    page.get_by_label("Drafts").fill("3")
    page.get_by_label("Care").press("ArrowRight")
    page.get_by_role("button", name="Breakpoint before answer").click()
    page.get_by_label("Pause on trouble").check()
    page.get_by_label("Pause above").fill("0.5")
    for section in ("Budget and sampling", "Model per step", "Slate scope"):
        page.get_by_text(section).click()
    page.get_by_label("Calls", exact=True).fill("9")
    page.get_by_label("draft", exact=True).fill("scripted-large")
    page.get_by_label("Scope", exact=True).fill("acme")

    page.reload()
    expect(page.get_by_text("Pauses before answer.")).to_be_visible()
    expect(page.get_by_text("High (7)")).to_be_visible()
    assert_accessible(page)
    assert_fits_a_phone(page)
    page.get_by_role("button", name="Run", exact=True).click()

    run = studio.user().settle(run_of(page))
    assert (run["position"]["stepId"], run["pauseOnTrouble"], run["pauseAboveUsd"]) == ("answer", True, 0.5)
    assert [body["model"] for body in provider.bodies] == ["scripted-large"] * 3
    assert provider.prompts[0].startswith("Question: Why?\n\nTone: dry\n\nCare: 7")
    start = studio.user().events(run["id"], "pipeline_start")[0]["data"]
    assert (start["ceilings"]["maxLlmCalls"], start["options"]["slateScope"]) == (9, "acme")


def test_a_refused_run_says_why_and_keeps_the_form(page, studio):
    ladder = studio.user().save(f"{SOURCE}allowedTargets: {{ strategy: constrained, models: [other] }}")
    page.goto(f"/ladders/{ladder}")
    page.get_by_label("Question").fill("Why?")
    with expect_refusal(page, 422):
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("alert")).to_contain_text("scripted")
    expect(page.get_by_label("Question")).to_have_value("Why?")


def test_the_copied_code_runs_and_its_input_is_allowed_again_in_full(page, studio, provider, ladder):
    page.goto(f"/ladders/{ladder}")
    page.get_by_label("Question").fill(AWKWARD)
    environment = {"PATH": os.environ["PATH"], "LADDER_KEY": studio.user().key}
    for language, interpreter in (("curl", "sh"), ("Python", sys.executable)):
        page.get_by_role("tab", name=language).click()
        page.get_by_role("button", name="Copy").click()
        expect(page.get_by_text("Copied.")).to_be_visible()
        page.get_by_role("button", name="Dismiss").click()
        code = page.evaluate("navigator.clipboard.readText()")
        done = subprocess.run([interpreter, "-c", code], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout == "merge.\n"
    runs = studio.user().get("/api/runs", params={"ladder": ladder}).json()["runs"]
    assert [studio.user().settle(run["id"])["status"] for run in runs] == ["completed"] * 2
    assert sum(prompt.startswith(f"Question: {AWKWARD}") for prompt in provider.prompts) == 4

    page.get_by_label("Question").clear()
    page.reload()
    page.get_by_role("button", name="It's").click()
    expect(page.get_by_label("Question")).to_have_value(AWKWARD)


def test_versions_sharing_and_deleting(page, open_page, studio, ladder):
    studio.user().save(SOURCE.replace("Merge.", "Pick one."), ladder.partition("/")[2])
    page.goto("/ladders")
    assert_accessible(page)
    assert_fits_a_phone(page)
    page.goto(f"/ladders/{ladder}/versions")
    expect(page.locator("ins mark")).to_have_text("Pick one")
    assert_accessible(page)
    assert_fits_a_phone(page)
    page.get_by_role("link", name="Version 1").click()
    page.get_by_role("button", name="Restore version 1").click()
    expect(page.locator("ins mark")).to_have_text("Merge")

    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Share with everyone").click()
    expect(page.get_by_text("can now read and run")).to_be_visible()
    guest = open_page(studio, "newcomer")
    guest.goto("/ladders")
    guest.get_by_role("link", name=f"Source {ladder}").click()
    expect(guest.get_by_text("Read only")).to_be_visible()
    expect(guest.locator("#source")).to_contain_text("Draft.")
    expect(guest.get_by_role("button", name="Save")).to_have_count(0)

    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("Its runs stay")
    page.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text(f"Deleted {ladder}.")).to_be_visible()


def choose(page, item):
    page.get_by_text("More", exact=True).click()
    page.locator(".menu-items").get_by_text(item).click()


def press_run(page, studio):
    page.get_by_role("button", name="Run", exact=True).click()
    return studio.user().settle(run_of(page))


def test_the_run_tab_runs_what_it_shows(page, studio, provider, ladder):
    name = ladder.partition("/")[2]
    page.goto(f"/ladders/{ladder}")
    page.get_by_label("Drafts").fill("3")
    editor = page.context.new_page()
    editor.goto(f"/ladders/{ladder}/edit")
    editor.locator("#source .ace_content").click()
    editor.keyboard.insert_text(" ")
    expect(page.get_by_text("You have an unsaved draft")).to_be_visible()

    studio.user().save(SOURCE.replace("default: 2", "default: 5"), name)
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_text("Version 2 has been saved since")).to_be_visible()
    assert press_run(page, studio)["version"] == 1
    page.go_back()
    expect(page.locator("#version-number")).to_have_text("2")
    expect(page.get_by_label("Drafts")).to_have_value("5")


def test_a_retry_after_a_lost_answer_makes_no_second_run(page, studio, provider, ladder):
    def lose_answer(route):
        route.fetch()
        route.abort()

    page.goto(f"/ladders/{ladder}")
    page.route("**/api/runs", lose_answer, times=1)
    with expect_console_errors(page, "ERR_FAILED"):
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("Cannot reach the studio")
    page.reload()
    first = press_run(page, studio)["id"]
    assert [run["id"] for run in studio.user().get("/api/runs", params={"ladder": ladder}).json()["runs"]] == [first]
    page.go_back()
    assert press_run(page, studio)["id"] != first


def test_sharing_warns_of_a_private_handoff_and_stopping_asks_first(page, studio, ladder):
    router = studio.user().save(f"{SOURCE}    then: {{ jump: {{ ladderId: '{ladder}' }} }}")
    page.goto(f"/ladders/{router}")
    choose(page, "Share with everyone")
    expect(page.get_by_text(f"hands off to {ladder}, which is private")).to_be_visible()
    choose(page, "Stop sharing")
    page.get_by_role("alertdialog").get_by_role("button", name="Stop sharing").click()
    expect(page.get_by_text("is private again")).to_be_visible()
    expect(page.get_by_text("Shared", exact=True)).to_have_count(0)


def test_a_named_copy_takes_a_file_as_its_next_version(page, ladder):
    page.goto(f"/ladders/{ladder}")
    choose(page, "Duplicate")
    page.get_by_label("Name").fill("second-thoughts")
    page.get_by_role("button", name="Duplicate").click()
    expect(page.get_by_text("@owner/second-thoughts is your own copy")).to_be_visible()
    for text, says in [("name: [", "any.yaml is not saved yet"), (f"{SOURCE}# 2", "Saved any.yaml as version 2")]:
        with page.expect_file_chooser() as choosing:
            choose(page, "Upload a new version")
        choosing.value.set_files({"name": "any.yaml", "mimeType": "text/yaml", "buffer": text.encode()})
        expect(page.get_by_text(says)).to_be_visible()


def test_the_openai_snippets_run_as_they_are_copied(page, studio, provider, ladder):
    page.goto(f"/ladders/{ladder}")
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.locator("#base-url")).to_have_text(f"{studio.url}/v1")
    assert_accessible(page)
    assert_fits_a_phone(page)
    environment = {"PATH": os.environ["PATH"], "LADDER_KEY": studio.user().key}
    for language, interpreter in (("curl", "sh"), ("Python", sys.executable)):
        page.get_by_role("tab", name=language).click()
        page.get_by_role("button", name="Copy code").click()
        code = page.evaluate("navigator.clipboard.readText()")
        done = subprocess.run([interpreter, "-c", code], env=environment, capture_output=True, text=True, check=True)
        assert "merge." in done.stdout
        assert "Idempotency-Key" in code


def test_the_snippet_of_a_ladder_that_asks_a_person_waits_for_the_answer(page, studio):
    owner = studio.user()
    ladder = owner.save("{name: Asks, exit: a, steps: [{id: a, type: ask, question: Which colour}]}")
    body_of(owner.put(f"/api/ladders/{ladder.partition('/')[2]}/labels/prod", json={"version": 1}))
    page.goto(f"/ladders/{ladder}/api")
    page.get_by_role("link", name="@prod").click()
    expect(page.locator("#model-name")).to_have_text(f"{ladder}@prod")
    command = [sys.executable, "-c", page.locator("#Python-code").inner_text()]
    with subprocess.Popen(command, env={"LADDER_KEY": owner.key}, stdout=subprocess.PIPE, text=True) as caller:
        [run] = until(lambda: body_of(owner.get("/api/runs", params={"ladder": ladder, "status": "paused"}))["runs"])
        [request] = [each for each in body_of(owner.get("/api/inbox"))["requests"] if each["runId"] == run["id"]]
        body_of(owner.post(f"/api/runs/{run['id']}/answer", json={"requestId": request["requestId"], "text": "Green"}))
        assert caller.communicate()[0] == "Green"
