"""A real studio in a process of its own, used as its users use it: through commands, HTTP and websockets."""

import atexit
import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

ROOT = Path(__file__).parents[2]
PRICES = {"scripted": {"input": 1, "output": 2}}
PROVIDER_KEY = "sk-scripted-secret"
SETTLED = ("paused", "completed", "aborted", "failed")
TIMEOUT = 30


def until(condition, what="a condition", seconds=TIMEOUT):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}."
        time.sleep(0.02)
    return value


def free_port():
    """A port that the system chose, reserved until this process ends so that a server can restart on it.

    Linux assigns a bound port to no other socket, but lets a server that asks for it with SO_REUSEADDR listen there.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    port = reservation.getsockname()[1]
    if sys.platform == "linux":
        atexit.register(reservation.close)
    else:
        reservation.close()  # Other systems would refuse the server too.
    return port


def body_of(response):
    """The JSON of a response, which must be successful."""
    assert response.is_success, f"{response.request.method} {response.url.path}: {response.status_code} {response.text}"
    return response.json() if response.content else None


@cache
def _empty_database():
    with TemporaryDirectory() as home:
        Studio(home).output_of("migrate")
        with closing(sqlite3.connect(Path(home, "studio.sqlite3"))) as database:
            return database.serialize()


class Studio:
    """Keyword arguments are extra environment variables. Commands need no server; `with` starts one and ends it."""

    program = (sys.executable, ROOT / "manage.py")
    starts_migrated = True
    """A new home gets a copy of an empty database, since migrating takes longer than most tests."""

    def __init__(self, home, provider=None, **environment):
        self.home = Path(home)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "STUDIO_HOME": str(home),
            "HF_HUB_OFFLINE": "1",
        }
        if provider:
            self.environment |= {
                "STUDIO_BASE_URL": provider.url,
                "STUDIO_API_KEY": PROVIDER_KEY,
                "STUDIO_MODEL": "scripted",
                "STUDIO_PRICES": json.dumps(PRICES),
            }
        self.environment |= environment
        self.process = None
        self._log = self.home / f"serve-{self.port}.log"
        self._users = {}

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *exception):
        for user in self._users.values():
            user.close()
        self.kill()

    @property
    def log(self):
        """All that the server has printed."""
        return self._log.read_text()

    def spawn(self, *words, **options):
        """Start a command and leave it running. The options are `Popen`'s."""
        return subprocess.Popen(self._command_line(words), env=self.environment, text=True, **options)

    def command(self, *words, stdin=""):
        return subprocess.run(
            self._command_line(words), env=self.environment, input=stdin, capture_output=True, text=True, timeout=90
        )

    def output_of(self, *words):
        """What a command that must succeed prints."""
        done = self.command(*words)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def launch(self):
        """Start the server without waiting for it."""
        self.home.mkdir(parents=True, exist_ok=True)
        database = self.home / "studio.sqlite3"
        if self.starts_migrated and not database.exists() and "DATABASE_URL" not in self.environment:
            database.write_bytes(_empty_database())
        with self._log.open("a") as log:
            self.process = self.spawn("serve", "--port", self.port, "--no-browser", stdout=log, stderr=log)

    def start(self):
        self.launch()
        until(self._is_up, "the server to start", 90)

    def stop(self):
        """End the server with SIGTERM, and return its exit code."""
        self.process.terminate()
        return self.process.wait(TIMEOUT)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def user(self, name="owner", *, operator=False):
        """The API client of that user, who is created if needed."""
        if name not in self._users:
            key = self.output_of("apikey", "create", name, *(["--operator"] if operator else []))
            self._users[name] = Caller(self.url, key, name)
        return self._users[name]

    def sign_in_link(self, name="owner"):
        return self.output_of("signin", name, "--port", self.port)

    def _command_line(self, words):
        return [*self.program, *map(str, words)]

    def _is_up(self):
        assert self.process.poll() is None, self.log
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class Caller(httpx.Client):
    """One user's client. `run` is always a run's id, and options are the API's own keys."""

    def __init__(self, url, key, name):
        self.url, self.key, self.name = url, key, name
        self.authorization = {"Authorization": f"Bearer {key}"}
        super().__init__(
            base_url=url,
            headers=self.authorization,
            timeout=TIMEOUT,
            trust_env=False,
            limits=httpx.Limits(max_keepalive_connections=0),  # A kept connection would not survive a restart.
        )

    def save(self, source, name=None, **options):
        """Save a ladder, under a new name if none is given, and return its id."""
        name = name or f"ladder-{uuid.uuid4().hex[:8]}"
        body_of(self.put(f"/api/ladders/{name}", json={"source": source, **options}))
        return f"@{self.name}/{name}"

    def start(self, ladder, input="hello", **options):
        """Start a run, and return its id."""
        return body_of(self.post("/api/runs", json={"ladder": ladder, "input": input, **options}))["id"]

    def read(self, run, part="", **query):
        """The run, or a part of it such as "/state"."""
        return body_of(self.get(f"/api/runs/{run}{part}", params=query))

    def settle(self, run, seconds=TIMEOUT):
        """The run, once it has paused or ended."""
        return until(lambda: (now := self.read(run))["status"] in SETTLED and now, "the run to settle", seconds)

    def finish(self, ladder, input="hello", **options):
        return self.settle(self.start(ladder, input, **options))

    def act(self, run, action, **body):
        """Pause, resume, step, abort, fork or replay."""
        return body_of(self.post(f"/api/runs/{run}/{action}", json=body))

    def edit(self, run, *edits):
        return self.act(run, "edits", ifSeq=self.read(run)["lastSeq"], edits=edits)

    def events(self, run, type=None):
        page = self.read(run, "/events")
        events = page["events"]
        while page["more"]:
            page = self.read(run, "/events", after=events[-1]["seq"])
            events += page["events"]
        return [event for event in events if type is None or event["type"] == type]

    def slates(self, run, **query):
        """Each file's content, by "slate/folder/file"."""
        files = self.read(run, "/state", **query)["slates"]
        return {"{slate}/{folder}/{file}".format_map(file): file["content"] for file in files}

    def socket(self, run, after=0):
        """The run's websocket, as a context manager."""
        address = f"ws{self.url.removeprefix('http')}/ws/runs/{run}?after={after}"
        return connect(address, additional_headers=self.authorization, proxy=None)

    def watch(self, run, after=0):
        """The run's events as the websocket sends them, up to its end."""
        with self.socket(run, after) as websocket:
            while True:
                events = json.loads(websocket.recv(TIMEOUT))["events"]
                yield from events
                if any(event["type"] == "pipeline_complete" and event["instanceId"] == run for event in events):
                    return
                if events:
                    with suppress(ConnectionClosed):
                        websocket.send(json.dumps({"ack": events[-1]["seq"]}))


@pytest.fixture(scope="session")
def studio(tmp_path_factory, scripted_server):
    """A running studio that all tests share. One that stops or reconfigures the server makes its own `Studio`."""
    with Studio(tmp_path_factory.mktemp("home"), scripted_server) as studio:
        yield studio
