"""The studio's home: the folder that holds its database, secret key and run traces."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks


def prepare(folder: str) -> Path:
    """Make the home if it is new, and readable by its owner only."""
    home = Path(folder).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "lock").touch()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot keep the studio's files in {home}: {error.strerror}. Set STUDIO_HOME to a folder you can write to."
        ) from error
    # A folder that everyone shares, such as /tmp itself, and a volume that someone else owns keep their permissions.
    if not home.stat().st_mode & stat.S_ISVTX:
        with suppress(PermissionError):
            home.chmod(0o700)
    return home


@contextmanager
def locked(home: Path, name: str = "lock") -> Iterator[None]:
    """Keep other processes waiting while this one sets the home up, or does what a lock of another name is for."""
    with (home / name).open("a") as lock:
        locks.lock(lock, locks.LOCK_EX)
        yield


def secret_key(home: Path) -> str:
    """The home's own key. A crash or a second process never leaves half a key, or two."""
    path = home / "secret-key"
    if not path.exists():
        with locked(home):
            if not path.exists():
                _write_privately(path, secrets.token_urlsafe(48))
    return path.read_text().strip()


def _write_privately(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
