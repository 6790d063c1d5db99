"""Which of the waiting runs are due. A driver asks this whenever a run is queued, so it is in plain SQL."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from django.conf import settings

from runtime.events import FORMAT
from studio import sql
from studio.runs.driving import crashes
from studio.runs.driving.heartbeats import DriverProcess

SHARE_FOR_TRIALS = 0.75
UNHELD = "status IN ('queued', 'running') AND driver = ''"
TO_ABORT = "status = 'paused' AND abort_requested"
"""A run that paused just as it was being aborted."""


class Waiting(NamedTuple):
    id: str
    user: int
    is_trial: bool
    is_suspect: bool


class Queue:
    """The queue at one moment, as one process sees it."""

    def __init__(self, process: DriverProcess) -> None:
        self._unreadable = list(process.unreadable_runs)
        self._readable = f"log_format <= {FORMAT} AND NOT {sql.among('id', self._unreadable)}"
        self._running = self._count_running()
        self._full_users = [user for user, count in self._running.items() if count >= settings.RUNS_AT_ONCE_PER_USER]
        self._front = self._read_front()
        self.due = [*self._read_to_abort(), *self._choose(process.id)]
        """Any run that is to be aborted, and the waiting runs that the limits have room for."""

    @property
    def may_hold_suspects(self) -> bool:
        return bool(self._full_users) or any(run.is_suspect for run in self._front)

    def may_hold_more(self, than: list[str]) -> bool:
        is_cut_short = bool(self._full_users) or len(self._front) >= settings.RUNS_AT_ONCE_PER_USER
        return is_cut_short or not {run.id for run in self._front} <= set(than)

    def _count_running(self) -> Counter[int]:
        query = "SELECT user_id, count(*) FROM runs_run WHERE status = 'running' AND driver <> '' GROUP BY user_id"
        return Counter(dict(sql.rows(query)))

    def _read_to_abort(self) -> list[str]:
        query = f"SELECT id FROM runs_run WHERE {TO_ABORT} AND {self._readable}"
        return [run_id for (run_id,) in sql.rows(query, *self._unreadable)]

    def _read_front(self) -> list[Waiting]:
        """Oldest first: the suspects, and as many of each user's other runs as could start."""
        # `deaths` is the column of `Run.crash_count`.
        query = f"""
            WITH waiting AS (
                SELECT id, user_id, created_at,
                    "trigger" = 'experiment' AS is_trial, deaths >= {crashes.CRASHES_BEFORE_PROBATION} AS is_suspect
                FROM runs_run
                WHERE {UNHELD} AND {self._readable} AND NOT {sql.among("user_id", self._full_users)}
                    AND reserved_by NOT IN (SELECT driver FROM runs_heartbeat)
            ), ranked AS (
                SELECT *, row_number() OVER (PARTITION BY user_id, is_trial, is_suspect ORDER BY created_at) AS place
                FROM waiting
            )
            SELECT id, user_id, is_trial, is_suspect FROM ranked WHERE place <= %s OR is_suspect ORDER BY created_at
        """
        rows = sql.rows(query, *self._unreadable, *self._full_users, settings.RUNS_AT_ONCE_PER_USER)
        return [Waiting._make(row) for row in rows]

    def _choose(self, driver: str) -> Iterator[str]:
        """An experiment's runs come after all others, and leave a quarter of the slots free for those."""
        suspect = crashes.admitted([run.id for run in self._front if run.is_suspect], driver)
        admitted = [run for run in self._front if not run.is_suspect or run.id == suspect]
        running = self._running.copy()
        yield from _take_turns([run for run in admitted if not run.is_trial], running, 1)
        yield from _take_turns([run for run in admitted if run.is_trial], running, SHARE_FOR_TRIALS)


def _take_turns(waiting: list[Waiting], running: Counter[int], share: float) -> Iterator[str]:
    """Each free slot goes to the user with the fewest runs in progress, and to their oldest run."""
    in_all, per_user = (max(1, int(share * limit)) for limit in (settings.RUNS_AT_ONCE, settings.RUNS_AT_ONCE_PER_USER))
    places: dict[int, deque[int]] = defaultdict(deque)
    for place, run in enumerate(waiting):
        places[run.user].append(place)
    while running.total() < in_all and (
        eligible := [user for user, queue in places.items() if queue and running[user] < per_user]
    ):
        user = min(eligible, key=lambda user: (running[user], places[user][0]))
        running[user] += 1
        yield waiting[places[user].popleft()].id
