"""A plan in a YAML or JSON file. Each error names its line, in the form that `validate` prints."""

from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue, ValidationError

from runtime.experiments.plan import Plan
from runtime.ladder import MAX_SOURCE_BYTES
from runtime.ladder.reading import elements
from runtime.ladder.reading.document import EmptyDocumentError, parse_document
from runtime.ladder.reading.elements import Element, Location
from runtime.ladder.reading.problems import FatalParseError, Report
from runtime.ladder.reading.shapes import Form
from runtime.ladder.reading.structure import StructureReader
from runtime.ladder.wording import closest_match, quote
from runtime.wire import as_json
from studio.ladders.files import read_source
from studio.refusals import Invalid
from studio.terminal_text import printable
from studio.web.inputs import describe_errors

MAX_ERRORS_SHOWN = 20
_NEEDS = 'A plan is a mapping with "name", "dataset" and "ladder".'
_KEYS = [field.alias or name for name, field in Plan.model_fields.items()]
_FREE_JSON = {"params", "jsonMatches"}
"""No type is expected under these keys, so YAML's own rules say what is a number."""


def read_plan(name: str) -> Plan:
    report = Report()
    try:
        if plan := _read(read_source(name), report):
            return plan
    except EmptyDocumentError as error:
        report.error(error.location, f"The file is empty. {_NEEDS}")
    except FatalParseError as error:
        report.error(error.location, str(error))
    raise Invalid(printable("\n".join(f"{name}:{problem}" for problem in report.problems(None)[:MAX_ERRORS_SHOWN])))


def _read(source: bytes, report: Report) -> Plan | None:
    if len(source) > MAX_SOURCE_BYTES:
        raise FatalParseError(Location(), "The plan is larger than the limit of 1 MB.")
    document = parse_document(source, report)
    if not isinstance(document, elements.Mapping):
        raise FatalParseError(document.location, f"The file holds {document.describe()}. {_NEEDS}")
    try:
        plan = Plan.model_validate(_value(document, report))
    except ValidationError as errors:
        for error in errors.errors():
            _report(error, document, report)
        return None
    return None if report.has_errors else plan


def _value(element: Element, report: Report) -> Any:
    path = [part for key in element.location.path if isinstance(key, str) for part in key.split(".")]
    if _FREE_JSON.intersection(path) or ("inputs" in path[:-1] and isinstance(element, elements.Mapping)):
        return StructureReader(report).read(element, (Form(JsonValue),))
    if isinstance(element, elements.Mapping):
        return {key: _value(value, report) for key, value in element.values.items()}
    if isinstance(element, elements.Sequence):
        return [_value(item, report) for item in element.items]
    if not element.plain or element.is_absent:
        return None if element.is_absent else element.text
    # `007` and `1.10` stay text, which a key that takes a number converts. So does `true`, except in an input.
    if element.boolean is not None and "inputs" in path:
        return element.boolean
    return element.number if as_json(element.number) == element.text else element.text


def _report(error: Mapping[str, Any], document: Element, report: Report) -> None:
    element, location = document, document.location
    for part in error["loc"]:  # A part that is not in the file is a missing key, or the kind of a scorer.
        if isinstance(element, elements.Mapping) and part in element.values:
            location, element = element.keys[part], element.values[part]
        elif isinstance(element, elements.Sequence) and isinstance(part, int):
            element = element.items[part]
            location = element.location
    where = error["loc"] if error["type"] == "missing" else location.path
    message = describe_errors([{**error, "loc": where}]).replace("a JSON object", "a mapping")
    if error["type"] == "extra_forbidden":
        meant = closest_match(str(where[-1]), [key for key in _KEYS if key != where[-1]])
        message += f" Did you mean {quote(meant)}?" if meant else ""
    elif element.is_absent:
        message = f"{quote(location.path_text)} has no value. Give it one, or remove it."
    report.error(location, message)
