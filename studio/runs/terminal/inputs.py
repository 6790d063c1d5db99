"""A run's inputs, from a command's arguments, files and standard input."""

from pathlib import Path

from pydantic import JsonValue
from pydantic_core import from_json

from runtime.engine.starting import MAX_INPUT_BYTES
from runtime.ladder import Ladder
from runtime.ladder.inputs import takes_text
from studio.refusals import Invalid, TooLarge

MOST_BYTES = 2 * MAX_INPUT_BYTES
"""Enough to read any input that fits once its line ends are changed, and to stop early on one that does not."""
TOO_LARGE = "A run's input may be at most 2 MB. Send less text."


def input_value(ladder: Ladder, key: str, typed: str) -> JsonValue:
    """The value of `--set KEY=VALUE`. `@PATH` is a file or a folder, and `@@` stands for a leading `@`."""
    what = f'The input "{key}"'
    if typed.startswith("@") and not typed.startswith("@@"):
        path = Path(typed[1:]).expanduser()
        try:
            if path.is_dir():
                return _folder(path)
            text, what = _file(path), f'{path}, for the input "{key}",'
        except OSError as error:
            raise Invalid(f"{what} cannot be read from {error.filename}: {error.strerror}.") from None
    else:
        text = decoded(typed.removeprefix("@").encode(errors="surrogateescape"), what)
    if takes_text((ladder.inputs or {}).get(key)):
        return text
    try:
        value: JsonValue = from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"{what} must be JSON: {error}.") from None
    return value


def decoded(data: bytes, what: str) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(f"{what} is not text in UTF-8. Save it as UTF-8 and try again.") from None
    if "\0" in text:
        raise Invalid(f"{what} holds a NUL character (U+0000), which cannot be stored. Remove it.")
    return text


def _file(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MOST_BYTES)
    if len(data) == MOST_BYTES:
        raise TooLarge(f"{path} is too large. {TOO_LARGE}")
    return decoded(data.replace(b"\r\n", b"\n"), str(path))


def _folder(folder: Path) -> JsonValue:
    """Hidden files, such as .DS_Store, are passed over."""
    documents: list[JsonValue] = []
    size = 0
    for path in sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
        if not path.is_file():
            raise Invalid(f"{path} is not a file. Give a folder that holds only text files.")
        name, text = decoded(path.name.encode(errors="surrogateescape"), f"A file's name in {folder}"), _file(path)
        if (size := size + len(text)) > MAX_INPUT_BYTES:
            raise TooLarge(f"{folder} is too large. {TOO_LARGE}")
        documents.append({"name": name, "text": text})
    return documents
