"""What `runs replay` prints when a replay differs from its recording."""

import difflib
from collections.abc import Iterable

from django.core.management.base import OutputWrapper
from rich.text import Text

from runtime.events import Divergence
from studio.runs.models import Run
from studio.terminal_text import console_on, printable

DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def difference(recorded: Run, replay: Run) -> list[str]:
    """How a replay differed from its recording, as a unified diff; nothing if it did not."""
    if replay.divergence and replay.divergence != recorded.divergence:
        diverged = Divergence.model_validate(replay.divergence)
        where = f'Node {diverged.node_number} of step "{diverged.step_id}"'
        what = "was never recorded. Its prompt:" if diverged.recorded is None else "has another prompt:"
        return [f"{where} {what}", *_diff(diverged.recorded or "", diverged.actual)]
    if replay.status != recorded.status:
        return [f"The recorded run {recorded.status}, and the replay {replay.status}. {replay.error}".strip()]
    if replay.output != recorded.output:
        return ["The replay has another answer:", *_diff(recorded.output or "", replay.output or "")]
    return []


def print_difference(stdout: OutputWrapper, lines: Iterable[str]) -> None:
    console = console_on(stdout)
    for line in lines:
        console.print(Text(printable(line), DIFF_STYLES.get(line[:1], "")), soft_wrap=True)


def _diff(recorded: str, actual: str) -> Iterable[str]:
    return difflib.unified_diff(recorded.split("\n"), actual.split("\n"), "recorded", "replay", lineterm="")
