"""PostgreSQL, Redis and nginx servers of the tests' own, on loopback and a free port."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.studio import ROOT, TIMEOUT, free_port, until


class Server:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port, self.process = free_port(), None
        self.folder = Path(tempfile.mkdtemp(prefix="ladder-studio-server-"))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(TIMEOUT)

    def _start(self, *command, **options):
        log = self.folder / "log"
        with log.open("a") as sink:
            self.process = subprocess.Popen(map(str, command), cwd=self.folder, stdout=sink, stderr=sink, **options)

        def is_up():
            assert self.process.poll() is None, log.read_text()
            return self._is_ready()

        until(is_up, f"{command[0]} to start")

    def _is_ready(self):
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class Postgres(Server):
    stop_signal = signal.SIGQUIT
    """An immediate shutdown, so the next start recovers as if from a crash."""

    def __init__(self):
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
        if not found[0]:
            pytest.skip("Install PostgreSQL (apt install postgresql) to run the cluster tests.")
        super().__init__()
        self._programs = Path(found[0]).parent
        self._account = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.
        if self._account:
            shutil.chown(self.folder, "postgres")
        initdb = [found[0], "data", "--username=studio", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(initdb, cwd=self.folder, check=True, capture_output=True, **self._account)

    def start(self):
        options = ["-h", "127.0.0.1", "-p", self.port, "-k", "", "-F"]
        self._start(self._programs / "postgres", "-D", "data", *options, **self._account)

    def url(self, database="postgres"):
        return f"postgres://studio@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres", autocommit=True):
        import psycopg

        return psycopg.connect(self.url(database), autocommit=autocommit)

    def query(self, database, query, *values):
        with self.connect(database) as connection:
            cursor = connection.execute(query, values or None)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        name = f"studio_{uuid.uuid4().hex[:8]}"
        self.query("postgres", f"CREATE DATABASE {name}")
        return name

    def _is_ready(self):
        ready = [self._programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(ready).returncode == 0


class Redis(Server):
    def __init__(self):
        if not shutil.which("redis-server"):
            pytest.skip("Install Redis (apt install redis-server) to run the cluster tests.")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        self._start("redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", "")

    def listeners(self):
        """How many processes subscribe to the studio's notifications."""
        import redis

        with redis.Redis.from_url(self.url) as client:
            return sum(count for _, count in client.pubsub_numsub(*client.pubsub_channels("*__group__*")))


class Nginx(Server):
    """The manual's example, with only its ports and its certificate changed. Set `upstream_port` before it starts."""

    upstream_port = None

    def __init__(self):
        self._program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
        if not self._program:
            pytest.skip("Install nginx (apt install nginx) to test the manual's example.")
        super().__init__()
        self.certificate = self.folder / "studio.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout studio.key -out studio.pem"
        names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(["openssl", *request.split(), *names.split()], cwd=self.folder, check=True, capture_output=True)

    def start(self):
        example = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL)[1]
        for written, here in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "127.0.0.1:8000": f"127.0.0.1:{self.upstream_port}",
            "/etc/ssl": str(self.folder),
        }.items():
            assert written in example
            example = example.replace(written, here)
        folders = "".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        # With no workers it keeps its user, so it can use this folder even when root starts it.
        main = "daemon off; master_process off; pid nginx.pid; events {}"
        user = "user root;" if os.geteuid() == 0 else ""
        (self.folder / "nginx.conf").write_text(f"{user} {main} http {{ access_log off; {folders}\n{example} }}")
        self._start(self._program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr")
