"""Checks on a step's tools. Whether a server or a tool exists is known only when a run starts."""

import re

from runtime.ladder.model import Ladder
from runtime.ladder.reading.problems import Report
from runtime.ladder.reading.shorthands import TOOL_KEYS
from runtime.ladder.reading.slate_checks import find_folder
from runtime.ladder.steps import Step
from runtime.ladder.tools import PYTHON
from runtime.ladder.wording import quote

_TOOL_NAME = re.compile(r"[^.*\s][^.*]*\.\S+")


def check_tools(step: Step, ladder: Ladder, report: Report) -> None:
    def error(key: str, message: str) -> None:
        report.error(report.location(step, key), message)

    if step.type == "tool" and not report.written(step, "tool"):
        error("type", 'a tool step needs "tool": the one to call, such as shop.get_order.')
    elif step.tool and step.type != "tool":
        error("tool", 'only a tool step has "tool". Add "type: tool", or offer it to the model under "tools".')
    elif step.tool and "*" in step.tool:
        error("tool", 'a tool step calls one tool, so its name cannot have a "*".')
    for name in step.mcp_tools:
        if not _TOOL_NAME.fullmatch(name):
            forms = "server.tool" if step.tool else f"server.tool, server.* or {PYTHON}"
            error("tool" if step.tool else "tools", f"{quote(name)} is not the name of a tool. Write it as {forms}.")
    written = [key for key in TOOL_KEYS if report.written(step, key)]
    if step.tools and written:
        error("tools", f'a step has either "tools" or {quote(written[0])}. Remove one of them.')
    elif step.max_rounds and written:
        error("maxRounds", f'"maxRounds" belongs under {quote(written[0])}.')
    elif step.max_rounds and step.calls_model and not step.tools:
        report.warn(report.location(step, "maxRounds"), '"maxRounds" has no effect on a step with no "tools".')
    if step.confirm and not (step.tool_names or written):
        report.warn(report.location(step, "confirm"), '"confirm" has no effect on a step with no tools.')
    if step.tool_keys:
        _check_shared_settings(step, report)
        _check_folders(step, ladder, report)


def _check_shared_settings(step: Step, report: Report) -> None:
    for name, attribute in (("maxRounds", "max_rounds"), ("requestMatch", "request_match")):
        having = [key for key in step.tool_keys if report.written(key, name)]
        if not having:
            example = "4" if name == "maxRounds" else "{type: object}"
            message = f'one of its tools needs {quote(name)}. Add it, such as "{name}: {example}".'
            report.error(report.location(step.tool_keys[0]), message)
        for key in having[1:]:
            if getattr(key, attribute) != getattr(having[0], attribute):
                message = f"its tools share one {quote(name)}, but give different ones. Keep only one."
                report.error(report.location(key, name), message)


def _check_folders(step: Step, ladder: Ladder, report: Report) -> None:
    if step.slate_read:
        find_folder(step.slate_read.source, ladder, report)
    if not step.slate_edit or not (folder := find_folder(step.slate_edit.to, ladder, report)):
        return
    if folder.shared:
        message = f"it edits the shared folder {quote(folder.name)}, which only the ladder's author can change."
        report.error(report.location(step.slate_edit.to, "folder"), f"{message} Edit a folder that is not shared.")
    elif folder.access == "read":
        message = f'it edits the read-only folder {quote(folder.name)}. Give the folder "access: readWrite".'
        report.error(report.location(step.slate_edit.to, "folder"), message)
