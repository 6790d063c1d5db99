"""Where slates live between runs. Every change locks the file's row and leaves a revision."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import JsonValue

from runtime.engine.slates.files import WriteRefusedError, apply_patch, make_patch, set_by_hand, size_of
from runtime.events import Patch, Program, SlateEdit, SlateFile
from runtime.ladder import Folder
from studio.ladders.files import FILE_LADDER
from studio.ladders.models import Ladder
from studio.refusals import Conflict, Forbidden, Invalid, NotFound
from studio.slates.limits import check_folder_size
from studio.slates.models import Revision, StoredFile

FilePath = tuple[str, str, str]
"""A slate's title, a folder's name and a file's name."""
Metatags = dict[str, JsonValue]

MAX_COPIED_METATAGS = 500
"""In characters of JSON."""


@dataclass(frozen=True, slots=True)
class Author:
    """A person, a node of a run, or a person in a paused run."""

    user_name: str | None = None
    run_id: str | None = None
    step_id: str | None = None
    node_number: int | None = None
    loop_index: int | None = None


@dataclass(slots=True)
class CopyHistory:
    """What a run's copy of one file has held.

    Times alone cannot tell what a run has seen: a fork, a replay or an import has a copy that another run read,
    perhaps from another user's files or on another machine.
    """

    read_at: datetime
    changes: int = 0
    """How many writes and kept edits the run's log has for the file."""
    _digests: set[bytes] = field(default_factory=set)

    def add(self, file: SlateFile) -> None:
        self._digests.add(self._digest(file.content, file.metatags))

    def has_held(self, content: str, metatags: dict[str, JsonValue]) -> bool:
        return self._digest(content, metatags) in self._digests

    @staticmethod
    def _digest(content: str, metatags: dict[str, JsonValue]) -> bytes:
        return hashlib.sha256(json.dumps([content, metatags], sort_keys=True).encode()).digest()


