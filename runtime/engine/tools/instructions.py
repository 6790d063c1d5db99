"""What a model is told about its tools. A change here changes prompts, and so makes recorded runs diverge."""

from runtime.ladder import Step
from runtime.ladder.tools import PYTHON, CodeExecution, SlateEditTool, SlateReadTool, ToolKey
from runtime.tools.python import PYTHON_HELP
from runtime.tools.shell import SHELL_HELP
from runtime.wire import as_text

LAST_TURN = "You cannot call any more tools. Give your final answer now, from what you have."

_ONE_CALL = "To call a tool, reply with one JSON object and nothing else. Any other reply is your final answer."
_READ = (
    'To read files of the folder "{folder}", reply {{"request": {{"files": ["NAME"]}}}}. In place of "files", or '
    'beside it, you may give "glob": "*.md", "metatag": {{"name": "NAME", "contains": "TEXT"}} or '
    '"subfolders": ["NAME"].'
)
_EDIT = (
    'To edit a file of the folder "{folder}", reply {{"edit": {{"file": "NAME", "ops": [{{"op": "replace", '
    '"anchor": "OLD", "content": "NEW"}}]}}}}. The ops replace, insertBefore, insertAfter and delete take an "anchor", '
    'which must occur exactly once. lineReplace and lineDelete take "start" and "end", counted from 1 and inclusive, '
    'and lineInsert goes before "start". New text is "content". The ops apply in order, all or none.'
)
_FILES = (
    'To use your workspace, reply {"read": {"path": "PATH"}}, {"write": {"path": "PATH", "content": "TEXT", '
    '"append": false}} or {"list": {"glob": "*"}}. Paths are relative.'
)


def instruction_for(step: Step, *, may_call_tools: bool) -> str:
    """What is added to the step's own instruction at one turn."""
    if not may_call_tools:
        return LAST_TURN if step.tool_keys else ""
    parts = [_usage(key) if key.prompt is None else key.prompt for key in step.tool_keys if key.auto_prompt]
    if any(key.auto_prompt and key.prompt is None for key in step.tool_keys):
        parts.append(_ONE_CALL)
    if step.output:
        parts.append(
            f"Your final answer is only JSON that satisfies this JSON Schema:\n{as_text(step.output.json_schema)}"
        )
    return "\n\n".join(filter(None, parts))


def _usage(key: ToolKey) -> str:
    match key:
        case CodeExecution(runtime=runtime):
            about = PYTHON_HELP if runtime == PYTHON else SHELL_HELP[runtime]
            how = f'To run {runtime} code, reply {{"code": "CODE"}}. {about}'
        case SlateReadTool():
            how = _READ.format(folder=key.source.folder)
        case SlateEditTool():
            how = _EDIT.format(folder=key.to.folder)
        case _:
            how = _FILES
    return f'{how} The result comes back as "{key.label}".'
