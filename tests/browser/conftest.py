import pytest

from tests.support.studio import Studio


@pytest.fixture(scope="session")
def studio(tmp_path_factory, scripted_server):
    """Apart from the API tests' studio, whose ladders and runs would show on these pages."""
    with Studio(tmp_path_factory.mktemp("home"), scripted_server) as studio:
        yield studio
