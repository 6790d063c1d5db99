from contextlib import closing
from functools import partial

import pytest

from tests.faults.test_crashes import sql
from tests.load.test_operator_changes import THIRTY_CENTS
from tests.studio.experiments.plans import after, result, scores, start, trials
from tests.support.settings_pages import Operator
from tests.support.stalled_experiment import StalledExperiment
from tests.support.studio import Studio

pytestmark = pytest.mark.timeout(240)


@pytest.fixture(scope="module")
def studio(tmp_path_factory, scripted_server):
    with Studio(tmp_path_factory.mktemp("home"), scripted_server) as studio:
        yield studio


def test_a_killed_server_goes_on_with_its_experiment_and_repeats_only_the_calls_in_flight(studio, provider):
    experiment = StalledExperiment(studio.user(), provider)
    studio.kill()
    studio.start()
    experiment.finish(partial(sql, studio), repeats=2)


def test_the_daily_limit_stops_an_experiment_and_leaves_cut_trials_unscored(studio, provider):
    alice = studio.user("alice")
    provider.on("SOLVE", THIRTY_CENTS)
    with closing(Operator(studio)) as operator:
        operator.limit_spend(alice, "0.7")
        address = start(alice, cases=5, maxTokens=150_000)
        found = result(alice, address)
        assert (found["status"], found["spentUsd"], scores(found)) == ("stopped", 0.6, [(0, 2, 0)])
        assert "daily" in found["stopReason"]
        assert sorted(len(trial["scores"]) for trial in trials(alice, address)) == [0, 0, 0, 1, 1]
        operator.limit_spend(alice, "2")
    found = after(alice, address, "continue")
    assert (found["status"], scores(found), len(provider.prompts)) == ("completed", [(0, 5, 0)], 5)
