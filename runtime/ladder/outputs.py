"""Reading a model's output as a number or as JSON, in linear time for any input."""

import json
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

LIST_OF_OBJECTS = "object[]"
"""A type for `find_json`, beside those of JSON Schema."""
_NO_CITATION = "items"
"""Another: any array but one like `[1]`."""

_MAX_DEPTH = 100
_NUMBER = re.compile(r"[+-]?(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][+-]?[0-9]{1,9})?")
_DECORATION = " \t\r\n\u00a0\"'“”‘’«»`*_"
_WRITTEN_NUMBER = re.compile(
    r"(?P<sign>[+-]?)(?:[$€£¥] ?)?(?P<inner_sign>[+-]?)"
    r"(?P<digits>(?:(?:[1-9][0-9]{0,2}(?:,[0-9]{3})++|[0-9]++)(?:\.[0-9]++)?|\.[0-9]++)(?:[eE][+-]?[0-9]{1,9})?)"
)
_FENCE = re.compile(r"```(?:[A-Za-z][\w+-]*+(?=[\s\[{]))?(.*?)```", re.DOTALL)
_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\u(?:0000|d[89a-f][0-9a-f]{2})|[\ud800-\udfff]", re.I)

_SPACE = r"[ \t\r\n]*+"
_STRING = r'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_JSON_NUMBER = r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?"
_KEY = rf"{_SPACE}{_STRING}{_SPACE}:"
_OPENING = rf"\[|\{{(?:{_KEY}|(?={_SPACE}\}}))"
_SCALAR = rf"{_STRING}|{_JSON_NUMBER}|true|false|null"
_CANDIDATE = re.compile(rf"\[(?={_SPACE}(?:[\[\]{{]|(?:{_SCALAR}){_SPACE}[,\]]))|\{{(?={_KEY}|{_SPACE}\}})")
_VALUE = re.compile(rf"{_SPACE}(?:(?P<opening>{_OPENING})|(?P<number>{_JSON_NUMBER})|{_SCALAR})")
_CLOSING = {"[": re.compile(rf"{_SPACE}\]"), "{": re.compile(rf"{_SPACE}\}}")}
_SEPARATOR = {"[": re.compile(rf"{_SPACE},"), "{": re.compile(rf"{_SPACE},{_KEY}")}
_TYPES: dict[type, set[str]] = {
    dict: {"object"},
    list: {"array", _NO_CITATION},
    str: {"string"},
    int: {"integer", "number"},
    float: {"integer", "number"},
    bool: {"boolean"},
    type(None): {"null"},
}


@dataclass(frozen=True)
class Found:
    """A JSON value, boxed because `null` is one."""

    value: Any


def whole_number(text: str) -> float | None:
    """The finite number that is all of the text, spaces aside."""
    text = text.strip()
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def whole_integer(text: str) -> int | None:
    """The integer that is all of the text, spaces aside: `5` or `5.0`."""
    if whole_number(text) is None:
        return None
    exact = Decimal(text.strip())
    return int(exact) if exact == exact.to_integral_value() else None


def bare_text(text: str) -> str:
    """Without what models put around an answer: space, quotes, Markdown emphasis and a final full stop or `!`."""
    text = text.strip().strip(_DECORATION)
    return text[:-1].rstrip(_DECORATION) if text.endswith((".", "!")) else text


def written_number(text: str) -> Decimal | None:
    """The one number that is all of `bare_text`, as people write it: `-$1,200.50`."""
    found = _WRITTEN_NUMBER.fullmatch(bare_text(text).replace("\u2212", "-"))
    if found is None or (found["sign"] and found["inner_sign"]):
        return None
    return Decimal(found["sign"] + found["inner_sign"] + found["digits"].replace(",", ""))


def find_json(text: str, types: Collection[str] = ()) -> Found | None:
    """The whole text if it parses, else the first fenced block that does, else the first such `{..}` or `[..]`.

    With `types`, which are JSON Schema's, the first value of such a type wins, so that a citation like `[1]` does not
    hide the object after it. A value of another type is skipped whole, and returned only if there is no other.
    """
    if whole := _parse(text):
        return whole
    first = None
    for found in filter(None, map(_parse, _candidates(text))):
        if not types or not _types(found.value).isdisjoint(types):
            return found
        first = first or found
    return first


