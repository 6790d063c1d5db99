"""A run's first events, and what refuses a run before it has any."""

import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from runtime.engine.flow.knobs import count_loops, set_knobs
from runtime.engine.state import RunState
from runtime.engine.state.log import Log
from runtime.events import FORMAT, Budget, PipelineStart, Program, RunOptions
from runtime.events.envelope import timestamp
from runtime.ladder import MAXIMA, Ceilings, Ladder, suggest
from runtime.ladder.limits import MAX_LOG_CHARACTERS
from runtime.providers.catalog import Catalog, UnknownProviderError
from runtime.wire import as_text

MAX_INPUT_BYTES = 2 * 1024 * 1024


class RefusedError(ValueError):
    """A request cannot be met, and has changed nothing. The message says what to do."""


class InputTooLargeError(RefusedError):
    pass


def new_run_id() -> str:
    return f"run_{uuid.uuid4().hex}"


def gather_inputs(
    context: str, extra: Mapping[str, object] | None = None, timezone: str | None = None
) -> dict[str, str]:
    """What `input.KEY` reads. The clock is taken here, once."""
    inputs = {key: as_text(value) for key, value in (extra or {}).items()} | {"context": context}
    # A conversation repeats its last message, which should not count twice.
    repeated = len(context.encode()) if context in inputs.get("conversation", "") else 0
    if (
        sum(len(key.encode()) + len(text.encode()) for key, text in inputs.items()) - repeated - len("context")
        > MAX_INPUT_BYTES
    ):
        raise InputTooLargeError("A run's input may be at most 2 MB. Send less text.")
    now = datetime.now(UTC)
    inputs["systemTime"] = timestamp(now)
    if timezone:
        try:
            zone = ZoneInfo(timezone)
        except (KeyError, ValueError, OSError):
            raise RefusedError(f'"{timezone}" is not a time zone. Use a name such as Europe/Paris.') from None
        inputs |= {"timezone": timezone, "localTime": now.astimezone(zone).isoformat(timespec="seconds")}
    return inputs


def name_models(options: RunOptions, ladder: Ladder, catalog: Catalog) -> RunOptions:
    """The options with each model named in full, so that a later change of default does not reach this run."""
    for step_id in options.overrides.keys() - ladder.steps_by_id.keys():
        raise RefusedError(f'overrides: "{step_id}" is not a step.{suggest(step_id, list(ladder.steps_by_id))}')
    try:
        overrides = {
            step_id: override.model_copy(update={"model": override.model and str(catalog.resolve(override.model))})
            for step_id, override in options.overrides.items()
        }
        return options.model_copy(update={"model": str(catalog.resolve(options.model)), "overrides": overrides})
    except UnknownProviderError as unknown:
        raise RefusedError(str(unknown)) from None


def models_of(options: RunOptions) -> list[str]:
    return [model for model in (options.model, *(each.model for each in options.overrides.values())) if model]


def check_targets(ladder: Ladder, models: list[str]) -> None:
    allowed = ladder.allowed_targets
    for name in models:
        provider, _, model = name.partition(":")
        if not allowed.allows(provider, model):
            raise RefusedError(
                f'"{ladder.name}" may not run on {name}. Its allowedTargets are the providers '
                f"{', '.join(allowed.providers)} and the models {', '.join(allowed.models)}."
            )


def lowest_ceilings(ladder: Ladder, budget: Budget, maxima: Ceilings) -> Ceilings:
    limits = (ladder.execution_budget, budget, maxima)
    return Ceilings(
        **{
            name: min(value for limit in limits if (value := getattr(limit, name)) is not None)
            for name in Ceilings.model_fields
        }
    )


def begin(
    program: Program, inputs: dict[str, str], options: RunOptions, maxima: Ceilings = MAXIMA, **rules: Any
) -> Log:
    """A new run, ready to be stored and driven. `options` has been through `name_models`.

    `rules` are those fields of `PipelineStart` in which a replay differs from a new run.
    """
    ladder = program.ladder
    check_targets(ladder, models_of(options))
    knobs, knob_notes = set_knobs(ladder, options.knobs)
    max_loops, loop_notes = count_loops(ladder, knobs, options.max_loops)
    log = Log(RunState(new_run_id()))
    start = PipelineStart(
        max_loops=max_loops,
        ceilings=lowest_ceilings(ladder, options.budget, maxima),
        ladder_id=program.id,
        version=program.version,
        depth=0,
        knobs=knobs,
        inputs=inputs,
        program=program,
        options=options,
        **{"format": FORMAT, "log_limit": MAX_LOG_CHARACTERS} | rules,
    )
    log.emit(start, *knob_notes, *loop_notes)
    return log
