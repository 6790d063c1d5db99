"""JSON Lines and JSON arrays, with an object for each case."""

import io
import json
from collections.abc import Iterator
from typing import Any

from runtime.experiments.cases import Case, Table, TableError, check_columns, check_size, check_values
from runtime.ladder.wording import quote


def read_objects(text: str, *, must_be_array: bool) -> Table:
    """A key that a case lacks is null in it."""
    columns: dict[str, None] = {}
    cases: list[Case] = []
    for where, value in _values(text, must_be_array):
        if not isinstance(value, dict):
            raise TableError(f'{where} is not a JSON object, such as {{"question": "1 + 1", "answer": 2}}.')
        names = [key.strip() for key in value]
        check_columns(names, where)
        check_values([*names, *value.values()], where)
        columns |= dict.fromkeys(names)
        cases.append(dict(zip(names, value.values(), strict=True)))
        check_size(len(cases), len(columns))
    if not columns:
        raise TableError("The file has no cases.")
    return Table(list(columns), [{column: case.get(column) for column in columns} for case in cases if case])


def _values(text: str, must_be_array: bool) -> Iterator[tuple[str, Any]]:
    """Each with its place, for errors. The content decides the format, since people name both kinds either way."""
    start = text.lstrip()
    is_lines = start.partition("\n")[0].rstrip().endswith("}") and "\n{" in start
    if start.startswith("[") or (must_be_array and not is_lines and start):
        if not isinstance(items := _parse(text), list):
            raise TableError("The file should hold a JSON array, with an object for each case.")
        check_size(len(items), 0)
        yield from ((f"Item {number:,}", item) for number, item in enumerate(items, 1))
        return
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            yield f"Line {number:,}", _parse(line.rstrip(), number)


def _parse(text: str, line: int | None = None) -> Any:
    where = f"Line {line:,}" if line else "The file"

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = {}
        for key, value in pairs:
            if key in found:
                raise TableError(f"{where} has an object with the key {quote(key)} twice. Keep one.")
            found[key] = value
        return found

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        place = f"Line {line or error.lineno:,} is not valid JSON at character {error.colno:,}"
        raise TableError(f"{place}: {error.msg.removesuffix(' at')}.") from None
    except RecursionError:
        raise TableError(f"{where} is nested too deeply.") from None
    except TableError:
        raise
    except ValueError:
        raise TableError(f"{where} has a number with thousands of digits. Write it as text.") from None
