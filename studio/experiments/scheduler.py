"""Moving experiments on. One process at a time schedules each, and works out all that is due from rows."""

import asyncio
import logging
import time
from contextlib import closing, suppress

from django.db.models import Q

from runtime.experiments.scorers import Scoring
from runtime.tools.python import PythonSandbox
from studio import outages, sql
from studio.experiments import controls
from studio.experiments.launching import TrialLauncher
from studio.experiments.models import Experiment
from studio.experiments.rounds import Round
from studio.refusals import Refusal
from studio.runs.driving.driver import Driver
from studio.runs.driving.resources import RunResources
from studio.runs.live.feed import feed
from studio.runs.models import Heartbeat
from studio.runs.storage.threads import in_database
from studio.runs.waiting import set_within

SEARCH_SECONDS = 0.3
POLL_SECONDS = 0.4
INTERNAL_ERROR = "Internal error. The server's log has the details."
_DUE = """
    SELECT id FROM experiments_experiment
    WHERE (reserved_by = %s OR reserved_by NOT IN (SELECT driver FROM runs_heartbeat)) AND id IN (
        SELECT id FROM experiments_experiment WHERE needs_scheduler
        UNION SELECT opened.experiment_id FROM experiments_openrun AS opened
        WHERE (SELECT status FROM runs_run WHERE id = opened.run_id) IN ('completed', 'aborted', 'failed')
    )
"""
"""Also a stopped experiment whose run a person has ended, by an abort or an answer."""
logger = logging.getLogger(__name__)


class _Endings:
    """A round for many runs costs little more than a round for one, so it waits a moment for most of them to end."""

    def __init__(self) -> None:
        self.count = 0
        self._grown = asyncio.Event()

    def note(self, has_ended: bool) -> None:
        self.count += has_ended
        self._grown.set()

    async def wait_for(self, count: int) -> None:
        deadline = time.monotonic() + POLL_SECONDS
        while self.count < count and await set_within(self._grown, deadline - time.monotonic()):
            pass


async def schedule_all(driver: Driver) -> None:
    """The job of each server and worker."""
    tasks: dict[str, asyncio.Task[None]] = {}
    async with asyncio.TaskGroup() as group:
        while True:
            tasks = {id: task for id, task in tasks.items() if not task.done()}
            for id in await in_database.with_retries(_claim, driver.id, set(tasks)):
                tasks[id] = group.create_task(schedule(driver, id))
            await asyncio.sleep(SEARCH_SECONDS)


def _claim(driver: str, scheduled: set[str]) -> list[str]:
    if not (due := [id for (id,) in sql.rows(_DUE, driver) if id not in scheduled]):
        return []
    free = Q(reserved_by=driver) | ~Q(reserved_by__in=Heartbeat.objects.values("driver"))
    return [id for id in due if Experiment.objects.filter(free, id=id).update(reserved_by=driver)]


async def schedule(driver: Driver, experiment_id: str, *, keep_runs: bool = False) -> None:
    """Until there is nothing to do, or another process takes over. With `keep_runs`, no other drives its runs."""
    endings = _Endings()
    feed().on_change.append(endings.note)
    try:
        await _schedule(driver, experiment_id, endings, driver.id if keep_runs else "")
    except Exception:
        logger.exception("Internal error in experiment %s.", experiment_id)
        await in_database.with_retries(_give_up, experiment_id)
    finally:
        feed().on_change.remove(endings.note)


async def _schedule(driver: Driver, experiment_id: str, endings: _Endings, runs_reserved_by: str) -> None:
    if (launcher := await in_database.with_retries(_launcher, experiment_id, runs_reserved_by)) is None:
        return
    with closing(RunResources(driver.resources, launcher.experiment.user_id)) as resources:
        async with PythonSandbox() as sandbox:
            scoring = Scoring(sandbox, resources, launcher.experiment.created_at)
            while True:
                endings.count, expected = 0, launcher.runs_at_once
                with outages.suppressed():  # The round is made again from the rows.
                    round = await in_database(Round, launcher, driver.id)
                    await round.score(scoring)
                    if not await in_database(round.store):
                        return
                    expected = 0 if round.has_more else round.open_runs // 2 + 1
                await endings.wait_for(expected)


def _launcher(experiment_id: str, runs_reserved_by: str) -> TrialLauncher | None:
    experiment = Experiment.objects.select_related("user", "dataset").filter(id=experiment_id).first()
    return TrialLauncher.of(experiment, runs_reserved_by) if experiment else None


def _give_up(experiment_id: str) -> None:
    for experiment in Experiment.objects.filter(id=experiment_id):
        with suppress(Refusal):
            controls.stop(experiment, experiment.user, INTERNAL_ERROR)
        Experiment.objects.filter(id=experiment_id, status=Experiment.Status.STOPPED).update(needs_scheduler=False)
