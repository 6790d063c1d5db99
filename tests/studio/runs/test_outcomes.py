"""A run that completed with warnings never looks like a clean one."""

import json
from decimal import Decimal
from importlib import import_module

import pytest
from django.apps import apps

from runtime.engine.state.fold import fold
from runtime.events import Event
from runtime.providers import Reply
from studio.runs.models import Run
from studio.runs.storage.writing import insert_rows, row_of, summary
from tests.support.engine import REFUSED, USAGE, FakeProvider
from tests.support.outcomes import FLAWED, go_wrong
from tests.support.provider import Answer


def outcome(run):
    return run["warnings"], run["failedCalls"], run["ending"]


def test_the_api_counts_warnings_through_a_pause_a_fork_and_the_filter(studio, alice, provider):
    ladder = alice.save(FLAWED)
    clean = alice.finish(ladder)
    go_wrong(provider)
    paused = alice.finish(ladder, breakpoints=[{"stepId": "z"}])
    id = paused["id"]
    assert outcome(paused) == (2, 1, None)
    assert alice.act(id, "resume")["warnings"] >= 2
    assert (outcome(alice.settle(id)), outcome(clean)) == ((3, 1, "cut"), (0, 0, "whole"))
    for wanted, found in ((True, id), (False, clean["id"])):
        runs = alice.get("/api/runs", params={"ladder": ladder, "warnings": wanted}).json()["runs"]
        assert [run["id"] for run in runs] == [found]
    fork = alice.act(id, "fork", at=alice.events(id, "step_start")[-1]["seq"])
    assert outcome(fork) == (2, 1, None)


def test_the_commands_tell_of_warnings_waits_and_a_cut_answer(studio, provider, tmp_path):
    provider.on("N: 1", Answer(429, {"error": {"message": "slow down"}}, {"retry-after-ms": "300"}), "fine")
    go_wrong(provider)
    (file := tmp_path / "flawed.yaml").write_text(FLAWED)
    done = studio.command("run", file, "--input", "hi", "--json")
    assert done.returncode == 3
    assert "d, node 1, waits 300 ms for a rate limit" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("Completed with 3 warnings, and the answer is cut off: 4 calls")
    id = json.loads(done.stdout)["id"]
    assert f"{id}\tcompleted with 3 warnings\t" in studio.output_of("runs", "list")
    shown = studio.output_of("runs", "show", id)
    assert "Status:  completed with 3 warnings" in shown
    assert 'Warning: Node 3 of step "d" gave an empty output.' in shown


def test_a_partly_priced_run_shows_the_priced_part(alice, studio, provider):
    run = alice.finish(alice.save(FLAWED), overrides={"z": {"model": "mystery"}})
    assert (run["costUsd"], run["pricedUsd"], run["warnings"]) == (None, 0.00006, 0)
    assert "Cost:    $0.00006 + unpriced" in studio.output_of("runs", "show", run["id"])


@pytest.fixture
async def released_log():
    """As the first release wrote it: with no warning for the failed call or the cut answer."""
    model = FakeProvider()
    model.on("N: 2", REFUSED)
    model.on("ANSWER", ["half a sent", Reply("length", USAGE)])
    run = await model.play(FLAWED.replace("name: Flawed", ""), model="dear", overrides={"z": {"model": "mystery"}})
    kept = (event for event in run.log if event.type != "error" or not event.data.is_warning)
    events = [json.loads(event.to_json()) | {"seq": seq} for seq, event in enumerate(kept, 1)]
    del events[-1]["data"]["ending"]
    return [Event.from_json(json.dumps(event)) for event in events]


RELEASED = {"warnings": 1, "failed_calls": 1, "ending": "cut", "priced_usd": Decimal("0.1")}


def test_the_migration_fills_the_columns_from_the_log(released_log, owner, pages_as):
    id = released_log[0].run_id
    Run.objects.create(id=id, user=owner, model="m", status="completed", output="half a sent", cost_usd=None)
    insert_rows(id, map(row_of, released_log))
    migration = import_module("studio.runs.migrations.0006_fill_warnings_and_priced_cost")
    for operation in migration.Migration.operations:
        operation.code(apps, None)
    assert Run.objects.values(*RELEASED).get() == RELEASED
    page = pages_as(owner).get("/runs?warnings=true").text
    assert "with 1 warning<" in page
    assert "$0.10 + unpriced" in page


def test_an_import_of_a_released_log_gets_the_same_columns(released_log):
    assert RELEASED.items() <= summary(fold(released_log), released_log[-1:]).items()
