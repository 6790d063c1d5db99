import pytest


@pytest.fixture
def alice(studio, provider):
    return studio.user("alice")


@pytest.fixture
def bob(studio, provider):
    return studio.user("bob")
