"""An experiment of one-call trials, which is not read until its calls are made, since reading it takes CPU."""

import uuid

from tests.benchmarks.server import TIMEOUT
from tests.benchmarks.shapes import Shape, ladder
from tests.studio.experiments.plans import result, scores, upload
from tests.support.studio import body_of, until

CALL = Shape(tokens=5)


class Trials:
    """Making one saves its dataset and ladder. No case is ever asked twice, so no call is shared."""

    def __init__(self, owner, mock, count):
        self._owner, self._mock, self._count = owner, mock, count
        batch = uuid.uuid4().hex[:8]
        rows = "".join(f"Question {batch} {number},word\n" for number in range(count))
        self._plan = {
            "name": "Benchmark",
            "dataset": upload(owner, f"input,answer\n{rows}"),
            "ladder": owner.save(ladder(CALL)),
            "scorers": [{"name": "correct", "contains": {"column": "answer"}}],
        }

    def run(self):
        """Until every trial has its score."""
        calls = self._mock.status()["calls"] + self._count
        started = body_of(self._owner.post("/api/experiments", json=self._plan))
        until(lambda: self._mock.status()["calls"] >= calls, "the trials' calls", TIMEOUT)
        found = result(self._owner, f"/api/experiments/{started['id']}")
        assert scores(found) == [(1, self._count, 0)], found
        assert self._mock.status()["calls"] == calls, "Some calls were made twice."
