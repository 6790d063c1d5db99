"""Datasets from files, and as files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from runtime.experiments.tables import Case, Table, TableError, TableTooLargeError, read_table, reading_effort
from runtime.ladder.wording import shorten
from runtime.wire import as_json
from studio import compute
from studio.accounts.models import User
from studio.datasets.library import check_name, save_dataset
from studio.datasets.models import DatasetVersion
from studio.refusals import Invalid, TooLarge
from studio.web.spreadsheets import BYTE_ORDER_MARK, csv_lines

PAGE = 1000


@contextmanager
def table_refusals() -> Iterator[None]:
    """Turns the runtime's refusals of a table into the studio's. It also serves as a decorator."""
    try:
        yield
    except TableTooLargeError as error:
        raise TooLarge(str(error)) from None
    except TableError as error:
        raise Invalid(str(error)) from None


@table_refusals()
def read_file(user: User, data: bytes, filename: str) -> Table:
    return compute.for_user(user.pk, partial(read_table, data, filename), reading_effort(data, filename))


def save_file(user: User, name: str, data: bytes, filename: str, base: int | None = None) -> DatasetVersion:
    check_name(name)
    table = read_file(user, data, filename)
    return save_dataset(user, name, table, f"Uploaded {shorten(filename)}. {table.note}".strip(), base)


def as_csv(version: DatasetVersion) -> Iterator[str]:
    yield BYTE_ORDER_MARK + csv_lines([version.columns])
    for case in _cases(version):
        yield csv_lines([[as_json(value) if isinstance(value, list | dict) else value for value in case.values()]])


def as_json_lines(version: DatasetVersion) -> Iterator[str]:
    return (as_json(case) + "\n" for case in _cases(version))


def _cases(version: DatasetVersion) -> Iterator[Case]:
    for offset in range(0, version.size, PAGE):
        yield from version.cases(offset, PAGE)