@dataclass(frozen=True)
class SlateStore:
    """One user's stored slates for one ladder and scope, or the ladder's shared folders."""

    user_id: int
    ladder_id: str
    scope: str
    program: Program | None = field(default=None, compare=False)
    """In a run, the ladder as the log has it. It may have been renamed since."""
    shared: bool = False
    """It is the shared folders, as that user may read them. Their rows belong to the ladder's author."""

    @cached_property
    def shared_store(self) -> "SlateStore":
        return SlateStore(self.user_id, self.ladder_id, "", self.program, shared=True)

    @property
    def is_authors(self) -> bool:
        """A ladder from a file counts as the user's own."""
        return self._owner_id == self.user_id

    def for_folder(self, folder: Folder) -> "SlateStore":
        return self.shared_store if folder.shared else self

    def check_can_change(self) -> None:
        if not self.is_authors:
            raise Forbidden(f"Only the author of {self.ladder_id} can change the files in its shared folders.")

    def files(self) -> list[SlateFile]:
        """The files that someone has written since they were last reset."""
        return [row.as_slate_file() for row in self.rows().exclude(modified=None)]

    def files_for(
        self, program: Program, read: Callable[["SlateStore"], list[SlateFile]] | None = None
    ) -> list[SlateFile]:
        """What a run of that version starts from: each folder's files, from the store that the folder belongs to."""
        read = read or SlateStore.files
        shared = {(slate.title, each.name) for slate in program.ladder.slates for each in slate.folders if each.shared}
        own = [file for file in read(self) if file.path[:2] not in shared]
        return own + [file for file in read(self.shared_store) if file.path[:2] in shared] if shared else own

    def keep(self, initial: SlateFile, folder: Folder, edit: SlateEdit, by: Author, copy: CopyHistory) -> None:
        """Store an edit made in a paused run, unless that would overwrite a change which the run has not seen."""
        with self.changing(initial.slate, folder), self.locked(initial) as (row, current):
            if not row.modified and not folder.file(initial.file):
                raise Conflict(f"The stored {initial.file} has been deleted. Apply the edit to this run only.")
            if _has_unseen_change(row, by.run_id, copy):
                raise Conflict(
                    f"The stored {initial.file} has changed since this run's copy was read, and keeping your edit "
                    "would overwrite that. Apply the edit to this run only, and change the stored file under Slates."
                )
            try:
                edited = set_by_hand(current, folder, "", content=edit.content, metatag=edit.metatag, value=edit.value)
            except WriteRefusedError as error:
                raise Invalid(str(error)) from None
            record(row, current, edited, Revision.Kind.EDIT, by)

    def create(self, files: Iterable[SlateFile], initial: dict[str, str], by: Author) -> None:
        """Store files that have no row yet, in a few queries. `initial` has the content of those that had one."""
        now, ladder = timezone.now(), self._locked_ladder()
        same: dict[str, object] = {
            "user_id": self._owner_id,
            "ladder": ladder,
            "ladder_key": str(ladder or self.ladder_id),
        }
        same |= {"scope": self.scope, "shared": self.shared, "created": now, "modified": now, "revision": 1}
        rows = StoredFile.objects.bulk_create(
            StoredFile(
                address=self._address(file.path),
                slate=file.slate,
                folder=file.folder,
                name=file.file,
                content=file.content,
                size=size_of(file),
                **same,
            )
            for file in files
        )
        Revision.objects.bulk_create(
            new_revision(row.pk, 1, Revision.Kind.EDIT, [initial.get(row.name, "")], {}, by, now) for row in rows
        )

    @contextmanager
    def changing(self, slate: str, folder: Folder) -> Iterator[None]:
        """A person's changes to a folder, all or none. A shared one takes only its author's, and within its limits."""
        self.check_can_change()
        with transaction.atomic():
            if not self.shared:
                yield
                return
            self._locked_ladder()  # One change at a time, so that two cannot pass a limit together.
            before = self._sizes(slate, folder)
            yield
            check_folder_size(folder.name, self._sizes(slate, folder), before)

    def _sizes(self, slate: str, folder: Folder) -> list[int]:
        stored = self.rows().filter(slate=slate, folder=folder.name).exclude(modified=None).values_list("name", "size")
        return list(({file.name: len(file.init.encode()) for file in folder.files} | dict(stored)).values())

    def rows(self) -> QuerySet[StoredFile]:
        rows = self._readable().filter(user_id=self._owner_id, scope=self.scope, shared=self.shared)
        return rows.filter(ladder=self._ladder) if self._ladder else rows.filter(ladder_key=self.ladder_id)

    def row(self, path: FilePath, *, lock: bool = False) -> StoredFile | None:
        rows = self._readable().select_for_update() if lock else self._readable()
        return rows.filter(address=self._address(path)).first()

    @contextmanager
    def locked(self, initial: SlateFile) -> Iterator[tuple[StoredFile, SlateFile]]:
        """The file's row, made if need be, and what the file now holds. An exception undoes everything."""
        with transaction.atomic():
            row, _ = StoredFile.objects.select_for_update().get_or_create(
                address=self._address(initial.path),
                defaults={
                    "user_id": self._owner_id,
                    "shared": self.shared,
                    # These two are called only if the row is new.
                    "ladder_key": lambda: str(self._locked_ladder() or self.ladder_id),
                    "ladder": self._locked_ladder,  # type: ignore[misc]
                    "scope": self.scope,
                    "slate": initial.slate,
                    "folder": initial.folder,
                    "name": initial.file,
                },
            )
            yield row, row.as_slate_file() if row.modified else initial

    def _address(self, path: FilePath) -> str:
        key = self._ladder.slate_key if self._ladder else self.ladder_id
        scope = None if self.shared else self.scope
        return hashlib.sha256(json.dumps([self._owner_id, key, scope, *path]).encode()).hexdigest()

    def _readable(self) -> QuerySet[StoredFile]:
        """An imported log can name any ladder, so having a run of one does not open its shared folders."""
        is_open = self.is_authors or (self._ladder and self._ladder.shared)
        return StoredFile.objects.all() if is_open else StoredFile.objects.none()

    @property
    def _owner_id(self) -> int:
        return self._ladder.owner_id if self.shared and self._ladder else self.user_id

    @cached_property
    def _ladder(self) -> Ladder | None:
        return None if self.ladder_id.startswith(FILE_LADDER) else Ladder.objects.for_id(self.ladder_id, self.program)

    def _locked_ladder(self) -> Ladder | None:
        if self.ladder_id.startswith(FILE_LADDER):
            return None
        # The lock keeps the ladder from being deleted or renamed before the new row that points at it is committed.
        ladders = Ladder.objects.select_for_update(of=["self"], no_key=True)
        if self._ladder and (ladder := ladders.filter(pk=self._ladder.pk).first()):
            return ladder
        raise NotFound(f"{self.ladder_id} has been deleted, and its stored slates with it.")


