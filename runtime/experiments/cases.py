"""A table of cases, and the limits that hold wherever one comes from."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue
from pydantic_core import from_json

from runtime.ladder.wording import quote

MAX_CASES = 50_000
MAX_COLUMNS = 200
MAX_CELLS = 2_000_000
MAX_BYTES = 64 * 2**20
"""Of a file, of a workbook once unpacked, and of the text in all cells."""
MAX_COLUMN_NAME = 200

Case = dict[str, JsonValue]


class TableError(ValueError):
    """The message names the row or the cause."""


class TableTooLargeError(TableError):
    pass


@dataclass(frozen=True)
class Table:
    """Every case has every column."""

    columns: list[str]
    cases: list[Case]
    note: str = field(default="", compare=False)
    """What a person should know about how the file was read."""


def check_size(cases: int, columns: int, size: int = 0) -> None:
    if cases > MAX_CASES:
        raise TableTooLargeError(f"A dataset holds at most {MAX_CASES:,} cases. Split the cases among several.")
    if columns > MAX_COLUMNS:
        raise TableTooLargeError(f"A dataset holds at most {MAX_COLUMNS} columns. Remove those that are not needed.")
    if cases * columns > MAX_CELLS:
        raise TableTooLargeError(f"A dataset holds at most {MAX_CELLS:,} cells. Remove some columns or cases.")
    if size > MAX_BYTES:
        raise TableTooLargeError(f"A dataset holds at most {MAX_BYTES // 2**20} MB. Split the cases among several.")


def check_columns(names: Sequence[str], where: str) -> None:
    check_size(0, len(names))
    for at, name in enumerate(names):
        if not name:
            raise TableError(f"{where} has a column with no name.")
        if len(name) > MAX_COLUMN_NAME:
            raise TableError(f"{where} names a column {quote(name)}. A name has at most {MAX_COLUMN_NAME} characters.")
        if name in names[:at]:
            raise TableError(f"{where} names the column {quote(name)} twice. Give each column its own name.")


def check_values(values: Iterable[JsonValue], where: str) -> None:
    """Refuse what JSON in UTF-8, or a run's input, cannot hold."""
    try:
        text = json.dumps(list(values), allow_nan=False)
    except ValueError:
        raise TableError(f"{where} holds NaN or an infinite number, which JSON lacks. Use null or text.") from None
    try:
        from_json(text)
    except ValueError:
        raise TableError(f"{where} holds half of a Unicode surrogate pair, or is nested too deeply.") from None
    if r"\u0000" in text.replace(r"\\", ""):
        raise TableError(f"{where} holds a NUL character (U+0000), which cannot be stored. Remove it.")
