"""The two kinds of write in every commit, as SQL made once. Compiling them each time costs more than running them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from django.db import connections, models

AS_THEY_ARE = (int, str, bool)


def insert(model: type[models.Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """`bulk_create` for rows of values that are already in the database's form."""
    with connections["default"].cursor() as cursor:
        cursor.executemany(_insert_sql(model, tuple(names)), list(rows))


def update(model: type[models.Model], values: Mapping[str, Any], **equal: int | str) -> bool:
    """`filter(**equal).update(**values)`, and whether it matched a row."""
    with connections["default"].cursor() as cursor:
        cursor.execute(_update_sql(model, tuple(values), tuple(equal)), [*prepared(model, values), *equal.values()])
        return bool(cursor.rowcount)


def prepared(model: type[models.Model], values: Mapping[str, Any]) -> list[Any]:
    connection = connections["default"]
    return [
        value if type(value) in AS_THEY_ARE else _field(model, name).get_db_prep_save(value, connection)
        for name, value in values.items()
    ]


@cache
def _insert_sql(model: type[models.Model], names: tuple[str, ...]) -> str:
    columns = ", ".join(_column(model, name) for name in names)
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({', '.join(['%s'] * len(names))})"


@cache
def _update_sql(model: type[models.Model], changed: tuple[str, ...], compared: tuple[str, ...]) -> str:
    changes, conditions = ([f"{_column(model, name)} = %s" for name in names] for names in (changed, compared))
    return f"UPDATE {model._meta.db_table} SET {', '.join(changes)} WHERE {' AND '.join(conditions)}"


def _field(model: type[models.Model], name: str) -> "models.Field[Any, Any]":
    field = model._meta.get_field(name)
    assert isinstance(field, models.Field)
    return field


def _column(model: type[models.Model], name: str) -> str:
    return f'"{_field(model, name).column}"'
