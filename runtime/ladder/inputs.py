"""A ladder's declared inputs, and the values that a caller gives them."""

from collections.abc import Iterable, Mapping

from runtime.ladder.matching import JsonSchema, schema_violation
from runtime.ladder.model import Ladder
from runtime.ladder.outputs import types_of
from runtime.ladder.wording import quote, suggest
from runtime.wire import as_text

BUILT_IN_INPUTS = ("context", "conversation", "systemTime", "timezone", "localTime")


def default_inputs(ladder: Ladder) -> dict[str, str]:
    """As the text that a field reads. A default of null reads as empty."""
    schemas = ((key, schema) for key, schema in (ladder.inputs or {}).items() if isinstance(schema, dict))
    return {
        key: "" if schema["default"] is None else as_text(schema["default"])
        for key, schema in schemas
        if "default" in schema
    }


def missing_inputs(ladder: Ladder, given: Iterable[str]) -> list[str]:
    """An error for each required input that is not among the `given` keys."""
    known = {*given, *default_inputs(ladder), *BUILT_IN_INPUTS}
    return [f"The input {quote(key)} is required." for key in ladder.inputs or () if key not in known]


def input_errors(ladder: Ladder, given: Mapping[str, object]) -> list[str]:
    """Every undeclared, mistyped or missing input. A ladder that declares none takes any."""
    if ladder.inputs is None:
        return []
    errors = []
    for key, value in given.items():
        if key in ladder.inputs:
            if violation := schema_violation(ladder.inputs[key], value):
                errors.append(f"The input {quote(key)} is not valid: {violation}.")
        elif key not in BUILT_IN_INPUTS:
            errors.append(f"This ladder has no input {quote(key)}.{suggest(key, ladder.inputs)}")
    return errors + missing_inputs(ladder, given)


def takes_text(schema: JsonSchema | None) -> bool:
    """Whether a value typed for this input is the text itself, and not JSON."""
    match schema:
        case {"type": str(name)}:
            return name == "string"
        case {"type": list(names)}:
            return "string" in names
        case {"enum": list(choices)}:
            return all(isinstance(choice, str) for choice in choices)
        case {"const": value}:
            return isinstance(value, str)
    return not types_of(schema) - {"string"}
