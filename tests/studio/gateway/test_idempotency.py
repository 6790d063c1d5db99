"""`Idempotency-Key`, on the OpenAI endpoint and on POST /api/runs."""

import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import openai
import pytest
from django.utils import timezone

from studio.accounts.users import ensure_active_user
from studio.runs.idempotency import start_once
from studio.runs.models import IdempotencyKey, Run
from tests.studio.gateway.test_completions import DRAFTS, HELLO, LONE, TRACE, joined, read_until, run_of
from tests.support.provider import HANG_UP
from tests.support.studio import Studio, body_of

CHAT, RUNS = "/v1/chat/completions", "/api/runs"
both_routes = pytest.mark.parametrize("route", [CHAT, RUNS])


@pytest.fixture
def key():
    return {"Idempotency-Key": str(uuid.uuid4())}


def send(user, route, ladder, key, **changes):
    body = {"model": ladder, "messages": HELLO} if route == CHAT else {"ladder": ladder}
    return user.post(route, json=body | changes, headers=key)


def runs_of(user, ladder):
    return [run["id"] for run in body_of(user.get(RUNS, params={"ladder": ladder}))["runs"]]


@both_routes
def test_simultaneous_requests_share_one_run(alice, provider, key, route):
    ladder = alice.save(LONE)
    with ThreadPoolExecutor(4) as pool:
        [run] = set(pool.map(lambda _: body_of(send(alice, route, ladder, key))["id"], range(4)))
    assert (alice.settle(run)["output"], runs_of(alice, ladder), len(provider.prompts)) == ("answer", [run], 1)


@both_routes
def test_a_key_belongs_to_one_user_request_and_run(studio, alice, key, route):
    ladder = alice.save(LONE, shared=True)
    assert send(alice, route, "local/missing", key).status_code == 404
    run = body_of(send(alice, route, ladder, key))["id"]
    bob = studio.user("bob")
    assert bob.settle(body_of(send(bob, route, ladder, key))["id"])["id"] != run
    for changed in (
        send(alice, route, ladder, key, temperature=1),
        send(alice, CHAT if route == RUNS else RUNS, ladder, key),
    ):
        assert (changed.status_code, "different request" in changed.text) == (409, True)
    alice.settle(run)
    body_of(alice.delete(f"{RUNS}/{run}"))
    deleted = send(alice, route, ladder, key)
    assert (deleted.status_code, "deleted" in deleted.text, runs_of(alice, ladder)) == (409, True, [])


@pytest.mark.parametrize(("route", "status"), [(CHAT, 400), (RUNS, 422)])
@pytest.mark.parametrize("value", [b"", b"k" * 256, b"caf\xe9"], ids=["empty", "long", "not ASCII"])
def test_a_bad_key_is_refused(alice, route, status, value):
    response = send(alice, route, ladder := alice.save(LONE), {"Idempotency-Key": value})
    assert (response.status_code, "1 to 255" in response.text, runs_of(alice, ladder)) == (status, True, [])


def test_a_retry_after_a_hang_up_follows_the_run_from_its_start(alice, provider, client, key):
    provider.on("ANSWER", ["ans", hold := provider.hold(), "wer"])
    request = {"model": alice.save(DRAFTS), "messages": HELLO, "extra_headers": key}
    with client.chat.completions.create(**request, stream=True) as first:
        next(chunk for chunk in first if joined([chunk]))
    with pytest.raises(openai.APITimeoutError):
        client.with_options(timeout=0.1, max_retries=0).chat.completions.create(**request)
    retry, chunks = client.chat.completions.create(**request, stream=True), []
    while joined(chunks) != "ans":
        chunks.append(next(retry))
    hold.release()
    chunks += retry
    assert (joined(chunks), joined(chunks, "reasoning_content")) == ("answer", TRACE)
    whole = client.chat.completions.create(**request)
    assert (whole.id, whole.choices[0].message.content, len(provider.prompts)) == (run_of(first), "answer", 3)


def test_a_retry_after_the_answer_changed_gets_the_new_answer(alice, provider, client, key):
    provider.on("ANSWER", ["par", hold := provider.hold(), HANG_UP], "whole")
    request = {"model": alice.save(LONE), "messages": HELLO, "extra_headers": key, "stream": True}
    read_until(first := client.chat.completions.create(**request), "token")
    hold.release()
    with pytest.raises(openai.APIError, match="Discard"):
        list(first)
    assert joined(client.chat.completions.create(**request)) == "whole"


def test_revoking_the_api_key_still_aborts(alice, provider, client, key):
    provider.on("ANSWER", [provider.hold()])
    api_key = body_of(alice.post("/api/keys", json={}))
    create = client.with_options(api_key=api_key["key"]).chat.completions.create
    stream = create(model=alice.save(LONE), messages=HELLO, stream=True, extra_headers=key)
    alice.delete(f"/api/keys/{api_key['id']}")
    with pytest.raises(openai.APIError, match="revoked"):
        list(stream)
    assert alice.settle(run_of(stream))["status"] == "aborted"


def test_a_retry_after_a_restart_gets_the_same_run(tmp_path, provider, key):
    provider.on("ANSWER", ["lost", provider.hold()], "answer")
    with Studio(tmp_path, provider) as studio:
        owner = studio.user()
        request = {"model": (ladder := owner.save(LONE)), "messages": HELLO, "stream": True}
        with owner.stream("POST", CHAT, json=request, headers=key) as first:
            next(line for line in first.iter_lines() if "lost" in line)
        studio.kill()
        studio.start()
        retry = body_of(send(owner, CHAT, ladder, key))
        assert retry["choices"][0]["message"]["content"] == "answer"
        assert runs_of(owner, ladder) == [retry["id"]] == [first.headers["x-run-id"]]


@pytest.mark.parametrize(
    ("change", "paused"),
    [
        ("UPDATE runs_event SET type = 'from_the_future' WHERE seq = 2 AND run_id = ?", False),
        ("UPDATE runs_run SET log_format = 99 WHERE id = ?", True),
    ],
    ids=["event", "format"],
)
def test_a_log_that_a_newer_version_wrote_is_a_clear_error(studio, alice, client, key, change, paused):
    request = {"model": alice.save(LONE), "messages": HELLO, "extra_headers": key, "extra_body": {"stepping": paused}}
    with client.chat.completions.create(**request, stream=True) as first:
        alice.settle(run_of(first))
    with closing(sqlite3.connect(studio.home / "studio.sqlite3", timeout=30)) as database, database:
        database.execute(change, [run_of(first)])
    for stream in {True, paused}:
        with pytest.raises(openai.APIError, match="A newer version") as raised:
            list(client.chat.completions.create(**request, stream=stream))
        assert raised.value.code == "newer_log"


@pytest.mark.django_db
def test_keys_go_after_24_hours_or_with_their_user():
    user = ensure_active_user("carol")

    def start(key):
        return start_once(user, key, {}, lambda: lambda: Run.objects.create(id=uuid.uuid4().hex, user=user))

    def age(hours):
        IdempotencyKey.objects.update(created_at=timezone.now() - timedelta(hours=hours))

    first, _ = start("a"), start("b")
    age(23.9)
    assert start("a") == first
    age(24)
    assert start("a") != first
    assert [row.key for row in IdempotencyKey.objects.all()] == ["a"]
    user.delete()
    assert not IdempotencyKey.objects.exists()
