"""One user's heaviest work ends at its limit, or when they abort it, and other users' runs go on."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest
from asgiref.sync import async_to_sync

from studio.web.concurrency import AT_ONCE_PER_USER, limited_per_user
from studio.web.downloads import download
from tests.studio.experiments import plans
from tests.support.studio import TIMEOUT, Studio, until

ONE_STEP = "{name: One, exit: a, steps: [{id: a, systemPrompt: A}]}"
FILE = "{slate: M, folder: f, file: a.md}"
DOUBLING = f"""
name: Doubling
exit: a
slates: [{{title: M, folders: [{{name: f, files: [{{name: a.md, init: {"x" * 100}}}]}}]}}]
steps: [{{id: a, systemPrompt: A, then: {{write: {{to: {FILE}, from: {FILE}}}}}}}]
"""
HOURS_OF_MATCHING = {"or": [{"matches": "[ab]*a[ab]{999}c"}] * 500}
SLOW_PATTERNS = [f"[ab]*a[ab]{{999}}{end}" for end in "cdefghij"]
TIME_LIMIT = "The work was stopped at this studio's limit of 0.3 s"
SLOW_GATE = json.dumps(
    {"name": "Slow", "exit": "a", "steps": [{"id": "a", "systemPrompt": "LONG", "if": HOURS_OF_MATCHING}]}
)


def test_a_slate_that_doubles_stops_at_its_limit(studio, provider):
    alice = studio.user("alice")
    run = alice.finish(alice.save(DOUBLING), maxLoops=30, dryRun=True)
    assert run["status"] == "completed"
    assert 2 * 2**20 < len(alice.slates(run["id"])["M/f/a.md"]) <= 4 * 2**20
    assert "at most 4 MiB" in alice.events(run["id"], "error")[-1]["data"]["message"]


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_slow_gate_holds_up_no_other_run_and_ends_with_its_run_or_server(tmp_path, provider):
    provider.on("LONG", "".join(random.Random(0).choices("ab", k=500_000)))
    with Studio(tmp_path, provider) as studio:
        owner, server = studio.user(), psutil.Process(studio.process.pid)
        slow = owner.save(SLOW_GATE)

        def start_judging():
            run = owner.start(slow)
            return run, until(lambda: [child for child in server.children() if child.nice() > server.nice()])[0]

        run, judge = start_judging()
        assert owner.finish(owner.save(ONE_STEP))["status"] == "completed"
        owner.act(run, "abort")
        assert owner.settle(run)["status"] == "aborted"
        assert not is_running(judge)
        assert owner.settle(owner.act(run, "replay")["id"])["status"] == "aborted"

        start_judging()
        children = server.children(recursive=True)
        studio.kill()
        until(lambda: not any(map(is_running, children)), "the server's children to end")


def test_slow_work_ends_at_the_time_limit_wherever_it_is(tmp_path, provider):
    provider.on("LONG", long := "".join(random.Random(0).choices("ab", k=500_000)))
    slow_field = {"name": "F", "type": "text", "from": "input.context", "extract": "|".join(SLOW_PATTERNS)}
    selecting = json.dumps({"name": "S", "exit": "a", "steps": [{"id": "a", "fields": [slow_field]}]})
    with Studio(tmp_path, provider, STUDIO_COMPUTE_SECONDS="0.3") as studio:
        owner = studio.user()
        judged = owner.finish(owner.save(SLOW_GATE))
        assert (judged["status"], judged["calls"]) == ("failed", 1)
        assert judged["error"].startswith(f'Step "a" failed. {TIME_LIMIT}')

        paused = owner.finish(owner.save(selecting), long, stepping=True)["id"]
        assert TIME_LIMIT in owner.read(paused, "/state")["problem"]
        owner.act(paused, "resume")
        assert TIME_LIMIT in owner.settle(paused)["error"]

        scorer = {"name": "correct", **HOURS_OF_MATCHING}
        address = plans.start(owner, ONE_STEP.replace(": A", ": LONG"), cases=1, scorers=[scorer])
        assert plans.scores(plans.result(owner, address)) == [(None, 0, 1)]
        assert TIME_LIMIT in plans.trials(owner, address)[0]["error"]


def as_download(work):
    async def read(request):
        pieces = (str(work(request)) for _ in range(1))
        return [chunk async for chunk in download(request, pieces, "a.txt", "text/plain")] == [b"True"]

    return lambda request: async_to_sync(read)(request)


@pytest.mark.parametrize("limited", [limited_per_user, as_download])
def test_a_users_slow_requests_wait_for_their_own_only(limited):
    entered, release = [], threading.Event()

    @limited
    def view(request):
        entered.append(request.user.pk)
        return request.user.pk == -2 or release.wait(TIMEOUT)

    busy, other = (SimpleNamespace(user=SimpleNamespace(pk=pk)) for pk in (-1, -2))
    with ThreadPoolExecutor(5) as threads:
        answers = threads.map(view, [busy] * 5)
        until(lambda: len(entered) >= AT_ONCE_PER_USER)
        assert view(other)
        assert entered == [-1] * AT_ONCE_PER_USER + [-2]
        release.set()
        assert all(answers)
