"""The triggers that keep SQLite's text index up to date.

To alter a table, SQLite's migrations rebuild it. That drops the table's own triggers, and fails if another table's
trigger names it. So the triggers are dropped before `migrate` and created after it, and migrations can ignore them.
"""

from collections.abc import Sequence

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections, transaction

from studio import home
from studio.runs.search.folding import LONG

LONG_MARK = "\x01\x02\x03"


def _indexed(column: str, keywords: str) -> str:
    """With two characters more, so that each of the text's own is the start of a trigram."""
    text = f"CASE WHEN length({column}) > {LONG} THEN '{LONG_MARK}' ELSE {column} END"
    return f"{text} || char(1) || {keywords} || char(1, 1)"


_TRIGGERS = {
    "runs_text_started": f"""AFTER INSERT ON runs_runinput BEGIN
        INSERT INTO runs_text (rowid, input, output)
        SELECT new.id, {_indexed("new.text", "new.keywords")}, {_indexed("output", "output_keywords")}
        FROM runs_run WHERE id = new.run_id;
    END""",
    "runs_text_answered": f"""AFTER UPDATE OF output ON runs_run WHEN new.output IS NOT old.output BEGIN
        UPDATE runs_text SET output = {_indexed("new.output", "new.output_keywords")}
        WHERE rowid = (SELECT id FROM runs_runinput WHERE run_id = new.id);
    END""",
    "runs_text_deleted": """AFTER DELETE ON runs_runinput BEGIN
        DELETE FROM runs_text WHERE rowid = old.id;
    END""",
}

_TEXTS = f"""
    SELECT source.id, {_indexed("source.text", "source.keywords")}, {_indexed("run.output", "run.output_keywords")}
    FROM runs_runinput AS source JOIN runs_run AS run ON run.id = source.run_id
"""
_CATCH_UP = [
    f"""DELETE FROM runs_text WHERE (rowid, input, output) IS NOT ({_TEXTS} WHERE source.id = runs_text.rowid)""",
    f"INSERT INTO runs_text (rowid, input, output) {_TEXTS} WHERE source.id NOT IN (SELECT rowid FROM runs_text)",
]


def drop_triggers(using: str, plan: Sequence[object], **_: object) -> None:
    if plan and connections[using].vendor == "sqlite":
        _execute(using, [f"DROP TRIGGER IF EXISTS {name}" for name in _TRIGGERS])


def create_triggers(using: str, **_: object) -> None:
    """Also indexes whatever was written while they were gone."""
    if _are_missing(using):
        _execute(
            using, [*(f"CREATE TRIGGER IF NOT EXISTS {name} {sql}" for name, sql in _TRIGGERS.items()), *_CATCH_UP]
        )


def repair_after_interrupted_migrate() -> None:
    """A `migrate` that is killed just after its last migration leaves no triggers, and no reason to run it again."""
    if _are_missing(DEFAULT_DB_ALIAS):
        with home.locked(settings.HOME):  # Waits for a process that is still migrating.
            create_triggers(DEFAULT_DB_ALIAS)


def _are_missing(using: str) -> bool:
    if connections[using].vendor != "sqlite":
        return False
    with connections[using].cursor() as cursor:
        cursor.execute("SELECT name FROM sqlite_master UNION ALL SELECT name FROM pragma_table_info('runs_runinput')")
        names = {name for (name,) in cursor.fetchall()}
    # A database that was migrated backwards may lack what the triggers use.
    return names >= {"runs_text", "keywords"} and not names >= _TRIGGERS.keys()


def _execute(using: str, statements: list[str]) -> None:
    with transaction.atomic(using), connections[using].cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
