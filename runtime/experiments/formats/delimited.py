"""CSV and TSV. The header says which separator the file uses, so one column may have commas in its text."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from runtime.experiments.cases import MAX_BYTES, Table, TableError
from runtime.experiments.formats.rows import REMOVE_TITLE, USUAL_NAME, Row, table_of
from runtime.ladder.wording import quote

SEPARATORS = ",;\t|"
SAMPLE_ROWS = 30
SAMPLE_CHARACTERS = 500_000

_ONE_COLUMN = "\ud800"  # No decoded text holds it.
_EXCEL_HINT = re.compile(r"sep=([,;\t|])(?=[\r\n])")
_COLUMN_NAME = re.compile(r"[^\W\d][\w.()/%-]*(?: [\w()/%-]+){0,2}(?<!\.) *")

csv.field_size_limit(MAX_BYTES)  # The default is 128 kB, and it can only be set for the whole process.


def read_delimited(text: str, *, tabs_first: bool) -> Table:
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text, "\t" + SEPARATORS if tabs_first else SEPARATORS)
    return table_of(_rows(text, separator, _has_spaces_after(separator, text)), may_be_short=False)


def _separator(text: str, candidates: str) -> str:
    """Of those that split the header, the one that splits the most rows as it does the header."""
    samples = {separator: _sample(text, separator) for separator in candidates}
    in_header = {separator: rows for separator, rows in samples.items() if rows and len(rows[0].cells) > 1}
    if not in_header:
        for rows in samples.values():
            _refuse_title(rows)
    return max(in_header, key=lambda separator: _fit(in_header[separator]), default=_ONE_COLUMN)


def _has_spaces_after(separator: str, text: str) -> bool:
    """Whether the file starts with two rows typed as `a, b`, so that the space belongs to the separator."""
    rows = _sample(text, separator)[:2]
    return all(any(cell.startswith(" ") for cell in row.cells[1:]) for row in rows)


def _fit(rows: list[Row]) -> int:
    return sum(len(row.cells) == len(rows[0].cells) for row in rows)


def _refuse_title(rows: list[Row]) -> None:
    """A title looks like the header of a single column, but is followed by column names and rows that fit them."""
    if rows and USUAL_NAME.fullmatch(rows[0].text):
        return
    for at, row in enumerate(rows[1:-1], 1):
        names = [cell for cell in row.cells if cell]
        # In prose a comma has a space after it, so such names count only after the gap that a title leaves.
        if at == 1 and row.number > rows[0].number + 1:
            names = [name.lstrip() for name in names]
        is_header = len(names) > 1 and all(map(_COLUMN_NAME.fullmatch, names))
        starts_table = len(rows[at - 1].cells) != len(row.cells) and _fit(rows[at:]) > len(rows[at:]) * 0.8
        if is_header and starts_table:
            raise TableError(
                f"Row {rows[0].number:,} ({quote(rows[0].cells[0])}) looks like a title above the header in row "
                f"{row.number:,}. {REMOVE_TITLE} If the file has one column, put double quotes round row "
                f"{row.number:,}."
            )


def _sample(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(TableError):  # Quotes can only be read with the right separator.
        filled = (row for row in _rows(text[:SAMPLE_CHARACTERS], separator) if not row.is_empty)
        rows.extend(islice(filled, SAMPLE_ROWS))
    return rows


def _rows(text: str, separator: str, skip_spaces: bool = False) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=skip_spaces, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if cells:
                yield Row(number, cells)
    except csv.Error:
        raise TableError(
            f"Row {number + 1:,} has a cell that starts with a double quote and does not end with one. Put quotes "
            'round the whole cell, and write each quote inside it twice: "She said ""yes"" at once".'
        ) from None
