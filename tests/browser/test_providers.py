from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone
from tests.support.provider import MODELS, Answer


def test_an_operator_adds_tests_and_removes_a_provider(page, provider):
    page.goto("/settings/providers")
    page.get_by_text("Add a provider").click()
    page.get_by_role("link", name="Ollama").click()
    page.get_by_label("Name").fill("lab")
    page.get_by_label("Base URL").fill(provider.url)
    page.get_by_label("API key").fill("sk-lab")
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()

    provider.models = Answer(401, {"error": {"message": "Unknown key"}})
    page.get_by_role("button", name="Test lab").click()
    expect(page.get_by_text("refused the API key")).to_be_visible()

    provider.models = MODELS
    page.get_by_role("button", name="Test lab").click()
    expect(page.get_by_text("It lists 2 models")).to_be_visible()

    provider.on("", "Hello there")
    page.get_by_label("Try a model on lab").fill("scripted-large")
    page.get_by_role("button", name="Send a short prompt").click()
    expect(page.get_by_text("Hello there")).to_be_visible()
    assert provider.requests[-1].headers["authorization"] == "Bearer sk-lab"
    assert_accessible(page)
    assert_fits_a_phone(page)

    page.get_by_role("button", name="Make it the default").click()
    expect(page.get_by_label("Default model")).to_have_value("lab:scripted-large")

    page.get_by_role("link", name="Edit lab").click()
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("Removed lab.")).to_be_visible()
    expect(page.get_by_label("Default model")).to_have_value("")
