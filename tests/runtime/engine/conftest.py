import pytest

from tests.support.engine import FakeProvider


@pytest.fixture
def model():
    return FakeProvider()
