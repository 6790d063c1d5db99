"""A run trace becomes a run that cannot be forked or replayed, and whose cost stays in euros."""

from runtime.engine.calls.billing import rounded
from runtime.traces.run_trace.as_log import log_of
from runtime.traces.run_trace.reading import Cost, RunTrace
from studio.accounts.models import User
from studio.refusals import Conflict
from studio.runs.models import ImportedFrom, Run
from studio.traces.importing.identity import id_for
from studio.traces.importing.rows import ImportedLog
from studio.traces.models import Origin


def import_trace(user: User, trace: RunTrace, text: str) -> Run:
    cost = trace.cost or Cost()
    run = Run(
        id=id_for(trace.run_id),
        user=user,
        imported_from=ImportedFrom.TRACE,
        trigger=trace.trigger,
        dry_run=bool(trace.dry_run),
        created_at=trace.started_at,
        ended_at=trace.end,
        ladder_id=trace.workflow_id,
        title=trace.workflow_id,
        status=trace.status,
        calls=sum(each.kind == "llm" and each.status != "skipped" for each in trace.activities),
        prompt_tokens=cost.usage.prompt_tokens,
        completion_tokens=cost.usage.completion_tokens,
        cost_usd=None,
        cost_eur=None if cost.known_eur is None else rounded(cost.known_eur),
        error=trace.error or "",
        output=trace.answer,
    )
    origin = Origin(original_id=trace.run_id, trace=text)
    return ImportedLog(log_of(trace, run.id)).store(run, {"context": trace.input}, origin)


def check_trace_is_known(known: Run, trace: RunTrace) -> None:
    """A whole run holds all that its trace does. Another trace under the same id does not."""
    if known.is_imported_trace and Origin.objects.get(run=known).run_trace != trace:
        raise Conflict(f"A different run trace with this id is here already, as {known.id}. Delete that run first.")
