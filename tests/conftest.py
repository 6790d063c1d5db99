import subprocess
from functools import partialmethod

import pytest
from django.test import Client
from hypothesis import settings
from hypothesis.internal.conjecture import providers

pytest_plugins = ["tests.support.provider", "tests.support.studio", "tests.support.browser"]

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
# Hypothesis also draws on the literals in whichever modules are loaded, which differs with the tests that came before.
# It has no setting for this, so its version is pinned, and tests/test_dependencies.py checks the effect.
providers._get_local_constants = lambda: providers._local_constants

SLOW_FIXTURES = {"studio", "browser", "postgres", "builtin"}


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="fail a test that would be skipped")
    parser.addoption("--fast", action="store_true", help="run only the tests that need no other process or real model")
    parser.addoption("--only-orm", action="store_true", help="run only the tests that use the database in this process")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("only_orm"):
        items[:] = [item for item in items if "db" in item.fixturenames or item.get_closest_marker("django_db")]
    if config.getoption("fast"):
        items[:] = [item for item in items if not _is_slow(item)]
    # Once started, Playwright keeps an event loop running in this thread, which async tests and the ORM cannot share.
    items.sort(key=lambda item: "browser" in getattr(item, "fixturenames", ()))


def _is_slow(item):
    """Whether the test needs a server, a browser or a real model, or its module imports a way to start a process."""
    from tests.support.studio import Studio  # Not at the top, where pytest could not rewrite its assertions.

    imported = vars(item.module).values()
    return SLOW_FIXTURES & set(item.fixturenames) or any(each is Studio or each is subprocess for each in imported)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)


def _fail_if_skipped(report, config):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("forbid_skips"):
        report.outcome, report.longrepr = "failed", f"--forbid-skips: {report.longrepr[2]}"
    return report


@pytest.fixture
def owner(django_user_model):
    """An ordinary user, who owns whatever the test makes."""
    return django_user_model.objects.create_user("alice")


@pytest.fixture
def other_user(django_user_model):
    return django_user_model.objects.create_user("bob")


@pytest.fixture
def operator(django_user_model):
    return django_user_model.objects.create_user("olga", is_staff=True)


class JsonClient(Client):
    post = partialmethod(Client.post, content_type="application/json")
    put = partialmethod(Client.put, content_type="application/json")
    patch = partialmethod(Client.patch, content_type="application/json")


@pytest.fixture
def api_as(db):
    """`api_as(owner).post("/api/keys", {...})` sends JSON with that user's key."""
    from studio.accounts.keys import create_key

    return lambda user: JsonClient(headers={"Authorization": f"Bearer {create_key(user)[1]}"})


@pytest.fixture
def pages_as(db):
    """`pages_as(owner).get("/ladders")` is signed in as that user."""

    def pages_as(user, **options):
        client = Client(**options)
        client.force_login(user)
        return client

    return pages_as
