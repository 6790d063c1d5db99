from playwright.sync_api import expect

from tests.studio.experiments.plans import PANEL, result, sums, upload
from tests.support.browser import assert_accessible, assert_fits_a_phone, expect_refusal


def test_a_plan_is_built_kept_started_and_given_another_scorer(open_page, studio, provider):
    user, page = studio.user("planner"), open_page(studio, "planner")
    upload(user, sums(3))
    page.goto(f"/ladders/{user.save(PANEL)}")
    page.get_by_role("link", name="Experiment", exact=True).click()
    expect(page.get_by_label("Input column")).to_have_value("question")
    expect(page.get_by_label("Compare with")).to_have_value("answer")
    page.get_by_role("button", name="Add a variant").dblclick()
    wider, scorer = page.get_by_role("group", name="Variant 2"), page.get_by_role("group", name="Scorer 1")
    wider.get_by_label("width").fill("3")
    expect(page.locator("#preview")).to_contain_text("6 trials: 3 cases × 2 variants.")

    with expect_refusal(page, 422):
        scorer.get_by_label("Test").select_option("code")
        scorer.get_by_role("textbox", name="Code").fill("x = (\n")
        page.get_by_role("button", name="Start experiment").click()
        expect(page.get_by_role("alert")).to_contain_text("not valid Python")
        expect(page.locator("#preview")).to_contain_text("not valid Python")
    scorer.get_by_role("textbox", name="Code").fill("x = '007'\nlen(output) > 0")
    page.reload()
    expect(wider.get_by_label("width")).to_have_value("3")
    expect(page.locator("#preview")).to_contain_text("6 trials")
    assert_accessible(page)
    assert_fits_a_phone(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as YAML").click()
    assert "code: |-\n      x = '007'\n" in download.value.path().read_text()

    page.get_by_role("button", name="Start experiment").dblclick()
    page.wait_for_url("**/experiments/exp_*")
    [experiment] = user.get("/api/experiments").json()["experiments"]
    address = f"/api/experiments/{experiment['id']}"
    assert [each["name"] for each in result(user, address)["variants"]] == ["baseline", "width=3"]

    page.goto(f"/experiments/{experiment['id']}/scorers")
    page.get_by_role("button", name="Score the answers").click()
    page.wait_for_url(f"**/{experiment['id']}")
    assert [each["name"] for each in result(user, address)["scorers"]] == ["code", "correct"]
