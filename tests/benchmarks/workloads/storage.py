"""What is stored when runs and prompts repeat the same text. The mock's replies would compress too well for this."""

from itertools import count
from tempfile import mkdtemp

from tests.benchmarks.server import TIMEOUT, Server
from tests.benchmarks.table import under
from tests.support.provider import ScriptedServer
from tests.support.storage import ACCUMULATING, APPENDING, prose
from tests.support.studio import until

TARGET_MB = {60: 5, 600: 30}


def measure(bench):
    with ScriptedServer() as provider:
        with Server(mkdtemp(dir=bench.folder), provider) as server:
            ladder = server.owner.save(APPENDING)
            for runs in range(1, max(TARGET_MB) + 1):
                provider.reset()  # It would keep every prompt.
                finish(server, ladder, prose(2000, runs))
                if runs in TARGET_MB:
                    what = f"Stored after {runs} runs that each read a slate and append 2 KB to it"
                    yield under(TARGET_MB[runs], "MB", what, megabytes(server, runs))

        seeds = count()
        provider.on("THINK", lambda prompt: prose(800, next(seeds)))
        with Server(mkdtemp(dir=bench.folder), provider) as server:
            finish(server, server.owner.save(ACCUMULATING), "Go on.", maxLoops=50)
            what = "Stored for `loopRef: accumulate` with 5 nodes, 50 loops and 800-byte replies"
            yield under(5, "MB", what, megabytes(server, 1))


def finish(server, ladder, input, **options):
    run = server.owner.settle(server.owner.start(ladder, input, **options), TIMEOUT)
    assert (run["status"], run["ceiling"]) == ("completed", None), run


def megabytes(server, runs):
    until(lambda: len(server.traces()) == runs, "the trace files", TIMEOUT)
    return server.stored_bytes() / 1e6
