"""The elements of a YAML document, each with its source location."""

import re
from dataclasses import dataclass, field

from runtime.ladder.outputs import whole_number
from runtime.ladder.wording import quote, shorten

_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_DECIMAL = re.compile(r"[+-]?[0-9]{1,300}")
_PREFIXED = re.compile(r"0o[0-7]{1,200}|0x[0-9a-fA-F]{1,200}")


@dataclass(frozen=True, slots=True)
class Location:
    line: int = 1
    column: int = 1
    path: tuple[str | int, ...] = ()

    @property
    def is_step(self) -> bool:
        return len(self.path) in (2, 4) and all(key == "steps" for key in self.path[::2])

    @property
    def path_text(self) -> str:
        """`steps[1].fields[0].from`"""
        parts = (f"[{part}]" if isinstance(part, int) else f".{shorten(part, 60)}" for part in self.path)
        return "".join(parts).removeprefix(".")

    @property
    def subject(self) -> str:
        """How a message refers to what is here."""
        match self.path:
            case (*_, str(key)):
                return quote(key)
            case (*_, str(key), int(index)):
                return f"item {index + 1} of {quote(key)}"
        return "this item" if self.path else "a ladder"


@dataclass(slots=True)
class Scalar:
    location: Location
    text: str
    plain: bool
    """Written without quotes, so that it may also be a null, a boolean or a number."""
    is_literal_block: bool = False
    """Written after `|`, so that its lines are the file's, from the next one on."""

    @property
    def is_absent(self) -> bool:
        return self.plain and self.text in _NULLS

    @property
    def boolean(self) -> bool | None:
        return _BOOLEANS.get(self.text)

    @property
    def number(self) -> int | float | None:
        if _DECIMAL.fullmatch(self.text):
            return int(self.text)
        return int(self.text, 0) if _PREFIXED.fullmatch(self.text) else whole_number(self.text)

    def describe(self) -> str:
        return quote(self.text) if self.text else "empty"


@dataclass(slots=True)
class Sequence:
    location: Location
    items: list["Element"]

    is_absent = False

    def describe(self) -> str:
        return "a list"


@dataclass(slots=True)
class Mapping:
    location: Location
    values: dict[str, "Element"] = field(default_factory=dict)
    keys: dict[str, Location] = field(default_factory=dict)

    is_absent = False

    def describe(self) -> str:
        return "a mapping"

    def get(self, key: str) -> "Element | None":
        """The key's value. A key with no value is the same as no key."""
        value = self.values.get(key)
        return None if value is None or value.is_absent else value

    def text(self, key: str) -> str | None:
        value = self.get(key)
        return value.text if isinstance(value, Scalar) else None

    def put(self, key: str, value: "Element", key_location: Location | None = None) -> None:
        self.values[key] = value
        self.keys[key] = key_location or value.location

    def pop(self, key: str) -> "Element | None":
        value = self.get(key)
        self.values.pop(key, None)
        return value

    def rename(self, key: str, new_key: str) -> None:
        self.put(new_key, self.values.pop(key), self.keys[key])


Element = Scalar | Sequence | Mapping
