"""From a case's columns to the inputs of a run."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from pydantic import JsonValue

from runtime.engine.starting import RefusedError, gather_inputs
from runtime.experiments.operands import Case, cell_text
from runtime.experiments.trials import PinnedLadder, answer_in
from runtime.ladder import JumpAction, Step, TextField
from runtime.ladder.inputs import BUILT_IN_INPUTS, default_inputs, takes_text
from runtime.ladder.wording import quote, quoted_list, suggest
from runtime.wire import as_text, read_json

_SPREADSHEET_BOOLEANS = {"TRUE": "true", "FALSE": "false"}


def context_column(named: str | None, columns: Collection[str]) -> str | None:
    """The column for `input.context`. By default it is the one called `input`."""
    if named is not None and named not in columns:
        raise RefusedError(f'"input": the dataset has no column {quote(named)}.{suggest(named, columns)}')
    for column in (column for column in columns if column in BUILT_IN_INPUTS and column != named):
        raise RefusedError(
            f'The column {quote(column)} is named like a built-in input. Rename it, or name it as "input" '
            "to make it the run's input."
        )
    return named or ("input" if "input" in columns else None)


def check_columns(pinned: PinnedLadder, columns: Collection[str], *, has_context: bool) -> None:
    for key in _needed_inputs(pinned):
        if key in ("context", "conversation") and not has_context:
            raise RefusedError(f'The ladder reads input.{key}. Name its column as "input": {quoted_list(columns)}.')
        if key not in (*columns, *pinned.inputs, *BUILT_IN_INPUTS):
            raise RefusedError(f"The ladder needs input.{key}, and no column has that name.{suggest(key, columns)}")
    for step in (step for step in _questions(pinned) if step.id not in columns):
        hint = suggest(step.id, columns)
        raise RefusedError(f'Step "{step.id}" asks a person, so a column of that name must hold the answers.{hint}')


def check_case(pinned: PinnedLadder, case: Case, context: str) -> None:
    inputs_for(pinned, case, context)
    for step in _questions(pinned):
        if not (answer := answer_in(case, step)) or (step.choices and answer not in step.choices):
            wanted = quoted_list(step.choices) or "an answer"
            raise RefusedError(f"The column {quote(step.id)} must hold {wanted}, but it holds {quote(answer)}.")


def inputs_for(pinned: PinnedLadder, case: Case, context: str, now: datetime | None = None) -> dict[str, str]:
    ladder, given = pinned.program.ladder, dict[str, JsonValue]()
    for key in pinned.input_keys.difference(BUILT_IN_INPUTS, pinned.inputs):
        cell, schema = case.get(key), (ladder.inputs or {}).get(key)
        is_json = isinstance(cell, str) and not takes_text(schema)
        if cell is None or (is_json and not cell_text(case, key).strip()):
            continue  # The input's default applies.
        text = as_text(cell)
        if is_json and (parsed := read_json(_SPREADSHEET_BOOLEANS.get(text, text))) is None:
            raise RefusedError(f"The input {quote(key)} must be JSON, but its column holds {quote(text)}.")
        given[key] = parsed.value if is_json and parsed else cell
    return gather_inputs(ladder, context, dict(sorted(given.items())) | pinned.inputs, pinned.options.timezone, now)


def _needed_inputs(pinned: PinnedLadder) -> Iterator[str]:
    """Those that have no default, and that a field reads with no fallback and no jump to fill it."""
    ladder = pinned.program.ladder
    steps, defaults = ladder.steps_by_id.values(), default_inputs(ladder)
    jumps = (action.jump for step in steps for action in step.actions if isinstance(action, JumpAction))
    passed = {field.to for jump in jumps for field in jump.pass_fields}
    yield from (key for key in ladder.inputs or () if key not in defaults)
    for part, place, key in (read for step in steps for read in step.inputs_read):
        is_optional = isinstance(part, TextField) and (part.fallback is not None or part.name in passed)
        if place != "fallback" and not is_optional and key not in defaults:
            yield key


def _questions(pinned: PinnedLadder) -> Iterable[Step]:
    return (step for ladder in pinned.ladders for step in ladder.ask_steps if not step.approve)
