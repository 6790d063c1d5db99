"""Today's routes, commands, imports, events and ladder keys include all those of each release."""

import pytest

from tests.support.studio import ROOT
from tests.upgrades.surface import read_surface


@pytest.fixture(scope="module")
def surfaces(release, studio):
    released = release.read("surface.json")
    return released, read_surface(studio, studio.user("surface-reader"), ROOT, released)


def test_nothing_is_gone(surfaces):
    released, today = surfaces
    assert [name for name in released if name not in today] == []
    keys = [(name, key) for name in released for key in released[name] if not key.startswith("!")]
    assert [(name, key) for name, key in keys if key not in today[name]] == []


def test_nothing_more_is_required(surfaces):
    released, today = surfaces
    required = [(name, key) for name in released for key in today.get(name, ()) if key.startswith("!")]
    assert [(name, key) for name, key in required if key not in released[name]] == []
