"""The requirements name every package that the code imports, and the locks agree with them."""

import ast
import importlib
import sys
from importlib.metadata import packages_distributions

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.studio import ROOT

PRODUCT = ["requirements.txt", "requirements/builtin.txt", "requirements/cluster.txt"]
DEVELOPMENT = [*PRODUCT, "requirements/dev.txt"]


def requirements(*files):
    lines = (line.partition("#")[0].strip() for file in files for line in (ROOT / file).read_text().splitlines())
    return [Requirement(line) for line in lines if line]


def third_party_imports(folder):
    modules = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"runtime", "studio", "tests"}


@pytest.mark.parametrize(
    ("folder", "files"),
    [("runtime", PRODUCT), ("studio", PRODUCT), ("tests", [*DEVELOPMENT, "requirements/bench.txt"])],
)
def test_every_imported_package_is_declared(folder, files):
    declared = {canonicalize_name(requirement.name) for requirement in requirements(*files)}
    installed = packages_distributions()
    undeclared = [
        module
        for module in third_party_imports(folder)
        if declared.isdisjoint(map(canonicalize_name, [module, *installed.get(module, [])]))
    ]
    assert not undeclared


@pytest.mark.parametrize(("lock", "files"), [("dev.lock", DEVELOPMENT), ("run.lock", PRODUCT[:2])])
def test_the_lock_satisfies_the_requirements(lock, files):
    def on_this_platform(*files):
        return [each for each in requirements(*files) if not each.marker or each.marker.evaluate()]

    locked = {pin.name: str(pin.specifier).removeprefix("==") for pin in on_this_platform(f"requirements/{lock}")}
    for requirement in on_this_platform(*files):
        version = locked.get(canonicalize_name(requirement.name))
        assert version is not None, f"{requirement} is not locked. Run `make lock`."
        assert version in requirement.specifier, f"{requirement} is locked at {version}. Run `make lock`."


def test_hypothesis_ignores_the_literals_in_loaded_modules(tmp_path, monkeypatch):
    drawn = []

    @settings(max_examples=200)
    @given(st.integers())
    def draw(number):
        drawn.append(number)

    literals = range(7_654_000, 7_655_000)
    (tmp_path / "many_literals.py").write_text(f"NUMBERS = {list(literals)}")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("many_literals")
    draw()
    assert len(drawn) == 200
    assert set(drawn).isdisjoint(literals)
