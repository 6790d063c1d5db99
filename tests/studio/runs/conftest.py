import pytest


@pytest.fixture
def alice(studio):
    return studio.user("alice")


@pytest.fixture
def bob(studio):
    return studio.user("bob")
