from contextlib import ExitStack

import pytest

from tests.cluster.machines import Cluster
from tests.support.servers import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def processes(postgres, scripted_server, tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(stack, postgres, scripted_server, lambda: tmp_path_factory.mktemp("machine"))


@pytest.fixture
def cluster(processes):
    """With both workers up, whatever the last test did to them."""
    processes.restore_workers()
    return processes
