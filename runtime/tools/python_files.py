"""What `open`, `pathlib` and `os` reach in the Python sandbox: a workspace in memory, and nothing else."""

import posixpath
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath

from pydantic_monty import AbstractOS, MontyFileHandle, StatResult
from pydantic_monty.os_access import path_from_arg

from runtime.tools.port import Workspace
from runtime.tools.workspace import MOUNT_POINT, WorkingCopy, relative_path

File = PurePosixPath | MontyFileHandle
_MAX_GIVEN_PATH = 4096


class WorkspaceOS(AbstractOS):
    def __init__(self, workspace: Workspace, clock: datetime) -> None:
        self._workspace, self._modified = workspace, clock.timestamp()

    @cached_property
    def _copy(self) -> WorkingCopy:
        return WorkingCopy(self._workspace)

    def changes(self) -> dict[str, bytes | None]:
        return self._copy.changes() if "_copy" in vars(self) else {}

    def path_exists(self, path: PurePosixPath) -> bool:
        return self.path_is_file(path) or self.path_is_dir(path)

    def path_is_file(self, path: PurePosixPath) -> bool:
        return path.is_relative_to(MOUNT_POINT) and _relative(path) in self._copy.files

    def path_is_dir(self, path: PurePosixPath) -> bool:
        return path.is_relative_to(MOUNT_POINT) and _relative(path) in self._copy.folders

    def path_is_symlink(self, path: PurePosixPath) -> bool:
        return False

    def path_open(self, path: PurePosixPath, mode: str) -> MontyFileHandle:
        handle = MontyFileHandle(str(path), mode)
        if handle.mode.startswith("r"):
            self.path_read_bytes(path)
        else:
            self._copy.write(_relative(path), b"", append=handle.mode.startswith("a"))
        return handle

    def path_read_text(self, path: File) -> str:
        return self.path_read_bytes(path).decode()

    def path_read_bytes(self, path: File) -> bytes:
        return self._copy.read(_relative(path))

    def path_write_text(self, path: File, data: str) -> int:
        self.path_write_bytes(path, data.encode())
        return len(data)

    def path_write_bytes(self, path: File, data: bytes) -> int:
        self._copy.write(_relative(path), data)
        return len(data)

    def path_append_text(self, path: File, data: str) -> int:
        self.path_append_bytes(path, data.encode())
        return len(data)

    def path_append_bytes(self, path: File, data: bytes) -> int:
        self._copy.write(_relative(path), data, append=True)
        return len(data)

    def path_mkdir(self, path: PurePosixPath, parents: bool, exist_ok: bool) -> None:
        if not (exist_ok and self.path_is_dir(path)):
            self._copy.make_folder(_relative(path))

    def path_unlink(self, path: PurePosixPath) -> None:
        self._copy.remove(_relative(path))

    def path_rmdir(self, path: PurePosixPath) -> None:
        self._copy.remove_folder(_relative(path))

    def path_iterdir(self, path: PurePosixPath) -> list[PurePosixPath]:
        return [path / posixpath.basename(entry) for entry in self._copy.inside(_relative(path))]

    def path_stat(self, path: PurePosixPath) -> StatResult:
        if self.path_is_dir(path):
            return StatResult.dir_stat(mtime=self._modified)
        return StatResult.file_stat(len(self.path_read_bytes(path)), mtime=self._modified)

    def path_rename(self, path: PurePosixPath, target: PurePosixPath) -> None:
        if self.path_is_dir(path):
            raise IsADirectoryError("A folder cannot be renamed here. Rename its files one by one.")
        content = self.path_read_bytes(path)
        self.path_unlink(path)
        try:
            self.path_write_bytes(target, content)
        except OSError:
            self.path_write_bytes(path, content)
            raise

    def path_resolve(self, path: PurePosixPath) -> str:
        return posixpath.normpath(self.path_absolute(path))

    def path_absolute(self, path: PurePosixPath) -> str:
        return str(MOUNT_POINT / path)

    def urandom(self, size: int) -> bytes:
        raise OSError("os.urandom is not available, as code must give the same result again. Use random.")

    def getenv(self, key: str, default: str | None = None) -> str | None:
        return default

    def get_environ(self) -> dict[str, str]:
        return {}


def _relative(file: File) -> str:
    path = path_from_arg(file)
    if len(str(path)) > _MAX_GIVEN_PATH:
        raise OSError("The path is too long.")
    return relative_path(str(path.relative_to(MOUNT_POINT) if path.is_relative_to(MOUNT_POINT) else path))
