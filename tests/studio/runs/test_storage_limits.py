import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from studio import disk
from studio.runs import controls
from studio.runs.models import Chunk, Event, Run
from studio.runs.storage.usage import stored_bytes
from studio.traces.exports import export_run
from studio.traces.importing import import_file
from studio.traces.pruning import apply_retention, prune
from tests.studio.runs.ladders import SINGLE
from tests.studio.runs.stored import play, store
from tests.support.storage import prose


def test_at_the_limit_nothing_new_is_taken_until_something_is_deleted(owner, other_user, api_as, settings):
    api, run = api_as(owner), store(owner, play(prose(900_000)))
    theirs = store(other_user, play("hello"))
    api.put("/api/ladders/one", {"source": SINGLE})
    start = {"ladder": "local/one", "input": "hello", "dryRun": True}
    requests = {
        "/api/runs": start,
        f"/api/runs/{run.id}/fork": {"at": 4},
        f"/api/runs/{run.id}/replay": {},
        "/api/runs/import": "".join(export_run(theirs)),
    }
    assert api.post("/api/runs", start).status_code == 201

    settings.STORAGE_LIMIT_MB = 1
    for address, body in requests.items():
        answer = api.post(address, body)
        assert (answer.status_code, "storage limit of 1 MB" in answer.json()["detail"]) == (429, True), address
    assert api_as(other_user).post(f"/api/runs/{theirs.id}/replay", {}).status_code == 201
    assert api.delete(f"/api/runs/{run.id}").status_code == 204
    assert api.post("/api/runs", start).status_code == 201


def test_an_operator_sees_the_usage_and_overrides_the_default(owner, operator, pages_as, api_as, settings):
    settings.STORAGE_LIMIT_MB = 1
    run, pages = store(owner, play(prose(900_000))), pages_as(operator)
    assert f"{stored_bytes(owner) / 2**20:.1f} MB of 1 MB" in pages.get("/settings/users/alice").text
    assert pages.post("/settings/users/alice", {"is_active": "on", "storage_limit_mb": "-1"}).status_code == 200
    assert pages.post("/settings/users/alice", {"is_active": "on", "storage_limit_mb": "5"}).status_code == 302
    assert "MB of 5 MB" in pages.get("/settings/users/alice").text
    assert api_as(owner).post(f"/api/runs/{run.id}/replay", {}).status_code == 201


def test_usage_follows_a_log_as_it_grows(owner):
    run = store(owner, play("hello"))
    before = stored_bytes(owner)
    Event.objects.create(run=run, seq=run.last_seq + 1, instance=0, type="token", at="", data="é" * 50)
    Run.objects.update(last_seq=run.last_seq + 1)
    assert stored_bytes(owner) == stored_bytes(owner) == before + 100


def test_retention_takes_only_old_runs_that_nobody_wants(owner, other_user, settings):
    old, starred, paused, recent = (store(owner, play("hello")) for _ in range(4))
    imported = import_file(other_user, "".join(export_run(old)).encode()).run
    Run.objects.exclude(id=recent.id).update(ended_at=timezone.now() - timedelta(days=31))
    Run.objects.filter(id=starred.id).update(starred=True)
    Run.objects.filter(id=paused.id).update(status="paused")
    assert apply_retention() == 0
    settings.RETENTION_DAYS = 30
    assert apply_retention() == 1
    assert set(Run.objects.all()) == {starred, paused, recent, imported}


@pytest.mark.django_db(transaction=True)
def test_pruning_works_outside_a_transaction_on_either_database(owner):
    store(owner, play(prose(20_000)))
    assert (prune(Run.objects.all()), Chunk.objects.count()) == (1, 0)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("most_events", [1000, 5], ids=["at once", "in parts"])
def test_a_full_disk_gives_up_its_reserve_for_a_delete(owner, most_events):
    """SQLite itself reports a full disk: while the reserve exists, or a transaction deletes too many events."""
    run, kept = store(owner, play(prose(50_000))), store(owner, play(prose(50_000, 1)))
    disk.keep_reserve()
    reserve = settings.HOME / "reserve"

    def full_disk(execute, sql, *rest):
        if not sql.startswith('DELETE FROM "runs_event"') or connection.vendor != "sqlite":
            return execute(sql, *rest)
        with transaction.atomic():
            result = execute(sql, *rest)
            if reserve.exists() or result.rowcount > most_events:
                with connection.wrap_database_errors, closing(sqlite3.connect(":memory:")) as tiny:
                    tiny.executescript("PRAGMA max_page_count = 1; CREATE TABLE t (c)")
        return result

    with connection.execute_wrapper(full_disk):
        controls.delete(run)
    assert list(Run.objects.all()) == [kept]
    assert reserve.exists() == (connection.vendor == "sqlite")
    controls.delete(kept)
    assert not Chunk.objects.exists()
