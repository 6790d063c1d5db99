"""A gate's condition whose operands may come from a case: `sameNumber: {column: answer}`."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ConfigDict, JsonValue, ValidationError

from runtime.ladder.conditions import CONDITIONS, Condition
from runtime.ladder.outputs import Output
from runtime.ladder.part import Name
from runtime.ladder.reading.document import from_json
from runtime.ladder.reading.elements import Location
from runtime.ladder.reading.problems import FatalParseError, Report
from runtime.ladder.reading.shapes import shape_of
from runtime.ladder.reading.structure import StructureReader
from runtime.ladder.selectors import Selector
from runtime.ladder.wording import quote
from runtime.wire import as_text, read_json

Case = Mapping[str, JsonValue]

_CONDITION = shape_of(Condition)
_STRUCTURED: dict[str, JsonValue] = {"in": ["1"], "integerRange": [1, 1], "numberRange": [1, 1], "jsonMatches": {}}
"""The conditions whose operand is not one text or number, each with an operand that it accepts."""


class ConditionError(ValueError):
    """The condition is not valid, or one case gives it no usable operand."""


def cell_text(case: Case, column: str | None) -> str:
    return "" if column is None or (cell := case.get(column)) is None else as_text(cell)


class Column(Selector):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    column: Name

    def text_in(self, case: Case) -> str:
        if not (text := cell_text(case, self.column).strip()):
            raise ConditionError(f"The column {quote(self.column)} is empty in this case.")
        if not (selected := (self.select(Output(text)) or "").strip()):
            raise ConditionError(f"In the column {quote(self.column)}, {self.describe_selector()} selects nothing.")
        return selected


def columns_in(written: Mapping[str, Any]) -> list[Column]:
    """Also checks all of the condition that does not depend on a case."""
    columns: list[Column] = []

    def stand_in(key: str, operand: Any) -> Any:
        found = [column for each in _items(operand) if (column := _column(each))]
        columns.extend(found)
        return _STRUCTURED.get(key, "1") if found else operand

    _read(_with_operands(written, stand_in))
    for key, error in (each for column in columns for each in column.selector_errors()):
        raise ConditionError(f'The "{key}" of a column: {error}')
    return columns


def condition_for(written: Mapping[str, Any], case: Case) -> Condition:
    def text_of(operand: Any) -> Any:
        return column.text_in(case) if (column := _column(operand)) else operand

    def from_case(key: str, operand: Any) -> Any:
        if isinstance(operand, list):
            return list(map(text_of, operand))
        text = text_of(operand)
        return parsed.value if key in _STRUCTURED and isinstance(text, str) and (parsed := read_json(text)) else text

    return _read(_with_operands(written, from_case))


def _with_operands(written: Any, replace: Callable[[str, Any], Any]) -> Any:
    if isinstance(written, list):
        return [_with_operands(each, replace) for each in written]
    if not isinstance(written, Mapping):
        return written
    nested = {key: _with_operands(written[key], replace) for key in ("and", "or", "not") if key in written}
    operands = {key: replace(key, value) for key, value in written.items() if key in CONDITIONS and key not in nested}
    return {**written, **nested, **operands}


def _items(operand: Any) -> list[Any]:
    return operand if isinstance(operand, list) else [operand]


def _column(operand: Any) -> Column | None:
    if not (isinstance(operand, dict) and "column" in operand):
        return None
    try:
        return Column.model_validate(operand)
    except ValidationError:
        raise ConditionError('Write a column as {column: NAME}, with no other key but "path" or "extract".') from None


def _read(written: dict[str, Any]) -> Condition:
    report = Report()
    try:
        element = from_json(written, Location(path=("scorer",)), report)
    except FatalParseError:
        raise ConditionError("The condition is nested too deeply.") from None
    condition: Condition = StructureReader(report).read(element, _CONDITION)
    if report.has_errors:
        raise ConditionError(next(each.message for each in report.problems(None) if each.severity == "error"))
    return condition
