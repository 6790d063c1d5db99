import json
import re

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone, expect_refusal
from tests.support.studio import ROOT

MANUALS_EXAMPLE = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/data.md").read_text(), re.DOTALL)[1]
EVERY_KIND = """\
name: Every kind
exit: answer
defaults: { model: scripted-large }
inputs:
  documents: { type: array, description: The files to read, items: { required: [name, text] } }
  count: { type: integer, maximum: 5, default: 2 }
  formal: { type: boolean, default: true }
steps:
  - id: answer
    fields: [{ name: Documents, type: text, from: input.documents }]
    systemPrompt: Reply.
"""


def run(page, studio):
    page.get_by_role("button", name="Run", exact=True).click()
    page.wait_for_url("**/runs/*")
    return studio.user().settle(re.search(r"/runs/([\w-]+)", page.url)[1])


def test_the_manuals_example_is_completed_in_the_editor_and_runs_from_its_form(page, studio, provider):
    provider.on("List the separate", '{"questions": ["When?", "Where?"]}')
    provider.on(["Plan: pro", "When?"], "Today.")
    provider.on(["Plan: pro", "Where?"], "Here.")
    page.goto("/ladders/new")
    page.locator("#source .ace_content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(MANUALS_EXAMPLE)
    expect(page.get_by_text("What the customer wrote", exact=True).last).to_be_visible()
    expect(page.locator("#question")).to_be_hidden()
    number, line = (page.locator(f"#source .ace_{part}").first.bounding_box() for part in ("gutter-cell", "line"))
    assert abs(number["y"] - line["y"]) < 1
    expect(page.locator("#shape [data-step=reply] .caption")).to_be_in_viewport(ratio=1)

    complete = """async (text) => {
        const { completer } = await import(document.querySelector("[src*='ladders/editor']").src.replace(
            /editor[^/]*$/, "editor/completion.js"));
        const lines = text.split("\\n"), cursor = { row: lines.length - 1, column: lines.at(-1).length };
        const session = { getLines: () => lines, getValue: () => text };
        return new Promise((done) => completer.getCompletions(null, session, cursor, "", (_, all) => done(all)));
    }"""
    for typed, offered in {
        "forEach: ": "input.ticket",
        "type: ": "code",
        "params: { ": "seed: ",
        "output: { schema: { properties: { a: { type: ": "array",
        "fields: [{ type: ": "item",
        "fields: [{ ": "extract: ",
        "fields: [{ from: [{ survivorsOf: ": "split",
        "if: { ": "sameText: ",
    }.items():
        completions = page.evaluate(complete, f"{MANUALS_EXAMPLE}  - id: more\n    {typed}")
        assert offered in [each["value"] for each in completions], typed

    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#inputs").get_by_text("This input is required.")).to_be_visible()
    page.get_by_label("ticket", exact=True).fill("When and where?")
    page.get_by_label("tier", exact=True).select_option("pro")
    assert run(page, studio)["output"] == "Today.\n\nHere."


def test_a_folder_fills_a_list_and_each_refusal_is_beside_its_input(page, studio, provider, tmp_path):
    ladder = studio.user().save(EVERY_KIND)
    page.goto(f"/ladders/{ladder}")
    documents, count = page.get_by_label("documents", exact=True), page.get_by_label("count", exact=True)
    expect(page.get_by_label("Model", exact=True)).to_have_attribute("placeholder", "scripted-large")
    documents.fill("[oops")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(documents).to_have_accessible_description(re.compile("must be JSON"))
    for content, reason in ((b"\xff\xd8", "x.jpg is not text"), (b"x" * (2**21 + 1), "x.jpg is too large")):
        page.locator("[type=file][multiple]").set_input_files({"name": "x.jpg", "mimeType": "", "buffer": content})
        expect(documents).to_have_accessible_description(re.compile(reason))

    for name, content in {"b.txt": b"two", "a.txt": b"\xef\xbb\xbfone\r\n", ".DS_Store": b"\0"}.items():
        (tmp_path / name).write_bytes(content)
    page.locator("[webkitdirectory]").set_input_files(tmp_path)
    expect(page.get_by_text("2 items: a.txt, b.txt")).to_be_visible()
    page.get_by_label("formal").uncheck()
    count.fill("9")
    page.reload()
    with expect_refusal(page, 422):
        page.get_by_role("button", name="Run", exact=True).click()
        expect(count).to_have_accessible_description(re.compile("is not valid"))
    assert_accessible(page)
    assert_fits_a_phone(page)
    count.clear()

    inputs = studio.user().events(run(page, studio)["id"], "pipeline_start")[0]["data"]["inputs"]
    assert json.loads(inputs["documents"]) == [{"name": "a.txt", "text": "one\n"}, {"name": "b.txt", "text": "two"}]
    assert (inputs["count"], inputs["formal"]) == ("2", "false")
    assert [body["model"] for body in provider.bodies] == ["scripted-large"]
    page.goto(f"/ladders/{ladder}")
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.locator("#Python-code")).to_contain_text("extra_body={'inputs': {'documents': [")


def test_the_examples_with_files_and_code_run_from_the_form(page, studio, provider):
    def open_example(name):
        page.goto(f"/ladders/{studio.user().save((ROOT / f'studio/ladders/examples/{name}.yaml').read_text())}")

    open_example("summarise-folder")
    files = [{"name": name, "mimeType": "text/plain", "buffer": b"Notes."} for name in ("b.txt", "a.txt")]
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files(files)
    expect(page.get_by_text("2 items: a.txt, b.txt")).to_be_visible()
    assert run(page, studio)["status"] == "completed"
    assert len(provider.bodies) == 3

    provider.on("A baker", "That leaves 26.")
    open_example("self-consistency")
    expect(page.locator("#overrides label")).to_have_text(["Solve"])
    assert run(page, studio)["output"] == "26"
