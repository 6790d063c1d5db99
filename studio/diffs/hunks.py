"""Matching two sequences with the fewest changes, in bounded time."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rapidfuzz.distance import Levenshtein

MAX_WORK = 100_000_000
"""Matching takes time in proportion to length times changes. Past this, a hunk counts as replaced whole."""

Hunk = tuple[bool, Sequence[str], Sequence[str]]
"""Whether it changed, the old items and the new."""


def diff_hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    start = _common_prefix_length(old, new)
    suffix_length = _common_prefix_length(old[start:][::-1], new[start:][::-1])
    if start:
        yield False, old[:start], new[:start]
    yield from _match(old[start : len(old) - suffix_length], new[start : len(new) - suffix_length])
    if suffix_length:
        yield False, old[-suffix_length:], new[-suffix_length:]


def _match(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    """Not with difflib, which either skips items that repeat or takes cubic time on them."""
    most_changes = MAX_WORK // max(len(old), len(new), 1)
    changes = Levenshtein.distance(old, new, score_cutoff=most_changes)
    if changes > most_changes:
        yield True, old, new
        return
    for changed, group in groupby(Levenshtein.opcodes(old, new, score_hint=changes), lambda op: op.tag != "equal"):
        ops = list(group)
        yield changed, old[ops[0].src_start : ops[-1].src_end], new[ops[0].dest_start : ops[-1].dest_end]


def _common_prefix_length(old: Sequence[str], new: Sequence[str]) -> int:
    differences = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differences, min(len(old), len(new)))
