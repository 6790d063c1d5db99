"""Patterns and JSON Schemas that users write: compiled once, matched in linear time, never fetched."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import jsonschema_rs
import re2

from runtime.ladder.limits import MAX_SCHEMA_CHECKS
from runtime.ladder.schema_checks import References
from runtime.ladder.wording import shorten

JsonSchema = dict[str, Any] | bool


@lru_cache(maxsize=256)
def _compile_pattern(pattern: str, *, groups: bool = False) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = not groups
    return re2.compile(pattern, options)


def pattern_error(pattern: str) -> str | None:
    """Why this is not an RE2 pattern, or None when it is one."""
    try:
        _compile_pattern(pattern)
    except re2.error as error:
        return shorten(error.args[0].decode(errors="replace"))
    return None


def last_match(pattern: str, text: str) -> str | None:
    """Its first group, or the whole match if it has none. A last match of no characters gives way to one before it."""
    compiled, last = _compile_pattern(pattern, groups=True), None
    for match in compiled.finditer(text.encode(errors="replace")):
        if last is None or match.end() > match.start():
            last = match
    found = last and last.group(min(compiled.groups, 1))
    return None if found is None else found.decode(errors="replace")


def pattern_size(pattern: str) -> int:
    """RE2's measure of what a pattern costs for each character."""
    return int(_compile_pattern(pattern).programsize)


def json_effort(characters: int, schema: JsonSchema = True) -> float:
    """About how many microseconds it can take to find the JSON in a text and check it."""
    text = json.dumps(schema)
    per_character = 2 + len(text) / 100 + (100 if '"pattern' in text else 0)
    # With references, even a short text can take the most checks that are allowed.
    references = MAX_SCHEMA_CHECKS if '"$ref"' in text or '"$dynamicRef"' in text else 0
    return len(text) + references + characters * per_character


def pattern_found(pattern: str, text: str) -> bool:
    return _compile_pattern(pattern).search(text.encode(errors="replace")) is not None


@lru_cache(maxsize=256)
def _compile_schema(text: str) -> jsonschema_rs.Draft202012Validator:
    return jsonschema_rs.Draft202012Validator(
        json.loads(text), offline=True, pattern_options=jsonschema_rs.RegexOptions()
    )


@lru_cache(maxsize=256)
def _references(text: str) -> References:
    return References(json.loads(text))


def schema_error(schema: JsonSchema) -> str | None:
    """Why this is not a JSON Schema that can be used here, or None when it is one."""
    if reference_error := _references(text := json.dumps(schema)).find_error():
        return reference_error
    try:
        _compile_schema(text)
    except jsonschema_rs.ValidationError as error:
        return _explain(error)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        return shorten(str(error))
    return None


def schema_violation(schema: JsonSchema, value: Any) -> str | None:
    """The first way in which a value breaks the schema, or None when it satisfies it."""
    if _references(text := json.dumps(schema)).exceeds_check_limit(value):
        return f"following the schema's $refs through this JSON would exceed the limit of {MAX_SCHEMA_CHECKS:,} checks"
    try:
        _compile_schema(text).validate(value)
    except jsonschema_rs.ValidationError as error:
        return _explain(error)
    return None


def invalid_items(schema: JsonSchema, items: list[Any]) -> set[int]:
    """The indexes of the items that break the schema, which describes the whole array."""
    if _references(text := json.dumps(schema)).exceeds_check_limit(items):
        return set(range(len(items)))
    errors = _compile_schema(text).iter_errors(items)
    return {int(error.instance_path[0]) for error in errors if error.instance_path}


def _explain(error: jsonschema_rs.ValidationError) -> str:
    # The message starts with the value, however long, and ends with what is wrong with it.
    message = error.message if len(error.message) <= 200 else f"{error.message[:80]}…{error.message[-120:]}"
    return f"at {_pointer(error.instance_path)}, {message}" if error.instance_path else message


def _pointer(path: Iterable[str | int]) -> str:
    return shorten("".join(f"/{part}" for part in path))
