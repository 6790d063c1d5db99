"""Viewing and manually editing stored slates, merged with the files that the ladder declares."""

from collections.abc import Iterable, Iterator, Mapping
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
from studio.refusals import Conflict, Forbidden, Invalid, NotFound
from studio.slates.limits import adding_files, check_file_name, check_folder_size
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
    def is_added(self) -> bool:
        """It is in a shared folder, and has no `init` to go back to."""
        return self.folder.shared and not self.declared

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
        """The declared files in the ladder's order, each shared folder's added files, then those only stored."""
        rows = self._shown([*self.store.shared_store.rows(), *self.store.rows()])
        in_order = (
            (slate, name, file)
            for (slate, name), folder in self._folders.items()
            for file in folder.contents(slate, rows)
        )
        return [self._entry(path, rows.get(path)) for path in dict.fromkeys([*in_order, *rows])]

    @property
    def shared_folders(self) -> list[tuple[str, str]]:
        return [place for place, folder in self._folders.items() if folder.shared]

    def can_change(self, entry: EditableFile) -> bool:
        return self.store.for_folder(entry.folder).is_authors

    def entry(self, path: FilePath) -> EditableFile:
        row = self._shown(filter(None, [self.store.shared_store.row(path), self.store.row(path)])).get(path)
        if row is None and path not in self._declared:
            raise NotFound(f"{self.store.ladder_id} has no slate file {quote('/'.join(path))}.")
        return self._entry(path, row)

    def history(self, path: FilePath, *, before: int | None = None, limit: int) -> list[Snapshot]:
        """Newest first. What the author has taken out of a shared file is not for others to read."""
        if not self.can_change(entry := self.entry(path)):
            raise Forbidden(f"Only the author of {self.store.ladder_id} can see the history of a shared file.")
        row = self.store.for_folder(entry.folder).row(path)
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

    def put(self, slate: str, folder_name: str, contents: Mapping[str, str]) -> None:
        """Add files to a shared folder, or replace their content: all of them or none."""
        store, folder = self.store.shared_store, self._shared_folder(slate, folder_name)
        store.check_can_change()
        check_folder_size(folder.name, [len(content.encode()) for content in contents.values()])
        adding_files.send(SlateEditor, user=self.user)
        initial = folder.contents(slate, ())
        for name in (name for name in contents if name not in initial):
            check_file_name(name)
        with store.changing(slate, folder):
            stored = store.rows().filter(slate=slate, folder=folder.name, name__in=contents).select_for_update()
            rows, new, by = {row.name: row for row in stored}, [], Author(self.user.username)
            for name, content in contents.items():
                old = self._entry((slate, folder.name, name), row := rows.get(name)).file
                try:
                    file = set_by_hand(old, folder, "", content=content)
                except WriteRefusedError as error:
                    raise Invalid(f"{quote(name)} is too long. {error}") from None
                if row is None:
                    new.append(file)
                elif not row.modified or content != old.content:
                    record(row, old, file, Revision.Kind.EDIT, by)
            store.create(new, initial, by)

    def delete(self, path: FilePath) -> None:
        """Remove a file that was added to a shared folder, with its revisions."""
        entry = self.entry(path)
        with self.store.for_folder(entry.folder).changing(path[0], entry.folder):
            if not entry.is_added:
                why = "is declared by the ladder" if entry.declared else "is not in a shared folder"
                raise Invalid(f"{quote(path[2])} {why}, so it cannot be deleted. Reset it instead.")
            self.store.shared_store.rows().filter(slate=path[0], folder=path[1], name=path[2]).delete()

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
        self.store.for_folder(entry.folder).check_can_change()
        if entry.is_added:
            raise Invalid(
                f"The ladder does not declare {quote(path[2])}, so it has no initial content. Delete it instead."
            )
        if entry.file.modified:
            with self._changing(entry, base) as (row, current):
                record(row, current, entry.initial, Revision.Kind.RESET, Author(self.user.username))

    @transaction.atomic
    def reset_all(self) -> None:
        """Shared folders belong to no scope, and stay as they are."""
        for entry in self.entries():
            if not entry.folder.shared:
                self.reset(entry.file.path)

    def _shared_folder(self, slate: str, name: str) -> Folder:
        if (folder := self._folders.get((slate, name))) is None:
            raise NotFound(f"{self.store.ladder_id} has no slate folder {quote(f'{slate}/{name}')}.")
        if not folder.shared:
            raise Invalid(f'Only a shared folder takes new files. Give {quote(name)} "shared: true" in the ladder.')
        return folder

    def _shown(self, rows: Iterable[StoredFile]) -> dict[FilePath, StoredFile]:
        """Those that a run would read, and the user's own that the ladder has dropped. The last for a path wins."""
        shared = set(self.shared_folders)

        def is_shown(row: StoredFile) -> bool:
            if not row.shared:
                return row.path[:2] not in shared
            if row.path in self._declared:
                return row.path[:2] in shared
            return bool(row.modified) and (row.path[:2] in shared or row.user_id == self.user.pk)

        return {row.path: row for row in rows if is_shown(row)}

    @cached_property
    def _folders(self) -> dict[tuple[str, str], Folder]:
        slates = self.version.program.ladder.slates if self.version else []
        return {(slate.title, folder.name): folder for slate in slates for folder in slate.folders}

    @cached_property
    def _declared(self) -> dict[FilePath, tuple[SlateFile, Folder]]:
        if self.version is None:
            return {}
        files = declared_files(self.version.program.ladder)
        return {file.path: (file, self._folders[file.slate, file.folder]) for file in files}

    def _entry(self, path: FilePath, row: StoredFile | None) -> EditableFile:
        slate, folder_name, name = path
        known = self._folders.get((slate, folder_name))
        initial, folder = self._declared.get(path) or (
            SlateFile(slate=slate, folder=folder_name, file=name, content=""),
            known if known and known.shared else Folder(name=folder_name, shared=bool(row and row.shared)),
        )
        file = row.as_slate_file() if row and row.modified else initial
        return EditableFile(file, row.revision if row else 0, initial, folder, declared=path in self._declared)

    @contextmanager
    def _changing(self, entry: EditableFile, base: int | None) -> Iterator[tuple[StoredFile, SlateFile]]:
        store = self.store.for_folder(entry.folder)
        with store.changing(entry.file.slate, entry.folder), store.locked(entry.initial) as (row, current):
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
