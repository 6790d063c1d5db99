from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone, expect_refusal

SOURCE = """\
name: Notebook
exit: a
slates:
  - title: Memory
    folders:
      - name: notes
        tokenLimit: 10
        metatags: [{ name: tags, type: "string[]" }]
        files: [{ name: log.md, init: first }]
steps: [{ id: a, systemPrompt: GO, then: { write: { to: { slate: Memory, folder: notes }, from: input.context } } }]
"""
SHARED = """\
name: Support
exit: a
slates: [{ title: Knowledge, folders: [{ name: policy, shared: true }] }]
steps: [{ id: a, systemPrompt: GO }]
"""


def test_a_folder_is_uploaded_to_a_shared_folder_and_a_file_deleted(page, studio, tmp_path):
    ladder = studio.user().save(SHARED)
    (tmp_path / "returns").mkdir()
    (tmp_path / "returns" / "eu.md").write_text("14 days")
    (tmp_path / "logo.png").write_bytes(b"\x89PNG")
    page.goto(f"/slates/files?ladder={ladder}")
    page.get_by_label("Or a folder").set_input_files(tmp_path)
    with expect_refusal(page, 422):
        page.get_by_role("button", name="Upload", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text('"logo.png" is not UTF-8 text')

    (tmp_path / "logo.png").rename(tmp_path / ".DS_Store")
    page.get_by_label("Or a folder").set_input_files(tmp_path)
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("heading", name="returns/eu.md")).to_be_visible()
    expect(page.get_by_label("Content")).to_have_value("14 days")
    assert_fits_a_phone(page)
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="No files here")).to_be_visible()


def test_a_file_is_edited_around_a_run_reset_and_restored(page, studio, provider):
    ladder = studio.user().save(SOURCE)
    content = page.get_by_label("Content")
    page.goto(f"/ladders/{ladder}")
    page.get_by_role("link", name="Stored slates").click()
    expect(content).to_have_value("first")

    content.fill("x" * 44)
    expect(page.locator(".meter.error")).to_contain_text("11 of 10 tokens")
    content.fill("我的 notes")
    page.get_by_label("tags").fill('["a"]')
    studio.user().finish(ladder, "by a run")
    with expect_refusal(page, 409):
        page.keyboard.press("Control+s")
        expect(page.get_by_role("alert")).to_contain_text("by a run")
    expect(content).to_have_value("我的 notes")
    assert_accessible(page)
    assert_fits_a_phone(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("article", name="Revision 2")).to_contain_text("Edited by owner")
    expect(page.get_by_role("article", name="Revision 1")).to_contain_text("Written by step a")

    page.get_by_role("button", name="Reset", exact=True).click()
    page.get_by_role("alertdialog").get_by_role("button", name="Reset").click()
    expect(content).to_have_value("first")
    page.get_by_role("button", name="Restore revision 2").click()
    expect(page.get_by_label("tags")).to_have_value('["a"]')

    page.get_by_label("Scope").fill("a/b & c")
    page.keyboard.press("Enter")
    expect(content).to_have_value("first")
    content.fill("scoped")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved log.md.")).to_be_visible()
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Slates").click()
    assert_accessible(page)
    assert_fits_a_phone(page)
    page.get_by_role("link", name="scope a/b & c").click()
    expect(content).to_have_value("scoped")
