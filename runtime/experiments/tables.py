"""A file of cases, read as a table. Each format's reader is in `formats`."""

from pathlib import PurePath

from runtime.experiments.cases import Case, Table, TableError, TableTooLargeError, check_size
from runtime.experiments.formats.delimited import read_delimited
from runtime.experiments.formats.objects import read_objects
from runtime.ladder.wording import quote

__all__ = ["EXTENSIONS", "Case", "Table", "TableError", "TableTooLargeError", "read_table", "reading_effort"]

DELIMITED = (".csv", ".tsv", ".txt")
JSON = (".jsonl", ".ndjson", ".json")
WORKBOOK = (".xlsx", ".xlsm")
EXTENSIONS = (*DELIMITED, *JSON, *WORKBOOK)

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def read_table(data: bytes, filename: str) -> Table:
    extension = PurePath(filename).suffix.lower()
    if extension not in EXTENSIONS:
        raise TableError(f"{quote(filename)} is not a .csv, .tsv, .jsonl, .json or .xlsx file. Save it as one.")
    check_size(0, 0, len(data))
    if not data:
        raise TableError("The file is empty.")
    if extension in WORKBOOK:
        from runtime.experiments.formats.workbook import read_workbook  # openpyxl is slow to import.

        return read_workbook(data)
    text = _decode(data)
    if text.lstrip().startswith("```"):
        raise TableError("The file starts with a Markdown fence (```). Remove that line, and the one that closes it.")
    if extension in JSON:
        return read_objects(text, must_be_array=extension == ".json")
    return read_delimited(text, tabs_first=extension == ".tsv")


def reading_effort(data: bytes, filename: str) -> float:
    """Roughly, in microseconds. A workbook of any size may unpack to the limit."""
    return float("inf") if PurePath(filename).suffix.lower() in WORKBOOK else len(data) / 2


def _decode(data: bytes) -> str:
    import chardet

    # chardet takes text with many control characters, such as colour codes, for binary.
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"] or "utf-8"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TableError(
            f"Line {line:,} is not text in UTF-8, UTF-16 or Windows-1252. Save the file as UTF-8, or if it is a "
            "workbook, give it a name that ends in .xlsx."
        ) from None
