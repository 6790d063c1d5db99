"""Checks on a step that asks a person."""

from runtime.ladder.durations import read_duration
from runtime.ladder.reading.problems import Report
from runtime.ladder.steps import Step
from runtime.ladder.wording import quote

_ASK_KEYS = ("question", "approve", "choices", "assignees", "timeout", "onReject")


def check_ask(step: Step, report: Report) -> None:
    def error(key: str, message: str) -> None:
        report.error(report.location(step, key), message)

    if step.type != "ask":
        for key in _ASK_KEYS if step.type != "group" else ():
            if report.written(step, key):
                error(key, f'only an ask step has {quote(key)}. Remove it, or add "type: ask".')
        return
    if not report.written(step, "question"):
        error("type", 'an ask step needs a "question" to show the person.')
    for key in ("nodes", "forEach"):
        if report.written(step, key):
            error(key, f"an ask step asks once, so it has one node. Remove {quote(key)}.")
    names = [field.name for field in step.fields]
    if step.approve and step.choices:
        error("choices", 'a person either approves a text or picks a choice. Remove "approve" or "choices".')
    elif step.approve and step.approve not in names:
        hint = report.suggest(step.approve, names) or ' Add it under "fields".'
        error("approve", f'"approve" names {quote(step.approve)}, which is not one of its fields.{hint}')
    if len(set(step.choices)) < len(step.choices):
        error("choices", 'two of its "choices" are the same. Remove one.')
    if step.timeout and read_duration(step.timeout) is None:
        error(
            "timeout", f"{quote(step.timeout)} is not a length of time of up to ten years. Write 90s, 30m, 24h or 7d."
        )
