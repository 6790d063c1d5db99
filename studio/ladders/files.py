"""A ladder in a file, for the commands that check, run, push or pull one."""

import os
from pathlib import Path

from runtime.events import Program
from runtime.ladder import MAX_SOURCE_BYTES, LadderId, read_ladder
from studio.ladders.library import maxima
from studio.refusals import Invalid
from studio.terminal_text import printable

FILE_LADDER = "file:"
"""Such a ladder's id is this prefix followed by the file's absolute path."""
FILE_ENDINGS = (".yaml", ".yml", ".ladr", ".json")


def names_a_file(name: str, folder: Path = Path()) -> bool:
    """Otherwise it is a saved ladder's id. A file wins over an id of the same spelling."""
    try:
        LadderId.parse(name)
    except ValueError:
        return True
    return name.endswith(FILE_ENDINGS) or (folder / name).is_file()


def read_source(name: str, limit: int = MAX_SOURCE_BYTES) -> bytes:
    try:
        with Path(name).open("rb") as file:
            return file.read(limit + 1)  # One byte too many is enough to be refused, however large it is.
    except OSError as error:
        raise Invalid(printable(f"{name}: error: Cannot read this file. {error.strerror}.")) from None


def read_program(name: str) -> Program:
    """Refuses with every error, in the form that `validate` prints."""
    source = read_source(name)
    reading = read_ladder(source, maxima())
    if reading.ladder is None:
        raise Invalid(printable("\n".join(f"{name}:{problem}" for problem in reading.errors)))
    return Program(id=f"{FILE_LADDER}{Path(name).absolute()}", source=source.decode("utf-8-sig"), ladder=reading.ladder)


def files_in(folder: Path) -> list[Path]:
    """The ladder files in a folder and its subfolders, hidden ones aside."""

    def refuse(error: OSError) -> None:
        raise Invalid(printable(f"{error.filename}: error: Cannot read this folder. {error.strerror}."))

    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name.endswith(FILE_ENDINGS) and not name.startswith(".")]
    return sorted(found)


def is_text(content: bytes) -> bool:
    try:
        return "\0" not in content.decode()
    except UnicodeDecodeError:
        return False
