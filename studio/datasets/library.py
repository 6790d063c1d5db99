"""A user's datasets: finding, saving and deleting them."""

import re
from contextlib import suppress

from django.db import transaction
from django.db.models import OuterRef, QuerySet, RestrictedError, Subquery

from runtime.experiments.tables import Table
from runtime.ladder.ids import NAME_PATTERN
from runtime.ladder.wording import quote, suggest
from studio.accounts.models import User
from studio.datasets import blocks
from studio.datasets.models import Dataset, DatasetVersion
from studio.refusals import Conflict, Invalid, NotFound
from studio.runs.storage.usage import check_storage

_REFERENCE = re.compile(rf"(?P<name>{NAME_PATTERN})(?:@v(?P<number>[1-9][0-9]{{0,8}}))?")


def latest_versions(user: User) -> QuerySet[DatasetVersion]:
    """One for each of the user's datasets, the last changed first."""
    latest = Subquery(DatasetVersion.objects.filter(dataset=OuterRef("pk")).values("pk")[:1])
    return DatasetVersion.objects.filter(pk__in=user.datasets.values(latest=latest)).order_by("-created_at", "-pk")


def find_dataset(user: User, reference: str) -> DatasetVersion:
    """The latest version for `name`, and that one for `name@v3`."""
    match = _REFERENCE.fullmatch(reference.strip())
    versions = DatasetVersion.objects.filter(dataset__owner=user)
    if not match or not (latest := versions.filter(dataset__name=match["name"]).first()):
        raise _no_such_dataset(user, match["name"] if match else reference)
    if not match["number"]:
        return latest
    if version := versions.filter(dataset=latest.dataset_id, number=int(match["number"])).first():
        return version
    raise NotFound(f"The dataset {quote(latest.name)} has no version {match['number']}. The latest is {latest}.")


def save_dataset(user: User, name: str, table: Table, note: str = "", base: int | None = None) -> DatasetVersion:
    """Make the table the dataset's next version, unless the latest already holds exactly that.

    `base` is the version that it replaces, or 0 for a new dataset.
    """
    check_name(name)
    lines = blocks.as_lines(table.columns, table.cases)
    with transaction.atomic():
        dataset, _ = Dataset.objects.select_for_update().get_or_create(owner=user, name=name)
        latest = dataset.versions.first()
        if latest and (latest.columns, latest.size) == (table.columns, len(lines)) and list(latest.lines()) == lines:
            return latest
        check_base(name, latest.number if latest else 0, base)
        check_storage(user)
        number = latest.number + 1 if latest else 1
        version = dataset.versions.create(
            owner=user, name=name, number=number, columns=table.columns, size=len(lines), note=note
        )
        blocks.write(version, lines)
    return version


def save_unnamed(user: User, label: str, table: Table) -> DatasetVersion:
    """A table that is in no list and has no address. Whoever points at it calls `delete_if_unused` afterwards."""
    check_storage(user)
    lines = blocks.as_lines(table.columns, table.cases)
    with transaction.atomic():
        version = user.dataset_versions.create(name=label, number=1, columns=table.columns, size=len(lines))
        blocks.write(version, lines)
    return version


@transaction.atomic
def delete_dataset(user: User, name: str) -> None:
    """The versions that an experiment ran on stay for as long as it does."""
    dataset = lock_dataset(user, name)
    for version in dataset.versions.all():
        with suppress(RestrictedError):
            version.delete()
    dataset.delete()
    blocks.delete_unplaced(user.pk)


@transaction.atomic
def delete_if_unused(version: DatasetVersion) -> None:
    """Delete a version that belongs to no dataset and that nothing points at."""
    with suppress(RestrictedError):
        DatasetVersion.objects.filter(pk=version.pk, dataset=None).delete()
        blocks.delete_unplaced(version.owner_id)


def lock_dataset(user: User, name: str) -> Dataset:
    if dataset := user.datasets.select_for_update().filter(name=name).first():
        return dataset
    raise _no_such_dataset(user, name)


def check_base(name: str, latest: int, base: int | None) -> None:
    if base is None or base == latest:
        return
    if base == 0:
        raise Conflict(
            f"You already have a dataset named {quote(name)}. Choose another name, or change that one from its page.",
            version=latest,
        )
    state = f"is now at version {latest}" if latest else "has been deleted"
    raise Conflict(
        f"This change was made to version {base} of {quote(name)}, which {state}. Load it again before you change it.",
        version=latest,
    )


def check_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise Invalid(
            f"{quote(name)} cannot be a dataset's name. A name starts with a letter or digit and holds up to 100 "
            "letters, digits, dots, hyphens and underscores."
        )


def _no_such_dataset(user: User, name: str) -> NotFound:
    names = user.datasets.order_by("name").values_list("name", flat=True)
    return NotFound(f"You have no dataset named {quote(name)}.{suggest(name, names)}")
