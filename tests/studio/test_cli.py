"""Starting from nothing, and from bad configuration."""

import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from tests.support.studio import Studio


def test_commands_that_start_at_once_share_one_new_private_home(tmp_path):
    studio = Studio(tmp_path / "new" / "home")
    commands = [studio.spawn("apikey", "create", "alice", stdout=subprocess.PIPE) for _ in range(2)]
    printed = [command.communicate()[0] for command in commands]

    assert [command.returncode for command in commands] == [0, 0]
    assert all(len(output.split()) == 1 for output in printed)
    assert stat.S_IMODE(studio.home.stat().st_mode) == 0o700
    assert stat.S_IMODE((studio.home / "secret-key").stat().st_mode) == 0o600
    with closing(sqlite3.connect(studio.home / "studio.sqlite3")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert database.execute("SELECT count(*) FROM accounts_apikey").fetchone() == (2,)


def test_help_lists_our_commands_only(tmp_path):
    overview = Studio(tmp_path).output_of("--help")
    assert "signin" in overview
    assert "makemigrations" not in overview


def test_the_deployment_check_is_clean_behind_tls(tmp_path):
    studio = Studio(tmp_path, STUDIO_URL="https://studio.example/")
    assert "no issues (0 silenced)" in studio.output_of("check", "--deploy", "--fail-level", "WARNING")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("STUDIO_RUNNER", "celery"),
        ("STUDIO_MAX_SPEND", "$5"),
        ("REDIS_URL", "localhost:6379"),
        ("STUDIO_URL", "https://example.test/studio?page=1"),
        ("STUDIO_URL", "https://example.test/my studio"),
        ("STUDIO_HOME", __file__),
        ("DATABASE_URL", "mysql://user:hunter2@localhost/studio"),
    ],
    ids=range(7),
)
def test_a_bad_variable_is_named_in_one_line(tmp_path, name, value):
    refused = Studio(tmp_path, **{name: value}).command("signin", "alice")
    (line,) = refused.stderr.splitlines()
    assert refused.returncode == 2
    assert name in line
    assert "hunter2" not in line


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "studio.sqlite3").write_text("not a database" * 100)
    refused = Studio(tmp_path).command("signin", "alice")
    assert refused.returncode == 2
    assert refused.stderr.startswith(f"Cannot open the database {tmp_path}/studio.sqlite3.")
