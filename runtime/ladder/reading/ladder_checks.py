"""The rules that concern a ladder as a whole: its exit, what may occur only once, its knobs and its budget."""

from collections.abc import Mapping

from runtime.ladder.knobs import Knob
from runtime.ladder.limits import Ceilings
from runtime.ladder.model import AllowedTargets, Ladder
from runtime.ladder.part import Part
from runtime.ladder.reading.defaults import every_step
from runtime.ladder.reading.problems import Report
from runtime.ladder.reading.shapes import keys_of
from runtime.ladder.reading.slate_checks import check_slates
from runtime.ladder.reading.step_checks import StepChecks
from runtime.ladder.reading.work_checks import check_inputs, check_settings
from runtime.ladder.wording import format_number, quote, quoted_list


def check_ladder(ladder: Ladder, maxima: Ceilings, report: Report) -> None:
    steps = list(every_step(ladder.steps))
    report.report_duplicates(steps, "id", "step")
    _only_one({step.id: step for step in steps if step.timeline == "init"}, "timeline", "step may be init", report)
    _only_one({step.id: step for step in steps if step.recursion}, "recursion", "step may recurse", report)
    for kind in ("loops", "recursion"):
        knobs = {key: knob for key, knob in ladder.knobs.items() if knob.type == kind}
        _only_one(knobs, "type", f"knob may be of type {kind}", report)
    _check_exit(ladder, report)
    _check_budget(ladder.execution_budget, maxima, report)
    _check_targets(ladder.allowed_targets, report)
    check_slates(ladder, report)
    check_settings(ladder.defaults, report)
    check_inputs(ladder, report)
    for knob in ladder.knobs.values():
        if knob.input == "slider":
            _check_slider(knob, report)
        elif knob.input == "numerical":
            _check_numerical(knob, report)
    for step in steps:
        StepChecks(ladder, step, report).run()
    if report.written(ladder.trace, "allSteps"):
        message = '"allSteps" is ignored. Remove it, and put "timeline: circle" on each step to show.'
        report.warn(report.location(ladder.trace, "allSteps"), message)


def _only_one(parts: Mapping[str, Part], key: str, rule: str, report: Report) -> None:
    names = list(parts)
    for name in names[1:]:
        message = f"only one {rule}, and {quote(names[0])} comes first. Change {quote(key)} on one of them."
        report.error(report.location(parts[name], key), message)


def _check_exit(ladder: Ladder, report: Report) -> None:
    location = report.location(ladder, "exit")
    if not ladder.exit or not ladder.steps:
        return
    if not (step := ladder.steps_by_id.get(ladder.exit)):
        hint = report.suggest(ladder.exit, ladder.steps_by_id)
        report.error(location, f'"exit" names {quote(ladder.exit)}, which is not a step.{hint}')
    elif step.type == "group":
        children = quoted_list(child.id for child in step.steps) or "another step"
        report.error(
            location, f'"exit" names the group {quote(step.id)}, which has no output of its own. Use {children}.'
        )


def _check_budget(budget: Ceilings, maxima: Ceilings, report: Report) -> None:
    for name, key in keys_of(Ceilings).items():
        maximum = getattr(maxima, key.attribute)
        if report.written(budget, name) and getattr(budget, key.attribute) > maximum:
            message = f"{quote(name)} is above the maximum of {format_number(float(maximum))}. Lower it."
            report.error(report.location(budget, name), message)


def _check_targets(targets: AllowedTargets, report: Report) -> None:
    for key, names in (("providers", targets.providers), ("models", targets.models)):
        location = report.location(targets, key)
        if "*" in names and len(names) > 1:
            report.error(location, f'"*" allows all {key}, so it must be the only item. Remove it, or the others.')
        elif targets.strategy == "universal" and names != ["*"]:
            report.warn(location, f'{quote(key)} has no effect. Add "strategy: constrained".')


def _check_slider(knob: Knob, report: Report) -> None:
    if len(knob.steps) < 2:
        report.error(
            report.location(knob, "steps"), 'a slider needs two or more "steps", each with "title" and "value".'
        )
    for extra in [step for step in knob.steps if step.default][1:]:
        report.error(report.location(extra, "default"), 'a slider starts at one position. Keep one "default: true".')
    for key in ("min", "max", "default"):
        if report.written(knob, key):
            message = f'a slider ignores {quote(key)}. Remove it: the slider\'s "steps" hold its values and default.'
            report.warn(report.location(knob, key), message)


def _check_numerical(knob: Knob, report: Report) -> None:
    if missing := [key for key in ("min", "max") if not report.written(knob, key)]:
        report.error(report.location(knob), f"a numerical knob needs a range. Add {quoted_list(missing, 'and')}.")
    if knob.steps:
        report.warn(report.location(knob, "steps"), 'a numerical knob ignores "steps". Remove them, or use a slider.')
    if knob.min is None or knob.max is None:
        return
    if knob.min > knob.max:
        report.error(report.location(knob, "min"), '"min" is above "max". Swap them.')
    elif knob.default is not None and not knob.min <= knob.default <= knob.max:
        message = (
            f'"default" is out of range. Use a number from {format_number(knob.min)} to {format_number(knob.max)}.'
        )
        report.error(report.location(knob, "default"), message)
