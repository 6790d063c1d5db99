from playwright.sync_api import expect

from tests.support.browser import assert_accessible


def test_the_manual_is_reached_from_the_header_and_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/ladders")
    page.get_by_role("banner").get_by_role("link", name="Manual").click()
    page.get_by_role("link", name="First ladder").click()
    expect(page.get_by_role("heading", name="Your first ladder")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".site-header").bounding_box()["height"] < 100
    assert_accessible(page)
