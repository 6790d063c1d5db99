"""The items of a `forEach`."""

from functools import partial

from runtime.engine.state import Visit
from runtime.engine.state.log import Log
from runtime.engine.steps.sources import Reader
from runtime.ladder import StepRef
from runtime.ladder.limits import MAX_ITEMS
from runtime.ladder.matching import json_effort
from runtime.ladder.outputs import Output
from runtime.ladder.selectors import follow_path
from runtime.ladder.steps import ForEach
from runtime.ladder.wording import quote
from runtime.wire import as_text


class NoItemsError(Exception):
    """There is no array, or it is too long. It fails the step, since no item may be dropped silently."""


def read_items(log: Log, visit: Visit, for_each: ForEach) -> list[str]:
    """Each as text. A source with several outputs gives all their items, in order."""
    lead, values = f'Step "{visit.step.id}": forEach', Reader(log.state, visit).each(for_each.source)
    items: list[str] = []
    for value in values:
        found = log.compute(partial(_array_in, value.text, for_each.path), 2 * json_effort(len(value.text)))
        if found is None and log.state.options.dry_run:
            return ["[dry run: an item]"]
        if found is None:
            where = f"at path {quote(for_each.path)} of" if for_each.path else "in"
            hint = "Check the path." if for_each.path else 'If it is inside an object, add "path".'
            raise NoItemsError(f"{lead} finds no JSON array {where} its source. {hint}")
        items += found
        if len(items) > MAX_ITEMS:
            raise NoItemsError(f"{lead} has more than {MAX_ITEMS:,} items, which is the limit. Split the list.")
    if not values and not _ran_no_nodes(log, visit, for_each):
        raise NoItemsError(f"{lead} reads a step that has no surviving output. Make sure that the step runs first.")
    return items


def _ran_no_nodes(log: Log, visit: Visit, for_each: ForEach) -> bool:
    """An empty list passes down a chain of steps."""
    source = for_each.source
    results = log.state.instance.results
    read = results.get((visit.loop, source.step_id)) if isinstance(source, StepRef) else visit.previous
    return read is not None and read.itemized and not read.nodes


def _array_in(text: str, path: str | None) -> list[str] | None:
    found = follow_path(path, Output(text)) if path else Output(text).items()
    if found is None or not isinstance(found.value, list):
        return None
    return [as_text(item) for item in found.value[: MAX_ITEMS + 1]]
