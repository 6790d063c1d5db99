from contextlib import closing

from tests.load.test_operator_changes import ONE_CALL, THIRTY_CENTS
from tests.support.settings_pages import Operator


def test_the_daily_limit_holds_across_workers(cluster, provider):
    alice, hold = cluster.here, provider.hold()
    with closing(Operator(cluster.servers[0])) as operator:
        operator.limit_spend(alice, "0.7")
    provider.on("", [hold, *THIRTY_CENTS])
    ladder = alice.save(ONE_CALL)
    runs = [alice.start(ladder, maxTokens=150_000) for _ in range(6)]
    hold.wait_until_reached(2)
    hold.release()
    assert sorted(alice.settle(run)["costUsd"] for run in runs) == [0, 0, 0, 0, 0.3, 0.3]
