"""Slow pure work, in other processes. In a thread it would still take the GIL from the event loop and the writer."""

import multiprocessing
import os
import signal
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import TypeVar

T = TypeVar("T")

PROCESSES = 4
"""They start only when needed. Each user has one at a time."""
WORTH_A_PROCESS_MICROSECONDS = 20_000

_user_locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)


def for_user(user_id: int, work: Callable[[], T], effort: float, cancelled: threading.Event | None = None) -> T:
    """The result of picklable `work`, which may take `effort` microseconds. It blocks the calling thread."""
    if effort < WORTH_A_PROCESS_MICROSECONDS:
        return work()

    def submit() -> T:
        if cancelled and cancelled.is_set():
            raise CancelledError
        return _pool().submit(work).result()

    with _user_locks[user_id]:
        try:
            return submit()
        except BrokenProcessPool:  # A process was killed, perhaps over another user's work.
            _pool.cache_clear()
            return submit()


def stop() -> None:
    """End the work in progress, which would otherwise hold up this process's exit."""
    for process in multiprocessing.active_children():
        process.kill()


@cache
def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(PROCESSES, multiprocessing.get_context("spawn"), initializer=_prepare)


def _prepare() -> None:
    os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the studio, which lets its steps end.
    threading.Thread(target=_exit_with_the_parent, daemon=True).start()


def _exit_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
