"""CSV for a spreadsheet, in which no cell can run as a formula."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal

BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel reads the file in the system's old code page.
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    match value:
        case str() if value[:1].isspace() or value.startswith(FORMULA_STARTS):
            return f"'{value}"
        case bool():
            return str(value).lower()
        case Decimal():
            return f"{value.normalize():f}"
        case datetime():
            return value.isoformat(timespec="milliseconds")
    return value
