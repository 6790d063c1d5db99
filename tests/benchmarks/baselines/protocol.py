"""A baseline is a process that reads a workload shape from each line, runs it, and prints its token count."""

import json
import sys

from tests.benchmarks.shapes import Shape


async def serve_requests(run):
    for line in sys.stdin:  # Blocking is right: nothing else is to happen between requests.
        print(await run(Shape(**json.loads(line))), flush=True)
