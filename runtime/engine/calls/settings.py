"""Which model a step calls and how, from all the places that may say."""

from collections.abc import Iterable, Sequence
from typing import Any

from runtime.engine.state import RunState
from runtime.events import NamedOptions
from runtime.ladder import Ladder, Step
from runtime.ladder.settings import RESERVED_PARAMS, STANDARD_PARAMS, ModelSettings
from runtime.ladder.wording import quote, suggest
from runtime.providers.port import Provider

_NAMES = tuple(ModelSettings.model_fields)


def settings_of(state: RunState, step: Step) -> ModelSettings:
    """For a step of the running instance. No provider's default is filled in, since those change between releases."""
    program = state.instance.program
    return step_settings(program.ladder, step, state.options, is_top=program.id == state.top.program.id)


def step_settings(ladder: Ladder, step: Step, options: NamedOptions, *, is_top: bool = True) -> ModelSettings:
    """The caller's overrides name the steps of the run's own ladder, the top one, and reach no other."""
    group = ladder.group_of(step.id)
    overrides = (options.overrides.get(each.id) for each in (step, group) if each and is_top)
    run_wide = {"temperature": options.temperature, "max_tokens": options.max_tokens}
    places: list[dict[str, Any]] = [  # The last that has a setting wins.
        {"model": options.model},
        vars(ladder.defaults),
        run_wide | {"model": options.model if options.model_given else None},
        *(vars(place) for place in (group, step, *reversed(list(overrides))) if place),
    ]
    settings: dict[str, Any] = dict.fromkeys(_NAMES)
    settings |= {name: place[name] for place in places for name in _NAMES if place.get(name) is not None}
    params = {key: value for place in places for key, value in (place.get("params") or {}).items()}
    settings["model"], settings["params"] = options.in_full(settings["model"] or ""), params
    return ModelSettings.model_construct(**settings)


def models_of(ladder: Ladder, options: NamedOptions, *, is_top: bool = True) -> list[str]:
    """In full, every model that the ladder or the caller names, and the studio's default if a step falls to it."""
    steps = ladder.steps_by_id.values()
    names = [
        *(step_settings(ladder, step, options, is_top=is_top).model for step in steps if step.calls_model),
        *(place.model for place in (ladder.defaults, *steps, *(options.overrides.values() if is_top else ()))),
        options.model if options.model_given else None,
    ]
    return list(dict.fromkeys(options.in_full(name) for name in names if name))


def params_error(provider: Provider, params: Iterable[str]) -> str | None:
    """Other keys could bypass the allowed models or the spend cap."""
    allowed = [
        *STANDARD_PARAMS,
        *(name for name in getattr(provider, "allowed_params", ()) if name not in RESERVED_PARAMS),
    ]
    for name in params:
        if name not in allowed:
            return f'params: {quote(name)} is not allowed for the provider "{provider.name}".{suggest(name, allowed)}'
    return None


def main_model(ladder: Ladder, options: NamedOptions, in_use: Sequence[str] | None = None) -> str:
    """The one to show for a run: what its steps fall back on, or if none `in_use` does, the first of those.

    It is empty if no step calls a model.
    """
    steps = [step for step in ladder.steps_by_id.values() if step.calls_model]
    if not steps:
        return ""
    if in_use is None:
        in_use = [step_settings(ladder, step, options).model or "" for step in steps]
    fallback = options.in_full((None if options.model_given else ladder.defaults.model) or options.model or "")
    return fallback if fallback in in_use or not in_use else in_use[0]
