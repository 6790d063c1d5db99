"""Setting and removing the instruction and model settings of one step."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import Field, JsonValue
from ruamel.yaml.error import YAMLError

from runtime.ladder.editing.nodes import Node, Value
from runtime.ladder.editing.spelling import from_json, inline
from runtime.ladder.editing.splices import Source, Splice
from runtime.ladder.limits import MAXIMA, Ceilings
from runtime.ladder.model import Ladder
from runtime.ladder.reading.reader import read_ladder
from runtime.ladder.settings import ModelSettings
from runtime.ladder.steps import Step
from runtime.ladder.wording import quote

MAX_PARAMS_CHANGED_SINGLY = 10
"""Each one parses the source again, so past this the mapping is written anew."""

Changes = dict[str, JsonValue]
"""Values by their keys in the ladder language. None removes a key."""


class StepEditError(ValueError):
    """The message says why the change cannot be made."""


class StepChanges(ModelSettings):
    """The keys to set. Null removes a key, and one that is left out stays as it is."""

    system_prompt: str | None = None
    params: dict[str, JsonValue] | None = Field(None, description="Replaces all of the step's params.")  # type: ignore[assignment]

    @property
    def given(self) -> Changes:
        return {key: value for key, value in editable_values(self).items() if _ATTRIBUTES[key] in self.model_fields_set}


_ATTRIBUTES = {field.alias or name: name for name, field in StepChanges.model_fields.items()}


def editable_values(step: Step | StepChanges) -> Changes:
    values = {key: getattr(step, name) for key, name in _ATTRIBUTES.items()}
    temperature = values["temperature"]
    return values | {
        "params": {key: value for key, value in (step.params or {}).items() if value is not None} or None,
        "temperature": int(temperature) if temperature is not None and temperature % 1 == 0 else temperature,
    }


def edit_step(source: str, step_id: str, changes: Changes, maxima: Ceilings = MAXIMA) -> str:
    """`source` with those keys of that step changed, and all else as it was. Raises `StepEditError`."""
    changes = StepChanges.model_validate(changes).given
    before = _read(source, maxima, "The ladder is not valid")
    if step_id not in before.steps_by_id:
        raise StepEditError(f"The ladder has no step {quote(step_id)}.")
    old = editable_values(before.steps_by_id[step_id])

    text = source.removeprefix("\ufeff")
    edited = Source(text)
    for key, value in changes.items():
        if value != old[key]:
            edited = _change(_with_own_mapping(edited, step_id), step_id, key, old[key], value)
    result = source.removesuffix(text) + edited.text

    after = _read(result, maxima, "With this change the ladder would not be valid")
    if _without_editable(after, step_id) != _without_editable(before, step_id):
        raise _cannot(step_id)
    if editable_values(after.steps_by_id[step_id]) != old | changes:
        raise _cannot(step_id)
    return result


def _read(source: str, maxima: Ceilings, refusal: str) -> Ladder:
    reading = read_ladder(source, maxima)
    if reading.ladder is None:
        raise StepEditError(f"{refusal}: {reading.errors[0].message}")
    return reading.ladder


def _without_editable(ladder: Ladder, step_id: str) -> dict[str, Any]:
    data = ladder.model_dump()
    for step in _steps_in(data):
        if step["id"] == step_id:
            for key in _ATTRIBUTES:
                step.pop(key, None)
    return data


def _steps_in(data: Any) -> Iterator[Any]:
    for step in data.get("steps") or []:
        yield step
        yield from _steps_in(step)


def _cannot(step_id: str) -> StepEditError:
    return StepEditError(
        f"The step {quote(step_id)} cannot be changed exactly as asked without touching the rest of the ladder. "
        "Make this change in the editor."
    )


def _step_nodes(parent: Node) -> Iterator[Node]:
    if steps := parent.resolved.members.get("steps"):
        for step in steps.resolved.children:
            yield step
            yield from _step_nodes(step)


def _find(source: Source, step_id: str) -> Node:
    return next(step for step in _step_nodes(source.root) if step.resolved.members["id"].text == step_id)


def _with_own_mapping(source: Source, step_id: str) -> Source:
    """A step that is only an alias has nowhere to put a key."""
    step = _find(source, step_id)
    if step.target is None:
        return source
    return source.spliced([Splice(step.start, step.end, f"{{<<: {source.text[step.start : step.end]} }}")])


def _change(source: Source, step_id: str, key: str, old: JsonValue, new: JsonValue) -> Source:
    step = _find(source, step_id)
    if isinstance(old, dict) and isinstance(new, dict) and _is_unshared(source, step, key):
        changed = [name for name in new if name not in old or from_json(old[name]) != from_json(new[name])]
        changed += [name for name in old if name not in new]
        if len(changed) <= MAX_PARAMS_CHANGED_SINGLY:
            # One by one, so that the others keep their comments and layout.
            for name in changed:
                source = _put(source, step_id, (key, name), from_json(new.get(name)), remove=name not in new)
            return source
    return _put(source, step_id, (key,), from_json(new), remove=new is None)


def _is_unshared(source: Source, step: Node, key: str) -> bool:
    """Whether the key's value is a mapping that is written in this step, and that nothing else reads."""
    value = step.own.get(key)
    if not value or not value.is_mapping or value.merged:
        return False
    return not any(node.target is value for node in source.root.walk()) and not _heirs(source, step, key)


