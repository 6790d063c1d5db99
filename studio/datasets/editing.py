"""Changes to a dataset's cases. Each makes a version, and is refused if `base` is given and is not the latest."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Sum

from runtime.experiments.cases import Case, check_size, check_values
from runtime.ladder.wording import quote, suggest
from studio.accounts.models import User
from studio.datasets import blocks
from studio.datasets.files import table_refusals
from studio.datasets.library import check_base, lock_dataset
from studio.datasets.models import DatasetVersion
from studio.refusals import Invalid, NotFound
from studio.runs.storage.usage import check_storage


@transaction.atomic
def add_cases(user: User, name: str, cases: Sequence[Case], base: int | None = None, note: str = "") -> DatasetVersion:
    """At the end. A column that a case leaves out is null in it."""
    latest = _locked_latest(user, name, base)
    check_storage(user)
    first, last = latest.size + 1, latest.size + len(cases)
    note = note or (f"Added case {first:,}." if first == last else f"Added cases {first:,} to {last:,}.")
    return _next_version(latest, latest.size, latest.size, _lines(latest, cases), note)


@transaction.atomic
def edit_case(user: User, name: str, number: int, changes: Case, base: int) -> DatasetVersion:
    latest = _locked_latest(user, name, base)
    lines = _lines(latest, [find_case(latest, number) | changes])
    if lines == list(latest.lines(number - 1, 1)):
        return latest
    check_storage(user)
    return _next_version(latest, number - 1, number, lines, f"Edited case {number:,}.")


@transaction.atomic
def remove_case(user: User, name: str, number: int, base: int) -> DatasetVersion:
    """The cases after it move up by one."""
    latest = _locked_latest(user, name, base)
    find_case(latest, number)
    if latest.size == 1:
        raise Invalid("A dataset needs at least one case. Edit this one, or delete the dataset.")
    check_storage(user)
    return _next_version(latest, number - 1, number, [], f"Removed case {number:,}.")


def find_case(version: DatasetVersion, number: int) -> Case:
    if case := version.cases_numbered([number]).get(number):
        return case
    raise NotFound(f"There is no case {number:,} in {version}, whose last is {version.size:,}.")


def _locked_latest(user: User, name: str, base: int | None) -> DatasetVersion:
    latest = lock_dataset(user, name).versions.latest("number")
    check_base(name, latest.number, base)
    return latest


@table_refusals()
def _lines(version: DatasetVersion, cases: Sequence[Case]) -> list[str]:
    check_size(len(cases), len(version.columns))
    for case in cases:
        if unknown := [column for column in case if column not in version.columns]:
            raise Invalid(f"The dataset has no column {quote(unknown[0])}.{suggest(unknown[0], version.columns)}")
        if all(value in (None, "") for value in case.values()):
            raise Invalid("A case needs a value in at least one column.")
        check_values(case.values(), "The case")
    return blocks.as_lines(version.columns, cases)


@table_refusals()
def _next_version(latest: DatasetVersion, start: int, stop: int, lines: list[str], note: str) -> DatasetVersion:
    version = DatasetVersion.objects.create(
        owner_id=latest.owner_id,
        dataset_id=latest.dataset_id,
        name=latest.name,
        number=latest.number + 1,
        columns=latest.columns,
        size=latest.size - (stop - start) + len(lines),
        note=note,
    )
    blocks.splice(version, latest, start, stop, lines)
    if lines:
        stored = version.placements.aggregate(total=Sum("block__size"))["total"]
        check_size(version.size, len(version.columns), stored)
    return version
