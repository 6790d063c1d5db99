"""Finding words in the inputs, answers and titles of many runs, whatever their case, accents or script.

A trigram index of the texts and their keywords, which the database keeps up to date by itself, names the few runs that
can hold a rare word. A common word needs no index: going through the runs from the newest soon fills a page. A long
text is left out of the index, since adding it would hold up every other write, and its run is a candidate in every
search.
"""

import sys
from collections.abc import Iterator

from django.db import connection
from django.db.models import Q

from studio.runs.search.folding import LONG, cases, joints, lowercase, plain
from studio.runs.search.terms import any_of, pattern_of, terms_of
from studio.runs.search.triggers import LONG_MARK, repair_after_interrupted_migrate

MAX_CANDIDATES = 2000
MAX_LOOKUPS = 4
MAX_WORDS = 16

_BY_WORDS = """
    SELECT run_id FROM runs_text CROSS JOIN runs_runinput ON id = runs_text.rowid WHERE runs_text MATCH %s LIMIT %s
"""
_BY_START_OF_TRIGRAM = f"""
    SELECT DISTINCT run_id FROM (
        SELECT doc FROM runs_trigram WHERE term BETWEEN %s AND %s
        UNION ALL SELECT doc FROM runs_trigram WHERE term BETWEEN %s AND %s
        UNION ALL SELECT doc FROM runs_trigram WHERE term = '{LONG_MARK}'
    ) CROSS JOIN runs_runinput ON id = doc LIMIT %s
"""
_BY_PATTERN = f"""
    SELECT run_id FROM runs_runinput WHERE octet_length(text) > {LONG}
    UNION ALL SELECT id FROM runs_run WHERE octet_length(output) > {LONG}
    UNION ALL SELECT run_id FROM runs_runinput WHERE octet_length(text) <= {LONG} AND text ~ %s
    UNION ALL SELECT id FROM runs_run WHERE octet_length(output) <= {LONG} AND output ~ %s
    UNION ALL SELECT run_id FROM runs_runinput WHERE keywords ~ %s
    UNION ALL SELECT id FROM runs_run WHERE output_keywords <> '' AND output_keywords ~ %s
    LIMIT %s
"""


def containing(search: str) -> Q:
    """The runs that have each of its terms in their input, answer or title."""
    terms = terms_of(search)
    contains = Q()
    for pattern in map(pattern_of, terms):
        contains &= Q(title__regex=pattern) | Q(input__text__regex=pattern) | Q(output__regex=pattern)
    repair_after_interrupted_migrate()
    with connection.cursor() as cursor:
        for query, values in _lookups(terms):
            cursor.execute(query, [*values, MAX_CANDIDATES])
            if len(candidates := cursor.fetchall()) < MAX_CANDIDATES:
                return Q(id__in=[run_id for (run_id,) in candidates]) & contains
    return contains


def _lookups(terms: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Queries that each name every run that can match, the most promising first."""
    # As typed too, since an older version that shares the database writes no keywords.
    words = [(plain(word) or word, word) for term in terms for word in term.split()]
    phrases = [(joint, term) for term in terms for joint in joints(term)]
    forms = sorted(dict.fromkeys(words + phrases), key=lambda pair: -len(pair[0]))
    if connection.vendor == "postgresql":
        for pair in forms[:MAX_LOOKUPS]:
            yield _BY_PATTERN, ["|".join(map(_in_any_case, dict.fromkeys(pair)))] * 4
        return
    if long := [dict.fromkeys(pair) for pair in forms[:MAX_WORDS] if len(pair[0]) >= 3]:
        every_word = " AND ".join(f"({' OR '.join(map(_quoted, pair))})" for pair in long)
        yield _BY_WORDS, [f"({every_word}) OR {_quoted(LONG_MARK)}"]
    for folded, typed in [pair for pair in forms if len(pair[0]) < 3][:MAX_LOOKUPS]:
        yield _BY_START_OF_TRIGRAM, [*_trigrams_from(folded), *_trigrams_from(typed)]


def _in_any_case(word: str) -> str:
    return "".join(any_of(cases(each)) for each in word)


def _quoted(word: str) -> str:
    return '"{}"'.format(word.replace('"', '""'))


def _trigrams_from(word: str) -> tuple[str, str]:
    start = "".join(map(lowercase, word[:3]))
    return start, start + chr(sys.maxunicode) * 2
