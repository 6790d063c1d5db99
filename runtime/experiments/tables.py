"""A file of cases, read as a table."""

import csv
import io
import json
from dataclasses import dataclass

from pydantic import JsonValue

Case = dict[str, JsonValue]


class TableError(ValueError):
    """The message names the row or the cause."""


@dataclass(frozen=True)
class Table:
    """Every case has every column."""

    columns: list[str]
    cases: list[Case]


def read_table(data: bytes, filename: str) -> Table:
    try:
        text = data.decode("utf-8-sig")
        if filename.endswith(".jsonl"):
            cases = [json.loads(line) for line in text.split("\n") if line.strip()]
        elif filename.endswith(".json"):
            cases = json.loads(text)
        else:
            cases = list(csv.DictReader(io.StringIO(text, newline="")))
    except (ValueError, csv.Error) as error:
        raise TableError(f"The file cannot be read: {error}.") from None
    if not cases:
        raise TableError("The file has no cases.")
    columns = list(dict.fromkeys(column for case in cases for column in case))
    return Table(columns, [{column: case.get(column) for column in columns} for case in cases])
