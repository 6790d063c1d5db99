"""YAML 1.2 text as a tree whose every element knows where it was written.

The tree is built from the parser's events rather than by the library's loader. That keeps a number's text as written,
and stops at a limit without reading the rest.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from runtime.ladder.limits import MAX_NESTING, MAX_SOURCE_BYTES, MAX_STEPS
from runtime.ladder.model import Ladder
from runtime.ladder.reading.elements import Element, Location, Mapping, Scalar, Sequence
from runtime.ladder.reading.problems import FatalParseError, Report
from runtime.ladder.reading.shapes import shape_of
from runtime.ladder.reading.structure import StructureReader
from runtime.ladder.reading.syntax_errors import error_location, explain
from runtime.ladder.wording import quote

_TOO_LARGE = "The ladder is larger than the limit of 1 MB{}. Pass long texts as inputs, or split it with a handoff."
_CORE_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)")
# The parser takes these three for line ends, as YAML did before 1.2, so they pass through it as noncharacters.
HIDE_SEPARATORS = str.maketrans("\x85\u2028\u2029", "\ufdd0\ufdd1\ufdd2")
_SHOW_SEPARATORS = {hidden: shown for shown, hidden in HIDE_SEPARATORS.items()}
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


class EmptyDocumentError(FatalParseError):
    """The file has nothing but comments and blank lines."""


def parse_document(source: str | bytes, report: Report) -> Element:
    text = _decode(source)
    try:
        return _compose(text, report, len(text.encode()))
    except MarkedYAMLError as error:
        raise explain(error, text, _count_errors) from error
    except ReaderError as error:
        message = f"The file holds the control character U+{error.character:04X}. Remove it, and save as UTF-8."
        raise FatalParseError(_location_after(text[: error.position]), message) from error
    except (ValueError, OverflowError, AssertionError) as error:
        # How the parser refuses an escape past the end of Unicode, or a %YAML version it does not know.
        raise FatalParseError(
            Location(), f"This is not valid YAML: {error}. Check its \\U escapes and % lines."
        ) from error


def _decode(source: str | bytes) -> str:
    encoded = source.encode(errors="surrogatepass") if isinstance(source, str) else source
    if len(encoded) > MAX_SOURCE_BYTES:
        raise FatalParseError(Location(), _TOO_LARGE.format(""))
    try:
        return encoded.decode().removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        location = _location_after(encoded[: error.start].decode())
        raise FatalParseError(location, "The file is not UTF-8 text. Save it as UTF-8.") from error


def _location_after(text: str) -> Location:
    return Location(text.count("\n") + 1, len(text) - text.rfind("\n"))


def _compose(text: str, report: Report, size: int) -> Element:
    stream = YAML(typ="safe", pure=True).parse(text.translate(HIDE_SEPARATORS))
    return _Composer(stream, report, size).document()


def scalar_text(event: Any) -> str:
    # JSON spells a character past U+FFFF as two escapes, which the parser leaves apart.
    text: str = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return text.translate(_SHOW_SEPARATORS)


def _count_errors(excerpt: str) -> int | Location:
    """How many keys and values are wrong in part of a ladder, or where it stops being YAML."""
    report = Report()
    try:
        # Many excerpts are tried, so aliases may no more than double one.
        document = _compose(excerpt, report, size=MAX_SOURCE_BYTES - len(excerpt))
        StructureReader(report).read(document, shape_of(Ladder))
    except MarkedYAMLError as error:
        return error_location(error)
    except FatalParseError as error:
        return error.location
    except (ReaderError, ValueError, OverflowError, AssertionError):
        return Location()
    # The keys that the whole ladder needs may be outside the excerpt.
    return sum(not problem.message.startswith("A ladder needs") for problem in report.problems(None))


@dataclass
class _Composer:
    stream: Iterator[Any]
    report: Report
    expanded_size: int
    """The bytes of the source, with each alias met so far written out."""
    anchors: dict[str, tuple[Element, int]] = field(default_factory=dict)
    size: int = 0
    """The bytes of the elements met so far, from which an anchor gets its size."""
    steps: int = 0
    has_merges: bool = False

    def document(self) -> Element:
        next(self.stream)
        documents: list[Element] = []
        while isinstance(next(self.stream), events.DocumentStartEvent):
            element = self._element(next(self.stream), ())
            next(self.stream)
            if element.is_absent:
                continue
            if documents:
                raise FatalParseError(element.location, "A second YAML document starts here. Keep only one in a file.")
            documents.append(element)
        if not documents:
            raise EmptyDocumentError(Location(), 'The file is empty. A ladder needs "name", "exit" and "steps".')
        # Aliases share their anchor's elements until the whole is known to be within the size limit.
        self.steps = 0
        return self._copy(documents[0], ()) if self.anchors or self.has_merges else documents[0]

    def _element(self, event: Any, path: tuple[str | int, ...]) -> Element:
        location = Location(event.start_mark.line + 1, event.start_mark.column + 1, path)
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, location)
        if event.tag and not _CORE_TAG.fullmatch(event.tag):
            self.report.error(location, f"{quote(event.tag)} is read as a YAML tag. Quote text that starts with !.")
        size_before = self.size
        element: Element
        if isinstance(event, events.ScalarEvent):
            element = self._scalar(event, location)
        else:
            self._enter(location)
            element = (
                self._mapping(location) if isinstance(event, events.MappingStartEvent) else self._sequence(location)
            )
        if event.anchor:
            self.anchors[event.anchor] = element, self.size - size_before
        return element

    def _scalar(self, event: Any, location: Location) -> Scalar:
        text = scalar_text(event)
        self.size += len(text.encode(errors="replace")) + 1
        is_text = event.tag in ("!", "tag:yaml.org,2002:str") or (event.style and not event.tag)
        return Scalar(
            location, _storable(text, location, self.report), plain=not is_text, is_literal_block=event.style == "|"
        )

    def _sequence(self, location: Location) -> Sequence:
        items: list[Element] = []
        while not isinstance(event := next(self.stream), events.SequenceEndEvent):
            items.append(self._element(event, (*location.path, len(items))))
        return Sequence(location, items)

    def _mapping(self, location: Location) -> Mapping:
        mapping = Mapping(location)
        merged: list[Element] = []
        while not isinstance(event := next(self.stream), events.MappingEndEvent):
            key = self._element(event, location.path)
            if not isinstance(key, Scalar):
                raise FatalParseError(
                    key.location, 'A key must be text. Put a value such as "{{knobs.width}}" in quotes.'
                )
            if key.plain and key.text == "<<":
                value = self._element(next(self.stream), location.path)
                merged += value.items if isinstance(value, Sequence) else [value]
                continue
            key_location = replace(key.location, path=(*location.path, key.text))
            value = self._element(next(self.stream), key_location.path)
            if key.text in mapping.values:
                first = mapping.keys[key.text].line
                self.report.error(
                    key_location, f"duplicate key {quote(key.text)}, first on line {first}. Keep only one."
                )
            else:
                mapping.put(key.text, value, key_location)
        for other in merged:
            self._merge(other, mapping)
        return mapping

    def _merge(self, other: Element, mapping: Mapping) -> None:
        if not isinstance(other, Mapping):
            self.report.error(other.location, '"<<" merges mappings only. Give it the alias of one.')
            return
        self.has_merges = True
        for key, value in other.values.items():
            if key not in mapping.values:
                mapping.put(key, value, other.keys[key])

    def _alias(self, anchor: str, location: Location) -> Element:
        if anchor not in self.anchors:
            message = (
                f"No finished anchor is called {quote(anchor)}. Define it above, or quote text that starts with *."
            )
            raise FatalParseError(location, message)
        element, size = self.anchors[anchor]
        self.size += size
        self.expanded_size += size - len(anchor) - 1
        if self.expanded_size > MAX_SOURCE_BYTES:
            raise FatalParseError(location, _TOO_LARGE.format(" once its aliases are expanded"))
        return replace(element, location=location)

    def _copy(self, element: Element, path: tuple[str | int, ...]) -> Element:
        location = Location(element.location.line, element.location.column, path)
        if isinstance(element, Scalar):
            return replace(element, location=location)
        self._enter(location)
        if isinstance(element, Sequence):
            return Sequence(location, [self._copy(item, (*path, index)) for index, item in enumerate(element.items)])
        copy = Mapping(location)
        for key, value in element.values.items():
            copy.put(key, self._copy(value, (*path, key)), replace(element.keys[key], path=(*path, key)))
        return copy

    def _enter(self, location: Location) -> None:
        _check_nesting(location)
        self.size += 2
        self.steps += location.is_step
        if self.steps > MAX_STEPS:
            raise FatalParseError(
                location, f"The ladder has more than the limit of {MAX_STEPS:,} steps. Split it with a handoff."
            )


def from_json(value: object, location: Location, report: Report) -> Element:
    """The tree of a JSON value that was never written in a file."""
    if isinstance(value, dict):
        _check_nesting(location)
        mapping = Mapping(location)
        for key, item in value.items():
            key = _storable(str(key), location, report)
            inner = Location(path=(*location.path, key))
            mapping.put(key, from_json(item, inner, report), inner)
        return mapping
    if isinstance(value, list):
        _check_nesting(location)
        return Sequence(
            location, [from_json(item, Location(path=(*location.path, i)), report) for i, item in enumerate(value)]
        )
    if isinstance(value, str):
        return Scalar(location, _storable(value, location, report), plain=False)
    return Scalar(location, json.dumps(value), plain=True)


def _check_nesting(location: Location) -> None:
    if len(location.path) >= MAX_NESTING:
        raise FatalParseError(
            location, f"The YAML is nested deeper than the limit of {MAX_NESTING} levels. Flatten this part."
        )


def _storable(text: str, location: Location, report: Report) -> str:
    if character := _UNSTORABLE.search(text):
        report.error(location, f"U+{ord(character[0]):04X} is not a character that can be stored. Remove it.")
    return _UNSTORABLE.sub("\ufffd", text)
