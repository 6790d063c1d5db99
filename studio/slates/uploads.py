"""Reading the files that a browser uploads to a shared folder."""

from collections.abc import Sequence

from django.core.files.uploadedfile import UploadedFile

from runtime.ladder.wording import quote
from studio.refusals import Invalid
from studio.web.inputs import read_json


def read_uploads(files: Sequence["UploadedFile[bytes]"], paths: str = "") -> dict[str, str]:
    """Each file's text by its name.

    Django drops the folders from an upload's name, so the page sends a folder's `paths` beside it, as a JSON list.
    A folder's hidden files, such as .DS_Store, are left out.
    """
    names = read_json(paths.encode()) if paths else [file.name or "" for file in files]
    if not isinstance(names, list) or len(names) != len(files) or not all(isinstance(name, str) for name in names):
        raise Invalid("The form is incomplete. Reload the page and choose the files again.")
    contents: dict[str, str] = {}
    for name, file in zip(map(str, names), files, strict=True):
        if name in contents:
            raise Invalid(f"Two of the files are named {quote(name)}. Rename one.")
        if not (paths and _is_hidden(name)):
            contents[name] = _text(name, file.read())
    if not contents:
        raise Invalid("Choose at least one file to upload. A folder's hidden files are left out.")
    return contents


def _is_hidden(path: str) -> bool:
    return any(part.startswith(".") and part not in (".", "..") for part in path.split("/"))


def _text(name: str, data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(
            f"{quote(name)} is not UTF-8 text, so nothing was uploaded. Save it as UTF-8, or leave it out."
        ) from None
    if "\0" in text:  # UTF-16 with no byte-order mark can pass for UTF-8.
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Invalid(
            f"{quote(name)} has a NUL character on line {line:,}, so nothing was uploaded. "
            "Remove it, or if the file is UTF-16, save it as UTF-8."
        )
    return text
