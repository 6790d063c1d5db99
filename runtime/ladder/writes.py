"""The two ways in which a step writes to a slate."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from runtime.ladder.matching import JsonSchema, invalid_items, schema_violation
from runtime.ladder.outputs import Output
from runtime.ladder.part import Name, Part
from runtime.ladder.sources import SlateRef, Source
from runtime.ladder.wording import quote, quoted_list

WritePolicy = Literal["append", "overwrite", "mergeByKey"]


class BaseWrite(Part):
    # Once a ladder has been read, `to.file` is always set.
    to: SlateRef = Field(description="Where to write. The file may be left out if the folder declares only one.")
    on: WritePolicy = Field("append", description="How the new value is combined with the existing content.")
    key: Name | None = Field(None, description="For mergeByKey: the property that identifies an item.")


class Write(BaseWrite):
    """Writes a source's text to a slate."""

    source: Source = Field(
        alias="from", description="What to write: output, previous, input.KEY, a step, a slate file, or literal text."
    )


@dataclass(frozen=True)
class Selected:
    value: Any = None
    refusal: str | None = None
    """Why nothing is to be written."""


class SlateWrite(BaseWrite):
    """Stores the JSON in each node's output, before the gate."""

    match: JsonSchema = Field(description="The JSON Schema that an output's JSON must satisfy to be written.")
    field: Name | None = Field(None, description="Write only this property of the JSON.")
    atomic: bool = Field(False, description="Refuse a whole array when one of its items does not match.")

    def select(self, output: str, *, json_by_type: bool = True) -> Selected:
        """What one node's output gives to write."""
        if not (found := Output(output, json_by_type=json_by_type).json(self.match)):
            return Selected(refusal=f"the output holds no JSON: {quote(output.strip())}")
        value = found.value
        violation = schema_violation(self.match, value)
        if violation and isinstance(value, list) and not self.atomic:
            dropped = invalid_items(self.match, value)
            if value := [item for index, item in enumerate(value) if index not in dropped]:
                violation = schema_violation(self.match, value)
        if violation:
            return Selected(refusal=f"the output's JSON does not match: {violation}")
        return Selected(value) if self.field is None else _pick(self.field, value)


def _pick(field: str, value: Any) -> Selected:
    if isinstance(value, dict) and field in value:
        return Selected(value[field])
    present = f"; it has {quoted_list(value, 'and')}" if isinstance(value, dict) and value else ""
    return Selected(refusal=f"the output's JSON has no field {quote(field)}{present}")
