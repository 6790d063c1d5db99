"""Repeating a run's writes on a stored file, with any slow part outside the transaction that stores them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from django.utils import timezone

from runtime.engine.slates.files import apply_patch, changed, make_patch, write_all, write_effort
from runtime.events import Operation, Patch, SlateFile
from runtime.ladder import Folder
from studio import compute
from studio.refusals import NotFound
from studio.slates.models import Revision, StoredFile
from studio.slates.store import Author, Metatags, SlateStore, new_revision, pack_metatags, repack_revision

QUICK_MICROSECONDS = 5_000
"""What may be computed inside a transaction."""
SMALL_CHARACTERS = 50_000


class NotPreparedError(Exception):
    """The writes need `prepare`: they are slow, or the file has changed since they were prepared."""


class _Applied(NamedTuple):
    undo: Patch
    earlier_metatags: Metatags | Patch
    """Those of the revision before, packed."""
    by: Author


class _Result(NamedTuple):
    base: StoredFile | None
    """The row as it was read."""
    file: SlateFile
    applied: list[_Applied]


@dataclass(slots=True)
class FileWrites:
    """One commit's writes to one file. Those that are refused are left out, and so are all if the ladder is deleted."""

    store: SlateStore
    initial: SlateFile
    folder: Folder
    likely_length: int = 0
    """That of the run's copy. It saves reading a large file in a transaction only to find that it is large."""
    writes: list[tuple[Operation, Author]] = field(default_factory=list)
    _prepared: _Result | None = None

    def read(self) -> StoredFile | None:
        return self.store.row(self.initial.path)

    def prepare(self, row: StoredFile | None, cancelled: Callable[[], bool] = lambda: False) -> None:
        """Compute the writes on what `read` returned. It blocks the calling thread, and does not use the database."""
        self._prepared = self._compute(row, cancelled)

    def apply(self) -> None:
        """Store the writes, in the caller's transaction."""
        result = self._prepared
        if result is None:
            if self.likely_length > SMALL_CHARACTERS:
                raise NotPreparedError
            row = self.store.row(self.initial.path, lock=True)
            if self._effort(self._file_in(row)) > QUICK_MICROSECONDS:
                raise NotPreparedError
            result = self._compute(row)
        if not result.applied:
            return
        if result.base:
            _save(result, result.base.pk, result.base.revision)
        else:
            with suppress(NotFound), self.store.locked(self.initial) as (created, _):
                _save(result, created.pk, 0)

    def _file_in(self, row: StoredFile | None) -> SlateFile:
        return row.as_slate_file() if row and row.modified else self.initial

    def _effort(self, file: SlateFile) -> float:
        return write_effort(file, [operation for operation, _ in self.writes])

    def _compute(self, row: StoredFile | None, cancelled: Callable[[], bool] = lambda: False) -> _Result:
        file, applied = self._file_in(row), list[_Applied]()
        earlier = row.metatags if row else {}
        work = partial(write_all, file, self.folder, [operation for operation, _ in self.writes])
        results = compute.for_user(self.store.user_id, work, self._effort(file), cancelled)
        for (operation, by), written in zip(self.writes, results, strict=True):
            if written.refusal:
                continue
            content = apply_patch(file.content, written.patch or [])
            file = changed(file, "", content=content, metatag=operation.metatag, value=written.value)
            undo = written.undo or []
            if row and row.revision and not row.modified and not applied:
                # After a reset the history goes on from what the row holds, even if the ladder's `init` has changed.
                undo = make_patch(file.content, row.content)
            applied.append(_Applied(undo, pack_metatags(earlier, file.metatags), by))
            earlier = file.metatags
        return _Result(row, file, applied)


def _save(result: _Result, file_id: int, revision: int) -> None:
    now = timezone.now()
    if not StoredFile.objects.filter(pk=file_id, revision=revision).update(
        content=result.file.content,
        metatags=result.file.metatags,
        revision=revision + len(result.applied),
        created=(result.base and result.base.created) or now,
        modified=now,
    ):
        raise NotPreparedError
    previous, *packed = [*(each.earlier_metatags for each in result.applied), result.file.metatags]
    repack_revision(file_id, revision, previous)
    revisions = [
        new_revision(file_id, number, Revision.Kind.WRITE, each.undo, metatags, each.by, now)
        for number, (each, metatags) in enumerate(zip(result.applied, packed, strict=True), revision + 1)
    ]
    # One at a time if they may be large, since a statement is put together without letting go of the GIL.
    is_large = len(result.file.content) > SMALL_CHARACTERS or result.file.metatags
    Revision.objects.bulk_create(revisions, batch_size=1 if is_large else None)
