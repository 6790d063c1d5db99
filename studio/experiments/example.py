"""The example experiment, whose plan and cases are in `example_files`."""

from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from django.db import transaction

from runtime.experiments.plan import Plan
from runtime.experiments.tables import Table, read_table
from studio.accounts.models import User
from studio.datasets.library import save_dataset
from studio.datasets.models import DatasetVersion
from studio.experiments.models import Experiment
from studio.experiments.starting import draft
from studio.experiments.terminal.plan_file import read_plan
from studio.ladders import gallery, library
from studio.ladders.models import LadderVersion
from studio.refusals import Conflict

PLAN_FILE = Path(__file__).parent / "example_files" / "voting.yaml"


@cache
def plan() -> Plan:
    return read_plan(str(PLAN_FILE))


@cache
def table() -> Table:
    return read_table((PLAN_FILE.parent / plan().dataset).read_bytes(), plan().dataset)


def call_count() -> int:
    """The narrower variants share the tries of the widest, and the vote needs no model."""
    return len(table().cases) * int(max(variant.knobs["tries"] for variant in plan().variants))


@transaction.atomic
def start(user: User) -> Experiment:
    """The user gets copies of its dataset and ladder. Those that they have changed are left alone."""
    saved = {"dataset": str(_dataset(user)), "ladder": str(_ladder(user))}
    return draft(user, plan().model_copy(update=saved)).start()


def _dataset(user: User) -> DatasetVersion:
    stem, numbers = Path(plan().dataset).stem, count(2)
    name = stem
    while True:
        with suppress(Conflict):
            return save_dataset(user, name, table(), "The example’s cases", base=0)
        name = f"{stem}-{next(numbers)}"


def _ladder(user: User) -> LadderVersion:
    example = gallery.examples()[Path(plan().ladder or "").stem]
    copy = library.copy_example(user, example)
    # An unedited copy from an earlier release gets a new version. A current one stays as it is.
    version = library.save_ladder(user, copy.name, example.source)
    user.ladders.filter(pk=copy.pk).update(from_example=True)
    return version
