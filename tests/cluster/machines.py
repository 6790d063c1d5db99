"""Servers and workers on real PostgreSQL and Redis."""

import secrets
import signal

import httpx

from tests.support.receiver import Receiver
from tests.support.servers import Redis
from tests.support.studio import Caller, Studio, until

CONNECTIONS = 6


class Worker(Studio):
    def launch(self):
        with self._log.open("a") as log:
            self.process = self.spawn("worker", stdout=log, stderr=log)

    def start(self):
        self.launch()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def wake(self):
        self.process.send_signal(signal.SIGCONT)

    @property
    def driver(self):
        """Its id, once it has one."""
        newest = max(self.home.glob("drivers/*"), key=lambda path: path.stat().st_mtime, default=None)
        return newest and newest.name


class Cluster:
    """Two servers and two workers, each with a home of its own, as on four machines."""

    def __init__(self, stack, postgres, provider, new_home):
        self.postgres, self.redis = postgres, stack.enter_context(Redis())
        self.database = postgres.new_database()
        self.receiver = stack.enter_context(Receiver())
        self.environment = {
            **self.receiver.environment,
            "DATABASE_URL": postgres.url(self.database),
            "REDIS_URL": self.redis.url,
            "STUDIO_RUNNER": "workers",
            "STUDIO_SECRET_KEY": secrets.token_urlsafe(48),
            "STUDIO_DATABASE_CONNECTIONS": str(CONNECTIONS),
            "STUDIO_RUNS_AT_ONCE": "3",
        }
        self.workers = [stack.enter_context(Worker(new_home(), provider, **self.environment)) for _ in range(2)]
        self.servers = [stack.enter_context(Studio(new_home(), provider, **self.environment)) for _ in range(2)]
        self.here = self.servers[0].user("alice")
        self.there = stack.enter_context(Caller(self.servers[1].url, self.here.key, "alice"))

    def query(self, query, *values):
        return self.postgres.query(self.database, query, *values)

    def holder_of(self, run):
        [(driver,)] = self.query("SELECT driver FROM runs_run WHERE id = %s", run)
        return next((worker for worker in self.workers if worker.driver == driver), None)

    def health(self):
        return [httpx.get(f"{server.url}/healthz", trust_env=False, timeout=30) for server in self.servers]

    def restore_workers(self):
        for worker in self.workers:
            if worker.process.poll() is not None:
                worker.start()
            worker.wake()

        def with_heartbeats():
            return {driver for (driver,) in self.query("SELECT driver FROM runs_heartbeat")}

        until(lambda: with_heartbeats() == {worker.driver for worker in self.workers}, "both workers", 90)
