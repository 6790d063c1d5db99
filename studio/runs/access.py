"""Finding a run for someone. Another user's run and a missing one look alike."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from runtime.engine.starting import InputTooLargeError, RefusedError
from runtime.providers.catalog import UnknownProviderError
from runtime.tools.port import ToolUnavailableError
from studio.accounts.models import User
from studio.refusals import Invalid, NotFound, TooLarge
from studio.runs.models import Run

CHILD_INSTANCE = re.compile(r"(run_[0-9a-f]{32})\.\d+")
READ_ONLY = "This run is shared with you to read. Fork it to get one that you control."


def run_id_of(id: str) -> str:
    """A child instance's id finds its run."""
    return child[1] if (child := CHILD_INSTANCE.fullmatch(id)) else id


def readable_run(user: User, id: str) -> Run:
    if run := Run.objects.readable_by(user).select_related("user").filter(id=run_id_of(id)).first():
        return run
    raise NotFound("There is no run with that id, or it is someone else's and not shared.")


def can_control(user: User, run: Run) -> bool:
    return user.is_operator or run.user_id == user.pk


def controlled_run(user: User, id: str) -> Run:
    if not can_control(user, run := readable_run(user, id)):
        raise NotFound(READ_ONLY)
    return run


@contextmanager
def runtime_refusals() -> Iterator[None]:
    """Turns the runtime's refusals into the studio's. It also serves as a decorator."""
    try:
        yield
    except InputTooLargeError as error:
        raise TooLarge(str(error)) from None
    except (RefusedError, ToolUnavailableError, UnknownProviderError) as error:
        raise Invalid(str(error)) from None
