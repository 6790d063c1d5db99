"""The run trace of every run that ends, and its file in the runs folder."""

import hashlib
import logging
import os
import re
import socket
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, timedelta
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.conf import settings
from django.db import IntegrityError, transaction
from pydantic_core import to_json

from runtime.traces.run_trace.writing import RunMetadata, run_trace, source_path
from studio import sql
from studio.runs.actions import Action, check
from studio.runs.models import ENDED, Run
from studio.runs.storage.reading import NewerLog, read_outcomes
from studio.traces.models import Origin, TraceFile, started_by

NAME_BYTES = 150
WORKERS_QUEUE = "default"
logger = logging.getLogger(__name__)

_this_worker: str | None = None
"""This process's name, if it is a worker."""


def trace_text(run: Run) -> str:
    """As it was imported, or as it was written; if its file is not on this machine, generated again."""
    check(run, Action.TRACE)
    if run.is_imported_trace:
        return Origin.objects.get(run=run).trace
    with suppress(TraceFile.DoesNotExist, OSError, UnicodeError):
        return TraceFile.objects.get(run=run).path.read_text("utf-8")
    return _compose(run)


def write_trace(run: Run, worker: str | None = None) -> None:
    """Write the file if the run has none yet. Two processes may do this at once."""
    query = "SELECT ladder_id FROM runs_run LEFT JOIN traces_tracefile ON run_id = id WHERE id = %s AND name IS NULL"
    for (ladder_id,) in sql.rows(query, run.id):
        path = _publish(run, settings.RUNS_DIR / _run_key(ladder_id), _compose(run, worker))
        try:
            sql.create([TraceFile(run_id=run.id, name=str(path.relative_to(settings.RUNS_DIR)))], ignore_conflicts=True)
        except IntegrityError:
            _remove(path)  # The run was deleted meanwhile.


def on_run_ended(run: Run, **_: object) -> None:
    try:
        write_trace(run, _this_worker)
    except OSError as error:
        logger.error("The trace file of %s waits for the studio's next start. Check STUDIO_RUNS_DIR: %s", run.id, error)


def on_driver_started(**_: object) -> None:
    global _this_worker
    # With workers, no other process has a driver that takes runs.
    _this_worker = f"{socket.gethostname()}:{os.getpid()}" if settings.RUNNER == "workers" else None
    runs = Run.objects.outside_experiments().without_imported_traces().in_known_format()
    missing = runs.filter(status__in=ENDED, trace_file=None)
    for run_id in list(missing.values_list("id", flat=True)):
        try:
            for run in runs.select_related("user").filter(id=run_id):
                write_trace(run)
        except OSError as error:
            logger.error("Trace files cannot be written. Check STUDIO_RUNS_DIR: %s", error)
            return
        except NewerLog as newer:
            logger.warning("The trace file of %s is not written. %s", run_id, newer.detail)
        except Exception:
            logger.exception("The trace of %s cannot be made from its log.", run_id)


def on_trace_file_deleted(instance: TraceFile, **_: object) -> None:
    transaction.on_commit(partial(_remove, instance.path))


def _compose(run: Run, worker: str | None = None) -> str:
    metadata = RunMetadata(
        trigger=run.trigger,
        user=started_by(run),
        started_at=run.created_at,
        eur_per_usd=settings.EUR_PER_USD,
        task_queue=worker and WORKERS_QUEUE,
        worker=worker,
    )
    return to_json(run_trace(read_outcomes(run.id), metadata), indent=2).decode() + "\n"


def _publish(run: Run, folder: Path, text: str) -> Path:
    """A hard link makes the file appear whole, and unlike a rename it never replaces another."""
    folder.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=folder, prefix=".", suffix=".part") as draft:
        draft.write(text.encode())
        draft.flush()
        os.fsync(draft.fileno())
        return next(folder / name for name in _names(run) if _claim(folder / name, draft.name, run))


def _claim(path: Path, draft: str, run: Run) -> bool:
    try:
        path.hardlink_to(draft)
    except FileExistsError:
        with path.open("rb") as file:  # It may be this run's own, from just before a crash.
            return f'"run_id": "{run.id}"'.encode() in file.read(200)
    return True


def _run_key(ladder_id: str) -> str:
    path = source_path(ladder_id)
    name = re.sub(r"^\.|[\x00-\x1f\x7f-\x9f/\\]", "_", path.stem if path else ladder_id.rpartition("/")[2])
    digest = hashlib.sha256(str(path or ladder_id).encode()).hexdigest()[:8]
    return f"{name.encode()[:NAME_BYTES].decode(errors='ignore')}-{digest}"


def _names(run: Run) -> Iterator[str]:
    """Starts count in milliseconds, which leaves three digits to tell apart the runs that share one."""
    start = run.created_at.astimezone(UTC).replace(microsecond=run.created_at.microsecond // 1000 * 1000)
    return (f"{start + timedelta(microseconds=later):%Y%m%dT%H%M%S.%f}Z.json" for later in count())


def _remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        logger.error("The trace file of a deleted run is left behind: %s", error)
