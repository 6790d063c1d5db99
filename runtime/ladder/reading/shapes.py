"""What the models' annotations say about how a value is written."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import JsonValue
from pydantic.fields import FieldInfo

from runtime.ladder.part import Part
from runtime.ladder.wording import quoted_list

NUMBERS = (int, float, Decimal)


@dataclass(frozen=True)
class Form:
    """One way to write a value. `kind` is a scalar type, `Literal`, `list`, `dict`, `JsonValue` or a part's class."""

    kind: Any
    choices: tuple[str, ...] = ()
    inner: "Shape" = ()
    """The shape of a list's items or a dict's values; empty for a JSON Schema."""
    minimum: int | None = None
    min_length: int = 0
    max_length: int | None = None
    maximum: int | None = None

    @property
    def is_part(self) -> bool:
        return isinstance(self.kind, type) and issubclass(self.kind, Part)

    def describe(self) -> str:
        if self.kind is Literal:
            return quoted_list(self.choices)
        if self.kind in NUMBERS:
            number = "a whole number" if self.kind is int else "a number"
            if self.maximum is not None:
                return f"{number} from {self.minimum} to {self.maximum:,}"
            return number if self.minimum is None else f"{number} of {self.minimum} or more"
        if self.kind is list:
            if self.max_length:
                return f"a list of {self.max_length} items"
            return "a list of one item or more" if self.min_length else "a list"
        if self.is_part:
            keys = keys_of(self.kind)
            return f"a mapping with {quoted_list([name for name, key in keys.items() if key.required] or keys, 'and')}"
        if self.kind is dict:
            return "a mapping" if self.inner else "a JSON Schema"
        if self.kind is str and self.max_length:
            return f"text of up to {self.max_length} characters"
        return "text" if self.kind is str else "true or false"


Shape = tuple[Form, ...]


@dataclass(frozen=True)
class Key:
    attribute: str
    shape: Shape
    required: bool
    description: str | None


@cache
def keys_of(part: type[Part]) -> dict[str, Key]:
    """A part's keys as the language spells them. The required ones come first, for lists that are cut short."""
    part.model_rebuild()
    fields = sorted(part.model_fields.items(), key=lambda item: not item[1].is_required())
    return {
        field.alias or name: Key(
            name, shape_of(field.annotation, *field.metadata), field.is_required(), field.description
        )
        for name, field in fields
    }


def shape_of(annotation: Any, *constraints: object) -> Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation in (NoneType, Any):
        return ()
    if annotation is JsonValue:
        return (Form(JsonValue),)
    if origin is Annotated:
        nested = (each for note in arguments[1:] if isinstance(note, FieldInfo) for each in note.metadata)
        return shape_of(arguments[0], *constraints, *nested)
    if origin in (Union, UnionType):
        return tuple(form for member in arguments for form in shape_of(member, *constraints))
    if origin is Literal:
        return (Form(Literal, choices=arguments),)

    def constraint(name: str) -> int | None:
        return next((getattr(each, name) for each in constraints if hasattr(each, name)), None)

    inner = shape_of(arguments[-1]) if origin else ()
    return (
        Form(
            origin or annotation,
            (),
            inner,
            constraint("ge"),
            constraint("min_length") or 0,
            constraint("max_length"),
            constraint("le"),
        ),
    )
