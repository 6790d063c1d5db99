"""A driver whose runs come to it as procrastinate jobs, which shares them out among the workers.

A job is only a hint: the run's row says whether it is due, and the epoch who may write. So a job that is lost,
stalled or duplicated does no harm, and none is ever retried. Each poll queues one for every due run that has none.
"""

import asyncio
import logging
import signal

import procrastinate
from django.conf import settings
from procrastinate.contrib import django as in_django
from procrastinate.contrib.django.models import ProcrastinateJob
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status
from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool

from studio.runs.driving.driver import Driver

DRIVE = "drive_run"
STALLED_SECONDS = 600
RESTART_SECONDS = 1
logger = logging.getLogger(__name__)


class Worker(Driver):
    def __init__(self) -> None:
        super().__init__()
        self._pending_jobs: dict[str, asyncio.Event] = {}
        self._jobs_in_this_poll: set[str] = set()

    async def job(self, run_id: str) -> None:
        """Lasts until the run pauses or ends. The run is the driver's, so it goes on if the job is cancelled."""
        if run_id in self._pending_jobs or self._tasks_of(run_id):
            return  # A duplicate.
        polled = self._pending_jobs[run_id] = asyncio.Event()
        self._wake.set()
        await polled.wait()
        if tasks := self._tasks_of(run_id):
            await asyncio.wait(tasks)

    def _tasks_of(self, run_id: str) -> list[asyncio.Task[None]]:
        return [task for held_run, task in self._held.items() if held_run.run.id == run_id]

    async def _poll(self) -> None:
        self._jobs_in_this_poll = set(self._pending_jobs)
        await super()._poll()
        for run_id in self._jobs_in_this_poll:
            self._pending_jobs.pop(run_id).set()

    def _choose(self, due: list[str]) -> list[str]:
        queued = ProcrastinateJob.objects.filter(status=Status.TODO.value).values_list("queueing_lock", flat=True)
        with_job = {*queued, *self._pending_jobs.copy()}
        for run_id in due:
            if run_id not in with_job:
                in_django.app.configure_task(DRIVE, queueing_lock=run_id).defer(run_id=run_id)
        return [run_id for run_id in due if run_id in self._jobs_in_this_poll]


async def work() -> None:
    """Returns after SIGTERM or Ctrl-C, once the runs in progress have been drained. A second signal does not wait."""
    stop, signals = asyncio.Event(), (signal.SIGINT, signal.SIGTERM)
    loop = asyncio.get_running_loop()
    for number in signals:
        loop.add_signal_handler(number, stop.set)
    async with Worker() as worker, _pool() as pool, _app(worker).open_async(pool) as app:
        taking = asyncio.create_task(_take_jobs(app, stop))
        await stop.wait()
        for number in signals:
            signal.signal(number, signal.SIG_DFL)
        taking.cancel()
        await asyncio.wait([taking])


async def _take_jobs(app: procrastinate.App, stop: asyncio.Event) -> None:
    """Procrastinate's worker ends, with or without an error, whenever it loses the database."""
    while not stop.is_set():
        try:
            await app.run_worker_async(
                concurrency=2 * settings.RUNS_AT_ONCE,  # Every run, with room for duplicates and for the sweep.
                delete_jobs="always",
                fetch_job_polling_interval=1,
                stalled_worker_timeout=STALLED_SECONDS,
                shutdown_graceful_timeout=0,
                install_signal_handlers=False,
            )
        except ConnectorException:
            pass  # The driver reports a lost database.
        except Exception:
            logger.exception("The worker could not take jobs; it will try again.")
        await asyncio.sleep(RESTART_SECONDS)


def _app(worker: Worker) -> procrastinate.App:
    app = procrastinate.App(connector=procrastinate.PsycopgConnector())
    app.task(name=DRIVE)(worker.job)

    @app.periodic(cron="*/10 * * * *")
    @app.task(name="sweep_stalled_jobs")
    async def sweep(timestamp: int) -> None:
        for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_SECONDS):
            await app.job_manager.finish_job(job, Status.FAILED, delete_job=True)

    return app


def _pool() -> AsyncConnectionPool:
    async def configure(connection: AsyncConnection) -> None:
        # A worker that froze before its COMMIT would keep a job locked, and so out of every other's reach.
        await connection.set_autocommit(True)

    return AsyncConnectionPool(
        kwargs=in_django.connector_params(),
        configure=configure,
        check=AsyncConnectionPool.check_connection,
        min_size=1,
        max_size=2,
        timeout=5,
        reconnect_timeout=5,
        open=False,
    )