def _types(value: object) -> set[str]:
    match value:
        case [int()]:
            return {"array"}
        case [dict(), *_]:
            return {"array", _NO_CITATION, LIST_OF_OBJECTS}
    return _TYPES[type(value)]


class Output:
    """A text under test. It is searched for JSON once, however many conditions ask."""

    def __init__(self, text: str, *, json_by_type: bool = True) -> None:
        self.text, self._by_type = text, json_by_type
        self._found: dict[frozenset[str], Found | None] = {}

    def json(self, schema: dict[str, Any] | bool = True) -> Found | None:
        """The JSON in the text that is meant for this schema."""
        return self._find(types_of(schema) if self._by_type else frozenset())

    def structure(self) -> Found | None:
        """The JSON that a path is meant for."""
        return self._find(frozenset(["object", LIST_OF_OBJECTS]))

    def items(self) -> Found | None:
        """The array that a `forEach` is meant for. One that looks like a citation comes last."""
        found = self._find(frozenset([_NO_CITATION]))
        return found if found and isinstance(found.value, list) else self._find(frozenset(["array"]))

    def _find(self, types: frozenset[str]) -> Found | None:
        if types not in self._found:
            self._found[types] = find_json(self.text, types)
        return self._found[types]


def types_of(schema: object) -> frozenset[str]:
    """The types that a schema asks for at its top, by name or by their keywords. Empty if it does not say."""
    match schema:
        case {"type": str(name)}:
            return frozenset([name])
        case {"type": list(names)}:
            return frozenset(names)
        case {"properties": _} | {"required": _}:
            return frozenset(["object"])
        case {"items": _}:
            return frozenset(["array"])
        case {"anyOf": list(choices)} | {"oneOf": list(choices)} | {"allOf": list(choices)}:
            return frozenset().union(*map(types_of, choices))
    return frozenset()


def _candidates(text: str) -> Iterator[str]:
    yield from dict.fromkeys(_FENCE.findall(text))
    text = text[: max(text.rfind("]"), text.rfind("}")) + 1]
    invalid_starts, position = bytearray(len(text)), 0
    while bracket := _CANDIDATE.search(text, position):
        start = bracket.start()
        end = None if invalid_starts[start] else _end_of_value(text, start, invalid_starts)
        if end:
            yield text[start:end]
        position = end or start + 1


def _end_of_value(text: str, start: int, invalid_starts: bytearray) -> int | None:
    """Where the JSON that opens at `start` ends.

    A syntax error invalidates every bracket still open around it. Marking those in `invalid_starts` avoids a new scan
    from each, which is what makes trying `json.loads` at every bracket quadratic.
    """
    opened: list[int] = []
    position = start
    while token := _VALUE.match(text, position):
        position = token.end()
        if token.lastgroup == "opening":
            opened.append(token.start("opening"))
            if len(opened) > _MAX_DEPTH:
                invalid_starts[opened[-_MAX_DEPTH - 1]] = True
            last = text[position - 1]
            if last == ":" or not _CLOSING[last].match(text, position):
                continue
        elif token.lastgroup == "number" and not math.isfinite(float(token["number"])):
            break
        while closing := _CLOSING[text[opened[-1]]].match(text, position):
            position = closing.end()
            opened.pop()
            if not opened:
                return None if invalid_starts[start] else position
        if not (separator := _SEPARATOR[text[opened[-1]]].match(text, position)):
            break
        position = separator.end()
    for bracket in opened:
        invalid_starts[bracket] = True
    return None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def _parse(text: str) -> Found | None:
    # Databases refuse NUL and half a surrogate pair, which JSON can spell as escapes.
    storable = _ESCAPE.sub(lambda escape: escape[1] or "\ufffd", text.strip())
    try:
        value = _DECODER.decode(storable)
    except (ValueError, RecursionError):
        return None
    return None if _is_too_deep(value) else Found(value)


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(_MAX_DEPTH):
        containers = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        )
        if not (level := [child for container in containers for child in container]):
            return False
    return any(isinstance(item, dict | list) for item in level)
