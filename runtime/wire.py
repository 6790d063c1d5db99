"""What every JSON shape in the runtime has in common."""

import json
from decimal import Decimal
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer
from pydantic.alias_generators import to_camel
from pydantic_core import from_json

Usd = Annotated[Decimal, PlainSerializer(float, return_type=float, when_used="json")]
"""Dollars: summed as `Decimal`, written as a JSON number."""


class Wire(BaseModel):
    """snake_case in Python, camelCase in JSON."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        defer_build=True,
    )


class StrictWire(Wire):
    """For what a person writes. A mistyped key is refused: ignoring `maxToken` would be costly."""

    model_config = ConfigDict(extra="forbid")


def omitted_when(default: Any, **options: Any) -> Any:
    """A field that the JSON leaves out while it has its default, so that logs which never use it stay small."""
    return Field(default, exclude_if=lambda value: value == default, **options)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_text(value: object) -> str:
    """Text as it is, anything else as compact JSON."""
    return value if isinstance(value, str) else as_json(value)


class Parsed(NamedTuple):
    """A tuple, so that it is true even when the value is null."""

    value: Any


def read_json(text: str) -> Parsed | None:
    """The value of a text that is all JSON, and that an event can hold."""
    try:
        return Parsed(from_json(text, allow_inf_nan=False))
    except ValueError:
        return None
