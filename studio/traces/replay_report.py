"""What `runs replay` prints when a replay differs from its recording."""

import difflib
from collections.abc import Iterable

from django.core.management.base import OutputWrapper
from rich.text import Text

from runtime.events import Divergence, RunError
from studio.runs.models import Run
from studio.runs.storage.reading import read_events
from studio.terminal_text import console_on, printable

DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def difference(recorded: Run, replay: Run) -> list[str]:
    """How a replay differed from its recording, as a unified diff; nothing if it did not."""
    if (diverged := _divergence(replay)) and diverged != _divergence(recorded):
        return [_headline(diverged), *_diff(diverged.recorded or "", diverged.actual)]
    if (replay.status, _cause(replay)) != (recorded.status, _cause(recorded)):
        return [f"The recorded run {_ending(recorded)}", f"The replay {_ending(replay)}"]
    if replay.output != recorded.output:
        return ["The replay has another answer:", *_diff(recorded.output or "", replay.output or "")]
    return []


def print_difference(stdout: OutputWrapper, lines: Iterable[str]) -> None:
    console = console_on(stdout)
    for line in lines:
        console.print(Text(printable(line), DIFF_STYLES.get(line[:1], "")), soft_wrap=True)


def _divergence(run: Run) -> Divergence | None:
    return Divergence.model_validate(run.divergence) if run.divergence else None


def _headline(diverged: Divergence) -> str:
    node = f'Node {diverged.node_number} of step "{diverged.step_id}"'
    if diverged.kind == "unused":
        return f"{node} made a call in the recorded run, and makes none in the replay. Its prompt was:"
    if diverged.kind == "answer":
        return f"{node} now gives the answer, which differs from the recorded one:"
    return f"{node} was never recorded. Its prompt:" if diverged.recorded is None else f"{node} has another prompt:"


def _cause(run: Run) -> tuple[str, str | None] | None:
    """What ended a run early, and at which ceiling or step. Not the message, whose wording changes between releases."""
    errors = (event.data for event in read_events(run.id, only=[RunError.type]))
    fatal = [error for error in errors if isinstance(error, RunError) and not error.non_fatal]
    if not fatal or not (run.error or run.ceiling):
        return None
    return fatal[-1].code, fatal[-1].ceiling or fatal[-1].step_id


def _ending(run: Run) -> str:
    how = f"stopped at {run.ceiling}" if run.ceiling else "was aborted" if run.status == "aborted" else run.status
    return f"{how}. {run.error}".strip()


def _diff(recorded: str, actual: str) -> Iterable[str]:
    return difflib.unified_diff(_lines(recorded), _lines(actual), "recorded", "replay", lineterm="")


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []
