"""The form for another experiment like an earlier one."""

import re
from collections.abc import Iterator
from itertools import chain, count
from typing import TypeVar

from runtime.experiments.plan import MAX_VARIANTS, Plan
from runtime.ladder.wording import quote
from studio.accounts.models import User
from studio.experiments.forms import PlanForm, ScorerRow, VariantRow
from studio.experiments.models import Experiment
from studio.ladders.library import latest_versions
from studio.ladders.models import LadderVersion

Row = TypeVar("Row", VariantRow, ScorerRow)

_NAME_STEM_LENGTH = 180


def copy_of(user: User, experiment: Experiment) -> tuple[PlanForm, list[str]]:
    """Its plan with the versions that ran, and a variant for each ladder's newer one. The notes say what differs."""
    plan, notes = Plan.model_validate_json(experiment.plan), []
    versions = [each.version for each in experiment.variants.select_related("version__ladder__owner")]
    rows = [_pinned(VariantRow.of(each), version) for each, version in zip(plan.all_variants(), versions, strict=True)]
    for row, latest in list(_outdated(user, rows, versions))[: MAX_VARIANTS - len(rows)]:
        name = _name_for(row.name, latest.number, taken={each.name for each in rows})
        rows.append(row.model_copy(update={"name": name, "ladder": latest.version_id}))
        notes.append(f"The variant {quote(name)} is new. It is {quote(row.name)} on {latest}, which was saved since.")
    is_own = experiment.user == user
    has_dataset = is_own and experiment.dataset.dataset_id is not None
    if not has_dataset:
        notes.append(f"It ran on {quote(experiment.dataset.name)}, which is not among your datasets. Choose one.")
    if None in versions:
        notes.append("It ran a ladder that came from a file or has been deleted. Choose a saved one in its place.")
    ladder = rows[0].ladder
    form = PlanForm(
        name=plan.name,
        dataset=str(experiment.dataset) if has_dataset else "",
        input=experiment.input_column or "",
        ladder=ladder,
        variants=[row.model_copy(update={"ladder": ""}) if row.ladder == ladder else row for row in rows],
        scorers=[_pinned(ScorerRow.of(each.definition), each.version) for each in experiment.scorers.all()],
        repeats=str(plan.repeats),
        limit=str(plan.limit or ""),
        max_spend=f"{experiment.max_spend.normalize():f}",
        live_tools=experiment.live_tools,
        share=plan.share,
        reuse=experiment.id if is_own and plan.share else "",
    )
    return form, notes


def _pinned(row: Row, version: LadderVersion | None) -> Row:
    return row.model_copy(update={"ladder": version.version_id}) if version else row


def _outdated(
    user: User, rows: list[VariantRow], versions: list[LadderVersion | None]
) -> Iterator[tuple[VariantRow, LadderVersion]]:
    """The first variant of each ladder whose latest version none of them ran, with that version."""
    ladders = [version.ladder_id if version else None for version in versions]
    for latest in latest_versions(user).filter(ladder__in=filter(None, ladders)):
        if latest not in versions:
            yield rows[ladders.index(latest.ladder_id)], latest


def _name_for(original: str, version: int, taken: set[str]) -> str:
    stem = re.sub(r"^baseline$|(^|,? )v\d+$", "", original)[:_NAME_STEM_LENGTH]
    wanted = f"{stem} v{version}".strip()
    return next(name for name in chain([wanted], (f"{wanted} ({n})" for n in count(2))) if name not in taken)
