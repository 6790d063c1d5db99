"""Structured output: the JSON in a reply, or what to tell the model about it."""

from typing import NamedTuple

from runtime.ladder.matching import JsonSchema, schema_violation
from runtime.ladder.outputs import Output
from runtime.wire import as_json


class Checked(NamedTuple):
    output: str = ""
    violation: str | None = None


def check_reply(reply: str, schema: JsonSchema) -> Checked:
    if (found := Output(reply).json(schema)) is None:
        return Checked(violation="it holds no JSON")
    return Checked(as_json(found.value), schema_violation(schema, found.value))


def repair_request(violation: str) -> str:
    return f"That reply does not satisfy the JSON Schema: {violation}. Reply again, with only the corrected JSON."
