"""Fills in the values that a ladder leaves implicit: cloned fields, a folder's only file, default ceilings."""

from collections.abc import Iterator

from runtime.ladder.limits import MAX_CLONED_BYTES, Ceilings
from runtime.ladder.model import Ladder
from runtime.ladder.part import Part
from runtime.ladder.reading.elements import Scalar
from runtime.ladder.reading.problems import FatalParseError, Report
from runtime.ladder.reading.shorthands import CLONE_PREFIX
from runtime.ladder.steps import Step
from runtime.ladder.wording import quote


def every_step(steps: list[Step]) -> Iterator[Step]:
    """Unlike `Ladder.steps_by_id`, this also gives those that are wrongly named or nested."""
    for step in steps:
        yield step
        yield from every_step(step.steps)


def clone_target(step: Step, report: Report) -> str | None:
    fields = report.written(step, "fields")
    if isinstance(fields, Scalar) and fields.text.startswith(CLONE_PREFIX):
        return fields.text.removeprefix(CLONE_PREFIX).strip()
    return None


def fill_ladder_defaults(ladder: Ladder, maxima: Ceilings, report: Report) -> None:
    cloned_bytes = 0
    for step in every_step(ladder.steps):
        fill_step_defaults(step, ladder, report)
        if clone_target(step, report):
            cloned_bytes += sum(len(field.model_dump_json(exclude_none=True, warnings=False)) for field in step.fields)
        if cloned_bytes > MAX_CLONED_BYTES:
            message = "The ladder's cloned fields exceed the limit of 4 MB. Clone shorter lists, or fewer."
            raise FatalParseError(report.location(step, "fields"), message)
    _lower_default_ceilings(ladder, maxima)


def fill_step_defaults(step: Step, ladder: Ladder, report: Report) -> None:
    _copy_cloned_fields(step, ladder, report)
    for write in step.writes:
        folder = ladder.folder(write.to.slate, write.to.folder)
        if write.to.file is None and folder and len(folder.files) == 1:
            _fill(write.to, file=folder.files[0].name)


def _lower_default_ceilings(ladder: Ladder, maxima: Ceilings) -> None:
    """A ceiling that the ladder leaves out must not be above what the operator allows."""
    budget = ladder.execution_budget
    for name, default in Ceilings():
        if name not in budget.model_fields_set:
            _fill(budget, **{name: min(default, getattr(maxima, name))})


def _copy_cloned_fields(step: Step, ladder: Ladder, report: Report) -> None:
    location = report.location(step, "fields")
    original, seen = step, {step.id}
    while (target := clone_target(original, report)) is not None:
        if target not in ladder.steps_by_id:
            if original is step:
                hint = report.suggest(target, ladder.steps_by_id)
                report.error(location, f"it clones the fields of {quote(target)}, which is not a step.{hint}")
            return
        if target in seen:
            report.error(
                location, f"its cloned fields form a cycle at {quote(target)}. Write the fields out on one step."
            )
            return
        seen.add(target)
        original = ladder.steps_by_id[target]
    if original is not step and original.type == "group":
        report.error(location, f"it clones the group {quote(original.id)}, which has no fields. Name one of its steps.")
    _fill(step, fields=original.fields)


def _fill(part: Part, **values: object) -> None:
    # Parts are frozen for their users, but this one is not shared yet, and a copy would lose its location.
    vars(part).update(values)
    part.model_fields_set.update(values)
