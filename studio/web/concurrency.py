"""A user's slow work waits for their own, so that many requests at once cannot take every thread from other users."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from django.db import connection
from django.http import HttpRequest

View = TypeVar("View", bound=Callable[..., Any])

AT_ONCE_PER_USER = 2

_request_slots: defaultdict[int | None, threading.Semaphore] = defaultdict(
    lambda: threading.Semaphore(AT_ONCE_PER_USER)
)


@contextmanager
def request_slot(request: HttpRequest) -> Iterator[None]:
    slots = _request_slots[request.user.pk]
    if not slots.acquire(blocking=False):
        connection.close()  # Or the requests that wait would empty PostgreSQL's pool.
        slots.acquire()
    try:
        yield
    finally:
        slots.release()


def limited_per_user(view: View) -> View:
    """For a view or API route whose work grows with the size of a run or a ladder."""

    @wraps(view)
    def limited(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with request_slot(request):
            return view(request, *args, **kwargs)

    return cast(View, limited)


class UserSlots:
    """The same limit on the event loop: `async with slots.of(user_id)`."""

    def __init__(self) -> None:
        self._in_use: WeakValueDictionary[int | None, asyncio.Semaphore] = WeakValueDictionary()

    def of(self, user_id: int | None) -> asyncio.Semaphore:
        return self._in_use.setdefault(user_id, asyncio.Semaphore(AT_ONCE_PER_USER))


stream_slots = UserSlots()
"""For what websockets and the OpenAI endpoint do on the few database threads."""
