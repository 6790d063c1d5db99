import pytest

from tests.faults.kills import FaultRun
from tests.support.studio import Studio


@pytest.mark.timeout(300)
def test_a_short_fault_run(tmp_path, provider):
    with Studio(tmp_path, provider) as studio:
        faults = FaultRun(studio, provider, seed=8)
        faults.kill(times=4, during_a_call=True)
        assert faults.check()["calls interrupted and repeated"] > 0
        assert "Traceback" not in studio.log
