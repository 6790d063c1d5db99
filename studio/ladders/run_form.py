"""What the run form asks for: the question, and a control for each declared input."""

from typing import Any, Literal, Self

from pydantic import Field, JsonValue

from runtime.ladder import Ladder
from runtime.ladder.inputs import BUILT_IN_INPUTS, takes_text
from runtime.ladder.outputs import types_of
from runtime.wire import Wire

Control = Literal["text", "choice", "number", "checkbox", "texts", "documents", "list", "json"]


class FormInput(Wire):
    key: str
    control: Control = Field(description="`texts` and `documents` are lists that can be made from files.")
    description: str
    required: bool
    default: JsonValue
    choices: list[JsonValue]
    example: JsonValue = Field(description="A value of the right shape, for placeholders and snippets.")

    @classmethod
    def of(cls, key: str, schema: dict[str, Any]) -> Self:
        return cls(
            key=key,
            control=_control(schema),
            description=str(schema.get("description") or schema.get("title") or ""),
            required="default" not in schema,
            default=schema.get("default"),
            choices=schema.get("enum", []),
            example=_example(key, schema),
        )


class RunForm(Wire):
    asks_question: bool
    inputs: list[FormInput] | None = Field(description="Null if the ladder declares none, and so takes any.")

    @classmethod
    def of(cls, ladder: Ladder) -> Self:
        if ladder.inputs is None:
            return cls(asks_question=True, inputs=None)
        own = {key: schema for key, schema in ladder.inputs.items() if key not in BUILT_IN_INPUTS}
        return cls(
            asks_question=ladder.reads_context or "context" in ladder.inputs,
            inputs=[FormInput.of(key, _keywords(schema)) for key, schema in own.items()],
        )

    @property
    def example_inputs(self) -> dict[str, JsonValue]:
        return {each.key: each.example for each in self.inputs or () if each.required or each.default is not None}


def _keywords(schema: object) -> dict[str, Any]:
    """A schema may also be `true` or `false`."""
    return schema if isinstance(schema, dict) else {}


def _control(schema: dict[str, Any]) -> Control:
    types = types_of(schema)
    if "enum" in schema:
        return "choice"
    if takes_text(schema):
        return "text"
    if types == {"boolean"}:
        return "checkbox"
    if types and types <= {"integer", "number"}:
        return "number"
    if "array" not in types:
        return "json"
    items = _keywords(schema.get("items"))
    if types_of(items) == {"string"}:
        return "texts"
    takes_documents = types_of(items) <= {"object"} and set(items.get("required", ())) <= {"name", "text"}
    return "documents" if takes_documents else "list"


def _example(name: str, schema: dict[str, Any]) -> JsonValue:
    given: list[JsonValue] = [schema[key] for key in ("default", "const") if key in schema]
    if given := [*given, *schema.get("examples", ()), *schema.get("enum", ())]:
        return given[0]
    types = types_of(schema)
    if takes_text(schema):
        return f"Your {name}"
    if "array" in types:
        return [_example("text", _keywords(schema.get("items")))]
    if "object" in types:
        return {key: _example(key, _keywords(each)) for key, each in schema.get("properties", {}).items()}
    if types & {"integer", "number"}:
        number: float = schema.get("minimum", min(1, schema.get("maximum", 1)))
        return number
    return False if "boolean" in types else None
