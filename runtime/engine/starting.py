"""A run's first events, and what refuses a run before it has any."""

import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from runtime.engine.calls.settings import models_of, params_error, step_settings
from runtime.engine.flow.knobs import count_loops, set_knobs
from runtime.engine.state import RunState
from runtime.engine.state.log import Log
from runtime.events import FORMAT, Budget, NamedOptions, Override, PipelineStart, Program, RunOptions
from runtime.events.envelope import timestamp
from runtime.ladder import MAXIMA, Ceilings, Ladder, suggest
from runtime.ladder.inputs import default_inputs, input_errors, missing_inputs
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
    ladder: Ladder,
    context: str,
    extra: Mapping[str, object] | None = None,
    timezone: str | None = None,
    now: datetime | None = None,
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
    if errors := input_errors(ladder, {**(extra or {}), "context": context}):
        raise RefusedError(" ".join(errors[:10]))
    now = now or datetime.now(UTC)
    inputs["systemTime"] = timestamp(now)
    if timezone:
        try:
            zone = ZoneInfo(timezone)
        except (KeyError, ValueError, OSError):
            raise RefusedError(f'"{timezone}" is not a time zone. Use a name such as Europe/Paris.') from None
        inputs |= {"timezone": timezone, "localTime": now.astimezone(zone).isoformat(timespec="seconds")}
    return inputs


def check_required_inputs(ladder: Ladder, given: Iterable[str]) -> None:
    if missing := missing_inputs(ladder, given):
        raise RefusedError(" ".join(missing[:10]))


def name_models(options: RunOptions, ladder: Ladder, catalog: Catalog) -> NamedOptions:
    """The options with each model named in full, so that a later change of default does not reach this run."""
    try:
        model = str(catalog.resolve(options.model or catalog.default or _model_for_all(ladder, options)))
    except UnknownProviderError as unknown:
        raise RefusedError(str(unknown)) from None
    overrides = name_overrides(options.overrides, ladder, catalog)
    named = NamedOptions(**dict(options) | {"model": model, "overrides": overrides, "model_given": bool(options.model)})
    check_params(ladder, named := with_providers(named, catalog), catalog)
    return named


def name_overrides(overrides: Mapping[str, Override], ladder: Ladder, catalog: Catalog) -> dict[str, Override]:
    for step_id in overrides.keys() - ladder.steps_by_id.keys():
        raise RefusedError(f'overrides: "{step_id}" is not a step.{suggest(step_id, list(ladder.steps_by_id))}')
    return {
        step_id: override.model_copy(update={"model": override.model and str(catalog.resolve(override.model))})
        for step_id, override in overrides.items()
    }


def with_providers(options: NamedOptions, catalog: Catalog) -> NamedOptions:
    """Able to name a ladder's models on today's providers too. The default provider stays the one that it was."""
    first = options.providers or [catalog.default_provider.name]
    return options.model_copy(update={"providers": tuple(dict.fromkeys([*first, *catalog.providers]))})


def _model_for_all(ladder: Ladder, options: RunOptions) -> str | None:
    """A studio needs no default model for a ladder that gives each step one."""
    steps = [step for step in ladder.steps_by_id.values() if step.calls_model]
    places = ((options.overrides.get(step.id), step, ladder.group_of(step.id), ladder.defaults) for step in steps)
    models = [next((place.model for place in nearest if place and place.model), None) for nearest in places]
    return models[0] if models and all(models) else None


def check_params(ladder: Ladder, options: NamedOptions, catalog: Catalog) -> None:
    for step in (step for step in ladder.steps_by_id.values() if step.calls_model):
        settings = step_settings(ladder, step, options)
        provider = catalog.providers.get((settings.model or "").partition(":")[0])
        if provider and (error := params_error(provider, settings.params)):
            raise RefusedError(f'Step "{step.id}": {error}')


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
    program: Program, inputs: dict[str, str], options: NamedOptions, maxima: Ceilings = MAXIMA, **more: Any
) -> Log:
    """A new run, ready to be stored and driven. `options` has been through `name_models`.

    `more` are those fields of `PipelineStart` that few runs set: a conversation's `history`, or a replay's rules.
    """
    ladder = program.ladder
    check_targets(ladder, models_of(ladder, options))
    check_required_inputs(ladder, inputs)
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
        inputs=default_inputs(ladder) | inputs,
        program=program,
        options=options,
        **{"format": FORMAT, "log_limit": MAX_LOG_CHARACTERS} | more,
    )
    log.emit(start, *knob_notes, *loop_notes)
    return log
