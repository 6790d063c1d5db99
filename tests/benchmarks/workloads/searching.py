"""The slowest case of `tests.benchmarks.search`, which sets Django up for itself and so gets a process of its own."""

import re
import subprocess
import sys

from tests.benchmarks.table import under
from tests.support.studio import ROOT


def measure(bench):
    report = subprocess.check_output([sys.executable, "-m", "tests.benchmarks.search"], cwd=ROOT, text=True)
    print(report, file=sys.stderr)
    slowest, target = map(int, re.search(r"Slowest: (\d+) ms, against a target of (\d+) ms", report).groups())
    yield under(target, "ms", "The slowest search of 100,000 runs", slowest)
