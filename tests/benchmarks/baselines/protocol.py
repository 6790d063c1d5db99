"""A baseline is a process that reads a workload shape from each line, runs it, and prints its token count."""

import json
import sys

from tests.benchmarks.shapes import Shape


def requested_shapes():
    for line in sys.stdin:  # Blocking is right: nothing else is to happen between requests.
        yield Shape(**json.loads(line))


async def serve_requests(run):
    for shape in requested_shapes():
        print(await run(shape), flush=True)
