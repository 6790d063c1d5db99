import asyncio

from django.db.models import Sum
from django.db.models.functions import Length

from runtime.events import Program
from runtime.run import Run as RunInMemory
from studio.runs.models import Run
from studio.runs.storage import reading
from studio.runs.storage.statements import advance
from studio.runs.storage.writing import Batch
from tests.studio.runs.ladders import REVIEW
from tests.support.engine import FakeProvider, finished


def test_a_long_input_in_twenty_prompts_is_stored_once_and_reads_back_whole(owner):
    program = Program.read(REVIEW.replace("nodes: 2", "nodes: 20"))
    played = asyncio.run(finished(RunInMemory.start(program, '"é\n' * 100_000, FakeProvider().catalog)))
    run = Run.objects.create(id=played.state.run_id, user=owner)
    Batch(run, played.state, played.log).store()
    stored = run.events.aggregate(size=Sum(Length("data")))["size"] + sum(len(text.text) for text in run.texts.all())
    assert stored < 600_000
    assert [event.to_json() for event in reading.read_events(run.id)] == [event.to_json() for event in played.log]


def test_many_runs_move_on_in_one_statement_and_only_where_their_epoch_holds(owner):
    for id in "abc":
        Run.objects.create(id=id, user=owner, epoch=1, last_seq=5)
    assert advance(Run, "last_seq", ("id", "epoch"), [(7, "a", 1), (8, "b", 1), (9, "c", 0)]) == 2
    assert dict(Run.objects.values_list("id", "last_seq")) == {"a": 7, "b": 8, "c": 5}
