from collections.abc import Callable

from studio.accounts.authentication import SignedInRequest
from studio.inbox.access import open_requests


def inbox_count(request: SignedInRequest) -> dict[str, Callable[[], int]]:
    """A function, so that only a template that shows the navigation pays for the query."""
    return {"inbox_count": lambda: open_requests(request.user).count()}
