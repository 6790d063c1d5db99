"""Finding a piece of text in the inputs and answers of many runs, whatever its case or script.

A trigram index, which the database keeps up to date by itself, names the few runs that can hold a rare text. A common
text needs no index: going through the runs from the newest soon fills a page. A long text is left out of the index,
since adding it would hold up every other write, and its run is a candidate in every search.
"""

import re
import sys

from django.db import connection
from django.db.models import Q

from studio.runs.search.triggers import LONG, LONG_MARK, repair_after_interrupted_migrate

MAX_CANDIDATES = 2000

_BY_PHRASE = """
    SELECT run_id FROM runs_text CROSS JOIN runs_runinput ON id = runs_text.rowid WHERE runs_text MATCH %s LIMIT %s
"""
_BY_START_OF_TRIGRAM = f"""
    SELECT DISTINCT run_id FROM (
        SELECT doc FROM runs_trigram WHERE term BETWEEN %s AND %s
        UNION ALL SELECT doc FROM runs_trigram WHERE term = '{LONG_MARK}'
    ) CROSS JOIN runs_runinput ON id = doc LIMIT %s
"""
_BY_PATTERN = f"""
    SELECT run_id FROM runs_runinput WHERE octet_length(text) > {LONG}
    UNION ALL SELECT id FROM runs_run WHERE octet_length(output) > {LONG}
    UNION ALL SELECT run_id FROM runs_runinput WHERE octet_length(text) <= {LONG} AND text ~ %s
    UNION ALL SELECT id FROM runs_run WHERE octet_length(output) <= {LONG} AND output ~ %s
    LIMIT %s
"""


def containing(text: str) -> Q:
    """The runs whose input or answer contains the text."""
    # SQLite's LIKE is far quicker than a pattern, but knows only ASCII's cases.
    plain = connection.vendor == "sqlite" and all(len(_cases(each)) == 1 for each in text if not each.isascii())
    lookup, value = ("icontains", text) if plain else ("regex", _pattern(text))
    contains = Q((f"input__text__{lookup}", value)) | Q((f"output__{lookup}", value))
    candidates = _candidates(text)
    return contains & Q(id__in=candidates) if len(candidates) < MAX_CANDIDATES else contains


def _candidates(text: str) -> list[str]:
    repair_after_interrupted_migrate()
    if connection.vendor == "postgresql":
        query, values = _BY_PATTERN, [_pattern(text)] * 2
    elif len(text) >= 3:
        query, values = _BY_PHRASE, ['"{}" OR "{}"'.format(text.replace('"', '""'), LONG_MARK)]
    else:
        start = "".join(map(_folded, text))
        query, values = _BY_START_OF_TRIGRAM, [start, start + chr(sys.maxunicode) * 2]
    with connection.cursor() as cursor:
        cursor.execute(query, [*values, MAX_CANDIDATES])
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
