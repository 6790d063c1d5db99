"""The files in a real home: how they grow, and that they shrink again."""

import sqlite3
from contextlib import closing

from tests.support.storage import APPENDING, prose
from tests.support.studio import Studio, until
from tests.upgrades.release import RELEASES


def database_bytes(home):
    return sum(file.stat().st_size for file in home.glob("studio.sqlite3*"))


def execute(home, sql, *values):
    with closing(sqlite3.connect(home / "studio.sqlite3")) as database, database:
        return database.execute(sql, values).fetchall()


def test_appending_runs_store_what_they_add_and_retention_gives_it_back(tmp_path, provider):
    with Studio(tmp_path, provider, STUDIO_RETENTION_DAYS="30") as studio:
        owner = studio.user()
        ladder, empty = owner.save(APPENDING), execute(tmp_path, "PRAGMA page_count")[0][0] * 4096
        entries = [prose(20_000, seed) for seed in range(20)]
        runs = [owner.finish(ladder, entry)["id"] for entry in entries]
        assert owner.slates(runs[10])["M/f/a.md"] == "\n\n".join(entries[:11])
        assert execute(tmp_path, "SELECT size FROM runs_chunkstore")[0][0] < 2 * 400_000  # Of 8 MB in the events.
        until(lambda: len(list(tmp_path.glob("runs/*/*.json"))) == len(runs), "the trace files")

        studio.stop()
        execute(tmp_path, "UPDATE runs_run SET ended_at = '2020-01-01 00:00:00'")
        assert database_bytes(tmp_path) > empty + 2_000_000
        studio.start()
        until(lambda: database_bytes(tmp_path) < empty + 700_000, "the files to shrink")  # The slate stays.
        assert (owner.get("/api/runs").json()["runs"], list(tmp_path.glob("runs/*/*.json"))) == ([], [])


def test_pruning_shrinks_a_home_that_the_release_made(tmp_path, provider):
    RELEASES[0].restore(tmp_path, provider)
    ended = "SELECT id FROM runs_run WHERE status = 'completed' AND NOT starred"
    execute(tmp_path, f"INSERT INTO runs_sharedtext SELECT 'big', ?, id FROM ({ended})", prose(500_000))
    execute(tmp_path, f"UPDATE runs_run SET ended_at = '2020-01-01 00:00:00' WHERE id IN ({ended})")
    assert database_bytes(tmp_path) > 6_000_000
    Studio(tmp_path).output_of("runs", "prune", "--older-than", "1000d")
    assert database_bytes(tmp_path) < 1_500_000
