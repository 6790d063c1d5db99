"""Matching two sequences, in bounded time."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

MOST_PAIRS = 2_000_000
"""Matching takes time in proportion to the product of the lengths. Past this, a stretch counts as replaced whole."""

Stretch = tuple[bool, Sequence[str], Sequence[str]]
"""Whether it changed, the old items and the new."""


def hunks_of(old: Sequence[str], new: Sequence[str]) -> Iterator[Stretch]:
    start = _shared_start(old, new)
    shared_end = _shared_start(old[start:][::-1], new[start:][::-1])
    before, after = old[start : len(old) - shared_end], new[start : len(new) - shared_end]
    if start:
        yield False, old[:start], new[:start]
    if len(before) * len(after) > MOST_PAIRS:
        yield True, before, after
    else:
        for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, before, after).get_opcodes():
            yield tag != "equal", before[old_from:old_to], after[new_from:new_to]
    if shared_end:
        yield False, old[-shared_end:], new[-shared_end:]


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    differences = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differences, min(len(old), len(new)))
