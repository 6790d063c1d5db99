"""Deleting runs with the chunks that only they used, even on a full disk, and giving the space back."""

import logging
from collections.abc import Callable
from functools import partial

from django.db import DatabaseError, OperationalError, connection, transaction
from django.db.models.functions import Coalesce, Now

from studio import disk
from studio.runs.models import Chunk, ChunkLink, Event, Run, RunInput, SharedText, Status
from studio.runs.storage import chunks

PARTLY_DELETED = "This run was partly deleted while the disk was full. Delete it again."
ROWS_AT_ONCE = 256
logger = logging.getLogger(__name__)

Choose = Callable[[], list[str]]
"""Locks the runs to delete, in the transaction that deletes them, and gives their ids. It may be called again."""


def delete_runs(choose: Choose) -> int:
    """How many were deleted. On a full disk that is only the first."""
    if (count := _unless_full(partial(_delete, choose))) is not None:
        return count
    with disk.using_reserve():
        delete_first = partial(_delete, lambda: choose()[:1])
        if (count := _unless_full(delete_first)) is None:
            disk.shrink()
            count = _delete_in_parts(choose)
        disk.shrink()
    return count


def reclaim_space(deleted: int, *, at_any_cost: bool = False) -> None:
    """After that many runs were deleted. Work that grows with all runs is done if they were a fair part of them."""
    if connection.in_atomic_block:
        return
    with disk.room_to_shrink():
        disk.shrink(at_any_cost=at_any_cost)
        try:
            if connection.vendor == "postgresql":
                if at_any_cost:
                    _vacuum_postgresql()
            elif at_any_cost or not Run.objects.order_by()[deleted * 100 :].exists():
                _merge_search_index()
                disk.shrink()
        except OperationalError as error:
            logger.warning("The space of deleted runs could not all be given back yet: %s", error)


def _unless_full(delete: Callable[[], int]) -> int | None:
    try:
        return delete()
    except DatabaseError as error:
        if disk.is_full(error):
            return None
        raise


@transaction.atomic
def _delete(choose: Choose) -> int:
    ids = choose()
    linked = chunks.linked_by(ChunkLink.objects.filter(run__in=ids))
    Run.objects.filter(id__in=ids).only("id").delete()
    chunks.release(linked)
    return len(ids)


def _delete_in_parts(choose: Choose) -> int:
    """For a run that is too large to delete in the space that is left. Each part makes room for the next."""
    with transaction.atomic():
        ids = choose()[:1]
        Run.objects.filter(id__in=ids).update(
            status=Status.FAILED, error=PARTLY_DELETED, ended_at=Coalesce("ended_at", Now())
        )
    for delete_some in (_delete_last_events, _delete_links):
        count, deleted = ROWS_AT_ONCE, None
        while count and deleted != 0:
            if (deleted := _unless_full(partial(delete_some, ids, count))) is None:
                count //= 4
            disk.shrink()
    return _delete(lambda: ids)


def _delete_last_events(ids: list[str], count: int) -> int:
    events = Event.objects.filter(run__in=ids)
    return events.filter(seq__in=events.order_by("-seq").values("seq")[:count]).delete()[0]


@transaction.atomic
def _delete_links(ids: list[str], count: int) -> int:
    links = ChunkLink.objects.filter(run__in=ids)
    links = links.filter(chunk__in=list(links.values_list("chunk", flat=True)[:count]))
    linked = chunks.linked_by(links)
    deleted, _ = links.delete()
    chunks.release(linked)
    return deleted


def _merge_search_index() -> None:
    """FTS5 records a deletion by adding to its index, and drops both entries when it merges them."""
    pages = -100  # A negative number begins a merge of the whole index, and a positive one continues it.
    with connection.cursor() as cursor:
        while True:
            before = connection.connection.total_changes
            cursor.execute("INSERT INTO runs_text (runs_text, rank) VALUES ('merge', %s)", [pages])
            if connection.connection.total_changes - before < 2:
                return
            pages = abs(pages)


def _vacuum_postgresql() -> None:
    tables = ", ".join(model._meta.db_table for model in (Run, RunInput, Event, Chunk, ChunkLink, SharedText))
    with connection.cursor() as cursor:
        cursor.execute(f"VACUUM {tables}")
