"""Checks on what a step works with: its inputs, model settings, items and code."""

import ast
from dataclasses import replace

from runtime.ladder.fields import ItemField
from runtime.ladder.inputs import BUILT_IN_INPUTS
from runtime.ladder.matching import schema_error, schema_violation
from runtime.ladder.model import Ladder
from runtime.ladder.part import Part
from runtime.ladder.reading.elements import Location, Mapping, Scalar
from runtime.ladder.reading.problems import Report
from runtime.ladder.reading.shapes import keys_of
from runtime.ladder.reading.shorthands import TOOL_KEYS
from runtime.ladder.selectors import path_error
from runtime.ladder.settings import RESERVED_PARAMS, STANDARD_PARAMS, ModelSettings
from runtime.ladder.steps import Step, parse_code
from runtime.ladder.wording import closest_match, quote

MAX_CODE_CHARACTERS = 100_000
_MODEL_KEYS = (
    *keys_of(ModelSettings),
    "systemPrompt",
    "examples",
    "history",
    "output",
    "dynamic",
    "tools",
    "maxRounds",
    *TOOL_KEYS,
)


def check_work(step: Step, ladder: Ladder, report: Report) -> None:
    check_settings(step, report)
    _check_items(step, report)
    _check_code(step, report)
    if not step.calls_model and step.type != "group":
        _check_has_no_model(step, report)
    if step.message_format == "single" and (step.examples or step.history):
        message = '"examples" and "history" need the chat format. Remove "messageFormat".'
        report.error(report.location(step, "messageFormat"), message)
    for part, key, name in step.inputs_read if ladder.inputs is not None else ():
        if name and name not in (known := [*(ladder.inputs or ()), *BUILT_IN_INPUTS]):
            match = closest_match(name, known)
            hint = f"Did you mean {quote(f'input.{match}')}?" if match else 'Declare it under "inputs".'
            report.error(report.location(part, key), f"{quote(f'input.{name}')} is not a declared input. {hint}")


def check_settings(settings: ModelSettings, report: Report) -> None:
    for name in settings.params.keys() - STANDARD_PARAMS:
        location = _key_location(report, settings, "params", name)
        if name not in RESERVED_PARAMS:
            match = closest_match(name, STANDARD_PARAMS, cutoff=0.75)
            hint = f" Did you mean {quote(match)}?" if match else ""
            report.warn(location, f"a run is refused unless an operator allows {quote(name)} for its provider.{hint}")
        elif key := RESERVED_PARAMS[name]:
            report.error(location, f'"params" may not hold {quote(name)}. Use the key {quote(key)}.')
        else:
            report.error(location, f'"params" may not hold {quote(name)}, which the studio sets. Remove it.')


def check_inputs(ladder: Ladder, report: Report) -> None:
    for key, schema in (ladder.inputs or {}).items():
        location = _key_location(report, ladder, "inputs", key)
        default = schema.get("default") if isinstance(schema, dict) else None
        # A schema that cannot be used has been reported, and cannot check its default.
        if default is not None and not schema_error(schema) and (violation := schema_violation(schema, default)):
            report.error(location, f"the default of input {quote(key)} is not valid: {violation}.")


def _key_location(report: Report, part: Part, key: str, name: str) -> Location:
    written = report.written(part, key)
    return written.keys[name] if isinstance(written, Mapping) else report.location(part, key)


def _check_items(step: Step, report: Report) -> None:
    if step.for_each is None:
        for field in step.fields:
            if isinstance(field, ItemField) and not report.written(step, "forEach"):
                report.error(report.location(field, "type"), f'field {quote(field.name)} is an item. Add "forEach".')
        return
    if step.nodes is not None:
        report.error(report.location(step, "nodes"), '"forEach" makes one node for each item. Remove "nodes".')
    if step.for_each.path and (error := path_error(step.for_each.path)):
        report.error(report.location(step.for_each, "path"), error)
    source = step.for_each.source
    if isinstance(source, str) and source != "previous" and not source.startswith(("input.", "[", "{")) and source:
        message = f'"forEach" reads {quote(source)}, which is not an array. Use "input.KEY" or {{stepId: STEP}}.'
        report.error(report.location(step.for_each, "from"), message)
    if not step.dynamic and not any(isinstance(field, ItemField) for field in step.fields):
        report.warn(report.location(step, "forEach"), 'no node sees its item. Add a field with "type: item".')


def _check_has_no_model(step: Step, report: Report) -> None:
    for key in _MODEL_KEYS:
        if report.written(step, key):
            report.error(
                report.location(step, key),
                f"{'an' if step.type == 'ask' else 'a'} {step.type} step calls no model. Remove {quote(key)}.",
            )
    report.report_duplicates(step.fields, "name", "field")


def _check_code(step: Step, report: Report) -> None:
    location = report.location(step, "code")
    if step.type != "code":
        if step.code is not None:
            report.error(location, 'only a code step has "code". Add "type: code".')
        return
    if not (step.code or "").strip():
        report.error(location, 'a code step needs "code": Python whose last expression is the output.')
    elif len(step.code or "") > MAX_CODE_CHARACTERS:
        report.error(location, f"code may have {MAX_CODE_CHARACTERS:,} characters.")
    else:
        _check_syntax(step, report)


def _check_syntax(step: Step, report: Report) -> None:
    def location_of(line: int) -> Location:
        location, written = report.location(step, "code"), report.written(step, "code")
        is_block = isinstance(written, Scalar) and written.is_literal_block
        return replace(location, line=location.line + line, column=1) if is_block else location

    try:
        statements = parse_code(step.code or "")
    except SyntaxError as error:
        report.error(location_of(error.lineno or 1), f"its code has a syntax error: {error.msg}.")
    except (RecursionError, MemoryError):
        report.error(location_of(1), "its code is nested too deeply.")
    else:
        if statements and not isinstance(statements[-1], ast.Expr):
            message = "its code does not end with an expression, so the output will be null. End it with the result."
            report.warn(location_of(statements[-1].lineno), message)
