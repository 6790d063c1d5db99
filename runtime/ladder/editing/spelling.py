"""The ways to write a value in YAML or JSON."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import JsonValue

from runtime.ladder.editing.nodes import BLOCK_STYLES, Bare, Value, plain_value

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_WORD = re.compile(r"[^\W\d][\w./-]*")
_PLAIN = re.compile(r"\w(?:(?!: | #)[^\t\n])*(?<![ :])")
_FLOW_INDICATOR = re.compile(r"[,\[\]{}]")
# Other tools read these as booleans.
_OLD_BOOLEANS = ("y", "n", "yes", "no", "on", "off")


class Spelling(NamedTuple):
    head: str
    """What follows the key, on its line."""
    lines: tuple[str, ...] = ()
    """A block scalar's lines, not yet indented."""


def from_json(value: JsonValue) -> Value:
    if isinstance(value, dict):
        return {key: from_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [from_json(item) for item in value]
    return value if value is None or isinstance(value, str) else Bare(json.dumps(value))


def quoted(text: str) -> str:
    """Valid in both YAML and JSON."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def inline(value: Value, *, as_json: bool) -> str:
    """On one line, in a way that is safe anywhere."""
    match value:
        case None:
            return "null"
        case Bare(text):
            return text
        case str():
            return value if not as_json and _WORD.fullmatch(value) and _is_text(value) else quoted(value)
        case list():
            return f"[{', '.join(inline(item, as_json=as_json) for item in value)}]"
    pairs = (f"{inline(key, as_json=as_json)}: {inline(item, as_json=as_json)}" for key, item in value.items())
    return f"{{{', '.join(pairs)}}}"


def spellings(value: Value, *, like: str | None, in_flow: bool, as_json: bool) -> Iterator[Spelling]:
    """The best first, which keeps the style `like` if it can. Only the last is right whatever follows it."""
    if not isinstance(value, str):
        yield Spelling(inline(value, as_json=as_json))
        return
    if not as_json and not _UNPRINTABLE.search(value):
        if not in_flow and value.strip() and ("\n" in value or like in BLOCK_STYLES):
            yield _block(value, folded=like == ">")
        elif like == "'" and "\n" not in value:
            yield Spelling("'" + value.replace("'", "''") + "'")
        elif not like and _can_be_plain(value, in_flow=in_flow):
            yield Spelling(value)
    yield Spelling(quoted(value))


def _can_be_plain(text: str, *, in_flow: bool) -> bool:
    return bool(_PLAIN.fullmatch(text)) and _is_text(text) and not (in_flow and _FLOW_INDICATOR.search(text))


def _is_text(plain: str) -> bool:
    return plain_value(plain) == plain and plain.lower() not in _OLD_BOOLEANS


def _block(text: str, *, folded: bool) -> Spelling:
    lines = text.removesuffix("\n").split("\n")
    indentation = "2" if text.lstrip("\n").startswith((" ", "\t")) else ""
    chomping = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    return Spelling(f"{'>' if folded and len(lines) == 1 else '|'}{indentation}{chomping}", tuple(lines))
