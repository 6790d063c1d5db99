"""The lines that differ between two texts, ready for templates/ladders/_diff.html."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from studio.diffs.hunks import Hunk, diff_hunks

CONTEXT_LINES = 3
MAX_LINES = 2000
MAX_MARKED_CHARACTERS = 50_000
"""Once the changed lines hold this much, their changed words are no longer picked out."""

_WORD = re.compile(r"\s+|\w+|.")


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    changed: bool = False


@dataclass(frozen=True, slots=True)
class Line:
    kind: Literal["same", "added", "removed", "gap"]
    pieces: list[Piece]


def line_diff(old: str, new: str) -> list[Line]:
    """The changed lines with a few around them, and their changed words. Empty if no line differs."""
    hunks = list(diff_hunks(old.removeprefix("\ufeff").splitlines(), new.removeprefix("\ufeff").splitlines()))
    if not any(changed for changed, _, _ in hunks):
        return []
    lines = list(islice(_lines(hunks), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        lines[-1] = Line("gap", [Piece(f"Only the first {MAX_LINES:,} lines of the difference are shown")])
    return lines


def _lines(hunks: list[Hunk]) -> Iterator[Line]:
    remaining = MAX_MARKED_CHARACTERS
    for index, (changed, old, new) in enumerate(hunks):
        if not changed:
            yield from _context(old, after_change=index > 0, before_change=index < len(hunks) - 1)
        elif len(old) == len(new) <= MAX_LINES and (remaining := remaining - sum(map(len, [*old, *new]))) >= 0:
            pairs = [_changed_words(*pair) for pair in zip(old, new, strict=True)]
            yield from (Line("removed", pieces) for pieces, _ in pairs)
            yield from (Line("added", pieces) for _, pieces in pairs)
        else:
            yield from (Line("removed", [Piece(text)]) for text in old)
            yield from (Line("added", [Piece(text)]) for text in new)


def _context(texts: Sequence[str], *, after_change: bool, before_change: bool) -> Iterator[Line]:
    head, tail = CONTEXT_LINES * after_change, CONTEXT_LINES * before_change
    hidden = len(texts) - head - tail
    for index, text in enumerate(texts):
        if hidden < 2 or not head <= index < head + hidden:
            yield Line("same", [Piece(text)])
        elif index == head:
            yield Line("gap", [Piece(f"{hidden:,} unchanged lines")])


def _changed_words(old: str, new: str) -> tuple[list[Piece], list[Piece]]:
    hunks = list(diff_hunks(_WORD.findall(old), _WORD.findall(new)))
    return (
        [Piece("".join(words), changed) for changed, words, _ in hunks if words],
        [Piece("".join(words), changed) for changed, _, words in hunks if words],
    )
