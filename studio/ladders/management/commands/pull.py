import re
import shutil
import uuid
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from runtime.ladder import NAME_PATTERN
from runtime.ladder.wording import quote
from studio.command import StudioCommand
from studio.ladders.files import files_in, is_text, read_source
from studio.ladders.remote import chosen_studio
from studio.ladders.sync import PulledLadder, digest
from studio.refusals import Conflict, Invalid
from studio.terminal_text import printable


class Command(StudioCommand):
    help = "Write your saved ladders to files, from here or from LADDER_STUDIO_URL."
    needs_database = False  # Only the local home does, and it prepares its own.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="FOLDER", type=Path, help="it is created if need be")
        parser.add_argument("--force", action="store_true", help="also overwrite files whose text was never pushed")

    def handle(self, *, folder: Path, force: bool, **options: Any) -> None:
        ladders = chosen_studio().pull().ladders
        try:
            present = files_in(folder) if folder.exists() else []
            targets = {_file_for(ladder, folder, present): ladder for ladder in ladders}
            local = {file: read_source(str(file)) for file in targets if file.exists()}
            unpushed = [file for file, content in local.items() if not _was_pushed(content, targets[file])]
            if unpushed and not force:
                lines = [f"{file} has changes that were never pushed." for file in unpushed]
                lines.append("Nothing was written. Push them, move them away, or overwrite them with --force.")
                raise Conflict(printable("\n".join(lines)))
            sources = {file: ladder.source.encode() for file, ladder in targets.items()}
            changed = {file: source for file, source in sources.items() if local.get(file) != source}
            folder.mkdir(parents=True, exist_ok=True)
            _write_all(changed)
        except OSError as error:
            raise Invalid(printable(f"Cannot write to {folder}. {error.strerror}.")) from None
        for file, ladder in targets.items():
            self.stdout.write(printable(f"{file} v{ladder.version} {'written' if file in changed else 'unchanged'}"))
        if not targets:
            self.stderr.write("You have no ladders to pull. Unedited examples are left out.")


def _file_for(ladder: PulledLadder, folder: Path, present: list[Path]) -> Path:
    """The file that `push FOLDER` would save under this name, or else a new one."""
    if not re.fullmatch(NAME_PATTERN, ladder.name):
        raise Invalid(printable(f"The server sent {quote(ladder.name)}, which cannot be a ladder's name."))
    first, *others = [file for file in present if file.stem == ladder.name] or [folder / f"{ladder.name}.yaml"]
    if others:
        raise Invalid(printable(f"{first} and {others[0]} both have the name {ladder.name}. Rename one."))
    return first


def _was_pushed(content: bytes, ladder: PulledLadder) -> bool:
    return is_text(content) and digest(content.decode()) in ladder.digests


def _write_all(contents: dict[Path, bytes]) -> None:
    """No file is replaced until all are on disk, so a full disk leaves the folder as it was."""
    staged: dict[Path, Path] = {}
    try:
        for file, content in contents.items():
            target = file.resolve()  # A symbolic link stays one.
            draft = staged[target] = target.with_name(f".{uuid.uuid4().hex}.tmp")
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
        for target, draft in staged.items():
            draft.replace(target)
    finally:
        for draft in staged.values():
            draft.unlink(missing_ok=True)
