"""Finding a piece of text in the inputs and answers of many runs, whatever its case or script.

A trigram index, which the database keeps up to date by itself, names the few runs that can hold a rare text. A common
text needs no index: going through the runs from the newest soon fills a page. A long text is left out of the index,
since adding it would hold up every other write, and its run is a candidate in every search.
"""

import re
import sys

from django.apps.registry import Apps
from django.db import connection
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Q

LONG = 50_000
MOST_CANDIDATES = 2000
_LONG_MARK = "\x01\x02\x03"


def _indexed(column: str) -> str:
    """With two characters more, so that each of the text's own is the start of a trigram."""
    return f"CASE WHEN length({column}) > {LONG} THEN '{_LONG_MARK}' ELSE {column} || char(1, 1) END"


_SCHEMA = {
    "sqlite": [
        "CREATE VIRTUAL TABLE runs_text USING fts5(input, output, tokenize = trigram, columnsize = 0)",
        "CREATE VIRTUAL TABLE runs_trigram USING fts5vocab(runs_text, instance)",
        f"""CREATE TRIGGER runs_text_started AFTER INSERT ON runs_runinput BEGIN
            INSERT INTO runs_text (rowid, input, output)
            SELECT new.id, {_indexed("new.text")}, {_indexed("output")} FROM runs_run WHERE id = new.run_id;
        END""",
        f"""CREATE TRIGGER runs_text_answered AFTER UPDATE OF output ON runs_run WHEN new.output IS NOT old.output BEGIN
            UPDATE runs_text SET output = {_indexed("new.output")}
            WHERE rowid = (SELECT id FROM runs_runinput WHERE run_id = new.id);
        END""",
        """CREATE TRIGGER runs_text_deleted AFTER DELETE ON runs_runinput BEGIN
            DELETE FROM runs_text WHERE rowid = old.id;
        END""",
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        f"CREATE INDEX run_input_text ON runs_runinput USING gin(text gin_trgm_ops) WHERE octet_length(text) <= {LONG}",
        f"CREATE INDEX run_output_text ON runs_run USING gin(output gin_trgm_ops) WHERE octet_length(output) <= {LONG}",
        f"CREATE INDEX run_input_long ON runs_runinput (run_id) WHERE octet_length(text) > {LONG}",
        f"CREATE INDEX run_output_long ON runs_run (id) WHERE octet_length(output) > {LONG}",
    ],
}

_BY_PHRASE = """
    SELECT run_id FROM runs_text CROSS JOIN runs_runinput ON id = runs_text.rowid WHERE runs_text MATCH %s LIMIT %s
"""
_BY_START_OF_TRIGRAM = f"""
    SELECT DISTINCT run_id FROM (
        SELECT doc FROM runs_trigram WHERE term BETWEEN %s AND %s
        UNION ALL SELECT doc FROM runs_trigram WHERE term = '{_LONG_MARK}'
    ) CROSS JOIN runs_runinput ON id = doc LIMIT %s
"""
_BY_PATTERN = f"""
    SELECT run_id FROM runs_runinput WHERE octet_length(text) > {LONG}
    UNION ALL SELECT id FROM runs_run WHERE octet_length(output) > {LONG}
    UNION ALL SELECT run_id FROM runs_runinput WHERE octet_length(text) <= {LONG} AND text ~ %s
    UNION ALL SELECT id FROM runs_run WHERE octet_length(output) <= {LONG} AND output ~ %s
    LIMIT %s
"""


def create_index(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """For migrations. SQLite drops a table's triggers when a migration rebuilds the table."""
    for statement in _SCHEMA[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def holding(text: str) -> Q:
    """The runs whose input or answer holds the text."""
    # SQLite's LIKE is far quicker than a pattern, but knows only ASCII's cases.
    plain = connection.vendor == "sqlite" and all(len(_cases(each)) == 1 for each in text if not each.isascii())
    lookup, value = ("icontains", text) if plain else ("regex", _pattern(text))
    holds = Q((f"input__text__{lookup}", value)) | Q((f"output__{lookup}", value))
    candidates = _candidates(text)
    return holds & Q(id__in=candidates) if len(candidates) < MOST_CANDIDATES else holds


def _candidates(text: str) -> list[str]:
    if connection.vendor == "postgresql":
        query, values = _BY_PATTERN, [_pattern(text)] * 2
    elif len(text) >= 3:
        query, values = _BY_PHRASE, ['"{}" OR "{}"'.format(text.replace('"', '""'), _LONG_MARK)]
    else:
        start = "".join(map(_folded, text))
        query, values = _BY_START_OF_TRIGRAM, [start, start + chr(sys.maxunicode) * 2]
    with connection.cursor() as cursor:
        cursor.execute(query, [*values, MOST_CANDIDATES])
        return [run_id for (run_id,) in cursor.fetchall()]


def _pattern(text: str) -> str:
    """Every case is spelled out, since what PostgreSQL takes for one depends on its locale."""
    return "".join(f"[{cases}]" if len(cases := _cases(each)) > 1 else re.escape(each) for each in text)


def _cases(character: str) -> str:
    lower = _folded(character)
    final = f"a{character.upper()}".lower()[1:]  # Greek has a sigma for the end of a word.
    return "".join(sorted({form for form in (character, lower, lower.upper(), final) if len(form) == 1}))


def _folded(character: str) -> str:
    return next(form for form in (character.casefold(), character.lower(), character) if len(form) == 1)
