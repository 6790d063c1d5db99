"""Viewing and manually editing stored slates, merged with the files that the ladder declares."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, QuerySet
from pydantic import JsonValue

from runtime.engine.slates.files import WriteRefusedError, apply_patch, count_tokens, declared_files, set_by_hand
from runtime.events import SlateFile
from runtime.ladder import Folder, Metatag
from runtime.ladder.wording import quote
from runtime.wire import as_text
from studio.accounts.models import User
from studio.ladders.files import FILE_LADDER
from studio.ladders.library import find_version
from studio.ladders.models import LadderVersion
from studio.refusals import Conflict, Invalid, NotFound
from studio.slates.models import MAX_SCOPE_LENGTH, Revision, StoredFile
from studio.slates.store import Author, FilePath, Metatags, SlateStore, record, unpack_metatags

REVISIONS_PER_QUERY = 100


@dataclass(frozen=True)
class EditableFile:
    """A file that the ladder declares, or that is stored, or both."""

    file: SlateFile
    revision: int
    """0 until its first change."""
    initial: SlateFile
    folder: Folder
    declared: bool

    @property
    def tokens(self) -> int:
        return count_tokens(self.file.content)

    @property
    def declared_metatags(self) -> list[Metatag]:
        own = self.folder.file(self.file.file)
        return list({each.name: each for each in (*self.folder.metatags, *(own.metatags if own else []))}.values())

    @property
    def undeclared_metatags(self) -> dict[str, str]:
        stored = self.file.metatags.items()
        return {name: as_text(value) for name, value in stored if not self.folder.metatag(self.file.file, name)}


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A revision, with the file's content after it and before it."""

    revision: Revision
    content: str
    before: str
    metatags: Metatags


def slate_stores(user: User) -> QuerySet[StoredFile, dict[str, Any]]:
    """Each ladder and scope that the user has stored anything for, the last changed first."""
    stores = user.stored_files.values("ladder_key", "scope")
    totals = stores.annotate(files=Count("id", distinct=True), changed_at=Max("revisions__created_at"))
    return totals.order_by("-changed_at")  # type: ignore[return-value]


