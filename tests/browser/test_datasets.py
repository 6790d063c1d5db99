from playwright.sync_api import expect

from tests.studio.runs.ladders import SINGLE
from tests.support.browser import assert_accessible, assert_fits_a_phone, expect_refusal


def choose(page, content):
    page.get_by_label("File").set_input_files({"name": "My sums.csv", "mimeType": "text/csv", "buffer": content})


def test_a_file_is_previewed_saved_edited_in_two_tabs_and_added_to_from_a_run(page, studio, provider):
    page.goto("/datasets")
    page.get_by_role("link", name="Upload a file").click()
    choose(page, b"Sums\nquestion,answer\n1+1,2\n")
    expect(page.get_by_role("alert")).to_contain_text("looks like a title")
    choose(page, b'question,answer\n"<b>1+1</b>\nplease",3\n2+2,4\n')
    expect(page.locator("#case-1")).to_contain_text("<b>1+1</b>")
    assert studio.user().get("/api/datasets/My-sums").status_code == 404
    page.get_by_role("button", name="Save dataset").dblclick()
    page.get_by_role("link", name="Edit case 1").click()

    other = page.context.new_page()
    other.goto("/datasets/My-sums/cases/1")
    other.get_by_label("answer").fill("two")
    page.get_by_label("answer").fill("2")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("Edited case 1")
    assert_accessible(page)
    assert_fits_a_phone(page)
    with expect_refusal(other, 409):
        other.get_by_role("button", name="Save").click()
        expect(other.get_by_role("alert")).to_contain_text("Case 1 has changed")
    expect(other.get_by_label("answer")).to_have_value("two")

    run = studio.user().finish(studio.user().save(SINGLE), "3+3")
    page.goto(f"/runs/{run['id']}")
    page.get_by_text("More", exact=True).click()
    page.get_by_role("link", name="Add to dataset").click()
    page.get_by_label("Right answer").fill("6")
    page.get_by_label("Dataset", exact=True).select_option("My-sums")
    expect(page.get_by_label("Column “question” takes")).to_have_value("input.context")
    page.get_by_role("button", name="Add case").click()
    expect(page.locator("#case-3")).to_be_visible()
    assert studio.user().get("/api/datasets/My-sums/cases").json()["cases"] == [
        {"question": "<b>1+1</b>\nplease", "answer": "2"},
        {"question": "2+2", "answer": "4"},
        {"question": "3+3", "answer": "6"},
    ]
