"""Reading a model's output as a number or as JSON, in linear time for any input."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

_MAX_DEPTH = 100
_NUMBER = re.compile(r"[+-]?(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][+-]?[0-9]{1,9})?")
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


def find_json(text: str) -> Found | None:
    """The whole text if it parses, else the first fenced block that does, else the first such `{..}` or `[..]`."""
    return next(filter(None, map(_parse, _candidates(text))), None)


def _candidates(text: str) -> Iterator[str]:
    yield text
    yield from dict.fromkeys(_FENCE.findall(text))
    text = text[: max(text.rfind("]"), text.rfind("}")) + 1]
    invalid_starts = bytearray(len(text))
    for bracket in _CANDIDATE.finditer(text):
        start = bracket.start()
        if not invalid_starts[start] and (end := _end_of_value(text, start, invalid_starts)):
            yield text[start:end]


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
