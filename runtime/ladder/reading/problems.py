"""What is wrong with a ladder, and where."""

from collections.abc import Collection, Iterable
from typing import Literal

from runtime.ladder.part import Part
from runtime.ladder.reading.elements import Element, Location, Mapping, Scalar, Sequence
from runtime.ladder.wording import quote, suggest
from runtime.wire import Wire

Severity = Literal["error", "warning"]

_MAX_COMPARISONS = 20_000
_OWNERS = {"steps": ("Step", "id"), "slates": ("Slate", "title"), "reliks": ("Slate", "title")}


class Problem(Wire):
    severity: Severity
    line: int
    column: int
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.severity}: {self.message}"


class InvalidLadder(ValueError):
    def __init__(self, problems: list[Problem], message: str | None = None) -> None:
        super().__init__(message or "\n".join(str(problem) for problem in problems if problem.severity == "error"))
        self.problems = problems


class FatalParseError(Exception):
    """An error that stops parsing, so that no further problems are reported."""

    def __init__(self, location: Location, message: str) -> None:
        super().__init__(message)
        self.location = location


class Report:
    """Gathers problems, and remembers where each part of the ladder was written so that checks can point at it."""

    def __init__(self) -> None:
        self.has_errors = False
        self._comparisons = 0
        self._found: dict[tuple[Severity, Location, str], None] = {}
        # By identity, as equal parts can be written in two places. Holding the part keeps its id from being reused.
        self._origins: dict[int, tuple[Part, Element]] = {}

    def error(self, location: Location, message: str) -> None:
        self.has_errors = True
        self._found["error", location, message] = None

    def warn(self, location: Location, message: str) -> None:
        self._found["warning", location, message] = None

    def report_duplicates(self, parts: Iterable[Part], key: str, noun: str) -> None:
        first: dict[str, Part] = {}
        for part in parts:
            if (name := getattr(part, key)) and first.setdefault(name, part) is not part:
                line = self.location(first[name], key).line
                self.error(
                    self.location(part, key), f"duplicate {noun} {quote(name)}, first on line {line}. Rename one."
                )

    def suggest(self, word: str, known: Collection[str]) -> str:
        """A suggestion, until there are so many problems that finding one for each would take minutes."""
        self._comparisons += len(known)
        return suggest(word, known) if self._comparisons < _MAX_COMPARISONS else " Check the spelling."

    def remember(self, part: Part, element: Element) -> None:
        self._origins[id(part)] = part, element

    def origin(self, part: Part) -> Element | None:
        return self._origins[id(part)][1] if id(part) in self._origins else None

    def written(self, part: Part, key: str) -> Element | None:
        origin = self.origin(part)
        return origin.get(key) if isinstance(origin, Mapping) else None

    def location(self, part: Part, key: str = "") -> Location:
        """Where a part's key was written, or else the part."""
        origin = self.origin(part)
        if isinstance(origin, Mapping) and (value := origin.get(key)):
            return value.location if isinstance(value, Scalar) else origin.keys[key]
        return origin.location if origin else Location()

    def problems(self, document: Element | None) -> list[Problem]:
        """In the order of the file, each introduced by the step, knob or slate that it is in."""
        problems = []
        for severity, location, message in sorted(self._found, key=lambda found: (found[1].line, found[1].column)):
            owner = _owner(document, location.path)
            problems.append(
                Problem(
                    severity=severity,
                    line=location.line,
                    column=location.column,
                    path=location.path_text,
                    message=f"{owner}: {message}" if owner else message[0].upper() + message[1:],
                )
            )
        return problems


def _owner(element: Element | None, path: tuple[str | int, ...]) -> str | None:
    match path:
        case ("knobs", str(key), *_):
            return f"Knob {quote(key)}"
        case (str(section), int(index), *rest) if section in _OWNERS and isinstance(element, Mapping):
            items = element.get("slates" if section == "reliks" else section)
            if isinstance(items, Sequence) and index < len(items.items):
                item = items.items[index]
                kind, naming_key = _OWNERS[section]
                name = item.text(naming_key) if isinstance(item, Mapping) else None
                return _owner(item, tuple(rest)) or f"{kind} {quote(name) if name else index + 1}"
    return None
