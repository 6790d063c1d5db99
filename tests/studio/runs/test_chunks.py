"""Long texts are stored once for each user, and freed with the last run that uses them."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Barrier

import pytest
from django.db import connection

from runtime.events import Program, RunOptions
from runtime.run import Run as RunInMemory
from studio.runs import controls
from studio.runs.models import Chunk, ChunkStore, Run
from studio.runs.schemas import ForkRequest
from studio.runs.starting import fork_run
from studio.runs.storage import reading
from studio.runs.storage.usage import stored_bytes
from studio.traces.exports import export_run
from studio.traces.importing import import_file
from tests.studio.runs.ladders import REVIEW
from tests.studio.runs.stored import play, store
from tests.support.engine import FakeProvider, finished
from tests.support.storage import ACCUMULATING, prose

TEXT = prose(200_000)


def logged(run):
    return [event.data for event in reading.read_events(run.id)]


def digests(user):
    return set(Chunk.objects.filter(user=user).values_list("digest", flat=True))


def test_a_long_input_in_twenty_prompts_is_stored_once_and_reads_back_in_few_queries(
    owner, django_assert_max_num_queries
):
    played = play(TEXT + '"é\n' * 1000, REVIEW.replace("nodes: 2", "nodes: 20"))
    run = store(owner, played)
    assert stored_bytes(owner) < 2 * len(TEXT)  # Once in chunks, and once for search.
    with django_assert_max_num_queries(6):
        entries = reading.read_entries(run.id, 0, 1000, 10**9)
    assert [entry.json for entry in entries] == [event.to_json() for event in played.log]


def test_prompts_that_accumulate_short_replies_grow_with_the_replies(owner):
    model, seeds = FakeProvider(), count()
    model.on("THINK", lambda prompt: prose(800, next(seeds)))
    started = RunInMemory.start(Program.read(ACCUMULATING), "go", model.catalog, options=RunOptions(max_loops=30))
    played = asyncio.run(finished(started))
    run = store(owner, played)
    assert sum(map(len, model.prompts)) > 8_000_000
    assert stored_bytes(owner) < 1_200_000
    assert logged(run) == [event.data for event in played.log]


def test_deleting_frees_what_only_that_run_used(owner):
    first = store(owner, play(TEXT))
    alone = digests(owner), stored_bytes(owner), logged(first)
    second = store(owner, play(TEXT + prose(2000, 1)))
    assert ChunkStore.objects.get().size < len(TEXT)
    controls.delete(second)
    assert (digests(owner), stored_bytes(owner), logged(first)) == alone

    third = store(owner, played := play(TEXT[5000:]))
    controls.delete(first)
    assert logged(third) == [event.data for event in played.log]
    controls.delete(third)
    assert (digests(owner), stored_bytes(owner)) == (set(), 0)


def test_a_fork_or_import_of_another_users_run_has_copies_that_outlive_that_user(owner, other_user, operator):
    run = store(owner, play(TEXT))
    at = run.events.filter(type="step_start").latest("seq").seq
    fork = fork_run(other_user, run, ForkRequest(at=at))
    exported = "".join(export_run(run)).encode()
    before = logged(run), logged(fork)
    owner.delete()
    imported = import_file(operator, exported).run
    assert (logged(imported), logged(fork)) == before
    assert set(Chunk.objects.values_list("user", flat=True)) == {other_user.id, operator.id}


def test_an_export_holds_each_of_its_own_texts_once_and_no_other(owner):
    store(owner, play(f"{TEXT} A secret."))
    exported = "".join(export_run(store(owner, play(TEXT))))
    assert "A secret." not in exported
    assert len(TEXT) <= sum(map(len, json.loads(exported)["texts"].values())) < len(exported) < 1.2 * len(TEXT)


@pytest.mark.django_db(transaction=True)
def test_a_delete_never_takes_a_chunk_from_a_commit_at_the_same_moment(owner):
    together = Barrier(2)

    def at_once(function, *arguments):
        together.wait()
        try:
            return function(*arguments)
        finally:
            connection.close()

    run = store(owner, play(TEXT[:30_000]))
    with ThreadPoolExecutor(2) as pool:
        for cut in range(12):
            played = play(TEXT[: 30_000 - cut // 2])
            deleting, storing = pool.submit(at_once, controls.delete, run), pool.submit(at_once, store, owner, played)
            _, run = deleting.result(), storing.result()
            assert logged(run) == [event.data for event in played.log]
    controls.delete(run)
    assert (Run.objects.count(), digests(owner), stored_bytes(owner)) == (0, set(), 0)
