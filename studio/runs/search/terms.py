"""A search as its terms, and the regular expression that finds each, in Python and in PostgreSQL alike."""

import re
from itertools import pairwise

from studio.runs.search.folding import ACCENTS, EMPHASIS, MARKDOWN, spellings

_QUOTES = '"“”'
_TERM = re.compile(rf"[{_QUOTES}]([^{_QUOTES}]+)[{_QUOTES}]|(\S+)")
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_ACCENT_RANGE = f"{ACCENTS[0]}-{ACCENTS[-1]}"


def terms_of(search: str) -> list[str]:
    """Its words and quoted phrases, longest first. A quote that is never closed is ignored."""
    terms = (phrase.strip() or word.strip(_QUOTES) or word for phrase, word in _TERM.findall(search))
    return sorted(filter(None, dict.fromkeys(terms)), key=len, reverse=True) or [search]


def pattern_of(term: str) -> str:
    """Every spelling is listed, since what PostgreSQL takes for a case or a space depends on its locale."""
    words = "".join(each for each in term if each not in ACCENTS).split()
    if not words:
        return re.escape(term)
    gaps = (_gap(before[-1], after[0]) for before, after in pairwise(words))
    return "".join(gap + _word(word) for gap, word in zip(["", *gaps], words, strict=True)) + f"[{_ACCENT_RANGE}]*"


def any_of(characters: str) -> str:
    return f"[{re.escape(characters)}]" if len(characters) > 1 else re.escape(characters)


def _word(word: str) -> str:
    rest = (_skipping(before, each, EMPHASIS) + any_of(spellings(each)) for before, each in pairwise(word))
    return any_of(spellings(word[0])) + "".join(rest)


def _gap(before: str, after: str) -> str:
    return _skipping(before, after, MARKDOWN) + any_of(_SPACES) + _skipping(before, after, MARKDOWN, _SPACES)


def _skipping(before: str, after: str, marks: str, spaces: str = "") -> str:
    """What may stand between two characters. Marks are not skipped next to a typed one, which would backtrack."""
    return f"[{_ACCENT_RANGE}{re.escape(spaces if before in marks or after in marks else spaces + marks)}]*"
