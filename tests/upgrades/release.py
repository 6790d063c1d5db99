"""The files that `record.py` made from a release, and how to turn them into a home and a database again."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

ENDED = ("completed", "failed", "aborted")


class Release:
    """`runs` maps a run's name to its id, user and status, and to how the release itself took it further."""

    def __init__(self, folder):
        self.folder, self.name = folder, folder.name
        self.secrets, self.runs = self.read("secrets.json"), self.read("runs.json")

    def read(self, name):
        return json.loads((self.folder / name).read_bytes())

    def export(self, name):
        return (self.folder / "exports" / f"{name}.json").read_bytes()

    def events(self, name):
        """The run's events as the release's API sent them."""
        return unpack(json.loads(self.export(name)))

    def names(self, outcome):
        """The runs for which this was recorded: "resumed", "forked" or "replayed"."""
        return [name for name, run in self.runs.items() if outcome in run]

    def restore(self, home, provider, postgres=None):
        """Fill `home`, and the empty database of the connection `postgres` if there is one. Nothing is migrated."""
        shutil.copytree(self.folder / "home", home, dirs_exist_ok=True)
        with closing(sqlite3.connect(":memory:" if postgres else home / "studio.sqlite3")) as sqlite:
            sqlite.executescript((self.folder / "sqlite.sql").read_bytes().decode())
            sqlite.execute("UPDATE providers_storedprovider SET base_url = ?", [provider.url])
            sqlite.commit()
            if postgres:
                with postgres.transaction():
                    postgres.execute((self.folder / "postgresql-schema.sql").read_text())
                    _copy_rows(sqlite, postgres)


def _copy_rows(sqlite, postgres):
    postgres.execute("SET TIME ZONE 'UTC'")
    for (table,) in postgres.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall():
        rows = sqlite.execute(f"SELECT * FROM {table}")
        columns = ", ".join(f'"{column}"' for column, *_ in rows.description)
        with postgres.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    for table, last_id in sqlite.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
        postgres.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last_id])


def unpack(export):
    """An export's events with their shared texts put back, in the way that docs/traces.md describes."""
    escaped = {key: json.dumps(text)[1:-1] for key, text in export["texts"].items()}
    for event in export["events"]:
        if pieces := event.pop("packed", None):
            pieces[1::2] = [escaped[key] for key in pieces[1::2]]
            event["data"] = json.loads("".join(pieces))
    return export["events"]


def differences(old, new, path):
    """Where a JSON value has changed. An object may have gained keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from differences(value, new[key], f"{path}.{key}") if key in new else [f"{path}.{key} is missing"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif old != new:
        yield f"{path} was {old!r} and is now {new!r}"


def outcome(run):
    return {key: run[key] for key in ("status", "output", "ceiling")}


def resume_to_end(caller, run):
    """The run object, after as many resumes as it takes."""
    for _ in range(10):
        if (now := caller.settle(run))["status"] != "paused":
            return now
        caller.act(run, "resume")
    raise AssertionError(f"The run keeps pausing: {now}")


RELEASES = [Release(path.parent) for path in sorted(Path(__file__).parent.glob("format-*/runs.json"))]
