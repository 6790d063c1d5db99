"""An experiment's findings in plain sentences, for the page and the command alike."""

from itertools import pairwise

from runtime.experiments.funnel import FunnelStep, Path, Reached
from runtime.experiments.statistics import Comparison
from runtime.ladder.wording import quote


def percent(share: float) -> str:
    """Rounding never turns some into none, or most into all."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def describe_comparison(variant: str, baseline: str, comparison: Comparison) -> str:
    name, other = quote(variant), quote(baseline)
    if not comparison.pairs:
        return f"No case has been scored under both {name} and {other} yet."
    cases = f"{comparison.pairs:,} case{'s' * (comparison.pairs != 1)}"
    record = f"it scored higher on {comparison.wins:,} and lower on {comparison.losses:,} of {cases}"
    if comparison.verdict != "unclear":
        return f"{name} is {comparison.verdict} than {other}: {record}, which is unlikely to be chance."
    return f"It is unclear whether {name} is better or worse than {other}: {record}. More cases may tell."


def describe_funnel(steps: list[FunnelStep]) -> str | None:
    """Where a right answer first appears, each step or gate that loses some, and the exits."""
    if not (right := [step for step in steps if step.produced]):
        return "No step produced a right answer in any trial." if steps else None
    exits = [step for step in right if step.is_exit] or [step for step in steps if step.is_exit][:1]
    losing = [step for before, step in pairwise(right) if step.produced < before.survived]
    told = (step for step in steps if step.survived < step.produced or step in (right[0], *losing, *exits))
    return " ".join(map(_describe_step, told))


def _describe_step(step: FunnelStep) -> str:
    gate = f", and its gate kept one in {percent(step.survived)}" if step.has_gate else ""
    return f"Step {quote(step.name)} produced a right answer in {percent(step.produced)} of trials{gate}."


def describe_loss(path: Path) -> str:
    """For a trial whose answer is wrong."""
    if not path:
        return "No step produced a right answer."
    step_id, reached = list(path.items())[-1]
    if reached == Reached.PRODUCED:
        return f"Step {quote(step_id)} produced a right answer, and its gate pruned it."
    return f"Step {quote(step_id)} had a right answer, which was lost after it."
