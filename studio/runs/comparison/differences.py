"""Comparing two stored runs, for the page and the API."""

from collections.abc import Iterator
from dataclasses import dataclass

from runtime.traces.calls import CallRecord
from runtime.traces.comparison import CallPair, Comparison, StepPair, compare
from runtime.wire import as_text
from studio.diffs.words import Part, word_diff
from studio.runs.actions import Action, check
from studio.runs.models import Run
from studio.runs.storage.reading import read_outcomes

CALLS_PER_PAGE = 40


def compare_runs(run: Run, other: Run) -> Comparison:
    for each in (run, other):
        check(each, Action.COMPARE)
    return compare(read_outcomes(run.id), read_outcomes(other.id))


def page_of(steps: list[StepPair]) -> list[StepPair]:
    """The first steps, up to a few dozen calls that differ, since each of those takes two diffs."""
    remaining = CALLS_PER_PAGE
    for index, step in enumerate(steps):
        if remaining <= 0:
            return steps[:index]
        remaining -= len(step.differing)
    return steps


def text_diff(other: str | None, run: str | None) -> list[Part]:
    """The other run's text is the old one."""
    return word_diff([other] if other else [], [run] if run else [])


@dataclass(frozen=True, slots=True)
class CallDiffs:
    prompt: list[Part]
    output: list[Part]
    tool_calls: list[Part] | None


class CallDiffer:
    """The nodes of a step often have one prompt, which is compared once."""

    def __init__(self) -> None:
        self._prompts: dict[tuple[tuple[str, ...], ...], list[Part]] = {}

    def __call__(self, pair: CallPair) -> CallDiffs:
        old, new = (call.prompt_pieces if call else () for call in (pair.other, pair.run))
        if (old, new) not in self._prompts:
            self._prompts[old, new] = word_diff(old, new)
        outputs = (call.output if call else None for call in (pair.other, pair.run))
        tool_calls = None
        if pair.other and pair.run and pair.tool_calls_differ:
            tool_calls = word_diff([*_tool_call_pieces(pair.other)], [*_tool_call_pieces(pair.run)])
        return CallDiffs(self._prompts[old, new], text_diff(*outputs), tool_calls)


def _tool_call_pieces(call: CallRecord) -> Iterator[str]:
    for index, each in enumerate(call.tool_calls):
        yield "\n\n" * bool(index) + f"Turn {each.turn}: {each.tool} {as_text(each.arguments)}\n"
        yield "No result" if each.output is None else "Error: " if each.status == "failed" else "Result: "
        if each.output:
            yield each.output
