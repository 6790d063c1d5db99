"""Rows of text under a header, as a CSV file and a sheet both have them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from runtime.experiments.cases import Case, Table, TableError, check_columns, check_size, check_values
from runtime.ladder.wording import quote

REMOVE_TITLE = "Remove any title or notes above the header, so that the first row names the columns."
_QUOTE_IT = "Put double quotes round a cell that holds the separator."
TITLE_ROWS = 4

_ONE_WORD = re.compile(r"[^\W\d]\w*")
USUAL_NAME = re.compile(r"(\w+_)?(input|context|question|prompt|query|text|message|ticket|problem|task)", re.IGNORECASE)


class Row(NamedTuple):
    number: int
    """As a spreadsheet counts, from 1 and with empty rows."""
    cells: list[str]

    @property
    def is_empty(self) -> bool:
        return not self.text

    @property
    def text(self) -> str:
        return "".join(self.cells).strip()


def table_of(rows: Iterable[Row], *, may_be_short: bool) -> Table:
    """Empty rows, and columns with neither a name nor a value, are left out."""
    filled: Iterator[Row] = (row for row in rows if not row.is_empty)
    if not (header := next(filled, None)):
        raise TableError("The file is empty.")
    names = [cell.strip() for cell in header.cells]
    columns = [name for name in names if name]
    if len(columns) == 1:
        _refuse_title(header, first := list(islice(filled, TITLE_ROWS)))
        filled = chain(first, filled)
    where = f"The header in row {header.number:,}"
    check_columns(columns, where)
    check_values(columns, where)
    width = names.index(columns[-1]) + 1
    del names[width:]
    cases: list[Case] = []
    size = 0
    for number, cells in filled:
        if len(cells) < width and not may_be_short:
            raise TableError(
                f"Row {number:,} has only {len(cells)} of the header's {width} cells. Add the missing separators, or "
                "put double quotes round a cell that has a line break." + ("" if cases else f" {REMOVE_TITLE}")
            )
        case: Case = {}
        for position, (name, cell) in enumerate(zip_longest(names, cells, fillvalue=""), 1):
            if name:
                case[name] = cell
            elif cell.strip():
                fix = (
                    _QUOTE_IT if position > len(header.cells) and not may_be_short else "Name that column or remove it."
                )
                raise TableError(
                    f"Row {number:,} has {quote(cell)} in column {position}, which has no name in the header (row "
                    f"{header.number:,}). {fix} {REMOVE_TITLE}"
                )
        if "\0" in (text := "".join(cells)):
            check_values(cells, f"Row {number:,}")
        cases.append(case)
        check_size(len(cases), len(columns), size := size + len(text))
    if not cases:
        raise TableError("The file has a header and no cases. Add a row for each case.")
    return Table(columns, cases)


def _refuse_title(top: Row, following: list[Row]) -> None:
    """In one column, only a header's wording and the gap above it tell it from a case."""
    if USUAL_NAME.fullmatch(top.text):
        return
    for above, row, below in zip([top, *following], following, following[1:], strict=False):
        after_gap = row.number > above.number + 1 and below.number == row.number + 1
        is_named = USUAL_NAME.fullmatch(row.text) and (above is top or after_gap)
        stands_out = _ONE_WORD.fullmatch(row.text) and above is top and after_gap and not _ONE_WORD.fullmatch(top.text)
        if is_named or stands_out:
            raise TableError(
                f"Row {top.number:,} ({quote(top.text)}) looks like a title above the header in row {row.number:,}. "
                f'{REMOVE_TITLE} If row {top.number:,} is the header, name the column "input".'
            )
