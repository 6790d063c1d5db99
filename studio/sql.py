"""Plain SQL, for the few statements that every run and every commit needs. Everything else uses the ORM.

The ORM takes ten times longer to compile one of these than the database takes to run it. And after each statement a
thread must win the GIL back from a busy event loop, so each function here makes as few as it can.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, Literal, TypeVar

from django.db import connections, models

M = TypeVar("M", bound=models.Model)
Lock = Literal["FOR UPDATE", "FOR NO KEY UPDATE"]

ROWS_PER_STATEMENT = 500
PLAIN_TYPES = (int, str, bool)


def rows(query: str, *params: Any, lock: Lock | None = None) -> list[tuple[Any, ...]]:
    """Only text and numbers come back alike from both databases."""
    with connections["default"].cursor() as cursor:
        cursor.execute(_locking(query, lock), params)
        return list(cursor.fetchall())


def objects(model: type[M], where: str = "TRUE", *params: object, lock: Lock | None = None) -> list[M]:
    """`filter()`, in the order of the primary key."""
    query = f"SELECT * FROM {model._meta.db_table} WHERE {where} ORDER BY {model._meta.pk.column}"
    return list(model._default_manager.raw(_locking(query, lock), params))


def among(column: str, values: Collection[object]) -> str:
    """A condition that takes `values` as its parameters."""
    return f"{column} IN ({', '.join(['%s'] * len(values))})" if values else "FALSE"


def create(unsaved: Iterable[models.Model], *, ignore_conflicts: bool = False) -> None:
    """`bulk_create` for objects of one model. They do not learn an id that the database chooses."""
    if not (new := list(unsaved)):
        return
    model = type(new[0])
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    values = (prepared(model, {field.name: getattr(each, field.attname) for field in fields}) for each in new)
    insert(model, [field.name for field in fields], values, ignore_conflicts=ignore_conflicts)
    for each in new:
        each._state.adding, each._state.db = False, "default"


def insert(
    model: type[models.Model], names: Sequence[str], values: Iterable[Sequence[Any]], *, ignore_conflicts: bool = False
) -> None:
    """`bulk_create` for rows of values that are already in the database's form."""
    values, ending = iter(values), " ON CONFLICT DO NOTHING" if ignore_conflicts else ""
    with connections["default"].cursor() as cursor:
        while page := list(islice(values, ROWS_PER_STATEMENT)):
            cursor.execute(_insert_sql(model, tuple(names)) + _values(page) + ending, list(chain.from_iterable(page)))


def advance(model: type[models.Model], name: str, keys: Sequence[str], values: Sequence[Sequence[int | str]]) -> int:
    """Set one column in many rows. Each of `values` is the new value and then the `keys`. Returns how many matched."""
    table = model._meta.db_table
    matches = " AND ".join(f"{table}.{_column(model, key)} = new.column{n}" for n, key in enumerate(keys, 2))
    source = f"(VALUES {_values(values)}) AS new"
    with connections["default"].cursor() as cursor:
        cursor.execute(
            f"UPDATE {table} SET {_column(model, name)} = new.column1 FROM {source} WHERE {matches}",
            list(chain.from_iterable(values)),
        )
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


def _locking(query: str, lock: Lock | None) -> str:
    """On SQLite, a transaction has locked the whole database already."""
    return f"{query} {lock}" if lock and connections["default"].features.has_select_for_update else query


@cache
def _insert_sql(model: type[models.Model], names: tuple[str, ...]) -> str:
    columns = ", ".join(_column(model, name) for name in names)
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES "


def _values(values: Sequence[Sequence[Any]]) -> str:
    return ", ".join([f"({', '.join(['%s'] * len(values[0]))})"] * len(values))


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
