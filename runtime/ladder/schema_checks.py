"""Counting the checks that a JSON Schema would make, because with `$ref` a short one can ask for billions.

A check is one subschema tried on one part of a value. The count is an upper bound: it takes every branch.
"""

from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import Any
from urllib.parse import unquote

from runtime.ladder.limits import MAX_SCHEMA_CHECKS, MAX_SCHEMA_EXPANSION

_REFERENCES = ("$ref", "$dynamicRef")
_ON_THE_VALUE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
_ON_EACH_ITEM = {"items", "contains", "unevaluatedItems"}
_ON_EACH_PROPERTY = {"additionalProperties", "unevaluatedProperties"}
_OTHERS = {"dependentSchemas", "dependencies", "prefixItems", "properties", "patternProperties", "propertyNames"}
_APPLICATORS = {*_REFERENCES, *_ON_THE_VALUE, *_ON_EACH_ITEM, *_ON_EACH_PROPERTY, *_OTHERS}

_Check = tuple[Any, Any, tuple[int, ...]]
"""A subschema, a value, and the subschemas that references have led to on this same value."""


class References:
    def __init__(self, schema: object) -> None:
        self._root = schema
        self._objects = [part for part in walk_json(schema) if isinstance(part, dict)]
        self._referring = [part for part in self._objects if any(_text(part, key) for key in _REFERENCES)]
        self._anchors: dict[str, list[object]] = {}
        for part in self._objects:
            for name in {_text(part, "$anchor"), _text(part, "$dynamicAnchor")} - {""}:
                self._anchors.setdefault(name, []).append(part)
        self._targets = cache(self._resolve)

    def find_error(self) -> str | None:
        """An error in the schema's references that does not depend on the value being checked."""
        if self._referring and any(_text(part, "$id") for part in self._objects if part is not self._root):
            return "it has both a $ref and an $id below its top. Remove that $id"
        checks = chain.from_iterable(self._checks(part, None) for part in self._referring)
        if exceeds(checks, MAX_SCHEMA_EXPANSION):
            return f"its $refs expand past the limit of {MAX_SCHEMA_EXPANSION:,} subschemas"
        return None

    def exceeds_check_limit(self, value: object) -> bool:
        return bool(self._referring) and exceeds(self._checks(self._root, value), MAX_SCHEMA_CHECKS)

    def _checks(self, schema: object, value: object) -> Iterator[_Check]:
        pending: list[Iterator[_Check]] = [iter([(schema, value, ())])]
        while pending:
            if check := next(pending[-1], None):
                yield check
                pending.append(self._following(*check))
            else:
                pending.pop()

    def _following(self, schema: Any, value: object, entered: tuple[int, ...]) -> Iterator[_Check]:
        properties, items = value if isinstance(value, dict) else {}, value if isinstance(value, list) else []
        for keyword in schema.keys() & _APPLICATORS if isinstance(schema, dict) else ():
            inner = schema[keyword]
            listed, named = inner if isinstance(inner, list) else [inner], inner if isinstance(inner, dict) else {}
            if keyword in _REFERENCES and isinstance(inner, str):
                targets = (target for target in self._targets(inner) if id(target) not in entered)
                yield from ((target, value, (*entered, id(target))) for target in targets)
            elif keyword in _ON_THE_VALUE:
                yield from ((each, value, entered) for each in listed)
            elif keyword in ("dependentSchemas", "dependencies"):
                yield from ((each, value, entered) for each in named.values())
            elif keyword in _ON_EACH_ITEM:
                yield from ((inner, item, ()) for item in items)
            elif keyword == "prefixItems":
                yield from ((each, item, ()) for each, item in zip(listed, items, strict=False))
            elif keyword in _ON_EACH_PROPERTY:
                yield from ((inner, item, ()) for item in properties.values())
            elif keyword == "properties":
                yield from ((named.get(name), item, ()) for name, item in properties.items())
            elif keyword == "patternProperties":
                yield from ((each, item, ()) for item in properties.values() for each in named.values())
            elif keyword == "propertyNames":
                yield from ((inner, name, ()) for name in properties)

    def _resolve(self, reference: str) -> list[object]:
        fragment = unquote(reference.partition("#")[2])
        if fragment and not fragment.startswith("/"):
            return self._anchors.get(fragment, [])
        target: Any = self._root
        try:
            for token in fragment.split("/")[1:]:
                target = target[int(token) if isinstance(target, list) else token.replace("~1", "/").replace("~0", "~")]
        except (LookupError, TypeError, ValueError):
            return []
        return [target]


def walk_json(value: object) -> Iterator[object]:
    """A JSON value and every value inside it."""
    pending = [value]
    while pending:
        yield (part := pending.pop())
        if isinstance(part, dict | list):
            pending += part.values() if isinstance(part, dict) else part


def exceeds(items: Iterator[object], limit: int) -> bool:
    return any(True for _ in islice(items, limit, None))


def _text(part: dict[str, Any], key: str) -> str:
    return value if isinstance(value := part.get(key), str) else ""
