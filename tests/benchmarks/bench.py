"""What a workload is given: the mock, servers and baselines in processes of their own, and a temporary folder."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import mkdtemp

import httpx
import psutil

from tests.benchmarks.profiles import Profile
from tests.benchmarks.server import TIMEOUT, Server, cpu_seconds
from tests.support.studio import ROOT, until

BASELINE_PYTHON = ROOT / ".venv-bench/bin/python"


@contextmanager
def child(python, module, *arguments, folder):
    """With none of this shell's variables, so with no proxy and no tracing. Its files stay in the folder."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "PYTHONPATH": str(ROOT)}
    environment["LANGSMITH_TRACING"] = "false"
    command, pipe = [python, "-m", f"tests.benchmarks.{module}", *arguments], subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


class MockControls:
    def __init__(self, process, client):
        self.process, self._client = process, client
        self.url = str(client.base_url.join("/v1"))

    def status(self):
        return self._client.get("/status").json()

    def release(self, calls):
        """Wait until that many calls are held, all at once, and let them stream."""
        until(lambda: self.status()["held"] == calls, f"{calls} calls to reach the mock", TIMEOUT)
        self._client.get("/release")


@contextmanager
def running_mock(folder):
    with child(sys.executable, "mock", folder=folder) as process:
        address = f"http://127.0.0.1:{int(process.stdout.readline())}"
        with httpx.Client(base_url=address, trust_env=False) as client:
            yield MockControls(process, client)


class Baseline:
    def __init__(self, process):
        self._process = process

    def cpu_for(self, shape):
        """The CPU seconds that one run takes."""
        process = psutil.Process(self._process.pid)
        before = cpu_seconds(process)
        print(json.dumps(asdict(shape)), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline().strip()
        assert answer == str(shape.all_tokens), f"{self._process.args[2]} saw {answer or 'no'} tokens of {shape}."
        return cpu_seconds(process) - before


@dataclass
class Bench:
    folder: Path
    mock: MockControls
    chosen_rounds: int | None
    profile: Profile | None

    def rounds(self, default):
        return range(self.chosen_rounds or default)

    def server(self, kind=Server, **environment):
        """One with an empty home, which `with` starts and ends."""
        return kind(mkdtemp(dir=self.folder), self.mock, **environment)

    def profiling(self, server):
        return self.profile.recording(server.process.pid) if self.profile else nullcontext()

    @contextmanager
    def baselines(self):
        """LangGraph, and bare httpx."""
        folder = mkdtemp(dir=self.folder)
        with (
            child(BASELINE_PYTHON, "baselines.graph", self.mock.url, folder=folder) as graph,
            child(sys.executable, "baselines.bare", self.mock.url, folder=folder) as bare,
        ):
            yield Baseline(graph), Baseline(bare)

    @contextmanager
    def inspect(self):
        with child(BASELINE_PYTHON, "baselines.samples", self.mock.url, folder=mkdtemp(dir=self.folder)) as process:
            yield Baseline(process)
