"""An Excel workbook's first sheet of cells, as the text that a person sees in them."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import chain, islice
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.escape import unescape

from runtime.experiments.cases import MAX_BYTES, MAX_CELLS, Table, TableError, TableTooLargeError
from runtime.experiments.formats.rows import Row, table_of
from runtime.ladder.wording import quote

MAX_SCANNED = 2 * MAX_CELLS
"""Rows and cells, empty ones included: a few bytes can place a cell a million rows down."""
COVER_ROWS = 5

_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_DIGITS = re.compile(r"[^0#?]*[#,]*(?P<whole>0+)(?:\.(?P<decimals>0+))?[^0#?.,E]*")


def read_workbook(data: bytes) -> Table:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise TableTooLargeError(f"The workbook unpacks to over {MAX_BYTES // 2**20} MB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which are not read.
            return _first_table(data)
    except TableError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise TableError(
            "The file is not an .xlsx workbook, is damaged, or has a password. Save it again as .xlsx or CSV."
        ) from error


def _first_table(data: bytes) -> Table:
    with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        reader = _Reader()
        if not (sheet := _sheet_of_cases(sheets, reader)):
            raise TableError("The workbook is empty.")
        note = f"Only the sheet {quote(sheet.title)} is read, of the workbook's {len(sheets)}." * (len(sheets) > 1)
        try:
            table = table_of(reader.rows(sheet), may_be_short=True)
        except TableError as error:
            raise type(error)(f"{error} {note}".strip()) from None
        reader.refuse_uncalculated(data, sheet.title)
        return replace(table, note=note)


def _sheet_of_cases(sheets: list[Any], reader: "_Reader") -> Any:
    """The first with any cells, unless that is a cover of a few lines and a table follows."""
    cover = None
    for sheet in sheets:
        rows = list(islice((row for row in reader.rows(sheet) if not row.is_empty), COVER_ROWS + 1))
        if any(sum(map(bool, row.cells)) > 1 for row in rows) or len(rows) > COVER_ROWS:
            return sheet
        if rows and not cover:
            cover = sheet
    return cover


class _Reader:
    def __init__(self) -> None:
        self._scanned = 0
        self._valueless: set[tuple[int, int]] = set()

    def rows(self, sheet: Any) -> Iterator[Row]:
        self._valueless.clear()
        sheet.reset_dimensions()  # Some programs write the wrong ones.
        for number, cells in enumerate(sheet.iter_rows(), 1):
            self._scanned += 1 + len(cells)
            if self._scanned > MAX_SCANNED:
                raise TableTooLargeError(
                    f"The workbook spans over {MAX_SCANNED:,} cells, empty ones included. Copy the table to a new one."
                )
            for cell in cells:
                if isinstance(cell, ReadOnlyCell) and cell.value is None and cell.data_type == "n":
                    self._valueless.add((cell.row, cell.column))
            yield Row(number, ["" if cell.value is None else _shown(cell.value, cell.number_format) for cell in cells])

    def refuse_uncalculated(self, data: bytes, title: str) -> None:
        """A script that writes a formula leaves out its result, which would pass for an empty cell."""
        if not self._valueless:
            return
        with closing(load_workbook(io.BytesIO(data), read_only=True, keep_links=False)) as book:
            sheet: Any = book[title]
            sheet.reset_dimensions()
            for cell in chain.from_iterable(sheet.iter_rows()):
                if cell.data_type == "f" and (cell.row, cell.column) in self._valueless:
                    raise TableError(
                        f"Cell {cell.coordinate} has a formula whose result was never saved. Open the workbook in a "
                        "spreadsheet program and save it again."
                    )


def _shown(value: object, number_format: str) -> str:
    """Dates are in ISO 8601, since what Excel shows depends on the viewer's region."""
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, number_format)
        case datetime() if value.time() == time() and "h" not in number_format.lower():
            return value.date().isoformat()
        case datetime():
            return value.isoformat(" ", "seconds")
        case date() | time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
            return f"{'-' if value < timedelta() else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return unescape(str(value)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _number(value: float, number_format: str) -> str:
    """With its format's leading zeros, decimal places and percent sign, and without currency or grouping."""
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel shows 15 digits.
    pattern = _DECORATION.sub("", number_format).partition(";")[0]
    percent = "%" if "%" in pattern else ""
    if percent:
        number = number.scaleb(2)
    if not (digits := _DIGITS.fullmatch(pattern)):
        return f"{number:f}{percent}"
    places = len(digits["decimals"] or "")
    width = (number < 0) + len(digits["whole"]) + (places + 1 if places else 0)
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{number:z0{width}.{places}f}{percent}"
