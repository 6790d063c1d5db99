"""How much a user stores, and their limit. It is measured when someone asks, so that commits pay nothing for it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import BigIntegerField, F, Func, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.dispatch import receiver

from studio.accounts.models import User
from studio.disk import MB
from studio.refusals import OverLimit
from studio.runs.models import ChunkStore, Event, Run, RunSize, SharedText
from studio.slates.limits import adding_files
from studio.slates.models import Revision, StoredFile

OTHER_USAGE: list[Callable[[User], int]] = []
"""The bytes that apps above this one store for a user. They add to it in their `ready`."""


class OctetLength(Func):
    function = "octet_length"
    output_field = BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="length(CAST(%(expressions)s AS BLOB))", **context)


def storage_limit_mb(user: User) -> int | None:
    return settings.STORAGE_LIMIT_MB if user.storage_limit_mb is None else user.storage_limit_mb


def check_storage(user: User) -> None:
    if (limit := storage_limit_mb(user)) is not None and (used := stored_bytes(user)) >= limit * MB:
        raise OverLimit(
            f"{user} stores {used / MB:,.1f} MB and has reached the storage limit of {limit:,} MB. Delete some runs, "
            "datasets, or ladders with large slates. An operator can raise the limit under Settings, Users."
        )


@receiver(adding_files)
def _check_room_for_files(user: User, **_: object) -> None:
    check_storage(user)


def stored_bytes(user: User) -> int:
    """The user's logs, inputs, datasets and slates with their history, without indexes or trace files."""
    return (
        _runs_bytes(user)
        + _sum(ChunkStore.objects.filter(user=user), F("size"))
        + _sum(StoredFile.objects.filter(user=user), OctetLength("content") + OctetLength("metatags"))
        + _sum(Revision.objects.filter(file__user=user), OctetLength("undo") + OctetLength("metatags"))
        + sum(usage(user) for usage in OTHER_USAGE)
    )


def _runs_bytes(user: User) -> int:
    """A log only grows, so only the events since it was last measured are read."""
    runs = Run.objects.filter(user=user).annotate(measured=Coalesce("size__last_seq", 0)).order_by()
    events = Event.objects.filter(seq__gt=OuterRef("measured"), seq__lte=OuterRef("last_seq"))
    at_start = (
        Coalesce(OctetLength("input__text"), 0)
        + Coalesce(OctetLength("origin__trace"), 0)
        + _bytes_of_run(SharedText.objects.all(), "text")
    )
    size = Coalesce("size__size", at_start, output_field=BigIntegerField()) + _bytes_of_run(events, "data")
    unchanged = _sum(runs.filter(measured=F("last_seq")), F("size__size"))
    grown = runs.exclude(measured=F("last_seq")).values_list("id", "last_seq", size)
    sizes = [RunSize(run_id=id, last_seq=last_seq, size=size) for id, last_seq, size in grown]
    if sizes:
        # The disk may be full, or a run just deleted. They are then measured again next time.
        with suppress(DatabaseError), transaction.atomic():
            RunSize.objects.bulk_create(
                sizes, batch_size=1000, update_conflicts=True, unique_fields=["run"], update_fields=["last_seq", "size"]
            )
    return unchanged + sum(each.size for each in sizes)


def _bytes_of_run(rows: QuerySet[Any], column: str) -> Coalesce:
    total = rows.filter(run=OuterRef("id")).values("run").annotate(total=Sum(OctetLength(column))).values("total")
    return Coalesce(Subquery(total), 0, output_field=BigIntegerField())


def _sum(rows: QuerySet[Any], size: Any) -> int:
    return int(rows.aggregate(total=Sum(size))["total"] or 0)
