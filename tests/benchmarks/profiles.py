"""Where the server's time goes, by py-spy. Only threads that are running are sampled."""

import signal
import subprocess
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

SAMPLES_A_SECOND = 200
LINES = 20


class Profile:
    def __init__(self):
        self._stacks = Counter()

    @contextmanager
    def recording(self, pid):
        with TemporaryDirectory() as folder:
            output = Path(folder, "stacks")
            options = f"--pid {pid} --rate {SAMPLES_A_SECOND} --format raw --function --nonblocking".split()
            with subprocess.Popen(["py-spy", "record", *options, "--output", output], stdout=subprocess.PIPE) as spy:
                assert spy.stdout.readline(), "py-spy could not attach to the server. It may need root."
                try:
                    yield
                finally:
                    spy.send_signal(signal.SIGINT)
                    spy.communicate()
            for line in output.read_text().splitlines():
                stack, _, samples = line.rpartition(" ")
                self._stacks[stack] += int(samples)

    def save(self, path):
        """As folded stacks, which speedscope and flamegraph.pl read."""
        path.write_text("".join(f"{stack} {samples}\n" for stack, samples in self._stacks.items()))

    def summary(self):
        own, inclusive, total = Counter(), Counter(), self._stacks.total()
        for stack, samples in self._stacks.items():
            frames = stack.split(";")
            own[frames[-1]] += samples
            inclusive.update({frame: samples for frame in frames if "(runtime/" in frame or "(studio/" in frame})
        lines = []
        for title, counts in ("Time in the function itself", own), ("The studio's functions, with callees", inclusive):
            lines += ["", f"{title}, of {total:,} samples:"]
            lines += [f"{samples / total:7.1%}  {frame}" for frame, samples in counts.most_common(LINES)]
        return "\n".join(lines)
