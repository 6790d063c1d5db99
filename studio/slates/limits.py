"""What a shared folder takes: how many files, how large, and under which names."""

import unicodedata
from collections.abc import Sequence

from django.dispatch import Signal

from runtime.ladder.wording import quote
from studio.refusals import Invalid

MAX_FOLDER_FILES = 1000
MAX_FOLDER_BYTES = 16 * 2**20
MAX_NAME_LENGTH = 200

adding_files = Signal()
"""Sent with `user` before files are put in a shared folder. A receiver refuses by raising."""


def check_folder_size(folder: str, sizes: Sequence[int], before: Sequence[int] = ()) -> None:
    """A folder that a new version's declared files have taken past a limit may still shrink."""
    if len(sizes) > max(MAX_FOLDER_FILES, len(before)):
        raise Invalid(
            f"That would put {len(sizes):,} files in {quote(folder)}, and a shared folder holds at most "
            f"{MAX_FOLDER_FILES:,}."
        )
    if sum(sizes) > max(MAX_FOLDER_BYTES, sum(before)):
        raise Invalid(
            f"That would put {sum(sizes):,} bytes in {quote(folder)}, and a shared folder holds at most "
            f"{MAX_FOLDER_BYTES >> 20} MB."
        )


def check_file_name(name: str) -> None:
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise Invalid(f"A file's name must have 1 to {MAX_NAME_LENGTH} characters, and {quote(name)} has {len(name)}.")
    if "\\" in name or any(unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") for each in name):
        raise Invalid(f"The file name {name!r} has a backslash or a control character. Rename the file.")
    if any(part in ("", ".", "..") or part != part.strip() for part in name.split("/")):
        raise Invalid(
            f'{quote(name)} cannot be a file\'s name. Write it like "returns/eu.md": no part may be empty, '
            '"." or "..", or begin or end with a space.'
        )
