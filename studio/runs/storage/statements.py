"""The writes of a commit, in plain SQL and in few statements.

The ORM takes longer to compile these than the database takes to run them. And after each statement the writer's thread
must win the GIL back from a busy event loop, which can take longer still.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any

from django.db import connections, models

ROWS_PER_STATEMENT = 500
PLAIN_TYPES = (int, str, bool)


def insert(model: type[models.Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """`bulk_create` for rows of values that are already in the database's form."""
    rows = iter(rows)
    with connections["default"].cursor() as cursor:
        while page := list(islice(rows, ROWS_PER_STATEMENT)):
            cursor.execute(_insert_sql(model, tuple(names)) + _values(page), list(chain.from_iterable(page)))


def advance(model: type[models.Model], name: str, keys: Sequence[str], rows: Sequence[Sequence[int | str]]) -> int:
    """Set one column in many rows. Each of `rows` is the new value and then the `keys`. Returns how many matched."""
    table = model._meta.db_table
    matches = " AND ".join(f"{table}.{_column(model, key)} = new.column{n}" for n, key in enumerate(keys, 2))
    sql = (
        f"UPDATE {table} SET {_column(model, name)} = new.column1 FROM (VALUES {_values(rows)}) AS new WHERE {matches}"
    )
    with connections["default"].cursor() as cursor:
        cursor.execute(sql, list(chain.from_iterable(rows)))
        return int(cursor.rowcount)


def update(model: type[models.Model], values: Mapping[str, Any], **equal: int | str) -> bool:
    """`filter(**equal).update(**values)`, and whether it matched a row."""
    with connections["default"].cursor() as cursor:
        cursor.execute(_update_sql(model, tuple(values), tuple(equal)), [*prepared(model, values), *equal.values()])
        return bool(cursor.rowcount)


def prepared(model: type[models.Model], values: Mapping[str, Any]) -> list[Any]:
    connection = connections["default"]
    return [
        value if type(value) in PLAIN_TYPES else _field(model, name).get_db_prep_save(value, connection)
        for name, value in values.items()
    ]


@cache
def _insert_sql(model: type[models.Model], names: tuple[str, ...]) -> str:
    columns = ", ".join(_column(model, name) for name in names)
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES "


def _values(rows: Sequence[Sequence[Any]]) -> str:
    return ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))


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