def _has_unseen_change(row: StoredFile, run_id: str | None, copy: CopyHistory) -> bool:
    """Undo the run's own latest revisions. What is left must be something that its copy has held."""
    content, metatags = row.content, row.metatags
    for undone, revision in enumerate(row.revisions.iterator()):
        metatags = unpack_metatags(revision.metatags, metatags)
        if revision.kind == Revision.Kind.RESET:
            return revision.created_at > copy.read_at
        # A run that was restored from an early export has revisions under its id that are not in its log.
        if revision.run_id != run_id or undone >= copy.changes:
            return not copy.has_held(content, metatags)
        content = apply_patch(content, revision.undo)
    return False


def record(row: StoredFile, old: SlateFile, new: SlateFile, kind: Revision.Kind, by: Author) -> None:
    """Change a locked row from `old` to `new`, as one more revision."""
    now = timezone.now()
    # After a reset the history goes on from what the row holds, even if the ladder's `init` has changed since.
    before = row.content if row.revision else old.content
    repack_revision(row.pk, row.revision, pack_metatags(row.metatags, new.metatags))
    row.content, row.metatags, row.revision = new.content, new.metatags, row.revision + 1
    row.created, row.modified = (None, None) if kind == Revision.Kind.RESET else (row.created or now, now)
    row.size = size_of(new) if row.shared else 0
    row.save(update_fields=["size", "content", "metatags", "revision", "created", "modified"])
    new_revision(row.pk, row.revision, kind, make_patch(new.content, before), new.metatags, by, now).save()


def pack_metatags(metatags: Metatags, later: Metatags) -> Metatags | Patch:
    """A revision's metatags as they are stored, given the next revision's: themselves if small, or else a patch."""
    text = json.dumps(metatags, ensure_ascii=False)
    return metatags if len(text) <= MAX_COPIED_METATAGS else make_patch(json.dumps(later, ensure_ascii=False), text)


def unpack_metatags(packed: Metatags | Patch, later: Metatags) -> Metatags:
    if isinstance(packed, dict):
        return packed
    metatags: Metatags = json.loads(apply_patch(json.dumps(later, ensure_ascii=False), packed))
    return metatags


def repack_revision(file_id: int, number: int, packed: Metatags | Patch) -> None:
    """For the revision that was the newest, and so holds a copy."""
    if not isinstance(packed, dict):
        Revision.objects.filter(file_id=file_id, number=number).update(metatags=packed)


def new_revision(
    file_id: int,
    number: int,
    kind: Revision.Kind,
    undo: Patch,
    metatags: Metatags | Patch,
    by: Author,
    at: datetime,
) -> Revision:
    return Revision(
        file_id=file_id,
        number=number,
        kind=kind,
        undo=undo,
        metatags=metatags,
        user_name=by.user_name or "",
        run_id=by.run_id or "",
        step_id=by.step_id or "",
        node_number=by.node_number,
        loop_index=by.loop_index,
        created_at=at,
    )
