"""Importing a file: a run trace, or the export of a whole run. One that is refused changes nothing."""

import math
from typing import NamedTuple

from django.db import IntegrityError

from runtime.traces.archive import is_archive, read_archive
from runtime.traces.documents import UnreadableError, read_document
from runtime.traces.run_trace.reading import read_run_trace
from studio.accounts.models import User
from studio.refusals import Conflict, Invalid, TooLarge
from studio.runs.models import Run
from studio.runs.storage.usage import check_storage
from studio.traces.importing.archives import check_archive_is_known, import_archive
from studio.traces.importing.identity import find_known
from studio.traces.importing.traces import check_trace_is_known, import_trace


class Imported(NamedTuple):
    run: Run
    is_new: bool


def import_file(user: User, content: bytes, *, largest_log: float = math.inf) -> Imported:
    """The run becomes the user's own. If they have it already, that one is given back."""
    try:
        text, document = read_document(content)
        if is_archive(document):
            archive = read_archive(document)
            if archive.repeated_characters > largest_log:
                raise TooLarge(f"This run unpacks to over {largest_log // 2**20} MB. Import it with `runs import`.")
            if known := find_known(user, archive.run.id):
                check_archive_is_known(known, archive)
            else:
                check_storage(user)
            return Imported(known or import_archive(user, archive), is_new=not known)
        trace = read_run_trace(document)
        if known := find_known(user, trace.run_id):
            check_trace_is_known(known, trace)
        else:
            check_storage(user)
        return Imported(known or import_trace(user, trace, text), is_new=not known)
    except UnreadableError as error:
        raise Invalid(str(error)) from None
    except IntegrityError:
        raise Conflict("A run with this id was being imported at the same moment. Try again.") from None
