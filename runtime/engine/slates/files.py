"""Pure functions of a slate file: its first content, writes and eviction, and the patch that records a write."""

import json
import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from runtime.engine.slates.edit_ops import EditError, apply_ops
from runtime.events import Operation, Patch, SlateFile
from runtime.ladder import Folder, Ladder, find_json
from runtime.ladder.limits import MAX_SLATE_FILE_BYTES
from runtime.providers.port import JsonObject
from runtime.wire import as_text

CHARACTERS_PER_TOKEN = 4


class WriteRefusedError(ValueError):
    """The file stays as it was."""


@dataclass(frozen=True, slots=True)
class Written:
    """What one write did. It holds no copy of the file, so that many can cross between processes."""

    refusal: str | None = None
    patch: Patch | None = None
    undo: Patch | None = None
    """From the new content back to the old."""
    evicted: str = ""
    value: JsonValue = None
    """A metatag's new value."""


def count_tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)


def declared_files(ladder: Ladder, stored: Iterable[SlateFile] = ()) -> list[SlateFile]:
    """Each file that the ladder declares: as stored if anyone has written it, else with its `init`.

    A shared folder also has the files that were added to it, in order of name.
    """
    written = {file.path: file for file in stored if file.modified}
    return [
        written.get((slate.title, folder.name, name))
        or SlateFile(slate=slate.title, folder=folder.name, file=name, content=init)
        for slate in ladder.slates
        for folder in slate.folders
        for name, init in folder.contents(slate.title, written).items()
    ]


def write_all(
    file: SlateFile, folder: Folder, operations: Iterable[Operation], *, size_limit: bool = True
) -> list[Written]:
    """A ladder's writes to one file, in order, evicting as the folder says. Format 1 had no `size_limit`."""
    results, array = [], _ParsedArray()
    for operation in operations:
        try:
            new, evicted = _write(file, folder, operation, array)
            if size_limit:
                _check_size(file, new)
        except WriteRefusedError as refusal:
            results.append(Written(refusal=str(refusal)))
            continue
        undo = make_patch(new.content, file.content)
        if operation.metatag:
            results.append(Written(undo=undo, value=new.metatags[operation.metatag]))
        else:
            results.append(Written(patch=make_patch(file.content, new.content), undo=undo, evicted=evicted))
        file = new
    return results


def write_effort(file: SlateFile, operations: Sequence[Operation]) -> float:
    """About how many microseconds `write_all` can take."""
    added = sum(len(as_text(operation.value)) for operation in operations)
    searched = any(operation.on == "mergeByKey" or operation.metatag for operation in operations)
    passes = sum(len(each.value) if each.on == "edit" and isinstance(each.value, list) else 1 for each in operations)
    return (size_of(file) + added) * passes / 10 + (2 * added if searched else 0)


def size_of(file: SlateFile) -> int:
    """In bytes, with its metatags."""
    return len(file.content.encode()) + (len(as_text(file.metatags).encode()) if file.metatags else 0)


def _check_size(old: SlateFile, new: SlateFile) -> None:
    """A file that an earlier version let grow past the limit may still shrink."""
    if (size := size_of(new)) > MAX_SLATE_FILE_BYTES and size > size_of(old):
        raise WriteRefusedError(
            f"That would make the file {size:,} bytes, and a slate file holds at most {MAX_SLATE_FILE_BYTES >> 20} MiB."
        )


def _write(file: SlateFile, folder: Folder, operation: Operation, array: "_ParsedArray") -> tuple[SlateFile, str]:
    if name := operation.metatag:
        declared = folder.metatag(file.file, name)
        value = _combine_metatag(file.metatags.get(name), operation, declared.type if declared else None)
        _check_metatag(file, folder, name, value)
        return changed(file, "", metatag=name, value=value), ""
    if operation.on == "edit":
        return changed(file, "", content=edited(file, folder, operation.value)[0]), ""
    content, evicted = _fit(_combine(file.content, operation, array), folder)
    return changed(file, "", content=content), evicted


def edited(file: SlateFile, folder: Folder, ops: JsonValue) -> tuple[str, list[JsonObject]]:
    """As `apply_ops`. An edit is refused rather than trimmed, since evicting would undo what it meant."""
    try:
        content, applied = apply_ops(file.content, ops if isinstance(ops, list) else [ops])
    except EditError as error:
        raise WriteRefusedError(str(error)) from None
    if not _fits(content, folder) and len(content) > len(file.content):
        raise WriteRefusedError(_too_long(content, folder))
    _check_size(file, changed(file, "", content=content))
    return content, applied


def _check_metatag(file: SlateFile, folder: Folder, name: str, value: JsonValue) -> None:
    if (declared := folder.metatag(file.file, name)) is None:
        raise WriteRefusedError(f'{file.file} has no metatag "{name}". Declare it in the ladder first.')
    if violation := declared.violation(value):
        raise WriteRefusedError(f'Metatag "{name}" of {file.file}: {violation}')


def set_by_hand(
    file: SlateFile,
    folder: Folder,
    at: str,
    *,
    content: str | None = None,
    metatag: str | None = None,
    value: JsonValue = None,
) -> SlateFile:
    """A person's edit, which is refused rather than trimmed."""
    if (content is None) == (metatag is None):
        raise WriteRefusedError("Give either `content`, or `metatag` with `value`.")
    if metatag is not None:
        _check_metatag(file, folder, metatag, value)
    elif content is not None and not _fits(content, folder):
        raise WriteRefusedError(f"{_too_long(content, folder)} Shorten it, or raise tokenLimit in the ladder.")
    _check_size(file, new := changed(file, at, content=content, metatag=metatag, value=value))
    return new


