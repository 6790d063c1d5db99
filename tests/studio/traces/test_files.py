import json
import re
from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.models import Sum
from django.utils import timezone

from studio.runs.models import Bill, Run
from studio.runs.signals import driver_started, run_ended
from studio.traces.models import TraceFile

START = datetime(2026, 1, 5, 9, 3, 22, 104999, UTC)


def files(runs_dir):
    return sorted(path for path in runs_dir.rglob("*") if path.is_file())


def test_runs_that_start_in_one_millisecond_each_get_a_file(store_run, owner, runs_dir, api_as):
    runs = [store_run(owner, created_at=START) for _ in range(2)]
    for run in runs * 2:
        run_ended.send(Run, run=run)
    first, second = files(runs_dir)
    assert re.fullmatch(r"ladder-[0-9a-f]{8}", first.parent.name)
    assert (first.name, second.name) == ("20260105T090322.104000Z.json", "20260105T090322.104001Z.json")
    assert api_as(owner).get(f"/api/runs/{runs[1].id}/trace").json() == json.loads(second.read_text())


@pytest.mark.parametrize("ladder_id", ["file:/a/../..", "@a/..", "../../up", "a/" + "é" * 300, "file:/x/a\\b\n.yaml"])
def test_no_name_leaves_the_runs_folder(store_run, owner, runs_dir, ladder_id):
    run_ended.send(Run, run=store_run(owner, ladder_id=ladder_id))
    [path] = files(runs_dir.parent)
    assert path.parent.parent == runs_dir


def test_what_a_crash_left_undone_is_written_at_the_next_start(store_run, owner, runs_dir):
    unrecorded, _unwritten, _unended = store_run(owner), store_run(owner), store_run(owner, through=3)
    driver_started.send(None)
    with connection.cursor() as cursor:  # Behind the ORM's back, which would delete the file too.
        cursor.execute("DELETE FROM traces_tracefile WHERE run_id = %s", [unrecorded.id])
    driver_started.send(None)
    assert [each.path for each in TraceFile.objects.order_by("name")] == files(runs_dir)
    assert len(files(runs_dir)) == 2


@pytest.mark.parametrize(("runner", "queue"), [("workers", "default"), ("embedded", None)])
def test_only_a_worker_names_itself_and_its_queue(store_run, owner, api_as, settings, runner, queue):
    settings.RUNNER = runner
    driver_started.send(None)
    run_ended.send(Run, run=(run := store_run(owner)))
    first = api_as(owner).get(f"/api/runs/{run.id}/trace").json()["activities"][0]
    assert (first["task_queue"], bool(first["worker_identity"])) == (queue, bool(queue))


def test_a_folder_that_cannot_be_written_loses_nothing(store_run, owner, runs_dir, api_as, caplog):
    runs_dir.write_text("in the way")
    run = store_run(owner)
    run_ended.send(Run, run=run)
    assert "STUDIO_RUNS_DIR" in caplog.text
    assert api_as(owner).get(f"/api/runs/{run.id}/trace").json()["run_id"] == run.id
    runs_dir.unlink()
    driver_started.send(None)
    assert len(files(runs_dir)) == 1


@pytest.mark.parametrize("part", ["trace", "export"])
def test_another_users_run_is_not_found(store_run, owner, other_user, api_as, part):
    assert api_as(other_user).get(f"/api/runs/{store_run(owner).id}/{part}").status_code == 404


def test_a_run_has_no_trace_until_it_ends(store_run, owner, api_as):
    assert api_as(owner).get(f"/api/runs/{store_run(owner, through=3).id}/trace").status_code == 409


def test_the_file_goes_with_its_run_or_its_user(store_run, owner, runs_dir, api_as, django_capture_on_commit_callbacks):
    run, _ = store_run(owner), store_run(owner)
    driver_started.send(None)
    with django_capture_on_commit_callbacks(execute=True):
        api_as(owner).delete(f"/api/runs/{run.id}")
    assert len(files(runs_dir)) == 1
    with django_capture_on_commit_callbacks(execute=True):
        owner.delete()
    assert not files(runs_dir)


def test_pruning_spares_young_unended_and_starred_runs_and_the_totals(
    store_run, owner, runs_dir, django_capture_on_commit_callbacks
):
    def prune(*words):
        with django_capture_on_commit_callbacks(execute=True):
            call_command("runs", "prune", "--older-than", *words, stdout=(out := StringIO()))
        return out.getvalue()

    long_ago = timezone.now() - timedelta(days=31)
    store_run(owner, ended_at=long_ago)
    store_run(owner, ended_at=long_ago, starred=True)
    young = store_run(owner, created_at=long_ago)
    paused = store_run(owner, choices={"stepping": True}, created_at=long_ago)
    driver_started.send(None)
    spent = Bill.objects.aggregate(Sum("cost_usd"))

    assert prune("30d", "--dry-run").startswith("Would delete 1 run.")
    assert prune("30d") == "Deleted 1 run.\nLeft out 1 starred run; see --include-starred.\n"
    assert prune("4w", "--include-starred") == "Deleted 1 run.\n"
    assert set(Run.objects.all()) == {young, paused}
    assert (len(files(runs_dir)), Bill.objects.aggregate(Sum("cost_usd"))) == (1, spent)
    with pytest.raises(CommandError, match="such as 12h"):
        prune("1m")
