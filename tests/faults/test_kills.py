import pytest

from tests.faults.kills import fault_run


@pytest.mark.timeout(300)
def test_a_short_fault_run(tmp_path, provider):
    with fault_run(tmp_path, provider, seed=8) as faults:
        for kill in faults.kill_during_a_call, faults.kill_during_a_refund, faults.kill_during_a_call:
            kill()
            faults.restart()
        assert faults.check()["calls interrupted and repeated"] > 0
        assert "Traceback" not in faults.studio.log
