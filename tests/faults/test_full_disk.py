import json
import resource

import pytest
from websockets.sync.client import connect

from tests.support.stalled_run import CALLS, StalledRun
from tests.support.studio import TIMEOUT, Studio, until

FULL = "The database cannot write to its disk, which may be full."


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux can limit another process's files.")
def test_a_full_disk_holds_runs_says_so_and_loses_nothing(tmp_path, provider):
    with Studio(tmp_path, provider) as studio:
        owner = studio.user()
        run = StalledRun(owner, provider)
        address = f"ws://127.0.0.1:{studio.port}/ws/runs/{run.id}?after={len(run.shown)}&run=1"
        with connect(address, additional_headers=owner.authorization, proxy=None) as socket:
            assert json.loads(socket.recv(TIMEOUT))["run"]["onHold"] is None
            # Room for the server's log, but not for the database's.
            before = resource.prlimit(studio.process.pid, resource.RLIMIT_FSIZE, (4000, resource.RLIM_INFINITY))
            run.hold.release()
            frame = json.loads(socket.recv(TIMEOUT))
            assert (frame["events"], frame["run"]["onHold"]) == ([], FULL)

        assert f"Runs are on hold. {FULL}" in studio.log
        for answer in (owner.get("/healthz"), owner.post("/api/runs", json={"ladder": run.ladder})):
            assert (answer.status_code, answer.json()["detail"].startswith(FULL)) == (503, True)
        assert owner.events(run.id) == run.shown
        assert len(provider.prompts) == CALLS - 1

        resource.prlimit(studio.process.pid, resource.RLIMIT_FSIZE, before)
        run.finish(repeats=0)
        until(lambda: owner.get("/healthz").is_success, "health")
        assert "The database is back" in studio.log
