"""Chromium on a real studio. A test fails if its pages log an error or send a request to another site."""

import re
import shutil
from contextlib import contextmanager
from functools import cache
from weakref import WeakKeyDictionary

import pytest

from tests.support.studio import ROOT, TIMEOUT

AXE = ROOT / "node_modules/axe-core/axe.min.js"
PHONE = {"width": 390, "height": 844}
DESKTOP = {"width": 1440, "height": 900}

_errors = WeakKeyDictionary()


@pytest.fixture(scope="session")
def browser():
    # The headless shell opens a page with less than half the CPU of the whole browser.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        pytest.skip("Install Chromium (apt install chromium) to run the browser tests.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=TIMEOUT * 1000 / 2)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_page(browser):
    """`open_page(studio, "alice")` is a page in a browser of that user's own; with `None`, nobody is signed in.

    Options are those of Playwright's `new_context`. Paths given to `goto` are the studio's.
    """
    contexts = []

    def open_page(studio, user="owner", **options):
        options = {"viewport": DESKTOP, "permissions": ["clipboard-read", "clipboard-write"]} | options
        context = browser.new_context(base_url=studio.url, **options)
        contexts.append(context)
        _watch(context, studio)
        if user:
            context.add_cookies(_session_of(browser, studio, user))
        return context.new_page()

    yield open_page
    errors = [error for context in contexts for error in _errors[context]]
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(open_page, studio):
    """Signed in as the operator `owner`, whose API client is `studio.user()`."""
    return open_page(studio)


@contextmanager
def expect_console_errors(page, pattern):
    """Ignore the errors logged inside the block that match, such as "ERR_CONNECTION_REFUSED"."""
    errors = _errors[page.context]
    before = len(errors)
    yield
    page.evaluate("0")  # Playwright delivers waiting messages during a call.
    errors[before:] = [error for error in errors[before:] if not re.search(pattern, error)]


def expect_refusal(page, status):
    """Chromium and htmx log every 4xx response as an error. Ignore those inside the block that have this status."""
    return expect_console_errors(page, f"(responded with a status of|Response Status Error Code) {status}")


def assert_accessible(page):
    """Axe finds nothing serious in the page as it stands, in either theme."""
    if not AXE.exists():
        pytest.skip("Install Node.js and run `npm ci` to check pages with axe.")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    findings = []
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then((result) => result.violations)")
        findings += [
            f"{theme}: {violation['id']}: {node['html'][:200]}\n{node['failureSummary']}"
            for violation in violations
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
    assert not findings, "\n\n".join(findings)


def assert_fits_a_phone(page):
    """At 390 px the page does not scroll sideways."""
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.set_viewport_size(size)


def _watch(context, studio):
    errors = _errors[context] = []

    def note_error(message):
        # Every page polls the count, also while a test has the server stopped or the user signed out.
        if message.type == "error" and not message.location["url"].endswith("/inbox/count"):
            errors.append(f"{message.text} ({message.location['url']})")

    def note_outside_request(request):
        if not request.url.startswith((f"{studio.url}/", "data:", "blob:")):
            errors.append(f"Outside request: {request.url}")

    context.on("console", note_error)
    context.on("weberror", lambda error: errors.append(f"Uncaught: {error.error.stack or error.error}"))
    context.on("request", note_outside_request)


@cache
def _session_of(browser, studio, user):
    """Shared between tests: one that signs out starts signed out and opens a link of its own."""
    with browser.new_context() as context:
        context.request.get(studio.sign_in_link(user), max_redirects=0)
        return context.cookies()
