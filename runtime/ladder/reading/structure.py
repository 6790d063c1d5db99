"""Builds a ladder's models from YAML elements, following the models' type annotations.

Parsing continues after an error: a mistyped key is read as the key it resembles, and a missing name becomes the
empty one, which later checks skip. So a broken file still gives a ladder on which references can be checked. Such a
ladder never leaves `read_ladder`.
"""

import re
from decimal import Decimal
from typing import Any, Literal

from pydantic import JsonValue

from runtime.ladder.conditions import CONDITIONS, BaseCondition, Contains
from runtime.ladder.fields import BaseField
from runtime.ladder.gates import Gate
from runtime.ladder.matching import schema_error
from runtime.ladder.part import Part
from runtime.ladder.reading.elements import Element, Mapping, Scalar, Sequence
from runtime.ladder.reading.key_hints import indentation_hint, intended_key, place_hint
from runtime.ladder.reading.problems import Report
from runtime.ladder.reading.shapes import NUMBERS, Form, Key, Shape, keys_of
from runtime.ladder.reading.shorthands import (
    EXTRA_KEYS,
    KEY_ALIASES,
    SHORTHANDS,
    UNSUPPORTED_KEYS,
    normalize_keys,
)
from runtime.ladder.selectors import Selector
from runtime.ladder.wording import closest_match, quote, quoted_list

_NOT_FINITE = re.compile(r"[+-]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")