def _put(source: Source, step_id: str, path: tuple[str, ...], value: Value, *, remove: bool) -> Source:
    """Set the key at `path` in the step, in the first spelling that changes nothing else."""
    *outer, name = path
    mapping = _find(source, step_id)
    expected = source.root.value
    ids = [step.resolved.members["id"].text for step in _step_nodes(source.root)]
    expected_mapping = list(_steps_in(expected))[ids.index(step_id)]
    for key in outer:
        mapping, expected_mapping = mapping.own[key], expected_mapping[key]
    expected_mapping[name] = value

    old = mapping.own.get(name)
    first_uses = _first_uses(source, old) if old else {}
    # An anchor in the old value moves to its first alias, so that all its aliases keep their value.
    moves = [
        Splice(alias.start, alias.end, f"&{node.anchor} {inline(node.value, as_json=False)}")
        for node, alias in first_uses.items()
    ]
    # Those that merge this mapping are given the value that they have now.
    pins = [
        list(source.setting(heir, name, heir.members[name].value if name in heir.members else None))
        for heir in _heirs(source, mapping, name)
    ]
    if remove and not any(name in other.members for other in mapping.merged):
        ways = source.removing(mapping, name)
    else:  # To remove what is merged in, null hides it.
        ways = source.setting(mapping, name, value, keep_anchor=old not in first_uses)

    for splice in ways:
        for choice in (0, -1) if pins else (0,):
            with suppress(YAMLError):
                edited = source.spliced([splice, *moves, *(pin[choice] for pin in pins)])
                if _without_nulls(edited.root.value) == _without_nulls(expected):
                    return edited
    raise _cannot(step_id)


def _first_uses(source: Source, value: Node) -> dict[Node, Node]:
    """For each anchor in `value`, its first alias outside it."""
    inside = set(value.walk())
    uses: dict[Node, Node] = {}
    for node in source.root.walk():
        if node.target and node.target in inside and node not in inside:
            uses.setdefault(node.target, node)
    return uses


def _heirs(source: Source, mapping: Node, name: str) -> list[Node]:
    """The mappings that would take this key from `mapping` through `<<`."""
    return [
        node
        for node in source.root.walk()
        if mapping in node.merged
        and name not in node.own
        and not any(name in earlier.members for earlier in node.merged[: node.merged.index(mapping)])
    ]


def _without_nulls(value: Value) -> Value:
    """A key with no value is the same as no key."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
