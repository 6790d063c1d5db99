"""Slow pure work, in other processes. In a thread it would still take the GIL from the event loop and the writer.

A `ProcessPoolExecutor` cannot stop one piece of work, and fails everyone's when one of its processes dies.
"""

import multiprocessing
import os
import signal
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from django.conf import settings

from runtime.engine.state.log import TooSlowError
from studio.refusals import TooLarge

T = TypeVar("T")

PROCESSES = 4
"""They start only when needed. Each user has one at a time."""
WORTH_A_PROCESS_MICROSECONDS = 20_000
POLL_SECONDS = 0.1

_PROCESS_NAME = "compute"
_user_slots: defaultdict[int, threading.Semaphore] = defaultdict(threading.Semaphore)
_process_slots = threading.Semaphore(PROCESSES)
_idle: list["_Process"] = []


class TooSlow(TooSlowError, TooLarge):
    """It fails a run, and refuses a request."""


def for_user(user_id: int, work: Callable[[], T], effort: float, cancelled: Callable[[], bool] = lambda: False) -> T:
    """The result of picklable `work`, which may take `effort` microseconds. It blocks the calling thread.

    Raises `CancelledError` soon after `cancelled()` becomes true, and `TooSlow` after `COMPUTE_SECONDS` of CPU time.
    """
    _check(cancelled)
    if effort < WORTH_A_PROCESS_MICROSECONDS:
        return work()
    with _holding(_user_slots[user_id], cancelled), _holding(_process_slots, cancelled):
        with suppress(_ProcessDiedError):  # It may have been killed while it was idle.
            return _idle_or_new().run(work, cancelled)
        _check(cancelled)
        return _Process().run(work, cancelled)


def stop() -> None:
    """End the work in progress, which would otherwise hold up this process's exit."""
    for process in multiprocessing.active_children():
        if process.name == _PROCESS_NAME:
            process.kill()


class _ProcessDiedError(Exception):
    pass


class _Process:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=[theirs], name=_PROCESS_NAME, daemon=True)
        with theirs:
            self._process.start()

    def run(self, work: Callable[[], T], cancelled: Callable[[], bool]) -> T:
        try:
            result, error = self._exchange(work, cancelled)
        except BaseException:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            raise
        _idle.append(self)
        if error:
            raise error
        return result

    def _exchange(self, work: Callable[[], T], cancelled: Callable[[], bool]) -> tuple[T, Exception | None]:
        try:
            self._pipe.send((work, settings.COMPUTE_SECONDS))
            while not self._pipe.poll(POLL_SECONDS):
                _check(cancelled)
            outcome: tuple[T, Exception | None] = self._pipe.recv()
        except (EOFError, OSError) as error:
            self._process.join(1)
            if self._process.exitcode == -signal.SIGPROF:
                limit = f"{settings.COMPUTE_SECONDS:g} s of CPU time (STUDIO_COMPUTE_SECONDS)"
                raise TooSlow(f"The work was stopped at this studio's limit of {limit}.") from None
            raise _ProcessDiedError("A compute process was killed, perhaps for lack of memory.") from error
        return outcome


def _idle_or_new() -> _Process:
    try:
        return _idle.pop()
    except IndexError:
        return _Process()


def _check(cancelled: Callable[[], bool]) -> None:
    if cancelled():
        raise CancelledError


@contextmanager
def _holding(slot: threading.Semaphore, cancelled: Callable[[], bool]) -> Iterator[None]:
    while not slot.acquire(timeout=POLL_SECONDS):
        _check(cancelled)
    try:
        yield
    finally:
        slot.release()


def _serve(pipe: Connection) -> None:
    os.nice(5)  # Any lower a priority, and a busy machine would starve it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the studio, which lets its steps end.
    threading.Thread(target=_exit_with_the_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_outcome(*pipe.recv()))


def _outcome(work: Callable[[], Any], seconds: float) -> tuple[Any, Exception | None]:
    # Its signal ends the process even inside a library's native code, and a busy machine brings it no sooner.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return work(), None
    except Exception as error:
        return None, error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _exit_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
