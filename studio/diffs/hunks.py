"""Matching two sequences, in bounded time."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

MAX_PAIRS = 2_000_000
"""Matching takes time in proportion to the product of the lengths. Past this, a hunk counts as replaced whole."""

Hunk = tuple[bool, Sequence[str], Sequence[str]]
"""Whether it changed, the old items and the new."""


def diff_hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    start = _common_prefix_length(old, new)
    suffix_length = _common_prefix_length(old[start:][::-1], new[start:][::-1])
    before, after = old[start : len(old) - suffix_length], new[start : len(new) - suffix_length]
    if start:
        yield False, old[:start], new[:start]
    if len(before) * len(after) > MAX_PAIRS:
        yield True, before, after
    else:
        for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, before, after).get_opcodes():
            yield tag != "equal", before[old_from:old_to], after[new_from:new_to]
    if suffix_length:
        yield False, old[-suffix_length:], new[-suffix_length:]


def _common_prefix_length(old: Sequence[str], new: Sequence[str]) -> int:
    differences = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differences, min(len(old), len(new)))
