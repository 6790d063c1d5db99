"""A rival is a process that reads a shape a line, runs it, and answers with the number of tokens that it saw."""

import json
import sys

from tests.benchmarks.shapes import Shape


async def take_orders(run):
    for line in sys.stdin:  # Blocking is right: nothing else is to happen between orders.
        print(await run(Shape(**json.loads(line))), flush=True)
