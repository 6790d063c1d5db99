"""What the list shows of each run's text: the start of its input, or the places where a search matched."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models.functions import Left

from studio.runs.models import Run, RunInput
from studio.runs.search.terms import pattern_of, terms_of

BEFORE, AFTER = 24, 90
LONGEST_MATCH = 200
MAX_PLACES = 3
PREVIEW = 300


class Piece(NamedTuple):
    text: str
    is_match: bool = False


class Row(NamedTuple):
    run: Run
    title: list[Piece]
    input: list[Piece]
    answer: list[Piece]
    """Where the search matched, or else its start."""


def rows_of(runs: Sequence[Run], search: str) -> list[Row]:
    patterns = [re.compile(pattern_of(term)) for term in terms_of(search)] if search else []
    stored = RunInput.objects.filter(run__in=[run.id for run in runs if search or not run.input_start])
    # One at a time, since an input may be megabytes long.
    texts = stored.values_list("run", "text" if search else Left("text", PREVIEW)).iterator(1)
    inputs = {id: _excerpt(text, patterns) or _marked(text[:PREVIEW].replace("\n", " · "), []) for id, text in texts}
    return [
        Row(
            run,
            _marked((run.title or run.id)[:PREVIEW], patterns),
            inputs.get(run.id) or _marked(run.input_start, []),
            _excerpt(run.output or "", patterns) or _marked((run.output or "")[:PREVIEW], []),
        )
        for run in runs
    ]


def _excerpt(text: str, patterns: list[re.Pattern[str]]) -> list[Piece]:
    """The text around the first match of each term."""
    firsts = sorted(match.span() for pattern in patterns if (match := pattern.search(text)))
    places: list[tuple[int, int]] = []
    for start, end in firsts:
        start, end = max(start - BEFORE, 0), min(end, start + LONGEST_MATCH)
        if places and start <= places[-1][1] + BEFORE and end - places[-1][0] <= LONGEST_MATCH:
            places[-1] = places[-1][0], max(end, places[-1][1])
        else:
            places.append((start, end))
    pieces: list[Piece] = []
    del places[MAX_PLACES:]
    for start, end in places:
        is_last = (start, end) == places[-1]
        end += AFTER if is_last else BEFORE
        pieces += [Piece("…")] if start else []
        pieces += _marked(text[start:end], patterns)
        pieces += [Piece("…")] if is_last and end < len(text) else []
    return pieces


def _marked(text: str, patterns: list[re.Pattern[str]]) -> list[Piece]:
    pieces, done = [], 0
    for start, end in sorted(match.span() for pattern in patterns for match in pattern.finditer(text)):
        if end > done:
            pieces += [Piece(text[done:start]), Piece(text[max(start, done) : end], is_match=True)]
            done = end
    return [piece for piece in (*pieces, Piece(text[done:])) if piece.text]
