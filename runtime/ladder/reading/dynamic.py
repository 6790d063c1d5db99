"""A dynamic step, configured from a model's JSON."""

from collections.abc import Iterator

from runtime.ladder.fields import ItemField, MultiIngestField
from runtime.ladder.gates import JumpAction
from runtime.ladder.limits import MAX_DYNAMIC_NODES, MAX_DYNAMIC_VALUES, MAX_SOURCE_BYTES
from runtime.ladder.model import Ladder
from runtime.ladder.part import Part
from runtime.ladder.reading.defaults import fill_step_defaults
from runtime.ladder.reading.document import from_json
from runtime.ladder.reading.elements import Element, Location, Mapping, Scalar
from runtime.ladder.reading.problems import FatalParseError, InvalidLadder, Report
from runtime.ladder.reading.shapes import keys_of
from runtime.ladder.reading.shorthands import TOOL_KEYS
from runtime.ladder.reading.step_checks import StepChecks
from runtime.ladder.reading.structure import StructureReader
from runtime.ladder.schema_checks import exceeds, walk_json
from runtime.ladder.steps import Step
from runtime.ladder.wording import quote
from runtime.wire import as_text

_CONFIGURED = ("systemPrompt", "fields", "nodes", "if", "slateWrite", "recursion")
# Models like to name the step they describe. These keys keep the ladder's own values.
_IGNORED = ("id", "name", "type", "timeline", "checkpoint")
_AUTHORS_KEYS = ("path", "extract", "sameText", "sameNumber", "survivorsOf")
"""Within the keys above, those that only a ladder's author may write."""
_MAX_QUOTED_ERRORS = 5


def read_dynamic_step(ladder: Ladder, step: Step, config: object) -> Step:
    """The step that `config` makes of a dynamic one. What it leaves out stays as the ladder has it."""
    report = Report()
    configured = None
    try:
        if exceeds(walk_json(config), MAX_DYNAMIC_VALUES):
            raise FatalParseError(Location(), f"The JSON holds more than the limit of {MAX_DYNAMIC_VALUES:,} values.")
        element = from_json(config, Location(), report)
        if len(as_text(config).encode(errors="replace")) > MAX_SOURCE_BYTES:
            raise FatalParseError(Location(), "The JSON is larger than the limit of 1 MB.")
        configured = _configure(ladder, step, element, report)
    except FatalParseError as error:
        report.error(error.location, str(error))
    if configured is None or report.has_errors:
        errors = [problem for problem in report.problems(None) if problem.severity == "error"]
        reasons = " ".join(error.message for error in errors[:_MAX_QUOTED_ERRORS])
        raise InvalidLadder(errors, f"The JSON for step {quote(step.id)} is not a valid step. {reasons}")
    return configured


def _configure(ladder: Ladder, step: Step, config: Element, report: Report) -> Step | None:
    if not isinstance(config, Mapping):
        report.error(config.location, f'it must be an object with a "systemPrompt", but it is {config.describe()}.')
        return None
    reader = StructureReader(report)
    for key in _IGNORED:
        config.pop(key)
    if (dynamic := config.pop("dynamic")) and not (isinstance(dynamic, Scalar) and dynamic.boolean is False):
        report.error(dynamic.location, 'it may not be dynamic itself. Remove "dynamic".')
    reader.check_keys(config, [*_CONFIGURED, "continueIf"], TOOL_KEYS)
    config.put("id", Scalar(config.location, step.id, plain=False))
    given: Step = reader.part(config, Step)
    _check_dynamic_rules(given, report)

    taken = [keys_of(Step)[key].attribute for key in _CONFIGURED if config.get(key)]
    configured = step.model_copy(update={name: getattr(given, name) for name in taken} | {"dynamic": False})
    report.remember(configured, config)
    fill_step_defaults(configured, ladder, report)
    StepChecks(ladder, configured, report).run()
    others = [other.id for other in ladder.steps_by_id.values() if other.recursion and other.id != step.id]
    if configured.recursion and others:
        message = f'only one step may recurse, and {quote(others[0])} does. Remove "recursion".'
        report.error(report.location(configured, "recursion"), message)
    return configured


def _check_dynamic_rules(given: Step, report: Report) -> None:
    if not (given.system_prompt or "").strip():
        report.error(report.location(given), 'it needs a "systemPrompt" that is not empty.')
    if given.nodes is not None and not (isinstance(given.nodes, int) and given.nodes <= MAX_DYNAMIC_NODES):
        report.error(report.location(given, "nodes"), f'"nodes" must be a whole number from 1 to {MAX_DYNAMIC_NODES}.')
    for part in _parts(given):
        for name, key in keys_of(type(part)).items():
            if name in _AUTHORS_KEYS and getattr(part, key.attribute) is not None:
                report.error(report.location(part, name), f"it may not use {quote(name)}. Remove it.")
        if isinstance(part, ItemField) or (isinstance(part, MultiIngestField) and part.fallback is not None):
            report.error(report.location(part), "it may not have an item field, or a fallback on a multi_ingest.")
    for action in given.actions:
        if isinstance(action, JumpAction) and action.jump.ladder_id:
            report.error(report.location(action.jump), 'it may not hand off to another ladder. Remove "ladderId".')


def _parts(value: object) -> Iterator[Part]:
    if isinstance(value, Part):
        yield value
    for inner in vars(value).values() if isinstance(value, Part) else value if isinstance(value, list) else ():
        yield from _parts(inner)
