"""The space that SQLite takes on the disk: giving back what is unused, and holding some in reserve.

Deleting is a write like any other, so it fails on a full disk. The reserve is a file that is given up to make room.
"""

import logging
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

from django.conf import settings
from django.db import DatabaseError, OperationalError, connection

from studio import home

T = TypeVar("T")
MB = 2**20
LOW_SPACE = 256 * MB
WORKING_SPACE = MB // 4
"""The reserve leaves this much free, so that people can sign in to delete something."""
CHECKPOINT_WAIT_MS = 250
logger = logging.getLogger(__name__)

_INCREMENTAL = 2
_OUT_OF_SPACE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


def is_full(error: BaseException) -> bool:
    """Whether lack of space may explain this error of SQLite's. Only some of its writes name that as the cause."""
    return getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF in _OUT_OF_SPACE


def with_reserve(work: Callable[[], T]) -> T:
    """Do `work`, and if the disk is too full for it, do it again in the reserve's space."""
    try:
        return work()
    except DatabaseError as error:
        if not is_full(error):
            raise
    with using_reserve():
        return work()


@contextmanager
def using_reserve() -> Iterator[None]:
    with home.locked(settings.HOME, "reserve.lock"):
        size = _size(_reserve())
        _reserve().unlink(missing_ok=True)
        if not connection.in_atomic_block:
            connection.close()  # It may have been left half open.
        try:
            with suppress(OperationalError):
                _empty_wal()
            yield
        finally:
            _grow_reserve(min(size, _free() - min(WORKING_SPACE, _free() // 2)))


def room_to_shrink() -> AbstractContextManager[None]:
    """A delete may just fit on a disk that is too full for what gives its space back."""
    is_tight = connection.vendor == "sqlite" and _free() < _size(_reserve())
    return using_reserve() if is_tight else nullcontext()


def keep_reserve() -> None:
    """It grows with the database and as the disk fills, but leaves most of the space that remains."""
    if connection.vendor == "sqlite":
        with home.locked(settings.HOME, "reserve.lock"):
            free = _free()
            wanted = max(_size(_database()) // 20, 8 * MB if free < LOW_SPACE else MB)
            _grow_reserve(min(wanted, 64 * MB, (free + _size(_reserve())) // 3))


def maintain() -> None:
    """For a server to call every few seconds. What waits in the WAL may need as much space again to leave it."""
    if connection.vendor == "sqlite":
        if _has_room_for_checkpoint():
            _pragma("wal_checkpoint(PASSIVE)")
        if _pragma("freelist_count") * _pragma("page_size") > 16 * MB and _pragma("auto_vacuum") == _INCREMENTAL:
            shrink()
        keep_reserve()


def shrink(*, at_any_cost: bool = False) -> None:
    """Shrink the files by what has been deleted, in short transactions. What cannot be done now is left for later."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    try:
        if _pragma("auto_vacuum") != _INCREMENTAL:
            if at_any_cost or _pragma("freelist_count") > _pragma("page_count") // 2:
                make_shrinkable()
        else:
            while _pragma("freelist_count"):
                pages = min(max(_free() // 4 // _pragma("page_size"), 16), 1000)
                _script(f"PRAGMA incremental_vacuum({pages})")
                if _free() < LOW_SPACE:
                    _empty_wal()
        _empty_wal()
    except OperationalError as error:
        logger.warning("The database's unused space could not all be given back yet: %s", error)


def make_shrinkable() -> None:
    """A database has to be rewritten once before it can shrink in place. That takes room for a copy of its data."""
    if connection.vendor != "sqlite" or _pragma("auto_vacuum") == _INCREMENTAL:
        return
    _empty_wal()
    if _free() > (_pragma("page_count") - _pragma("freelist_count")) * _pragma("page_size") * 1.1:
        try:
            _script("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
        except OperationalError as error:
            logger.warning("The database cannot shrink until `runs prune` has rewritten it: %s", error)
        _empty_wal()


def _empty_wal() -> None:
    """Writers wait while this waits for readers, so it soon gives up."""
    if _has_room_for_checkpoint():
        usual = _pragma("busy_timeout")
        _pragma(f"busy_timeout = {CHECKPOINT_WAIT_MS}")
        try:
            _pragma("wal_checkpoint(TRUNCATE)")
        finally:
            _pragma(f"busy_timeout = {usual}")


def _has_room_for_checkpoint() -> bool:
    """One that runs out of space halfway has used it all up, and freed none."""
    return _pragma("page_count") * _pragma("page_size") - _size(_database()) <= _free()


def _grow_reserve(size: int) -> None:
    if (missing := size - _size(_reserve())) > 0:
        with suppress(OSError), _reserve().open("ab") as file:
            file.write(os.urandom(missing))  # A file system may compress zeros, or not store them at all.


def _reserve() -> Path:
    return settings.HOME / "reserve"


def _database() -> Path:
    return Path(connection.settings_dict["NAME"])


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _free() -> int:
    return shutil.disk_usage(settings.HOME).free


def _pragma(pragma: str) -> int:
    with connection.cursor() as cursor:
        return int(cursor.execute(f"PRAGMA {pragma}").fetchall()[0][0])


def _script(sql: str) -> None:
    """`execute` would stop an incremental vacuum after its first page."""
    with connection.wrap_database_errors, connection.cursor() as cursor:
        cursor.executescript(sql)
