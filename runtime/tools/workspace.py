"""A node's workspace: its limits, a working copy that keeps them, and the `files` tool."""

import posixpath
from fnmatch import fnmatchcase

from runtime.ladder.wording import quote
from runtime.providers.port import JsonObject
from runtime.providers.text import storable
from runtime.tools.port import ToolOutput, Workspace

MAX_WORKSPACE_BYTES = 8 * 2**20
MAX_ENTRIES = 1000
"""Files and folders together."""
MAX_PATH_BYTES = 255
MOUNT_POINT = "/workspace"
"""Where code finds the workspace, and its working directory."""

_USAGE = (
    'Send one of {"read": {"path": "a.txt"}}, {"write": {"path": "a.txt", "content": "text", "append": false}} '
    'and {"list": {"glob": "*.txt"}}.'
)


class WorkingCopy:
    """A workspace being changed. What is refused raises `OSError` and changes nothing. The root's path is empty."""

    def __init__(self, workspace: Workspace) -> None:
        self._original = workspace
        self.files = dict(workspace)
        self.folders: dict[str, set[str]] = {"": set()}
        """The paths directly inside each folder."""
        self._size = sum(map(len, workspace.values()))
        for path in workspace:
            self._link(path)

    def read(self, path: str) -> bytes:
        self._refuse_folder(path)
        if path not in self.files:
            raise FileNotFoundError(f"There is no file {quote(path)} in the workspace.")
        return self.files[path]

    def write(self, path: str, content: bytes, *, append: bool = False) -> None:
        """Missing folders are made, since an empty one does not last from one turn to the next."""
        self._refuse_folder(path)
        before = self.files.get(path, b"")
        size = self._size + len(content) - (0 if append else len(before))
        if size > MAX_WORKSPACE_BYTES:
            raise OSError(f"No space left: the workspace holds at most {MAX_WORKSPACE_BYTES // 2**20} MB.")
        if path not in self.files:
            self._check_new(path)
            self._link(path)
        self.files[path], self._size = before + content if append else content, size

    def make_folder(self, path: str) -> None:
        if path in self.files or path in self.folders:
            raise FileExistsError(f"{quote(path)} already exists.")
        self._check_new(path)
        self._link(path)
        self.folders[path] = set()

    def remove(self, path: str) -> None:
        self._size -= len(self.read(path))
        del self.files[path]
        self.folders[posixpath.dirname(path)].remove(path)

    def remove_folder(self, path: str) -> None:
        if self.inside(path) or not path:
            raise OSError(f"The folder {quote(path)} is not empty, or is the workspace itself.")
        del self.folders[path]
        self.folders[posixpath.dirname(path)].remove(path)

    def inside(self, folder: str) -> list[str]:
        if folder not in self.folders:
            error = NotADirectoryError if folder in self.files else FileNotFoundError
            raise error(f"There is no folder {quote(folder)} in the workspace.")
        return sorted(self.folders[folder])

    def changes(self) -> dict[str, bytes | None]:
        paths = sorted({*self._original, *self.files})
        return {path: self.files.get(path) for path in paths if self.files.get(path) != self._original.get(path)}

    def _refuse_folder(self, path: str) -> None:
        if path in self.folders:
            raise IsADirectoryError(f"{quote(path or '.')} is a folder, not a file.")

    def _check_new(self, path: str) -> None:
        if not path.isprintable() or len(path.encode()) > MAX_PATH_BYTES:
            raise OSError(f"A path must be printable text of at most {MAX_PATH_BYTES} bytes.")
        entries = len(self.files) + len(self.folders)
        while (path := posixpath.dirname(path)) not in self.folders:
            if path in self.files:
                raise NotADirectoryError(f"{quote(path)} is a file, not a folder.")
            entries += 1
        if entries > MAX_ENTRIES:
            raise OSError(f"No space left: the workspace holds at most {MAX_ENTRIES:,} files and folders.")

    def _link(self, path: str) -> None:
        while (parent := posixpath.dirname(path)) not in self.folders:
            self.folders[parent], path = {path}, parent
        self.folders[parent].add(path)


def relative_path(path: str) -> str:
    """The path as a workspace spells it, or `PermissionError`."""
    normal = posixpath.normpath(path)
    if normal.partition("/")[0] in ("", ".."):
        raise PermissionError(f'{quote(path)} is outside the workspace. Use a relative path, such as "notes/a.txt".')
    return "" if normal == "." else normal


def use_files(workspace: Workspace, request: JsonObject) -> ToolOutput:
    """Serve the first of `read`, `write` and `list` that the request has."""
    action = next((key for key in ("read", "write", "list") if request.get(key)), "list")
    try:
        match action, request.get(action):
            case "read", {"path": str(path)}:
                return _read(workspace, relative_path(path))
            case "write", {"path": str(path), "content": str(content), **rest}:
                if isinstance(append := rest.get("append"), bool | None):
                    return _write(workspace, relative_path(path), content, append=bool(append))
            case "list", dict(options) if isinstance(glob := options.get("glob") or "*", str):
                return _list(workspace, glob)
    except OSError as refusal:
        return ToolOutput(storable(str(refusal)), is_error=True)
    return ToolOutput(f"The request is malformed. {_USAGE}", is_error=True)


def _read(workspace: Workspace, path: str) -> ToolOutput:
    content = WorkingCopy(workspace).read(path)
    try:
        return ToolOutput(storable(content.decode()))
    except UnicodeDecodeError:
        return ToolOutput(f"{quote(path)} is not UTF-8 text. It has {len(content):,} bytes.", is_error=True)


def _write(workspace: Workspace, path: str, content: str, *, append: bool) -> ToolOutput:
    copy, encoded = WorkingCopy(workspace), storable(content).encode()
    copy.write(path, encoded, append=append)
    receipt = f"{'Appended' if append else 'Wrote'} {len(encoded):,} bytes to {quote(path)}."
    return ToolOutput(receipt, changes=copy.changes())


def _list(workspace: Workspace, glob: str) -> ToolOutput:
    """`*` also matches `/`, and `**/` also matches no folder at all."""
    if len(glob) > MAX_PATH_BYTES:
        return ToolOutput(f"A glob has at most {MAX_PATH_BYTES} characters.", is_error=True)
    pattern = relative_path(glob) or "*"
    patterns = {pattern, pattern.replace("**/", "")}
    paths = sorted(path for path in workspace if any(fnmatchcase(path, each) for each in patterns))
    return ToolOutput("\n".join(paths) or storable(f"No file matches {quote(glob)}."))