@dataclass(frozen=True)
class SlateEditor:
    """Reads and edits one slate store on behalf of its user."""

    user: User
    store: SlateStore
    version: LadderVersion | None
    """The latest version. None if the ladder was run from a file or is no longer shared; the user keeps the files."""

    @classmethod
    def open(cls, user: User, ladder_id: str, scope: str) -> "SlateEditor":
        if len(scope) > MAX_SCOPE_LENGTH or "\0" in scope + ladder_id:
            raise Invalid(f"A scope may have up to {MAX_SCOPE_LENGTH} characters. A scope or id cannot contain NUL.")
        try:
            if ladder_id.startswith(FILE_LADDER):
                raise NotFound(f"You have no stored slates for {quote(ladder_id)}.")
            ladder = find_version(user, ladder_id).ladder
        except NotFound:
            if not user.stored_files.filter(ladder_key=ladder_id).exists():
                raise
            return cls(user, SlateStore(user.pk, ladder_id, scope), None)
        return cls(user, SlateStore(user.pk, ladder.ladder_id, scope), ladder.versions.first())

    def entries(self) -> list[EditableFile]:
        """The declared files in the ladder's order, then those that are only stored."""
        rows = {row.path: row for row in self.store.rows()}
        return [self._entry(path, rows.get(path)) for path in {**self._declared, **rows}]

    def entry(self, path: FilePath) -> EditableFile:
        row = self.store.row(path)
        if row is None and path not in self._declared:
            raise NotFound(f"{self.store.ladder_id} has no slate file {quote('/'.join(path))}.")
        return self._entry(path, row)

    def history(self, path: FilePath, *, before: int | None = None, limit: int) -> list[Snapshot]:
        """Newest first."""
        self.entry(path)
        row = self.store.row(path)
        snapshots = _snapshots(row) if row else ()
        return list(islice((each for each in snapshots if before is None or each.revision.number < before), limit))

    def edit(self, path: FilePath, base: int, content: str | None, metatags: Mapping[str, JsonValue]) -> None:
        """Change the content, if given, and the metatags named. A metatag given as None is removed."""
        entry = self.entry(path)
        with self._changing(entry, base) as (row, current):
            edited = _with_content(current, entry, content)
            for name, value in metatags.items():
                if value is None:
                    kept = {key: each for key, each in edited.metatags.items() if key != name}
                    edited = edited.model_copy(update={"metatags": kept})
                else:
                    edited = set_by_hand(edited, entry.folder, "", metatag=name, value=value)
            self._record(row, current, edited, Revision.Kind.EDIT)

    def restore(self, path: FilePath, base: int, number: int) -> None:
        """Bring back a revision's content and metatags, as a new revision."""
        entry = self.entry(path)
        with self._changing(entry, base) as (row, current):
            if not (snapshot := next((each for each in _snapshots(row) if each.revision.number == number), None)):
                raise NotFound(f"{entry.file.file} has no revision {number}.")
            restored = _with_content(current, entry, snapshot.content)
            restored = restored.model_copy(update={"metatags": snapshot.metatags})
            self._record(row, current, restored, Revision.Kind.RESTORE)

    def reset(self, path: FilePath, base: int | None = None) -> None:
        """Make the file follow the ladder's `init` again. Its revisions stay."""
        entry = self.entry(path)
        if entry.file.modified:
            with self._changing(entry, base) as (row, current):
                record(row, current, entry.initial, Revision.Kind.RESET, Author(self.user.username))

    @transaction.atomic
    def reset_all(self) -> None:
        for entry in self.entries():
            self.reset(entry.file.path)

    @cached_property
    def _declared(self) -> dict[FilePath, tuple[SlateFile, Folder]]:
        if self.version is None:
            return {}
        ladder = self.version.program.ladder
        folders = {(slate.title, folder.name): folder for slate in ladder.slates for folder in slate.folders}
        return {file.path: (file, folders[file.slate, file.folder]) for file in declared_files(ladder)}

    def _entry(self, path: FilePath, row: StoredFile | None) -> EditableFile:
        slate, folder_name, name = path
        initial, folder = self._declared.get(path) or (
            SlateFile(slate=slate, folder=folder_name, file=name, content=""),
            Folder(name=folder_name),
        )
        file = row.as_slate_file() if row and row.modified else initial
        return EditableFile(file, row.revision if row else 0, initial, folder, declared=path in self._declared)

    @contextmanager
    def _changing(self, entry: EditableFile, base: int | None) -> Iterator[tuple[StoredFile, SlateFile]]:
        with self.store.locked(entry.initial) as (row, current):
            if base not in (None, row.revision):
                raise Conflict(
                    f"{entry.file.file} has changed since you read it: it is at revision {row.revision}, not {base}. "
                    "Review its current content, then try again.",
                    revision=row.revision,
                )
            try:
                yield row, current
            except WriteRefusedError as error:
                raise Invalid(str(error)) from None
            if not row.revision:  # Nothing changed, so the row that was made to be locked is not needed.
                row.delete()

    def _record(self, row: StoredFile, old: SlateFile, new: SlateFile, kind: Revision.Kind) -> None:
        if (old.content, old.metatags) != (new.content, new.metatags):
            record(row, old, new, kind, Author(self.user.username))


def _with_content(file: SlateFile, entry: EditableFile, content: str | None) -> SlateFile:
    """Content that is not changing is not checked, as the limit may have been lowered since it was written."""
    return file if content in (None, file.content) else set_by_hand(file, entry.folder, "", content=content)


def _snapshots(row: StoredFile) -> Iterator[Snapshot]:
    content, metatags = row.content, row.metatags
    for newest in range(row.revision, 0, -REVISIONS_PER_QUERY):
        for revision in row.revisions.filter(number__lte=newest)[:REVISIONS_PER_QUERY]:
            before = apply_patch(content, revision.undo)
            metatags = unpack_metatags(revision.metatags, metatags)
            yield Snapshot(revision, content, before, metatags)
            content = before
