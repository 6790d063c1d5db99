"""Runs as the `runs` command prints them: tables on a terminal, and tab-separated lines in a pipe."""

from collections.abc import Iterable, Sequence

from django.core.management.base import OutputWrapper
from rich import box
from rich.table import Column, Table
from rich.text import Text

from runtime.events import RunError
from runtime.traces.calls import CallRecord, calls_of
from runtime.traces.run_trace.reading import Activity
from studio.figures import duration, eur, spend
from studio.runs.models import Run
from studio.runs.search.excerpts import rows_of
from studio.runs.storage.reading import read_events, read_outcomes
from studio.terminal_text import console_on, one_line, printable
from studio.traces.models import Origin

PREVIEW_CHARACTERS = 60
NUMBER_COLUMNS = ("Node", "Attempts", "Time", "Working time", "Cost")
FREE_TEXT = ("Ladder", "Step", "Kind", "Worker", "Input", "Output")
"""The columns that may be cut short. An id must stay whole, to be copied."""
WIDE_TERMINAL, OPTIONAL_COLUMNS = 110, ("Started (UTC)", "Input")
STATUS_STYLES = {
    "completed": "green",
    "failed": "red",
    "aborted": "red",
    "paused": "yellow",
    "pruned": "yellow",
    "rejected": "yellow",
}


def print_runs(stdout: OutputWrapper, runs: Iterable[Run]) -> None:
    rows = (
        (
            *(run.id, _status(run), run.title, f"{run.created_at:%Y-%m-%d %H:%M}", duration(run.working_ms)),
            *(run.cost_text, given[:PREVIEW_CHARACTERS]),
        )
        for run, given in _with_inputs(list(runs))
    )
    _print_table(stdout, ("Id", "Status", "Ladder", "Started (UTC)", "Working time", "Cost", "Input"), rows)


def print_run(stdout: OutputWrapper, run: Run) -> None:
    facts = {
        "Run": run.id,
        "Ladder": f"{run.ladder_id}@v{run.version_number}" if run.version_number else run.ladder_id,
        "Status": _status(run) + " (dry run)" * run.dry_run,
        "Ceiling": run.ceiling,
        "Started": f"{run.created_at:%Y-%m-%d %H:%M:%S} UTC ({run.trigger}, {run.user})",
        "Time": f"{duration(run.working_ms)} of working time",
        "Model": run.model,
        "Cost": f"{run.cost_text} for {run.prompt_tokens:,} tokens in and {run.completion_tokens:,} out",
        "Input": dict(_with_inputs([run]))[run],
        "Answer": run.ending == "cut" and "cut off at the output limit",
        "Error": run.error,
    }
    for name, value in facts.items():
        if value:
            stdout.write(f"{name + ':':9}{one_line(value)}")
    for event in read_events(run.id, only=[RunError.type]):
        if isinstance(event.data, RunError) and event.data.is_warning:
            stdout.write(f"Warning: {one_line(event.data.message)}")
    stdout.write()
    if run.is_imported_trace:
        activities = Origin.objects.get(run=run).run_trace.activities
        headings = ("Step", "Kind", "Status", "Attempts", "Time", "Cost", "Worker", "Output")
        _print_table(stdout, headings, map(_activity_row, activities))
    else:
        calls = calls_of(read_outcomes(run.id), prompts=False)
        _print_table(stdout, ("Step", "Node", "Status", "Attempts", "Time", "Cost", "Output"), map(_call_row, calls))
    if run.output:
        stdout.write(f"\n{printable(run.output)}")


def _with_inputs(runs: Sequence[Run]) -> list[tuple[Run, str]]:
    """As the Runs page shows them: the question or, without one, the named inputs."""
    return [(row.run, row.run.input_start or "".join(piece.text for piece in row.input)) for row in rows_of(runs, "")]


def _call_row(call: CallRecord) -> Sequence[str]:
    places = (call.loop_index and f"loop {call.loop_index + 1}", call.depth and f"depth {call.depth}")
    cost = spend(call.cost_usd, call.priced_usd, call.estimated)
    return (
        ", ".join(str(part) for part in (call.step_id, *places) if part),
        str(call.node_number),
        "pruned" if call.pruned else "rejected" if call.rejected else call.status,
        str(call.attempts),
        duration(call.duration_ms),
        "inherited" if call.inherited else "reused" if call.reused else cost,
        "(edited) " * bool(call.edited) + (call.output or call.error or "")[:PREVIEW_CHARACTERS],
    )


def _activity_row(activity: Activity) -> Sequence[str]:
    return (
        activity.step_name,
        activity.kind,
        activity.status,
        str(activity.attempts),
        duration((activity.end - activity.started_at).total_seconds() * 1000),
        eur(activity.cost_eur),
        activity.worker_identity or "–",
        (activity.error or activity.text)[:PREVIEW_CHARACTERS],
    )


def _status(run: Run) -> str:
    return f"{run.status} {run.caveat}".rstrip()


def _print_table(stdout: OutputWrapper, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    if not stdout.isatty():
        for row in rows:
            stdout.write("\t".join(map(one_line, row)))
        return
    console = console_on(stdout)
    shown = [name for name in headings if console.width >= WIDE_TERMINAL or name not in OPTIONAL_COLUMNS]
    columns = (
        Column(name, justify="right" if name in NUMBER_COLUMNS else "left", no_wrap=name not in FREE_TEXT)
        for name in shown
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(_cell(name, text) for name, text in zip(headings, row, strict=True) if name in shown))
    console.print(table)


def _cell(heading: str, text: str) -> Text:
    style = (
        STATUS_STYLES.get(text, "yellow" if text.startswith("completed with") else "") if heading == "Status" else ""
    )
    return Text(one_line(text), style, no_wrap=True, overflow="ellipsis")
