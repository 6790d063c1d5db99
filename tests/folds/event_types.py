"""Writes static/runs/log/events.d.ts from the classes in runtime/events. After changing one of them, run:

python -m tests.folds.event_types
"""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, JsonValue

from runtime import events as ev
from runtime.ladder import Jump, Ladder, Step

TARGET = Path(__file__).parents[2] / "static/runs/log/events.d.ts"
RELEASED_DEFAULTS = json.loads(Path(__file__).with_name("released_defaults.json").read_text())
"""By class, the fields with a default that the first release already wrote. Any other may be absent from a log."""

ALIASES = ("Edit", "Origin", "Patch", "PauseReason")
FROM_LADDER = (Jump, Ladder, Step)
SCALARS = {str: "string", bool: "boolean", int: "number", float: "number", Decimal: "number", NoneType: "null"}

HEADER = """\
// Generated from runtime/events by `python -m tests.folds.event_types`. Do not edit.
// A key is optional if the JSON omits it at its default, or if events stored by an earlier version lack it.

import type { Jump, Ladder, Step } from "./ladder.js";"""

RUN_EVENT = """\
/** `RunEvent` is any event; `RunEvent<"token">` is one kind. */
export type RunEvent<Kind extends keyof Payloads = keyof Payloads> = {
  [Type in Kind]: { seq: number; instanceId: string; type: Type; at: string; data: Payloads[Type]; truncated?: true };
}[Kind];"""


class Declarations:
    def __init__(self):
        self.interfaces = {}

    def type_of(self, annotation):
        origin, arguments = get_origin(annotation), get_args(annotation)
        if annotation in (Any, object, JsonValue):
            return "unknown"
        if origin is Annotated:
            return self.type_of(arguments[0])
        if origin is Literal:
            return " | ".join(map(json.dumps, arguments))
        if origin in (Union, UnionType):
            return " | ".join(dict.fromkeys(map(self.type_of, arguments)))
        if origin in (dict, Mapping):
            return f"Record<string, {self.type_of(arguments[1])}>"
        if origin in (list, Sequence) or (origin is tuple and ... in arguments):
            item = self.type_of(arguments[0])
            return f"({item})[]" if " | " in item else f"{item}[]"
        if origin is tuple:
            return f"[{', '.join(map(self.type_of, arguments))}]"
        if annotation in SCALARS:
            return SCALARS[annotation]
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return self.interface(annotation)
        raise TypeError(f"{annotation} has no TypeScript form yet. Add one to type_of in {__file__}.")

    def interface(self, model):
        name = model.__name__.lstrip("_")
        if model in FROM_LADDER or name in self.interfaces:
            return name
        self.interfaces[name] = ""  # A model may refer to itself.
        model.model_rebuild()
        bases = [base for base in model.__bases__ if base is not BaseModel and base.model_fields]
        extends = f" extends {', '.join(map(self.interface, bases))}" if bases else ""
        members = "".join(
            self.member(name, key, field)
            for key, field in model.model_fields.items()
            if not any(key in base.model_fields for base in bases)
        )
        body = f"{{\n{members}}}" if members else "{}"
        self.interfaces[name] = f"export interface {name}{extends} {body}"
        return name

    def member(self, owner, key, field):
        always_present = field.is_required() or key in RELEASED_DEFAULTS.get(owner, "").split()
        mark = "" if always_present and not field.exclude_if else "?"
        return f"  {field.serialization_alias or key}{mark}: {self.type_of(field.annotation)};\n"


def generate():
    declarations = Declarations()
    # Tests define events of their own.
    kinds = {name: kind for name, kind in ev.Payload.kinds.items() if kind.__module__.startswith("runtime.")}
    payloads = "".join(f"  {name}: {declarations.type_of(kinds[name])};\n" for name in sorted(kinds))
    aliases = [f"export type {name} = {declarations.type_of(getattr(ev, name))};" for name in ALIASES]
    interfaces = [text for _, text in sorted(declarations.interfaces.items())]
    return "\n\n".join([HEADER, RUN_EVENT, f"export interface Payloads {{\n{payloads}}}", *aliases, *interfaces]) + "\n"


if __name__ == "__main__":
    TARGET.write_text(generate())
