import pytest

from tests.load.test_operator_changes import ONE_CALL, THIRTY_CENTS
from tests.studio.experiments.plans import result, scores, start
from tests.support.stalled_experiment import StalledExperiment
from tests.support.studio import TIMEOUT, until

pytestmark = pytest.mark.timeout(240)


def holders(cluster, experiment):
    """The worker of each of its runs in progress."""
    query = "SELECT id FROM runs_run WHERE experiment_id = %s AND status = 'running' AND driver <> ''"
    return [cluster.holder_of(run) for (run,) in cluster.query(query, experiment)]


@pytest.mark.parametrize("is_scheduler", [True, False])
def test_a_killed_workers_trials_are_taken_over(cluster, provider, is_scheduler):
    experiment = StalledExperiment(cluster.here, provider)
    held_by = holders(cluster, experiment.id)
    killed, survivor = sorted(cluster.workers, key=held_by.count, reverse=True)
    # Which worker schedules it is otherwise a matter of chance.
    scheduler = killed if is_scheduler else survivor
    cluster.query("UPDATE experiments_experiment SET reserved_by = %s WHERE id = %s", scheduler.driver, experiment.id)
    killed.kill()
    experiment.finish(cluster.query, repeats=held_by.count(killed))


def test_max_spend_counts_what_another_worker_has_reserved(cluster, provider):
    alice, in_the_way, hold = cluster.here, provider.hold(), provider.hold()
    provider.on("SOLVE", [hold, *THIRTY_CENTS])
    provider.on("", [in_the_way, "done"])
    alice.start(alice.save(ONE_CALL))  # It leaves one slot for trials.
    in_the_way.wait_until_reached()
    address = start(alice, maxTokens=150_000, maxSpend=0.5)
    hold.wait_until_reached()
    [first] = holders(cluster, experiment := address.rpartition("/")[2])

    earlier = len(first.log)
    first.process.terminate()  # It keeps its call for a while, and takes no more runs.
    until(lambda: "Letting the steps in progress end" in first.log[earlier:], "the worker to drain")
    in_the_way.release()
    until(lambda: set(holders(cluster, experiment)) == set(cluster.workers), "a trial on each worker")
    hold.release()
    first.process.wait(TIMEOUT)
    found = result(alice, address)
    assert (found["status"], found["spentUsd"], scores(found)) == ("stopped", 0.3, [(0, 1, 0)])
    assert sum("SOLVE" in prompt for prompt in provider.prompts) == 1
