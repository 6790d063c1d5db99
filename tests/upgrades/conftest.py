from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support.provider import ScriptedServer
from tests.support.servers import Postgres
from tests.support.studio import Caller, Studio
from tests.upgrades import replies
from tests.upgrades.release import RELEASES, resume_to_end


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def mock_provider():
    """Apart from the session's provider, whose rules other tests reset."""
    with ScriptedServer() as server:
        replies.script(server)
        yield server


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, release, mock_provider, tmp_path_factory):
    """Today's server on the release's home. `answers` and `events` are what it gave before a test changed anything."""
    home = tmp_path_factory.mktemp("upgraded")
    with ExitStack() as stack:
        if request.param == "postgresql":
            postgres = stack.enter_context(Postgres())
            database = postgres.new_database()
            with postgres.connect(database) as connection:
                release.restore(home, mock_provider, connection)
            studio = Studio(home, DATABASE_URL=postgres.url(database))
        else:
            release.restore(home, mock_provider)
            studio = Studio(home)
        studio.output_of("migrate")
        stack.enter_context(studio)
        keys = release.secrets["apiKeys"]
        users = {name: stack.enter_context(Caller(studio.url, key, name)) for name, key in keys.items()}
        answers = {address: users["alice"].get(address) for address in release.read("answers.json")}
        events = {name: users[run["user"]].events(run["id"]) for name, run in release.runs.items()}
        # These go on by themselves, and their calls must be over before a test counts the provider's.
        for run in release.runs.values():
            if run["status"] in ("queued", "running"):
                resume_to_end(users[run["user"]], run["id"])
        yield SimpleNamespace(studio=studio, users=users, alice=users["alice"], answers=answers, events=events)
