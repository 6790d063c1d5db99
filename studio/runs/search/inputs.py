"""What a run was given, as it is stored for search."""

from collections.abc import Mapping

from studio.runs.models import Run, RunInput
from studio.runs.search.folding import keywords

_NOT_NAMED = ("context", "systemTime", "timezone", "localTime")
_LONGEST_TITLE = 1000


def searchable_input(run: Run, inputs: Mapping[str, str]) -> RunInput:
    """Not saved yet. A chat's `conversation` is left out, since each of its runs would repeat all the earlier ones."""
    context = inputs["context"]
    named = {key: value for key, value in inputs.items() if value and key not in _NOT_NAMED}
    conversation = named.get("conversation", "")
    if conversation == f"User: {context}" or (context and context in conversation):
        del named["conversation"]
    text = "\n".join(filter(None, [context, *(f"{key}: {value}" for key, value in named.items())]))
    title = run.title[:_LONGEST_TITLE]
    return RunInput(run=run, text=text, keywords=f"{title} {keywords(title)} {keywords(text)}")
