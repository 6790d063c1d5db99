import hashlib
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.stalled_run import CALLS, LADDER, StalledRun
from tests.support.studio import TIMEOUT, body_of, until

pytestmark = pytest.mark.timeout(240)


def recoveries(caller, run):
    return [event for event in caller.events(run, "pipeline_resumed") if event["data"]["reason"] == "recovered"]


def test_a_run_started_on_one_server_streams_from_another(cluster, provider):
    run = StalledRun(cluster.here, provider)
    watched = cluster.there.watch(run.id)
    live = [next(watched) for _ in run.shown]
    assert live == run.shown
    assert ("doing",) in cluster.query("SELECT status FROM procrastinate_jobs WHERE queueing_lock = %s", run.id)
    assert run.finish(repeats=0) == [*live, *watched]
    until(lambda: not cluster.query("SELECT id FROM procrastinate_jobs"), "the job to be deleted")
    [trace] = (
        path for worker in cluster.workers for path in worker.home.glob("runs/*/*.json") if run.id in path.read_text()
    )
    assert '"task_queue": "default"' in trace.read_text()
    assert [response.json() for response in cluster.health()] == [{"status": "ok", "workers": 2}] * 2


def test_an_abort_reaches_the_worker(cluster, provider):
    run = StalledRun(cluster.here, provider)
    cluster.there.act(run.id, "abort")
    assert cluster.here.settle(run.id)["status"] == "aborted"


def test_the_limit_on_runs_at_once_is_for_all_workers_together(cluster, provider):
    hold = provider.hold()
    provider.on("FIRST", [hold, "first"])
    ladder = cluster.here.save(LADDER)
    runs = [caller.start(ladder) for caller in (cluster.here, cluster.there) * 4]
    hold.wait_until_reached(3)
    [(now,)] = cluster.query("SELECT now()")
    until(lambda: not cluster.query("SELECT 1 FROM runs_heartbeat WHERE seen_at < %s", now), "another round")
    assert [cluster.here.read(run)["waiting"] for run in runs] == [False] * 3 + [True] * 5
    hold.release()
    assert {cluster.here.settle(run)["status"] for run in runs} == {"completed"}
    assert len(provider.prompts) == len(runs) * CALLS
    files = cluster.here.get("/api/slates/files", params={"ladder": ladder}).json()["files"]
    assert files[0]["revision"] == len(runs) * 2


MERGE = """
name: Merge
exit: answer
slates:
  - title: Memory
    folders: [{name: facts, files: [{name: facts.json, init: "[]"}]}]
steps:
  - id: merge
    nodes: 20
    fields: [{name: Text, type: text, from: input.context}, {name: Node, type: nodeInfo}]
    systemPrompt: MERGE
    slateWrite:
      to: {slate: Memory, folder: facts}
      on: mergeByKey
      key: id
      match: {type: object, required: [id]}
  - {id: answer, systemPrompt: MERGED}
"""


def test_large_merges_on_two_workers_are_all_kept_and_repeat_no_call_of_another_user(cluster, provider):
    bystander, merger = StalledRun(cluster.here, provider), cluster.servers[0].user("bob")
    address = {"ladder": merger.save(MERGE), "slate": "Memory", "folder": "facts", "file": "facts.json"}
    facts = [{"id": number, "text": "x" * 980} for number in range(4000)]
    content = json.dumps(facts, separators=(",", ":"))
    assert len(content) > 3_900_000
    body_of(merger.patch("/api/slates/file", json=address | {"content": content, "baseRevision": 0}))
    provider.on("MERGE", lambda prompt: json.dumps({"id": hashlib.sha256(prompt.encode()).hexdigest()}))
    runs = [merger.start(address["ladder"], text) for text in ("one", "two")]

    assert [merger.settle(run, 120)["status"] for run in runs] == ["completed"] * 2
    stored = body_of(merger.get("/api/slates/file", params=address))
    assert (len(json.loads(stored["content"])), stored["revision"]) == (len(facts) + 40, 41)
    assert sum("MERGE" in prompt for prompt in provider.prompts) == 2 * 21
    provider.prompts[:] = [prompt for prompt in provider.prompts if "MERGE" not in prompt]
    bystander.finish(repeats=0)
    assert cluster.query("SELECT max(deaths) FROM runs_run WHERE id = ANY(%s)", [*runs, bystander.id]) == [(0,)]


