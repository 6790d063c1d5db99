"""The page that compares two runs. Identical steps are collapsed, and the rest load a few dozen calls at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from pydantic import BaseModel, Field

from runtime.traces.comparison import CallPair, ComparedEdit, Comparison, Side, StepPair, StepState
from studio.accounts.authentication import SignedInRequest
from studio.diffs.lines import line_diff
from studio.diffs.words import Part
from studio.runs.access import readable_run
from studio.runs.comparison.differences import CallDiffer, CallDiffs, compare_runs, page_of, text_diff
from studio.runs.models import ENDED
from studio.web.concurrency import limited_per_user
from studio.web.inputs import read_query

MAX_DIFFED_EDITS = 40


class PageQuery(BaseModel):
    offset: int = Field(0, ge=0)


@dataclass(frozen=True, slots=True)
class Section:
    """One step that differs, or several in a row that are identical or that only one run has."""

    state: StepState
    index: int
    steps: list[StepPair]
    calls: list[tuple[CallPair, CallDiffs]]


@require_safe
@limited_per_user
def compare_page(request: SignedInRequest, id: str, other_id: str) -> HttpResponse:
    offset = read_query(request, PageQuery).offset
    # Whichever way round they are named, the page reads from the older run to the newer.
    other, run = sorted((readable_run(request.user, each) for each in (other_id, id)), key=lambda run: run.created_at)
    comparison = compare_runs(run, other)
    steps = page_of(comparison.steps[offset:])
    end = offset + len(steps)
    first = comparison.first_difference
    context: dict[str, Any] = {
        "run": run,
        "other": other,
        "sides": [("A", other, comparison.other), ("B", run, comparison.run)],
        "unfinished": [label for label, each in (("A", other), ("B", run)) if each.status not in ENDED],
        "comparison": comparison,
        "first": None if first is None else comparison.steps[first],
        "differing": sum(step.state not in ("same", "inherited") for step in comparison.steps),
        "sections": list(_sections(steps, offset)),
        "offset": offset,
        "next_offset": end if end < len(comparison.steps) else None,
    }
    return render(request, "runs/compare.html", context if offset else context | _overview(comparison))


def _overview(comparison: Comparison) -> dict[str, Any]:
    run, other = comparison.run, comparison.other
    return {
        "input": text_diff(other.input, run.input),
        "answer": text_diff(other.answer, run.answer),
        "source": line_diff(other.source, run.source),
        "edits": [*_own_edits("A", other, run), *_own_edits("B", run, other)],
    }


def _own_edits(label: str, side: Side, opposite: Side) -> list[tuple[str, ComparedEdit, list[Part]]]:
    """An edit that a fork inherited or a replay repeated does not count as a difference."""
    shared = set(opposite.edits)
    own = [edit for edit in side.edits if edit not in shared]
    return [
        (label, edit, text_diff(edit.before, edit.after) if number < MAX_DIFFED_EDITS else [])
        for number, edit in enumerate(own)
    ]


def _sections(steps: list[StepPair], index: int) -> Iterator[Section]:
    differ = CallDiffer()
    for state, group in groupby(steps, lambda step: step.state):
        for members in ([step] for step in group) if state == "different" else [list(group)]:
            yield Section(state, index, members, [(pair, differ(pair)) for pair in members[0].differing])
            index += len(members)
