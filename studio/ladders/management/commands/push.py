import os
import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from runtime.ladder import MAX_SOURCE_BYTES, NAME_PATTERN, read_ladder
from studio.command import StudioCommand
from studio.ladders.files import FILE_ENDINGS, files_in, is_text, read_source
from studio.ladders.labels import check_label
from studio.ladders.library import NAME_RULE
from studio.ladders.remote import chosen_studio
from studio.ladders.sync import MAX_LADDERS, NamedSource, Push
from studio.refusals import Invalid
from studio.terminal_text import printable


class Command(StudioCommand):
    help = "Save ladder files under their stems, all or none, here or at LADDER_STUDIO_URL."
    needs_database = False  # Only the local home does, and it prepares its own.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH", type=Path, help="a ladder file, or a folder of them")
        parser.add_argument("--label", help="point this label, such as prod, at each pushed version")

    def handle(self, *, paths: list[Path], label: str | None, **options: Any) -> None:
        studio = chosen_studio()
        if label is not None:
            check_label(label)
        files = _find_files(paths)
        pushed = studio.push(Push(ladders=[_read(file) for file in files], label=label))
        for file, ladder in zip(files, pushed.ladders, strict=True):
            for problem in ladder.problems:
                self.stderr.write(printable(f"{file}:{problem}"))
            outcome = ("saved" if ladder.changed else "unchanged") + (f", labelled {label}" if label else "")
            self.stdout.write(printable(f"{ladder.id}@v{ladder.version} {outcome}"))


def _find_files(paths: list[Path]) -> list[Path]:
    by_stem: dict[str, Path] = {}
    for path in paths:
        if not (files := files_in(path) if os.path.isdir(path) else [path]):  # noqa: PTH112 (it never raises)
            raise Invalid(printable(f"{path} has no ladder files. Their names end in {', '.join(FILE_ENDINGS)}."))
        for file in files:
            first = by_stem.setdefault(file.stem, file)
            if os.path.realpath(first) != os.path.realpath(file):
                raise Invalid(printable(f"{first} and {file} would both be saved as {file.stem}. Rename one."))
    if len(by_stem) > MAX_LADDERS:
        raise Invalid(f"One push may have {MAX_LADDERS:,} files, and this one has {len(by_stem):,}.")
    return list(by_stem.values())


def _read(file: Path) -> NamedSource:
    content = read_source(str(file))
    if not re.fullmatch(NAME_PATTERN, file.stem):
        raise Invalid(printable(f"{file}: error: This file's stem cannot be a ladder's name. {NAME_RULE}"))
    if len(content) > MAX_SOURCE_BYTES or not is_text(content):
        raise Invalid(printable(f"{file}:{read_ladder(content).errors[0]}"))
    return NamedSource(name=file.stem, source=content.decode())