def test_many_requests_share_a_small_connection_pool_that_recovers_from_disconnects(cluster):
    def connections():
        return cluster.query("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")[0][0]

    before = connections()
    with cluster.postgres.connect(cluster.database, autocommit=False) as locker, ThreadPoolExecutor(40) as threads:
        locker.execute("LOCK accounts_apikey")
        responses = threads.map(cluster.here.get, ["/api/runs"] * 40)
        allowed = int(cluster.environment["STUDIO_DATABASE_CONNECTIONS"])
        until(lambda: len(cluster.query("SELECT 1 FROM pg_locks WHERE NOT granted")) >= allowed, "the pool to fill")
        assert connections() <= before + allowed + 1
        locker.commit()
        assert {response.status_code for response in responses} == {200}

    others = "datname = current_database() AND pid <> pg_backend_pid()"
    cluster.query(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    assert cluster.here.get("/api/runs").status_code == 200


def test_a_run_paused_on_one_worker_resumes_on_another(cluster, provider):
    run = StalledRun(cluster.here, provider)
    first = cluster.holder_of(run.id)
    cluster.there.act(run.id, "pause")
    run.hold.release()
    assert cluster.here.settle(run.id)["position"]["stepId"] == "answer"
    assert first.stop() == 0
    cluster.here.act(run.id, "resume")
    run.finish(repeats=0)


def test_a_killed_workers_run_is_taken_over(cluster, provider):
    run = StalledRun(cluster.here, provider)
    killed = cluster.holder_of(run.id)
    killed.kill()
    run.hold.wait_until_reached(2)
    assert cluster.holder_of(run.id) not in (killed, None)
    run.finish(repeats=1)
    assert len(recoveries(cluster.here, run.id)) == 1


def test_a_worker_that_froze_in_a_commit_is_replaced_and_writes_nothing_when_it_wakes(cluster, provider):
    run = StalledRun(cluster.here, provider)
    frozen = cluster.holder_of(run.id)
    with cluster.postgres.connect(cluster.database, autocommit=False) as locker:
        locker.execute("LOCK runs_event IN SHARE MODE")
        run.hold.release()
        waiting = "SELECT 1 FROM pg_stat_activity WHERE application_name = %s AND wait_event_type = 'Lock'"

        def freeze_in_a_commit():
            frozen.freeze()
            return cluster.query(waiting, frozen.driver) or frozen.wake()

        until(freeze_in_a_commit, "a commit")
    events = run.finish(repeats=1)
    frozen.wake()
    until(lambda: f"Another process has taken {run.id} over" in frozen.log, "the worker to notice")
    assert cluster.here.events(run.id) == events
    assert len(provider.prompts) == CALLS + 1


def test_runs_and_streams_continue_without_redis_and_reconnect(cluster, provider):
    run = StalledRun(cluster.here, provider)
    watched = cluster.there.watch(run.id)
    live = [next(watched)]
    listeners = cluster.redis.listeners()
    cluster.redis.stop()
    try:
        assert run.finish(repeats=0) == [*live, *watched]
        assert cluster.there.finish(run.ladder)["status"] == "completed"
    finally:
        cluster.redis.start()
    until(lambda: cluster.redis.listeners() == listeners >= 3, "every process to listen again")


def test_a_redis_that_hangs_blocks_no_run(cluster, provider):
    run = StalledRun(cluster.here, provider)
    cluster.redis.process.send_signal(signal.SIGSTOP)
    try:
        run.finish(repeats=0)
    finally:
        cluster.redis.process.send_signal(signal.SIGCONT)


def test_runs_wait_for_postgresql_to_come_back_and_repeat_nothing(cluster, provider):
    run = StalledRun(cluster.here, provider)
    holder = cluster.holder_of(run.id)
    logged = len(holder.log)
    with cluster.there.socket(run.id) as socket:
        assert json.loads(socket.recv(TIMEOUT))["events"]
        cluster.postgres.stop()
        try:
            run.hold.release()
            until(lambda: "Runs are on hold. The database is not answering." in holder.log[logged:], "the log")
            with ThreadPoolExecutor() as threads:
                health, refusal = threads.submit(cluster.health), cluster.here.get(f"/api/runs/{run.id}")
            assert {response.status_code for response in (*health.result(), refusal)} == {503}
            assert refusal.json()["detail"].startswith("The database is not answering.")
            assert len(provider.prompts) == CALLS - 1
        finally:
            cluster.postgres.start()
        until(lambda: all(response.is_success for response in cluster.health()), "the servers to reconnect")
        events = run.finish(repeats=0)
        while json.loads(socket.recv(TIMEOUT))["events"][-1] != events[-1]:
            pass
    assert cluster.there.finish(run.ladder)["status"] == "completed"
    assert [worker.process.poll() for worker in cluster.workers] == [None, None]


def test_workers_send_each_webhook_once_and_time_questions_out(cluster):
    ladder = cluster.here.save("{ name: Ask, exit: a, steps: [{ id: a, type: ask, question: Why?, timeout: 0.5s }] }")
    runs = [cluster.here.start(ladder) for _ in range(6)]
    until(lambda: all(cluster.there.read(run)["status"] == "aborted" for run in runs), "the timeouts")
    until(lambda: not cluster.query("SELECT 1 FROM outbox_message"), "an empty outbox")
    for run in runs:
        assert [post.body["type"] for post in cluster.receiver.about(run)] == ["request.opened"]
        assert [event["data"]["reason"] for event in cluster.here.events(run, "request_answered")] == ["Timed out"]
