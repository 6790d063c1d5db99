import sqlite3
from contextlib import closing

import pytest

from tests.support.settings_pages import Operator
from tests.support.stalled_run import LADDER, StalledRun
from tests.support.studio import Caller, Studio

pytestmark = pytest.mark.timeout(240)
AWKWARD = 'Tab\t, line\r\n, \\N, \\., "quotes", \x01, ünï 🪜 ' * 200


def refusal(studio):
    done = studio.command("copydb")
    assert done.returncode == 2, done.stderr
    return done.stderr


def test_a_home_moves_to_postgresql_with_everything_in_it(tmp_path, postgres, provider):
    database = postgres.new_database()
    after = Studio(tmp_path, provider, DATABASE_URL=postgres.url(database))
    with Studio(tmp_path, provider) as before:
        alice = before.user("alice")
        with closing(Operator(before)) as operator:
            operator.add_provider("lab", provider, key="sk-stored")
        ladder = alice.save(LADDER)
        ended = alice.finish(ladder, AWKWARD)["id"]
        paused = alice.finish(ladder, model="lab:scripted", breakpoints=[{"stepId": "answer"}])["id"]
        records = {run: (alice.read(run), alice.events(run)) for run in (ended, paused)}
        provider.reset()
        crashed = StalledRun(alice, provider)
        assert "still using this home" in refusal(after)

    other_key = Studio(tmp_path, DATABASE_URL=postgres.url(database), STUDIO_SECRET_KEY="k" * 50)
    assert "key of lab was stored under another secret key" in refusal(other_key)
    assert after.output_of("copydb").startswith("Copied ")
    with closing(sqlite3.connect(tmp_path / "studio.sqlite3")) as source:
        for (table,) in postgres.query(database, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
            count = f"SELECT count(*) FROM {table}"
            assert postgres.query(database, count) == source.execute(count).fetchall(), table
    assert "already holds a studio" in refusal(after)

    with after, Caller(after.url, alice.key, "alice") as alice:
        assert {run: (alice.read(run), alice.events(run)) for run in records} == records
        crashed.caller = alice
        crashed.hold.wait_until_reached(2)
        crashed.finish(repeats=1)
        alice.act(paused, "resume")
        assert alice.settle(paused)["output"] == "answer"
        assert provider.requests[-1].headers["authorization"] == "Bearer sk-stored"
        assert alice.finish(alice.save(LADDER))["status"] == "completed"
