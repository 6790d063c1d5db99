"""How long a worker's run stands still before a worker on another machine takes it over."""

import random
import tempfile
import time
from contextlib import ExitStack

from tests.cluster.machines import Cluster, Worker
from tests.support.provider import ScriptedServer
from tests.support.servers import Postgres
from tests.support.stalled_run import StalledRun

FAULTS = {"killed": Worker.kill, "frozen": Worker.freeze}
HEARTBEAT_SECONDS = 1.5


def measure(times, seed):
    """For each fault, the seconds from it until the provider has the interrupted call again."""
    chance, seconds = random.Random(seed), {name: [] for name in FAULTS}
    with ExitStack() as stack:
        homes = stack.enter_context(tempfile.TemporaryDirectory())
        postgres, provider = stack.enter_context(Postgres()), stack.enter_context(ScriptedServer())
        cluster = Cluster(stack, postgres, provider, lambda: tempfile.mkdtemp(dir=homes))
        for name, fault in [*FAULTS.items()] * times:
            cluster.restore_workers()
            provider.reset()
            run = StalledRun(cluster.here, provider)
            holder = cluster.holder_of(run.id)
            time.sleep(chance.uniform(0, HEARTBEAT_SECONDS))
            began = time.monotonic()
            fault(holder)
            run.hold.wait_until_reached(2)
            seconds[name].append(time.monotonic() - began)
            run.finish(repeats=1)
    return seconds
