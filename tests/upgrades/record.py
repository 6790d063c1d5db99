"""Record what a release stores and answers, for the upgrade tests of every later version.

    git worktree add ../release RELEASED_COMMIT
    python -m tests.upgrades.record ../release

Use a Python that has the release's dependencies, on a machine with PostgreSQL. The release's own server and commands
write everything, into a new folder that is named for its format version. Never record over, or edit, the folder of an
earlier release: a test that fails on it shows what would happen to that release's users.

    home/                   the secret key, the run traces, and the lock file that a killed server left
    sqlite.sql              the database
    postgresql-schema.sql   the release's schema on PostgreSQL, which takes the same rows
    secrets.json            the made-up password and keys that open this home
    runs.json               each run's id and status, and how it ended when the release resumed, forked or replayed it
    exports/                each run's export, which is also the record of its events
    answers.json            what the API answered to alice, by address
    surface.json            the routes, commands, imports, events and ladder keys
"""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

from tests.support.provider import ScriptedServer
from tests.support.servers import Postgres
from tests.support.studio import PROVIDER_KEY, Studio, body_of
from tests.upgrades import replies, scenario
from tests.upgrades.release import ENDED, outcome, resume_to_end, unpack
from tests.upgrades.surface import read_surface

FORKED = ("loops", "recursion", "handoff", "fork", "imported-export")
SEARCHES = ("ZÜRICH", "небо", "空", "réponds", "février", "nowhere to be found")
SEARCH_INDEX = re.compile(r"runs_text_(data|idx|content|config|docsize)")


def record(checkout, scratch, provider):
    studio = Studio(scratch / "home", STUDIO_RUNS_AT_ONCE="1")
    studio.starts_migrated = False
    studio.program = (sys.executable, checkout / "manage.py")
    folder, hold = scratch / "recorded", provider.hold()
    provider.on("[stalls]", ["Half a sen", hold])
    scenario.misbehave(provider)
    replies.script(provider)

    with studio:
        owner, alice = scenario.set_up(studio, provider)
        ids = scenario.settled_runs(owner, alice)
        write(folder / "answers.json", {address: body_of(alice.get(address)) for address in addresses(alice, ids)})
        ids |= scenario.unfinished_runs(owner, hold)
        runs = {name: {key: owner.read(id)[key] for key in ("id", "user", "status")} for name, id in ids.items()}
        for name, id in ids.items():
            write(folder / "exports" / f"{name}.json", export := owner.get(f"/api/runs/{id}/export").text)
            assert name == "imported-trace" or unpack(json.loads(export)) == owner.events(id)
        studio.kill()

        write(folder / "sqlite.sql", dump_sqlite(studio.home).replace(provider.url, "http://provider.invalid/v1"))
        shutil.copytree(studio.home, folder / "home", ignore=shutil.ignore_patterns("*.sqlite3*", "*.log", "lock"))
        keys = {"owner": owner.key, "alice": alice.key}
        write(folder / "secrets.json", {"password": scenario.PASSWORD, "apiKeys": keys, "providerKey": PROVIDER_KEY})

        provider.reset()
        replies.script(provider)
        studio.start()
        for name, run in runs.items():
            run |= take_further(studio.user(run["user"]), name, run)
        write(folder / "runs.json", runs)
        write(folder / "surface.json", read_surface(studio, alice, checkout))

    write(folder / "postgresql-schema.sql", dump_postgresql_schema(studio))
    for file in filter(Path.is_file, folder.rglob("*")):
        assert not [path for path in (scratch, checkout, sys.prefix) if str(path) in file.read_text()], file
    version = json.loads((folder / "exports" / "loops.json").read_text())["version"]
    return shutil.copytree(folder, Path(__file__).parent / f"format-{version}")


def addresses(alice, ids):
    for id in ids.values():
        yield from (f"/api/runs/{id}{part}" for part in ("", "/state", "/cost"))
    for name in ("handoff", "fork", "imported-trace"):
        yield f"/api/runs/{ids[name]}/trace"
    loops = ids["loops"]
    yield from (f"/api/runs/{loops}/cost?by={by}" for by in ("node", "model", "loop"))
    yield f"/api/runs/{loops}/state?at={alice.events(loops, 'loop_complete')[0]['seq']}"
    yield from (f"/api/runs?{urlencode({'q': text})}" for text in SEARCHES)
    yield from ("/api/runs?starred=true", "/api/runs?status=paused", "/api/ladders", "/api/slates")
    yield from ("/api/ladders/review@v1", "/api/ladders/@alice/pair/versions", "/api/ladders/@owner/pair")
    for scope in ("", "équipe"):
        yield f"/api/slates/files?{urlencode({'ladder': '@alice/review', 'scope': scope})}"
        yield f"/api/slates/file/revisions?{urlencode(scenario.NOTES | {'scope': scope})}"
    days = {key: body_of(alice.get("/api/cost"))[key] for key in ("since", "until")}
    yield from (f"/api/cost?{urlencode(days | {'by': by})}" for by in ("day", "model", "ladder"))


def take_further(caller, name, run):
    id = run["id"]
    if name == "imported-trace":
        return {}
    if run["status"] not in ENDED:
        return {"resumed": outcome(resume_to_end(caller, id))}
    further = {"replayed": outcome(caller.settle(caller.act(id, "replay")["id"]))}
    if name in FORKED:
        fork = caller.act(id, "fork", at=caller.events(id, "step_start")[-1]["seq"])
        further["forked"] = outcome(resume_to_end(caller, fork["id"]))
    return further


def dump_sqlite(home):
    """The search index's own tables are binary. They are left out, and the release's triggers fill them again."""
    with closing(sqlite3.connect(home / "studio.sqlite3")) as database:
        entries = database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL").fetchall()
        entries = [entry for entry in entries if not SEARCH_INDEX.fullmatch(entry[1])]
        lines = [sql for _, name, sql in entries if name != "sqlite_sequence"]
        tables = sorted(name for kind, name, sql in entries if kind == "table" and "VIRTUAL" not in sql)
        for table in tables:
            lines += ["DELETE FROM sqlite_sequence"] if table == "sqlite_sequence" else []
            values = ", ".join(f'quote("{name}")' for _, name, *_ in database.execute(f"PRAGMA table_info({table})"))
            rows = database.execute(f"SELECT {values} FROM {table}")
            lines += [f"INSERT INTO {table} VALUES({','.join(row)})" for row in rows]
    return "".join(f"{line};\n" for line in ("BEGIN", *lines, "COMMIT"))


def dump_postgresql_schema(studio):
    with Postgres() as postgres:
        studio.environment["DATABASE_URL"] = url = postgres.url(postgres.new_database())
        studio.output_of("migrate")
        dump = subprocess.check_output(["pg_dump", "--schema-only", "--no-owner", "--no-comments", url], text=True)
    # Comments, psql's own commands and the session's settings differ between versions of PostgreSQL.
    return re.sub(r"(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|)\n", "", dump)


def write(path, content):
    """A dictionary is written as JSON with a key to a line."""
    if isinstance(content, dict):
        lines = (f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in content.items())
        content = "{\n" + ",\n".join(lines) + "\n}\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer() as provider:
        print("Wrote", record(Path(sys.argv[1]).resolve(), Path(scratch), provider))
