"""What search overlooks in a text: case, accents, line breaks and Markdown's marks."""

import unicodedata
from collections import defaultdict
from itertools import pairwise

LONG = 50_000
"""A longer text is not indexed. PostgreSQL's partial indexes have this number too, so changing it takes a migration."""

ACCENTS = "".join(map(chr, range(0x300, 0x370)))
"""The combining ones of Latin, Greek and Cyrillic. In other scripts, such a mark makes a different letter."""
EMPHASIS = "*`~"
"""These may stand inside a word, as they do wherever Chinese or Japanese is bold."""
MARKDOWN = EMPHASIS + "_#>|[]+-"


def _unaccented_letters() -> dict[str, str]:
    letters = dict(zip("ØøŁłĐđĦħ", "OoLlDdHh", strict=True))  # Unicode does not decompose a stroke.
    for letter in map(chr, range(0xC0, 0x2000)):
        base, *marks = list(unicodedata.normalize("NFD", letter))
        if marks and base not in ACCENTS and all(mark in ACCENTS for mark in marks):
            letters[letter] = base
    return letters


_UNACCENTED = _unaccented_letters()
_PLAIN = str.maketrans({**_UNACCENTED, **dict.fromkeys(ACCENTS + EMPHASIS)})
_ACCENTED: dict[str, str] = defaultdict(str)
for _letter, _base in _UNACCENTED.items():
    _ACCENTED[_base] += _letter


def plain(text: str) -> str:
    """Without accents and emphasis. Stored keywords depend on it, so changing it takes a migration."""
    return text.translate(_PLAIN)


def keywords(text: str | None) -> str:
    """What an index of the text itself would miss: the plain form of some words, and of the joints between some."""
    if not text or len(text) > LONG:
        return ""
    changed = [form for word in dict.fromkeys(text.split()) if (form := plain(word)) not in word]
    as_written = set(_joints(text.split(" ")))
    return " ".join([*changed, *(joint for joint in joints(text) if joint not in as_written)])


def joints(text: str) -> list[str]:
    """Where each word meets the next, such as "ple gir". They narrow a search for a phrase of common words."""
    return _joints([word for each in plain(text).split() if (word := each.strip(MARKDOWN))])


def _joints(words: list[str]) -> list[str]:
    return list(dict.fromkeys(f"{before[-3:]} {after[:3]}" for before, after in pairwise(words)))


def spellings(character: str) -> str:
    """In every case, with any accent or none."""
    bases = cases(_UNACCENTED.get(character, character))
    return "".join(sorted({*cases(character), *bases, *"".join(_ACCENTED.get(base, "") for base in bases)}))


def cases(character: str) -> str:
    lower = lowercase(character)
    final = f"a{character.upper()}".lower()[1:]  # Greek has a sigma for the end of a word.
    return "".join(sorted({form for form in (character, lower, lower.upper(), final) if len(form) == 1}))


def lowercase(character: str) -> str:
    return next(form for form in (character.casefold(), character.lower(), character) if len(form) == 1)
