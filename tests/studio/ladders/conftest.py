import pytest


@pytest.fixture
def source():
    return "name: Helper\nexit: answer\nsteps:\n  - id: answer\n    systemPrompt: Be brief.\n"
