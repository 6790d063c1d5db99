"""Copies a workspace into a bubblewrap sandbox and back, trusting nothing that the code left there."""

import asyncio
import os
import stat
import threading
from contextlib import ExitStack
from pathlib import Path

from runtime.tools.port import Workspace
from runtime.tools.workspace import MAX_ENTRIES, MAX_WORKSPACE_BYTES, WorkingCopy, relative_path


class MountedWorkspace:
    """A sandbox's tmpfs, held open so that it can still be read once the sandbox has ended."""

    def __init__(self, path: str) -> None:
        self._root = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        self._in_use = threading.Lock()  # A cancelled call's thread goes on, and must not meet a reused descriptor.

    async def fill(self, workspace: Workspace) -> None:
        """Only before any code has run, because it would follow links."""
        await asyncio.to_thread(self._fill, workspace)

    async def changes(self, before: Workspace) -> dict[str, bytes | None]:
        """Of regular files only. Raises `OSError` if they are past a workspace's limits."""
        return await asyncio.to_thread(self._changes, before)

    async def close(self) -> None:
        await asyncio.shield(asyncio.to_thread(self._close))

    def _fill(self, workspace: Workspace) -> None:
        with self._in_use:
            for path, content in workspace.items():
                file = Path(f"/proc/self/fd/{self._root}", relative_path(path))
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)

    def _changes(self, before: Workspace) -> dict[str, bytes | None]:
        after = WorkingCopy({})
        with self._in_use:
            _gather(self._root, "", after)
        changed = {path: content for path, content in after.files.items() if before.get(path) != content}
        return dict(sorted({**dict.fromkeys(before.keys() - after.files.keys()), **changed}.items()))

    def _close(self) -> None:
        with self._in_use:
            os.close(self._root)
            self._root = -1


def _gather(folder: int, prefix: str, into: WorkingCopy) -> None:
    with os.scandir(folder) as entries:
        for count, entry in enumerate(entries, 1):
            if count > MAX_ENTRIES:
                raise OSError(f"The workspace holds at most {MAX_ENTRIES:,} files and folders.")
            if not (entry.is_file(follow_symlinks=False) or entry.is_dir(follow_symlinks=False)):
                continue
            with ExitStack() as stack:
                # A process that is still dying could have swapped the entry, so the open file decides.
                opened = os.open(entry.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
                stack.callback(os.close, opened)
                status = os.fstat(opened)
                if stat.S_ISDIR(status.st_mode):
                    into.make_folder(prefix + entry.name)
                    _gather(opened, f"{prefix}{entry.name}/", into)
                elif stat.S_ISREG(status.st_mode):
                    into.write(prefix + entry.name, os.read(opened, min(status.st_size, MAX_WORKSPACE_BYTES + 1)))
