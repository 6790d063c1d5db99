import sqlite3

import pytest
from django.db import Error, connection
from django.db.utils import DatabaseErrorWrapper
from django.utils import timezone

from studio import outages
from studio.runs.models import Heartbeat


def as_django_raises(original, database):
    wrapper = type("Wrapper", (), {"Database": database})
    with pytest.raises(Error) as raised, DatabaseErrorWrapper(wrapper):
        raise original
    return raised.value


def sqlite_error(*statements):
    database = sqlite3.connect(":memory:")
    with pytest.raises(sqlite3.Error) as raised:
        database.executescript(";".join(statements))
    database.close()
    return as_django_raises(raised.value, sqlite3)


def test_sqlite_errors_are_told_apart_by_code():
    full = sqlite_error("CREATE TABLE t (x)", "PRAGMA max_page_count = 2", "INSERT INTO t VALUES (zeroblob(99999))")
    assert outages.cause(full) == outages.DISK
    assert outages.cause(sqlite_error("SELECT disk_space")) is None

    failed_rollback = sqlite_error("ROLLBACK TO gone")
    failed_rollback.__cause__.__context__ = full
    assert outages.cause(failed_rollback) == outages.DISK


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("DiskFull", outages.DISK),
        ("AdminShutdown", outages.NO_ANSWER),
        ("LockNotAvailable", outages.NO_ANSWER),
        ("OperationalError", outages.NO_ANSWER),
        ("ProgramLimitExceeded", None),
        ("UndefinedColumn", None),
        ("ProgrammingError", None),
    ],
)
def test_postgresql_errors_are_told_apart_by_code(name, cause):
    psycopg = pytest.importorskip("psycopg")
    assert outages.cause(as_django_raises(getattr(psycopg.errors, name)("no space"), psycopg)) == cause


@pytest.mark.parametrize("path", ["/healthz", "/api/keys", "/settings/keys"])
def test_a_request_that_meets_another_database_error_gets_500(pages_as, owner, path):
    pages = pages_as(owner, raise_request_exception=False)
    with connection.execute_wrapper(lambda execute, sql, params, *rest: execute("SELECT no_such_column", (), *rest)):
        assert pages.get(path).status_code == 500


def test_health_says_when_there_is_no_worker_and_keeps_the_server_in_service(client, db, settings):
    settings.RUNNER = "workers"
    answer = client.get("/healthz")
    assert (answer.status_code, answer.json()["status"], answer.json()["workers"]) == (200, "degraded", 0)
    assert "runs cannot start" in answer.json()["detail"]
    Heartbeat.objects.create(driver="worker", seen_at=timezone.now(), is_command=False)
    assert client.get("/healthz").json() == {"status": "ok", "workers": 1}
