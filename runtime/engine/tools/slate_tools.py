"""`slateRead` and `slateEdit`: pure functions of the run's slate and the node's own edits."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from fnmatch import fnmatchcase
from functools import partial

from pydantic import JsonValue, ValidationError, field_validator

from runtime.engine.slates.edit_ops import apply_ops, lines_of
from runtime.engine.slates.files import WriteRefusedError, edited
from runtime.engine.state import Node, RunState
from runtime.engine.steps.prompts import Fields
from runtime.events import HeldEdit, SlateFile, SlateOrigin, ToolOutcome, Value
from runtime.ladder import Folder, Step, suggest
from runtime.ladder.tools import SLATE_READ, FolderRef
from runtime.ladder.wording import quote
from runtime.wire import StrictWire, as_text

_ROOM = 60_000
"""The bytes of files in one result. One that the model would get only a part of is not counted as given."""


class _Metatag(StrictWire):
    name: str
    contains: JsonValue = None


class _ReadRequest(StrictWire):
    files: list[str] = []
    glob: str | None = None
    metatag: _Metatag | None = None
    subfolders: list[str] = []

    @field_validator("files", "subfolders", mode="before")
    @classmethod
    def _as_list(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names or []


@dataclass(frozen=True, slots=True)
class _FolderView:
    """A folder as one node sees it."""

    folder: Folder
    stored: Mapping[str, SlateFile]
    edits: Sequence[HeldEdit]

    def file(self, name: str) -> SlateFile:
        content = self.stored[name].content
        for edit in self.edits:
            content = apply_ops(content, edit.ops)[0] if edit.file == name else content
        return self.stored[name].model_copy(update={"content": content})

    def index(self, prefix: str = "") -> str:
        files = (self.file(name) for name in self.stored if name.startswith(prefix))
        return as_text(
            [{"name": f.file, "size": len(f.content)} | ({"metatags": f.metatags} if f.metatags else {}) for f in files]
        )


def index_fields(state: RunState, step: Step) -> Fields:
    folders = [
        *([step.slate_read.source] if step.slate_read else ()),
        *([step.slate_edit.to] if step.slate_edit else ()),
    ]
    return [
        (f"Index of {ref.folder}", Value(text=_view(state, ref).index(), origins=[SlateOrigin(**dict(ref))]))
        for ref in dict.fromkeys(folders)
    ]


def work_for(state: RunState, step: Step, node: Node, tool: str, arguments: JsonValue) -> Callable[[], ToolOutcome]:
    """The call as a function that needs no state, so that a slow one can run in another process."""
    read, edit = step.slate_read, step.slate_edit
    if tool == SLATE_READ and read:
        given = {name: crc for use in node.tool_uses if use.result for name, crc in use.result.given.items()}
        own = node.slate_edits if edit and edit.to == read.source else ()
        return partial(_read, _view(state, read.source, own), given, arguments)
    assert edit is not None
    return partial(_edit, _view(state, edit.to, node.slate_edits), arguments, shows_diff=edit.diff)


def _view(state: RunState, ref: FolderRef, edits: Sequence[HeldEdit] = ()) -> _FolderView:
    folder = state.instance.ladder.folder(ref.slate, ref.folder)
    assert folder is not None
    files = {file.file: file for file in state.files if (file.slate, file.folder) == (ref.slate, ref.folder)}
    return _FolderView(folder, files, edits)


def _read(view: _FolderView, given: Mapping[str, int], arguments: JsonValue) -> ToolOutcome:
    try:
        request = _ReadRequest.model_validate(arguments)
    except ValidationError:
        message = (
            'A request has "files" or "subfolders" (lists of names), "glob", or "metatag" ("name" and "contains").'
        )
        return ToolOutcome(arguments=arguments, output=message, is_error=True)
    parts, now_given, room = [], dict[str, int](), _ROOM
    for name in dict.fromkeys(_names(view, request)):
        content = view.file(name).content if name in view.stored else None
        if content is None:
            parts.append(f"{name}: there is no such file.")
        elif given.get(name) == zlib.crc32(encoded := content.encode()):
            parts.append(f"{name}: already given above.")
        elif now_given and len(encoded) > room:
            parts.append(f"{name}: there is no room for it in this result. Ask for it again.")
        else:
            now_given[name], room = zlib.crc32(encoded), room - len(encoded)
            parts.append(f"## {name}\n{content}")
    for name in request.subfolders:
        index = view.index(f"{name.strip('/')}/")
        parts.append(f"{name}: there is no such subfolder." if index == "[]" else f"## Index of {name}\n{index}")
    return ToolOutcome(arguments=arguments, output="\n\n".join(parts) or "No file matches.", given=now_given)


def _names(view: _FolderView, request: _ReadRequest) -> Iterator[str]:
    yield from request.files
    for name, file in view.stored.items():
        if request.glob and fnmatchcase(name, request.glob[:200]):
            yield name
        if (tag := request.metatag) and tag.name in file.metatags:
            wanted = "" if tag.contains is None else as_text(tag.contains)
            if wanted.casefold() in as_text(file.metatags[tag.name]).casefold():
                yield name


def _edit(view: _FolderView, arguments: JsonValue, *, shows_diff: bool) -> ToolOutcome:
    asked = arguments if isinstance(arguments, dict) else {}
    name = asked.get("file") or (next(iter(view.stored)) if len(view.stored) == 1 else "")
    if not isinstance(name, str) or name not in view.stored:
        message = f"There is no file {quote(as_text(name))} to edit.{suggest(as_text(name), view.stored)}"
        return ToolOutcome(arguments=arguments, output=message, is_error=True)
    file = view.file(name)
    try:
        content, ops = edited(file, view.folder, asked.get("ops") or asked)
    except WriteRefusedError as refusal:
        output = f"Nothing was changed. {refusal}\n\n{_numbered(name, file.content)}"
        return ToolOutcome(arguments=arguments, output=output, is_error=True)
    diff = "\n".join(unified_diff(file.content.split("\n"), content.split("\n"), name, name, lineterm=""))
    parts = [f"Applied {', '.join(str(op['op']) for op in ops)}.", diff if shows_diff else "", _numbered(name, content)]
    held = HeldEdit(file=name, ops=ops, diff=diff)
    return ToolOutcome(arguments=arguments, output="\n\n".join(filter(None, parts)), edit=held)


def _numbered(name: str, content: str) -> str:
    return f"## {name}\n" + "".join(f"{number}| {line}" for number, line in enumerate(lines_of(content), 1))
