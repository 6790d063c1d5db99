"""Measure the studio against its targets, and print a Markdown table. Figures are medians, taken after a warm-up."""

import argparse
import resource
import shutil
import sys
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.benchmarks.bench import BASELINE_PYTHON, Bench, running_mock
from tests.benchmarks.profiles import Profile
from tests.benchmarks.table import Row, machine, table
from tests.benchmarks.workloads import (
    browser,
    cpu,
    experiment,
    isolation,
    items,
    latency,
    paused,
    resume,
    scale,
    searching,
    short_runs,
    startup,
    storage,
    tools,
    workers,
)

DEFAULT_WORKLOADS = {
    "step": cpu.step,
    "burst": cpu.burst,
    "paced": cpu.paced,
    "request": short_runs.request,
    "trial": short_runs.trial,
    "latency": latency.measure,
    "streams": scale.streams,
    "long": scale.long,
    "items": items.measure,
    "tools": tools.measure,
    "experiment": experiment.measure,
    "workers": workers.measure,
    "isolation": isolation.waits,
    "memory": isolation.memory,
    "paused": paused.measure,
    "resume": resume.measure,
    "storage": storage.measure,
    "browser": browser.measure,
    "startup": startup.measure,
}
WORKLOADS = DEFAULT_WORKLOADS | {"search": searching.measure}
OPEN_FILES = 4096


def read_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)} (default: all but search)")
    parser.add_argument("--rounds", type=int, metavar="N", help="how often to repeat each (default: up to 7)")
    parser.add_argument("--profile", type=Path, metavar="FILE", help="write the studio's folded stacks, by py-spy")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.workloads if name not in WORKLOADS]:
        parser.error(f"There is no workload {unknown[0]}. Choose from {', '.join(WORKLOADS)}.")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1.")
    if arguments.profile and not shutil.which("py-spy"):
        parser.error("--profile needs py-spy on PATH: pip install py-spy")
    if not BASELINE_PYTHON.exists():
        parser.error("LangGraph and Inspect AI are not installed. `make bench` installs them.")
    return arguments


def allow_open_files():
    """A thousand streams need more than the usual 1,024. Child processes inherit the limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(OPEN_FILES, hard), hard))


def main():
    arguments, rows, broken = read_arguments(), [], False
    description, profile = machine(), Profile() if arguments.profile else None
    allow_open_files()
    for name in arguments.workloads or DEFAULT_WORKLOADS:
        began = time.monotonic()
        with TemporaryDirectory(prefix="ladder-studio-bench-") as folder, running_mock(folder) as mock:
            try:
                for row in WORKLOADS[name](Bench(Path(folder), mock, arguments.rounds, profile)):
                    print(f"{row.what}: {row.figure}", file=sys.stderr)
                    rows.append(row)
            except pytest.skip.Exception as missing:  # How the tests' servers say that a program is not installed.
                rows.append(Row(name, f"not run. {missing}", "", met=False))
            except Exception:  # The other workloads' figures are still worth having.
                traceback.print_exc()
                for log in Path(folder).glob("*/serve-*.log"):
                    print(log.read_text(), file=sys.stderr)
                rows.append(Row(name, "failed to run", "", met=False))
                broken = True
        print(f"({name} took {time.monotonic() - began:.0f} s)", file=sys.stderr)
    print(f"\n{table(rows)}\n\n{description}")
    if profile:
        profile.save(arguments.profile)
        print(f"{profile.summary()}\n\nProfiling slows the server, so do not quote this table.")
    return broken


if __name__ == "__main__":
    sys.exit(main())