def changed(
    file: SlateFile, at: str, *, content: str | None = None, metatag: str | None = None, value: JsonValue = None
) -> SlateFile:
    change = {"metatags": file.metatags | {metatag: value}} if metatag else {"content": content}
    return file.model_copy(update={**change, "created": file.created or at, "modified": at})


def make_patch(old: str, new: str) -> Patch:
    """Refers to the old text for the long range that an append, an eviction or a merge leaves alone."""
    # The first character is skipped: it is the bracket of an array whose first items may have gone.
    probe = new[1:33]
    if len(probe) < 32 or not old:
        return [new]
    start = 1 if old.startswith(probe, 1) else max(old.find(probe), 1)
    kept = _common_prefix(old[start:], new[1:])
    rest = new[1 + kept :]
    tail = _common_prefix(old[: -len(rest) - 1 : -1], rest[::-1])
    return [new[0], (start, start + kept), rest[: len(rest) - tail], (len(old) - tail, len(old))]


def _common_prefix(one: str, other: str) -> int:
    """Its length, found by comparing slices: a loop over the characters takes a hundred times as long."""
    return bisect_left(range(1, min(len(one), len(other)) + 1), True, key=lambda end: not one.startswith(other[:end]))


def apply_patch(old: str, patch: Patch) -> str:
    return "".join(piece if isinstance(piece, str) else old[piece[0] : piece[1]] for piece in patch)


class _ParsedArray:
    """A file's JSON array, kept from one merge to the next so that it is parsed once."""

    def __init__(self) -> None:
        self._content: str | None = None
        self._items: list[JsonValue] = []

    def merged(self, content: str, operation: Operation) -> str:
        items = self._items if content is self._content else _array(content) if content.strip() else []
        if items is None:
            raise WriteRefusedError("mergeByKey needs the file to hold a JSON array, but it holds other text.")
        self._items = _merge(items, operation)
        self._content = as_text(self._items)
        return self._content


def _combine(content: str, operation: Operation, array: _ParsedArray) -> str:
    if operation.on == "mergeByKey":
        return array.merged(content, operation)
    text = as_text(operation.value)
    if operation.on == "overwrite" or not content.strip():
        return text
    return content.rstrip("\n") + "\n\n" + text if text else content


def _as_type(value: JsonValue, type: str | None) -> JsonValue:
    """A `write` action has only text to give, so text is read as the JSON that the metatag wants."""
    if type == "string":
        return as_text(value)
    if not isinstance(value, str):
        return value
    if type == "string[]":
        return value if (items := _array(value)) is None else items
    return found.value if (found := find_json(value)) else value


def _combine_metatag(old: JsonValue, operation: Operation, type: str | None) -> JsonValue:
    if operation.on == "mergeByKey":
        return _merge(old if isinstance(old, list) else [], operation)
    value = _as_type(operation.value, type)
    if type == "string[]":
        items: list[JsonValue] = value if isinstance(value, list) else [value]
        return [*old, *items] if operation.on == "append" and isinstance(old, list) else items
    if operation.on == "append" and old and isinstance(old, str) and isinstance(value, str):
        return f"{old}\n\n{value}"
    return value


def _merge(items: list[JsonValue], operation: Operation) -> list[JsonValue]:
    value, key = operation.value, operation.key or ""
    if isinstance(value, str) and (found := find_json(value)):
        value = found.value
    merged = list(items)
    places = {_identity(item[key]): place for place, item in enumerate(items) if isinstance(item, dict) and key in item}
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict) or key not in item:
            raise WriteRefusedError(f'mergeByKey needs objects with the key "{key}", but one of the items has none.')
        place = places.setdefault(_identity(item[key]), len(merged))
        merged[place : place + 1] = [item]
    return merged


def _identity(value: JsonValue) -> str:
    """Equal for equal JSON. The common keys skip `json.dumps`, which is slow to start."""
    return json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else repr(value)


def _array(content: str) -> list[JsonValue] | None:
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) else None


def _fits(content: str, folder: Folder) -> bool:
    return folder.token_limit is None or count_tokens(content) <= folder.token_limit


def _too_long(content: str, folder: Folder) -> str:
    return f'That is {count_tokens(content)} tokens, and a file in "{folder.name}" may hold {folder.token_limit}.'


def _fit(content: str, folder: Folder) -> tuple[str, str]:
    """The content within the folder's limit, and what was evicted."""
    if folder.token_limit is None or _fits(content, folder):
        return content, ""
    if folder.eviction_policy == "reject":
        raise WriteRefusedError(f"{_too_long(content, folder)} Its evictionPolicy is reject.")
    room = folder.token_limit * CHARACTERS_PER_TOKEN
    if (items := _array(content)) is not None:
        return _drop_items(items, room, folder)
    start = len(content) - room
    line_end = content.rstrip("\n").find("\n", start - 1)
    kept = content[start:] if line_end < 0 else content[line_end + 1 :].lstrip("\n")
    return kept, content[: len(content) - len(kept)]


def _drop_items(items: list[JsonValue], room: int, folder: Folder) -> tuple[str, str]:
    excess, dropped = len(as_text(items)) - room, 0
    while excess > 0 and dropped < len(items) - 1:
        excess -= len(as_text([items[dropped]])) - 1
        dropped += 1
    kept = as_text(items[dropped:])
    if excess > 0:
        raise WriteRefusedError(f"The newest item alone is too long. {_too_long(kept, folder)}")
    return kept, as_text(items[:dropped]) if dropped else ""
