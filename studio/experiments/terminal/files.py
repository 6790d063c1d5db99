"""The files that a plan names, each by a path relative to the plan's own file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runtime.events import Program
from runtime.experiments.cases import MAX_BYTES
from runtime.experiments.plan import Plan
from runtime.experiments.scorers import JudgeScorer
from runtime.experiments.tables import EXTENSIONS, TableError, read_table
from studio.accounts.models import User
from studio.datasets.library import delete_if_unused, save_unnamed
from studio.datasets.models import DatasetVersion
from studio.ladders.files import names_a_file, read_program, read_source
from studio.refusals import Invalid
from studio.terminal_text import printable


def ladder_files(plan: Plan, folder: Path) -> dict[str, Program]:
    """By the name that the plan gives each."""
    names = [variant.ladder for variant in plan.all_variants() if variant.ladder]
    names += [scorer.ladder for scorer in plan.scorers if isinstance(scorer, JudgeScorer)]
    return {name: read_program(str(folder / name)) for name in dict.fromkeys(names) if names_a_file(name, folder)}


@contextmanager
def dataset_file(user: User, plan: Plan, folder: Path) -> Iterator[DatasetVersion | None]:
    """None for a saved dataset. A file's cases stay stored only if the block starts an experiment on them."""
    path = folder / plan.dataset
    if "/" not in plan.dataset and path.suffix.lower() not in EXTENSIONS:
        yield None
        return
    try:
        table = read_table(read_source(str(path), MAX_BYTES), path.name)
    except TableError as error:
        raise Invalid(printable(f"{path}: error: {error}")) from None
    version = save_unnamed(user, path.name, table)
    try:
        yield version
    finally:
        delete_if_unused(version)
