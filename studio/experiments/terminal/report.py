"""An experiment's result as a table and a few sentences."""

from collections.abc import Iterator

from django.core.management.base import OutputWrapper
from rich import box
from rich.table import Column, Table
from rich.text import Text

from studio.experiments import listing, results
from studio.experiments.models import Experiment
from studio.experiments.schemas import ExperimentOut, ScoreSummary
from studio.figures import counted, duration, spend, usd
from studio.terminal_text import console_on, one_line

LOG_WIDTH = 1000
"""A log has no right edge, so its rows are not wrapped."""
ERRORS_SHOWN = 3
_VERDICT_STYLES = {"better": "green", "worse": "red", "unclear": ""}


def print_result(stdout: OutputWrapper, result: ExperimentOut) -> None:
    console = console_on(stdout)
    if not console.is_terminal:
        console.width = LOG_WIDTH
    console.print(_table(result))
    console.print()
    for sentence in _sentences(result):
        console.print(_text(sentence), soft_wrap=True)


def first_errors(experiment: Experiment) -> Iterator[str]:
    trials = results.with_errors(experiment).order_by("id")[:ERRORS_SHOWN]
    for trial in listing.describe(experiment, trials):
        yield f"Case {trial.case}, {trial.variant}: {trial.error}"


def _table(result: ExperimentOut) -> Table:
    """A row for each score, so that it is no wider with ten scorers than with one."""
    headings = ("variant", "cost", "time", "scorer", "mean", "95% CI", "cases", "errors", "vs baseline")
    numbers = ("cost", "time", "mean", "cases", "errors")
    columns = (Column(name, justify="right" if name in numbers else "left", overflow="fold") for name in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for variant in result.variants:
        own = [_text(variant.name), Text(usd(variant.cost_usd)), Text(duration(variant.duration_ms))]
        if not variant.scores:
            table.add_row(*own, "–", "–", "–", "–", f"{variant.errors:,}")
        for index, (name, score) in enumerate(variant.scores.items()):
            table.add_row(*([Text()] * len(own) if index else own), *_score_cells(name, score))
    return table


def _score_cells(name: str, score: ScoreSummary) -> list[Text | str]:
    mean = "–" if score.mean is None else f"{score.mean:.3f}"
    interval = "–" if score.low is None else f"{score.low:.2f}–{score.high:.2f}"
    cells: list[Text | str] = [_text(name), mean, interval, f"{score.scored:,}", f"{score.errors:,}"]
    if (compared := score.vs_baseline) and compared.difference is not None:
        cells.append(Text(f"{compared.difference:+.3f} {compared.verdict}", _VERDICT_STYLES[compared.verdict]))
    return cells


def _sentences(result: ExperimentOut) -> Iterator[str]:
    for variant in result.variants:
        for name, score in variant.scores.items():
            if score.vs_baseline:
                yield f"{name}: {score.vs_baseline.summary}"
    yield from (f"{each.name}: {each.funnel_summary}" for each in result.variants if each.funnel_summary)
    yield _totals(result)


def _totals(result: ExperimentOut) -> str:
    paid = spend(None if result.has_unpriced_calls else result.spent_usd, result.spent_usd, estimated=False)
    facts = [f"{result.done:,} of {counted(result.trials, 'trial')}", f"paid: {paid}"]
    if any(scorer.is_judge for scorer in result.scorers):
        costs = [each.judge_cost_usd for each in result.variants]
        facts.append(f"judges: {usd(None if None in costs else sum(filter(None, costs)))}")
    if result.shared_calls:
        facts.append(f"{counted(result.shared_calls, 'call')} shared")
    if result.reuse:
        facts.append(f"{counted(result.reuse.calls, 'call')} reused from {result.reuse.id}")
    return f"{result.status.capitalize()}: {'; '.join(facts)}."


def _text(text: str) -> Text:
    return Text(one_line(text))
