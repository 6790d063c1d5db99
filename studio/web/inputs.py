"""Request parsing. NUL and lone surrogates are rejected here, since PostgreSQL and UTF-8 cannot store them."""

from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from django.http import HttpRequest
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from studio.refusals import Invalid

NUL_MESSAGE = "The request holds a NUL character (U+0000), which cannot be stored. Remove it."
MAX_ERRORS_SHOWN = 5
MAX_FILTERS = 50

Schema = TypeVar("Schema", bound=BaseModel)


def read_json(body: bytes) -> Any:
    try:
        value = from_json(body.removeprefix(BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"The body is not valid JSON in UTF-8: {error}.") from None
    if rb"\u0000" in body.replace(rb"\\", b""):
        raise Invalid(NUL_MESSAGE)
    return value


def read_json_object(body: bytes) -> dict[str, Any]:
    if not isinstance(value := read_json(body), dict):
        raise Invalid("The body should be a JSON object.")
    return value


def read_query(request: HttpRequest, schema: type[Schema]) -> Schema:
    """A page takes the same query as its API route. A form sends its empty fields too, which count as absent."""
    return validated(schema, {name: value for name, value in request.GET.dict().items() if value})


def read_filter(request: HttpRequest, schema: type[Schema]) -> tuple[Schema, str]:
    """Like `read_query`, but a bad value is left out, and its error returned for the page to show by the filter."""
    try:
        return read_query(request, schema), ""
    except Invalid as refusal:
        usable: dict[str, str] = {}
        for name, value in islice(request.GET.dict().items(), MAX_FILTERS):
            with suppress(ValidationError):
                if value:
                    schema.model_validate(usable | {name: value})
                    usable[name] = str(value)
        return validated(schema, usable), refusal.detail


def validated(schema: type[Schema], values: Mapping[str, Any]) -> Schema:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise Invalid(describe_errors(error.errors())) from None


def invalid_field(error: Mapping[str, Any]) -> str:
    """Such as `messages[0].role`. Empty for the whole body."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in error["loc"]).lstrip(".")


def describe_errors(errors: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's errors as one sentence that names each field."""
    clauses = list(dict.fromkeys(map(_clause, errors)))
    if len(clauses) > MAX_ERRORS_SHOWN:
        clauses[MAX_ERRORS_SHOWN:] = [f"and {len(clauses) - MAX_ERRORS_SHOWN} more"]
    sentence = "; ".join(clauses)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _clause(error: Mapping[str, Any]) -> str:
    path = invalid_field(error)
    subject = f'"{path}"' if path else "the body"
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    match error["type"]:
        case "missing":
            return f"{subject} is required"
        case "extra_forbidden":
            return f"{subject} is not a known field"
        case "model_type" | "model_attributes_type" | "dict_type":
            return f"{subject} should be a JSON object"
    _, should, requirement = message.partition(" should ")
    if should and error["type"] != "value_error":
        return f"{subject} should {requirement}"
    return f"{subject}: {message}" if path else str(message)
