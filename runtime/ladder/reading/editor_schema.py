"""The language as a JSON Schema, for editors. It checks structure only; `read_ladder` checks names and order."""

from inspect import cleandoc
from typing import Any, Literal

from pydantic import JsonValue

from runtime.ladder.conditions import CONDITIONS
from runtime.ladder.fields import MultiIngestField
from runtime.ladder.gates import Gate
from runtime.ladder.model import AllowedTargets, Ladder, Trace
from runtime.ladder.part import Part
from runtime.ladder.reading.shapes import NUMBERS, Form, Shape, keys_of
from runtime.ladder.reading.shorthands import CLONE_PREFIX, EXTRA_KEYS, KEY_ALIASES
from runtime.ladder.selectors import Selector
from runtime.ladder.sources import StepRef
from runtime.ladder.steps import ForEach, Recursion, Step, StepCount

Schema = dict[str, Any]

_TEXT = {"type": ["string", "number", "boolean"]}
_ALIAS_OF = {canonical: alias for alias, canonical in KEY_ALIASES.items()}


def ladder_schema() -> Schema:
    """The JSON Schema (2020-12) of a ladder as people write it, shorthands included."""
    writer = _SchemaWriter()
    ladder = writer.part(Ladder)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Ladder",
        **ladder,
        "$defs": writer.parts,
    }


class _SchemaWriter:
    def __init__(self) -> None:
        self.parts: dict[str, Schema] = {}

    def part(self, kind: type[Part]) -> Schema:
        keys = dict(keys_of(kind))
        if kind is Gate:
            del keys["condition"]
            keys = {name: keys_of(condition)[name] for name, condition in CONDITIONS.items()} | keys_of(Selector) | keys
        required = [name for name, key in keys.items() if key.required and kind is not Gate]
        if kind is Step:
            required.remove("name")

        properties = {}
        descriptions = {name: key.description for name, key in keys.items()} | EXTRA_KEYS.get(kind, {})
        for name, description in descriptions.items():
            forms = self._written_forms(kind, name, keys[name].shape if name in keys else ())
            forms += [] if name in required else [{"type": "null"}]
            properties[name] = {"description": description, **_any_of(forms)}
            if name in _ALIAS_OF:
                properties[_ALIAS_OF[name]] = properties[name] | {"doNotSuggest": True}

        choices = [[name, _ALIAS_OF[name]] for name in required if name in _ALIAS_OF]
        choices += [list(CONDITIONS)] if kind is Gate else []
        return {
            **({"description": cleandoc(kind.__doc__)} if kind.__doc__ else {}),
            "type": "object",
            "properties": properties,
            "required": [name for name in required if name not in _ALIAS_OF],
            **(
                {"allOf": [{"anyOf": [{"required": [name]} for name in names]} for names in choices]} if choices else {}
            ),
            "additionalProperties": False,
        }

    def _written_forms(self, kind: type[Part], name: str, shape: Shape) -> list[Schema]:
        if (kind, name) == (Step, "nodes"):
            source = _any_of([_TEXT, self._reference(StepCount)])
            return [self._form(shape[0]), {"type": "string"}, _from(source)]
        if (kind, name) == (Recursion, "maxDepth"):
            return [self._form(shape[0]), {"type": "string"}, _from(_TEXT)]
        shorthands: dict[tuple[type[Part], str], Schema] = {
            (Step, "fields"): {"type": "string", "pattern": f"^{CLONE_PREFIX}"},
            (Step, "if"): _TEXT,
            (Step, "tools"): {"type": "string"},
            (Step, "assignees"): _TEXT,
            (Step, "forEach"): {"type": "string"},
            (ForEach, "concurrency"): {"type": "integer", "minimum": 1},
            (Ladder, "ladrVersion"): _TEXT,
            (Step, "continueIf"): _any_of([_TEXT, _pointer(Gate)]),
            (StepRef, "node"): {"type": "integer", "minimum": 1},
            (MultiIngestField, "from"): _pointer(StepRef),
            (MultiIngestField, "skipFirstNode"): {"type": "boolean"},
            (AllowedTargets, "providers"): _TEXT,
            (AllowedTargets, "models"): _TEXT,
            (Trace, "allSteps"): {"type": "boolean"},
        }
        return [*map(self._form, shape), *([shorthands[kind, name]] if (kind, name) in shorthands else [])]

    def _form(self, form: Form) -> Schema:
        if form.is_part:
            return self._reference(form.kind)
        if form.kind is JsonValue:
            return {}
        if form.kind is Literal:
            return {"enum": [*form.choices, *(_ALIAS_OF[each] for each in form.choices if each in _ALIAS_OF)]}
        if form.kind in NUMBERS:
            bounds = {"minimum": form.minimum, "maximum": form.maximum}
            return {
                "type": "integer" if form.kind is int else "number",
                **{name: bound for name, bound in bounds.items() if bound is not None},
            }
        inner = _any_of([self._form(each) for each in form.inner]) if form.inner else {}
        if form.kind is list:
            max_items = {"maxItems": form.max_length} if form.max_length else {}
            return {"type": "array", "items": inner, "minItems": form.min_length, **max_items}
        if form.kind is dict:
            return {"type": "object", "additionalProperties": inner}
        return dict(_TEXT) if form.kind is str else {"type": "boolean"}

    def _reference(self, kind: type[Part]) -> Schema:
        if kind.__name__ not in self.parts:
            self.parts[kind.__name__] = {}  # Steps and conditions hold their own kind.
            self.parts[kind.__name__] = self.part(kind)
        return _pointer(kind)


def _pointer(kind: type[Part]) -> Schema:
    return {"$ref": f"#/$defs/{kind.__name__}"}


def _any_of(forms: list[Schema]) -> Schema:
    return forms[0] if len(forms) == 1 else {"anyOf": forms}


def _from(source: Schema) -> Schema:
    return {"type": "object", "properties": {"from": source}, "required": ["from"], "additionalProperties": False}