class StructureReader:
    """Each method returns None for what it could not read, having reported why."""

    def __init__(self, report: Report) -> None:
        self.report = report

    def read(self, element: Element, shape: Shape) -> Any:
        for form in shape:
            if form.kind is JsonValue:
                return self._json(element)
            if isinstance(element, Scalar) and (value := _read_scalar(element, form)) is not None:
                return value
            if isinstance(element, Sequence) and form.kind is list:
                return self._list(element, form)
            if isinstance(element, Mapping) and form.kind is dict:
                return self._dict(element, form) if form.inner else self._json_schema(element)
            if isinstance(element, Mapping) and form.is_part:
                return self._one_of(element, [each.kind for each in shape if each.is_part])
        self._report_wrong_type(element, shape)
        return None

    def part(self, mapping: Mapping, kind: type[Part]) -> Any:
        if kind is Gate:
            return self._gate(mapping)
        keys = keys_of(kind)
        self.check_keys(mapping, [*keys, *EXTRA_KEYS.get(kind, {})])
        values = SHORTHANDS[kind](mapping, self) if kind in SHORTHANDS else {}
        for name, key in keys.items():
            if key.attribute not in values and (element := mapping.get(name)):
                values[key.attribute] = self.read(element, key.shape)
            elif key.attribute not in values and key.required:
                about = f" Add it: {key.description[0].lower()}{key.description[1:]}" if key.description else ""
                self.report.error(mapping.location, f"{mapping.location.subject} needs {quote(name)}.{about}")
            if values.get(key.attribute) is None and key.required:
                values[key.attribute] = _placeholder(key.shape[0])
        if any(values[key.attribute] is None for key in keys.values() if key.required):
            return None
        return self.build(kind, mapping, **values)

    def build(self, kind: type[Part], element: Element, /, **values: Any) -> Any:
        part = kind.model_construct(**{name: value for name, value in values.items() if value is not None})
        self.report.remember(part, element)
        for key, error in part.selector_errors() if isinstance(part, Selector) else ():
            self.report.error(self.report.location(part, key), error)
        return part

    def _report_wrong_type(self, element: Element, shape: Shape) -> None:
        forms = ["a mapping"] if sum(form.is_part for form in shape) > 3 else [form.describe() for form in shape]
        message = f"{element.location.subject} must be {', or '.join(forms)}, but it is {element.describe()}."
        choices = [choice for form in shape for choice in form.choices]
        if isinstance(element, Scalar) and (match := closest_match(element.text, choices)):
            message += f" Did you mean {quote(match)}?"
        elif shape[0].kind is str and not isinstance(element, Scalar):
            message += " Put text that holds brackets or a colon in quotes."
        self.report.error(element.location, message)

    def _list(self, sequence: Sequence, form: Form) -> list[Any] | None:
        count = len(sequence.items)
        if count < form.min_length or count > (form.max_length or count):
            self.report.error(
                sequence.location, f"{sequence.location.subject} must be {form.describe()}, but has {count}."
            )
            return None
        items = [item for element in sequence.items if (item := self.read(element, form.inner)) is not None]
        return items if len(items) >= form.min_length else None

    def _dict(self, mapping: Mapping, form: Form) -> dict[str, Any]:
        values = {key: self.read(value, form.inner) for key, value in mapping.values.items() if not value.is_absent}
        return {key: value for key, value in values.items() if value is not None}

    def _json_schema(self, mapping: Mapping) -> Any:
        schema = self._json(mapping)
        if error := schema_error(schema):
            self.report.error(
                mapping.location,
                f"{mapping.location.subject} is not a usable JSON Schema: {error}. Write it for draft 2020-12, "
                "with every $ref inside it and no lookarounds in its patterns.",
            )
        return schema

    def _json(self, element: Element) -> Any:
        if isinstance(element, Mapping):
            return {key: self._json(value) for key, value in element.values.items()}
        if isinstance(element, Sequence):
            return [self._json(item) for item in element.items]
        if not element.plain or element.is_absent:
            return None if element.is_absent else element.text
        if _NOT_FINITE.fullmatch(element.text):
            self.report.error(
                element.location, f"JSON has no {element.text}. Use a finite number, or put it in quotes."
            )
        return next(value for value in (element.boolean, element.number, element.text) if value is not None)

    def _one_of(self, mapping: Mapping, kinds: list[type[Part]]) -> Any:
        if issubclass(kinds[0], BaseField):
            return self._field(mapping, kinds)
        if issubclass(kinds[0], BaseCondition):
            return self._condition(mapping, [])
        if len(kinds) > 1:
            self.check_keys(mapping, [key for kind in kinds for key in (*keys_of(kind), *EXTRA_KEYS.get(kind, {}))])
            if not any(map(mapping.get, mapping.values)):
                self._report_wrong_type(mapping, tuple(map(Form, kinds)))
                return None
        return self.part(mapping, max(kinds, key=lambda kind: sum(bool(mapping.get(key)) for key in keys_of(kind))))

    def _field(self, mapping: Mapping, kinds: list[type[Part]]) -> Any:
        by_type = {keys_of(kind)["type"].shape[0].choices[0]: kind for kind in kinds}
        self.check_keys(mapping, list(dict.fromkeys(key for kind in kinds for key in keys_of(kind))))
        if not (element := mapping.get("type")):
            self.report.error(mapping.location, f'a field needs a "type". Use {quoted_list(by_type)}.')
            return None
        if isinstance(element, Scalar):
            element.text = KEY_ALIASES.get(element.text, element.text)
        if not (name := self.read(element, (Form(Literal, tuple(by_type)),))):
            name = closest_match(mapping.text("type") or "", by_type)
            mapping.put("type", Scalar(element.location, name or "", plain=False))
        return self.part(mapping, by_type[name]) if name else None

    def _condition(self, mapping: Mapping, other_keys: list[str]) -> Any:
        was_clean = self.check_keys(mapping, [*CONDITIONS, *keys_of(Selector), *other_keys])
        names = [name for name in mapping.values if name in CONDITIONS and mapping.get(name)]
        if not names and was_clean:
            self.report.error(
                mapping.location, f"{mapping.location.subject} needs a condition. Use {quoted_list(CONDITIONS)}."
            )
        if len(names) > 1:
            message = (
                f'{quoted_list(names, "and")} are in one place. Keep one condition, or list them under "and" or "or".'
            )
            self.report.error(mapping.keys[names[1]], message)
        selector = self.build(Selector, mapping, **self._values(mapping, keys_of(Selector)))
        conditions = [self._named_condition(name, mapping.values[name], selector) for name in names]
        return conditions[0] if conditions else None

    def _named_condition(self, name: str, element: Element, selector: Selector) -> Any:
        kind = CONDITIONS[name]
        key = keys_of(kind)[name]
        if (value := self.read(element, key.shape)) is None:
            return None
        condition = kind.model_construct(**{key.attribute: value}, **dict(selector))
        self.report.remember(condition, element)
        if error := condition.find_error():
            self.report.error(element.location, error)
        return condition

    def _gate(self, mapping: Mapping) -> Any:
        keys = {name: key for name, key in keys_of(Gate).items() if name != "condition"}
        condition = self._condition(mapping, list(keys)) or Contains(contains="")
        return self.build(Gate, mapping, condition=condition, **self._values(mapping, keys))

    def _values(self, mapping: Mapping, keys: dict[str, Key]) -> dict[str, Any]:
        return {
            key.attribute: self.read(value, key.shape) for name, key in keys.items() if (value := mapping.get(name))
        }

    def check_keys(self, mapping: Mapping, known: list[str], unsupported: tuple[str, ...] = ()) -> bool:
        """Leave only known keys in the mapping, and say whether it had no others."""
        normalize_keys(mapping, known, self.report)
        unknown = [key for key in mapping.values if key not in known]
        for key in unknown:
            location = mapping.keys[key]
            if key in UNSUPPORTED_KEYS:
                self.report.error(location, f"{quote(key)} is a LADR feature that is not supported. Remove it.")
            elif KEY_ALIASES.get(key, key) not in unsupported:
                self.report.error(location, f"unknown key {quote(key)}.{self._hint_for(key, mapping, known)}")
                meant = None if indentation_hint(key, mapping, known) else intended_key(key, known)
                if meant and meant not in mapping.values:
                    mapping.rename(key, meant)
            elif mapping.get(key):
                self.report.error(
                    location, f"{quote(key)} is a tool loop, which only the ladder's author may give a step."
                )
            mapping.pop(key)
        return not unknown

    def _hint_for(self, key: str, mapping: Mapping, known: list[str]) -> str:
        if mapping.values[key].is_absent and ":" in key:
            return " Put a space after the colon."
        if hint := indentation_hint(key, mapping, known):
            return hint
        if meant := intended_key(key, known):
            return f" Did you mean {quote(meant)}?"
        if mapping.values[key].is_absent and mapping.keys[key].column != mapping.location.column:
            return " If it belongs to the text before it, put that text in quotes: inside { }, a comma ends it."
        if " " in key and mapping.keys[key].line > mapping.location.line:
            return " If this line continues the text above, indent it further than that text's key."
        return place_hint(key) or f" Use {quoted_list(known)}."


def _read_scalar(scalar: Scalar, form: Form) -> Any:
    if form.kind is Literal:
        return scalar.text if scalar.text in form.choices else None
    if form.kind is str:
        return scalar.text if form.min_length <= len(scalar.text) <= (form.max_length or len(scalar.text)) else None
    if form.kind is bool:
        return scalar.boolean
    if form.kind not in NUMBERS or (number := scalar.number) is None:
        return None
    if (form.minimum is not None and number < form.minimum) or (form.kind is int and number % 1):
        return None
    if form.maximum is not None and number > form.maximum:
        return None
    # Dollars are stored as a JSON number, so they take a float's digits from the start.
    return Decimal(str(float(number))) if form.kind is Decimal else form.kind(number)


def _placeholder(form: Form) -> Any:
    """A value for a required key that could not be read, or None when its part is no use without it."""
    if form.kind is Literal:
        return ""
    return None if form.is_part else form.kind()
