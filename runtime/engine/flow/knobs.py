"""A caller's knob values and loop count, brought within what the ladder allows."""

from collections.abc import Mapping

from runtime.events import NodeCountResolved, RunError
from runtime.ladder import MAX_LOOPS, Ladder, suggest

Knobs = dict[str, int | float]


def set_knobs(ladder: Ladder, asked: Mapping[str, float]) -> tuple[Knobs, list[RunError]]:
    """Every knob's value, and a note for each request that was changed or ignored."""
    knobs = {
        key: _plain(knob.nearest(asked[key]) if key in asked else knob.initial) for key, knob in ladder.knobs.items()
    }
    notes = [
        f'Knob "{key}" cannot be {_plain(value)}, so it is {knobs[key]}.'
        if key in knobs
        else f'This ladder has no knob "{key}", so that value is ignored.{suggest(key, list(knobs))}'
        for key, value in asked.items()
        if knobs.get(key) != value
    ]
    return knobs, [RunError(message=note, code="knob", non_fatal=True) for note in notes]


def count_loops(ladder: Ladder, knobs: Knobs, asked: int | None) -> tuple[int, list[NodeCountResolved]]:
    by_knob = next((int(knobs[key]) for key, knob in ladder.knobs.items() if knob.type == "loops"), 1)
    wanted = max(1, asked or by_knob)
    if wanted <= MAX_LOOPS:
        return wanted, []
    reason = f"{wanted} loops were asked for, but a ladder runs at most {MAX_LOOPS}."
    clamp = NodeCountResolved(requested=wanted, resolved=MAX_LOOPS, clamped=True, limit=MAX_LOOPS, reason=reason)
    return MAX_LOOPS, [clamp]


def _plain(value: float) -> int | float:
    return int(value) if float(value).is_integer() and abs(value) < 2**53 else value
