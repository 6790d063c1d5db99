"""The webhook of a real studio, and a real receiver."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.provider import Answer
from tests.support.receiver import Receiver
from tests.support.studio import TIMEOUT, Studio, body_of, until

ASK = """
name: Review <!channel>
exit: b
steps:
  - { id: a, type: ask, question: PRIVATE?, fields: [{ name: Text, type: text, from: input.context }] }
  - { id: b, systemPrompt: PRIVATE }
"""
CHAT = "{ name: Chat, exit: a, steps: [{ id: a, systemPrompt: PRIVATE }] }"
REFUSAL = Answer(400, {"error": {"message": "I will not read PRIVATE."}})


@pytest.fixture(scope="module")
def served(tmp_path_factory, scripted_server):
    receiver = Receiver()
    with Studio(tmp_path_factory.mktemp("webhook"), scripted_server, **receiver.environment) as studio:
        yield studio, receiver


@pytest.fixture
def studio(served):
    if served[0].process.poll() is not None:
        served[0].start()
    return served[0]


@pytest.fixture
def receiver(served):
    served[1].status, served[1].posts = 204, []
    return served[1]


def sql(studio, query, *values):
    with closing(sqlite3.connect(studio.home / "studio.sqlite3", TIMEOUT, isolation_level=None)) as database:
        return database.execute(query, values).fetchall()


def until_all_is_sent(studio):
    until(lambda: not sql(studio, "SELECT 1 FROM outbox_message"), "an empty outbox")


def test_a_request_and_a_failure_are_each_sent_once_without_the_runs_text(studio, receiver, provider):
    owner = studio.user()
    provider.on("PRIVATE", REFUSAL)
    with receiver:
        run = owner.finish(owner.save(ASK), "PRIVATE")["id"]
        owner.act(run, "answer", requestId="request_1", text="PRIVATE")
        assert "PRIVATE" in owner.settle(run)["error"]

        provider.reset()
        provider.on("PRIVATE", "Fine.")
        fork = owner.act(run, "fork", at=owner.events(run, "step_start")[-1]["seq"])["id"]
        owner.settle(fork)
        owner.act(fork, "resume")
        assert (owner.settle(fork)["status"], len(owner.events(fork, "request_opened"))) == ("completed", 1)
        exported = owner.get(f"/api/runs/{run}/export").content
        body_of(studio.user("bob").post("/api/runs/import", content=exported))
        until_all_is_sent(studio)
    inbox, url, name = f"{studio.url}/inbox?runId={run}", f"{studio.url}/runs/{run}", "“Review ‹!channel›”"
    assert [post.body for post in receiver.posts] == [
        {
            "type": "request.opened",
            "runId": run,
            "url": inbox,
            "text": f"A run of {name} is waiting for an answer. {inbox}",
        },
        {"type": "run.failed", "runId": run, "url": url, "text": f"A run of {name} has failed. {url}"},
    ]
    assert len({post.id for post in receiver.posts}) == 2


def test_messages_outlast_a_dead_receiver_and_a_crash(studio, receiver, provider):
    owner = studio.user()
    waiting = owner.finish(owner.save(ASK))["id"]
    until(lambda: "could not be reached" in studio.log, "a refused connection")
    receiver.status = 503
    with receiver:
        receiver.wait_for(waiting)

    provider.on("PRIVATE", [hold := provider.hold()])
    crashing = owner.start(owner.save(CHAT))
    hold.wait_until_reached()
    studio.kill()
    sql(studio, "UPDATE runs_run SET deaths = 10, crashes_caused = 10 WHERE id = ?", crashing)
    receiver.status = 200
    with receiver:
        studio.start()
        assert [post.body["type"] for post in receiver.wait_for(crashing)] == ["run.failed"]
        until_all_is_sent(studio)
    *refused, delivered = receiver.about(waiting)
    assert ({(post.id, post.status) for post in refused}, delivered.status) == ({(delivered.id, 503)}, 200)
    assert "token-in-path" not in studio.log


def test_the_run_command_delivers_with_no_server(studio, receiver, provider, tmp_path):
    provider.on("PRIVATE", REFUSAL)
    (ladder := tmp_path / "chat.yaml").write_text(CHAT)
    studio.stop()
    with receiver:
        done = studio.command("run", ladder, "--input", "hello")
    assert (done.returncode, [post.body["type"] for post in receiver.posts]) == (1, ["run.failed"]), done.stderr
