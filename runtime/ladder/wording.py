"""Helpers that format the text of validation errors and gate verdicts."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from unicodedata import normalize

_MAX_LISTED = 16


def shorten(text: str, limit: int = 120) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text):,} characters)"


def quote(text: str, limit: int = 80) -> str:
    """The text on one line between quotes, with control characters escaped."""
    quoted = json.dumps(text[:limit], ensure_ascii=False)
    return quoted if len(text) <= limit else f'{quoted[:-1]}…" ({len(text):,} characters)'


def format_number(number: float) -> str:
    return repr(number).removesuffix(".0")


def quoted_list(words: Iterable[str], conjunction: str = "or") -> str:
    """`"a", "b" or "c"`, cut short when there are many."""
    quoted = [quote(word) for word in islice(words, _MAX_LISTED + 1)]
    if len(quoted) > _MAX_LISTED:
        quoted[-1] = "others"
    return f"{', '.join(quoted[:-1])} {conjunction} {quoted[-1]}" if len(quoted) > 1 else "".join(quoted)


def closest_match(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    spellings = {name[:80].casefold(): name for name in known}
    matches = get_close_matches(normalize("NFKC", word[:80]).casefold(), spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error about `word`: the nearest known name, else the choices, else nothing."""
    choices = [name for name in known if name]
    if match := closest_match(word, choices):
        return f" Did you mean {quote(match)}?"
    return f" Use {quoted_list(choices)}." if choices else ""
