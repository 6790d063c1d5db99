"""Which run answers for a crash. Each process here claims what it may, and then dies."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from studio.runs.driving import claims
from studio.runs.driving.heartbeats import DriverProcess
from studio.runs.models import Run, Status


@pytest.fixture
def start(transactional_db, owner, settings, tmp_path):
    settings.HOME = tmp_path
    return lambda *ids: [Run.objects.create(id=id, user=owner) for id in ids]


class Process(DriverProcess):
    def __init__(self):
        super().__init__(is_command=False)

    def __enter__(self):
        claims.recover_crashed_runs(self)
        return self

    def __exit__(self, *exception):
        self._lock.close()

    def claim(self):
        return {run.id for run in claims.claim_next(self, list)}


def let_pass(seconds):
    time = timedelta(seconds=seconds)
    Run.objects.update(probation_started_at=F("probation_started_at") - time, interrupted_at=F("interrupted_at") - time)


def paused():
    return {run.id for run in Run.objects.all() if run.controls.pause_request == "recovered"}


def crash_twice():
    for _ in range(2):
        with Process() as process:
            assert len(process.claim()) == Run.objects.count()


@pytest.mark.parametrize("seconds_to_crash", [0, 60])
@pytest.mark.parametrize("order", [("bad", "a", "b"), ("a", "bad", "b"), ("a", "b", "bad")])
def test_only_the_run_that_crashes_its_process_is_paused(start, order, seconds_to_crash):
    start(*order)
    for _ in range(12):
        with Process() as process:
            while "bad" not in process.claim():
                let_pass(10)
            if paused():
                break
            for _ in range(seconds_to_crash // 10):
                let_pass(10)
                process.claim()
    assert paused() == {"bad"}


def test_suspects_come_back_one_at_a_time_and_hold_up_no_other_run(start):
    start("a", "b", "c")
    crash_twice()
    start("new")
    with Process() as process:
        assert [process.claim(), process.claim()] == [{"a", "new"}, set()]
        Run.objects.filter(id="a").update(status=Status.COMPLETED, driver="")
        assert [process.claim(), process.claim()] == [{"b"}, set()]
        let_pass(6)
        assert process.claim() == {"c"}


def test_a_long_wait_for_probation_is_no_reason_to_pause(start):
    start("a", "b")
    crash_twice()
    with Process() as process:
        assert process.claim() == {"a"}
        for _ in range(3):
            let_pass(300)
            Run.objects.filter(id="a").update(probation_started_at=timezone.now())
            assert process.claim() == set()
        let_pass(6)
        assert (process.claim(), paused()) == ({"b"}, set())
