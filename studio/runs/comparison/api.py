from ninja import Query, Router

from studio.accounts.authentication import SignedInRequest
from studio.runs.access import readable_run
from studio.runs.comparison.differences import CallDiffer, compare_runs, page_of, text_diff
from studio.runs.comparison.schemas import ComparedStep, ComparisonOut, StepsQuery
from studio.runs.schemas import RunOut
from studio.web.concurrency import limited_per_user

router = Router(tags=["Runs"], by_alias=True)


@router.get("/runs/{id}/compare/{other_id}", response=ComparisonOut)
@limited_per_user
def read_comparison(request: SignedInRequest, id: str, other_id: str, query: Query[StepsQuery]) -> ComparisonOut:
    """Two runs step by step, with word diffs for the calls that differ."""
    run, other = readable_run(request.user, id), readable_run(request.user, other_id)
    comparison, differ = compare_runs(run, other), CallDiffer()
    steps = page_of(comparison.steps[query.offset :][: query.limit])
    end = query.offset + len(steps)
    return ComparisonOut.model_validate(
        {
            "run": RunOut.of(run, request.user),
            "other": RunOut.of(other, request.user),
            "settings": comparison.settings,
            "run_edits": comparison.run.edits,
            "other_edits": comparison.other.edits,
            "input": text_diff(comparison.other.input, comparison.run.input),
            "answer": text_diff(comparison.other.answer, comparison.run.answer),
            "step_count": len(comparison.steps),
            "first_difference": comparison.first_difference,
            "steps": [ComparedStep.of(step, differ) for step in steps],
            "next_offset": end if end < len(comparison.steps) else None,
        }
    )
