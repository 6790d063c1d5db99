from playwright.sync_api import expect

from tests.browser.test_authoring import paste
from tests.studio.experiments.plans import PANEL, case_of, sums


def test_from_a_csv_to_a_failing_case_its_cause_and_a_better_version(open_page, studio, provider):
    provider.on("DRAFT", lambda prompt: f"{'unsure ' * (case_of(prompt) > 3)}{case_of(prompt)}")
    provider.on("PICK", lambda prompt: prompt.split("\n")[0].split()[-1])
    page, ladder = open_page(studio, "walker"), studio.user("walker").save(PANEL)
    page.goto("/datasets")
    page.get_by_role("link", name="Upload a file").click()
    page.get_by_label("File").set_input_files({"name": "sums.csv", "mimeType": "text/csv", "buffer": sums(10).encode()})
    page.get_by_role("button", name="Save dataset").click()
    page.get_by_role("link", name="New experiment").click()
    page.get_by_role("group", name="Scorer 1").get_by_label("Test").select_option("contains")
    page.get_by_role("button", name="Start experiment").click()

    expect(page.get_by_text("in 100% of trials, and its gate kept one in 30%")).to_be_visible()
    results = page.url
    page.get_by_role("link", name="Open case 4").click()
    expect(page.get_by_text('anything but text that contains "unsure"').first).to_be_visible()

    page.goto(f"/ladders/{ladder}/edit")
    paste(page, PANEL.replace("unsure", "wrong"), replacing=True)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("v2").first).to_be_visible()
    page.goto(results)
    page.get_by_role("link", name="Run again with changes").click()
    page.get_by_role("button", name="Start experiment").click()
    expect(page.get_by_text("it scored higher on 7 and lower on 0 of 10 cases, which is unlikely")).to_be_visible()
    assert sum("DRAFT" in prompt for prompt in provider.prompts) == 10
