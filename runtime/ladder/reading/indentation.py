"""Finds the line whose indentation stops a file from parsing.

The parser often stops a line or more after the mistake. So this moves each nearby line in turn, and blames the one
whose move leaves the fewest errors.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from runtime.ladder.reading.elements import Location
from runtime.ladder.reading.problems import FatalParseError
from runtime.ladder.wording import quote

_LINES_AROUND = 12
_MAX_SHIFT = 8
_MAX_CHARACTERS_PARSED = 40_000
_KEY = re.compile(r"(?:- +)*([\w$.-]+):(?: |$)")
_OPENS_BLOCK = re.compile(r":( +[|>][+-]?)?( +#.*)?$")


@dataclass(frozen=True)
class Line:
    number: int
    indent: int
    text: str

    @property
    def is_item(self) -> bool:
        return self.text[:2] in ("-", "- ")

    @property
    def key(self) -> str | None:
        return match[1] if (match := _KEY.match(self.text)) else None

    @property
    def key_indent(self) -> int:
        return self.indent + (match.start(1) if (match := _KEY.match(self.text)) else 0)

    @property
    def depth(self) -> tuple[int, bool]:
        """An item is inside a key at its own indent."""
        return self.indent, self.is_item

    @property
    def opens_block(self) -> bool:
        return bool(_OPENS_BLOCK.search(self.text))


@dataclass(frozen=True)
class _Move:
    index: int
    shift: int
    count: int
    """How many lines move: one, or a line with those under it."""

    def apply(self, lines: list[Line]) -> list[Line]:
        moved = [replace(line, indent=line.indent + self.shift) for line in lines[self.index :][: self.count]]
        return [*lines[: self.index], *moved, *lines[self.index + self.count :]]


def content_lines(text: str) -> list[Line]:
    """Without blank lines and comments."""
    return [
        Line(number, len(line) - len(line.lstrip(" ")), line.strip(" "))
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()[:1] not in ("", "#")
    ]


def find_misindented(
    lines: list[Line], stopped_at: int, count_errors: Callable[[str], int | Location]
) -> FatalParseError | None:
    """`stopped_at` is an index of `lines`. `count_errors` gives a location instead for text that does not parse."""
    excerpt = [_shorten(line) for line in _excerpt(lines, stopped_at)]
    stop = excerpt.index(_shorten(lines[stopped_at]))
    size = sum(line.indent + len(line.text) + 1 for line in excerpt)
    if size > _MAX_CHARACTERS_PARSED:
        return None
    usual = _usual_steps(lines[:1000])
    moves = sorted(
        _moves(excerpt, stop, usual),
        key=lambda move: (_count_unusual(move.apply(excerpt), usual), move.count, abs(move.shift), move.shift),
    )
    best: tuple[tuple[bool, int], _Move] | None = None
    for move in moves[: _MAX_CHARACTERS_PARSED // size]:
        result = count_errors("\n".join(" " * line.indent + line.text for line in move.apply(excerpt)))
        # Stopping well after the first mistake means that there is a second one.
        if isinstance(result, Location) and result.line <= stop + move.count + 2:
            continue
        score = (True, -result.line) if isinstance(result, Location) else (False, result)
        if best is None or score < best[0]:
            best = score, move
        if result == 0:
            break
    return _describe(best[1], excerpt) if best else None


def _excerpt(lines: list[Line], index: int) -> list[Line]:
    """The lines around one, after the keys and items that they are inside."""
    start = max(index - _LINES_AROUND, 0)
    excerpt = lines[start : index + _LINES_AROUND]
    for line in reversed(lines[:start]):
        if line.depth < excerpt[0].depth and len(excerpt) < 4 * _LINES_AROUND:
            excerpt.insert(0, line)
    return excerpt


def _shorten(line: Line) -> Line:
    """Long prose costs time to parse, and says nothing about structure."""
    return line if re.search(r"[\"'\]}]$", line.text) else replace(line, text=line.text[:120])


def _steps(lines: list[Line]) -> Iterator[tuple[bool, int]]:
    """For the first line under each key: whether it is a list item, and how much further it is indented."""
    return ((line.is_item, line.indent - above.key_indent) for above, line in pairwise(lines) if above.opens_block)


def _usual_steps(lines: list[Line]) -> dict[bool, int]:
    counts = Counter([(False, 2), (True, 2), *_steps(lines)])
    return {is_item: step for (is_item, step), _ in reversed(counts.most_common())}


def _count_unusual(lines: list[Line], usual: dict[bool, int]) -> int:
    return sum(step != usual[is_item] for is_item, step in _steps(lines))


def _moves(lines: list[Line], stop: int, usual: dict[bool, int]) -> Iterator[_Move]:
    """Each way to line up a line near the parser's stop with another line, or to put it under the one above."""
    columns = {0, *(line.indent for line in lines), *(line.key_indent for line in lines)}
    for index in range(stop, max(stop - 4, -1), -1):
        line = lines[index]
        under = {lines[index - 1].key_indent + usual[line.is_item]} if index else set()
        end = next((at for at in range(index + 1, len(lines)) if lines[at].depth <= line.depth), len(lines))
        for column in sorted(columns | under):
            if column >= 0 and 0 < abs(column - line.indent) <= _MAX_SHIFT:
                yield from (_Move(index, column - line.indent, count) for count in sorted({1, end - index}))


def _describe(move: _Move, lines: list[Line]) -> FatalParseError:
    line = lines[move.index]
    spaces = f"{abs(move.shift)} space{'s' if abs(move.shift) > 1 else ''}"
    problem = f"is not indented enough. Add {spaces}" if move.shift > 0 else f"is indented too far. Remove {spaces}"
    message = f"This line {problem} to {_alignment(move.apply(lines), move.index)}."
    if move.count > 1:
        message += " Move the lines under it too."
    return FatalParseError(Location(line.number, line.indent + 1), message)


def _alignment(lines: list[Line], index: int) -> str:
    line = lines[index]
    for above in reversed(lines[:index]):
        if line.is_item and above.depth == line.depth:
            return f'line it up with the "-" on line {above.number}'
        if not line.is_item and above.key_indent == line.indent:
            return f"line it up with {_name(above)}"
        if above.depth < line.depth:
            return f"put it under {_name(above)}"
    return "start it at the left margin"


def _name(line: Line) -> str:
    return f"{quote(line.key)} on line {line.number}" if line.key else f"line {line.number}"
