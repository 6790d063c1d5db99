"""An imported run keeps its id where it can, and is known by it in any case."""

import re

from django.urls import resolve

from runtime.engine.starting import new_run_id
from studio.accounts.models import User
from studio.runs.models import Run
from studio.traces.importing.rows import storable
from studio.web.prefix import route_path

# Ids go unescaped into addresses, headers and the JSON of events, and a dot would make one a child instance's.
_USABLE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")


def find_known(user: User, original_id: str) -> Run | None:
    """The run of that id among those that the user manages, or their own earlier import of it."""
    runs, original_id = Run.objects.select_related("user"), storable(original_id)
    imported = runs.filter(user=user, origin__original_id=original_id).first()
    return imported or runs.managed_by(user).filter(id=original_id).first()


def id_for(original_id: str) -> str:
    """A new one if it cannot be used or is someone else's, without revealing which."""
    usable = _USABLE.fullmatch(original_id) and _has_a_page(original_id)
    return original_id if usable and not Run.objects.filter(id=original_id).exists() else new_run_id()


def _has_a_page(id: str) -> bool:
    """Words such as `import` have an address under /runs already."""
    return resolve(route_path("runs:run", args=[id])).view_name == "runs:run"
