"""The words that differ between two texts. However long the texts are, the work and the result are bounded."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from studio.diffs.hunks import diff_hunks

CONTEXT = 240
MAX_CHANGE_LENGTH = 4000
MAX_CHARACTERS = 12_000

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese have no spaces, so each character is a word.
_SPLITTERS = (
    (re.compile(r"[^\n]*\n|[^\n]+"), 4_000_000),
    (re.compile(r"[^\n.!?。！？؟]+[\n.!?。！？؟]*|[\n.!?。！？؟]+"), 400_000),
    (re.compile(rf"\s+|[^\W{_UNSPACED}]+|."), 64_000),
)
"""Lines, sentences, words: what changed is cut ever finer, if it is within that many characters."""

_Change = tuple[bool, str, str]


@dataclass(frozen=True, slots=True)
class Part:
    """The old text is the parts' `old` joined, and the new text their `new`, but for what the gaps leave out."""

    kind: Literal["same", "changed", "gap"]
    old: str = ""
    new: str = ""
    old_omitted: int = 0
    new_omitted: int = 0


def word_diff(old: Sequence[str], new: Sequence[str]) -> list[Part]:
    """Each text comes in pieces, such as a prompt's fields; those that both have are not looked into."""
    parts: list[Part] = []
    old_left, new_left, remaining = sum(map(len, old)), sum(map(len, new)), MAX_CHARACTERS
    for changed, before, after in _joined(_changes(old, new, 0)):
        if remaining < 0:
            return [*parts, Part("gap", old_omitted=old_left, new_omitted=new_left)]
        old_left, new_left = old_left - len(before), new_left - len(after)
        shown = list(_changed(before, after) if changed else _same(before))
        remaining -= sum(max(len(part.old), len(part.new)) for part in shown)
        parts += shown
    return parts


def _changes(old: Sequence[str], new: Sequence[str], level: int) -> Iterator[_Change]:
    for changed, old_items, new_items in diff_hunks(old, new):
        before, after = "".join(old_items), "".join(new_items)
        if (
            changed
            and before
            and after
            and level < len(_SPLITTERS)
            and len(before) + len(after) <= _SPLITTERS[level][1]
        ):
            split = _SPLITTERS[level][0].findall
            yield from _changes(split(before), split(after), level + 1)
        else:
            yield changed, before, after


def _joined(changes: Iterable[_Change]) -> Iterator[_Change]:
    """Neighbours of one kind become one, and a lone space between two changes joins them."""
    pending: list[_Change] = []
    for changed, before, after in changes:
        if changed and len(pending) == 2 and pending[1] == (False, " ", " "):
            pending = [(True, f"{pending[0][1]} ", f"{pending[0][2]} ")]
        if pending and pending[-1][0] == changed:
            pending[-1] = (changed, pending[-1][1] + before, pending[-1][2] + after)
        else:
            pending.append((changed, before, after))
        if len(pending) > 2:
            yield pending.pop(0)
    yield from pending


def _same(text: str) -> Iterator[Part]:
    if (omitted := len(text) - 2 * CONTEXT) < CONTEXT:
        yield Part("same", text, text)
        return
    yield Part("same", text[:CONTEXT], text[:CONTEXT])
    yield Part("gap", old_omitted=omitted, new_omitted=omitted)
    yield Part("same", text[-CONTEXT:], text[-CONTEXT:])


def _changed(old: str, new: str) -> Iterator[Part]:
    yield Part("changed", old[:MAX_CHANGE_LENGTH], new[:MAX_CHANGE_LENGTH])
    if max(len(old), len(new)) > MAX_CHANGE_LENGTH:
        yield Part("gap", old_omitted=len(old[MAX_CHANGE_LENGTH:]), new_omitted=len(new[MAX_CHANGE_LENGTH:]))
