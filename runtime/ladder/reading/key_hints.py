"""What the author probably meant by a key that is not valid where it was written."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cache

from runtime.ladder.conditions import CONDITIONS
from runtime.ladder.gates import Gate
from runtime.ladder.model import Ladder
from runtime.ladder.reading.elements import Mapping
from runtime.ladder.reading.shapes import Shape, keys_of, shape_of
from runtime.ladder.reading.shorthands import EXTRA_KEYS
from runtime.ladder.wording import closest_match, quote, quoted_list

# Lowercase, with no separators. A word may stand for several keys, and the one that is valid in its place is chosen.
_SYNONYMS = {
    "systemPrompt": "prompt instruction instructions system systemmessage message messages task template",
    "nodes": "count n samples copies parallel calls repeat times width fanout",
    "if": "gate condition when check filter test until where",
    "then": "next onpass onsuccess",
    "else": "otherwise onfail onfailure",
    "fields": "context variables vars params parameters args arguments",
    "steps": "stages tasks pipeline children",
    "exit": "result return answer final end",
    "name": "title label",
    "title": "name",
    "heading": "title name label",
    "description": "about summary desc",
    "type": "kind",
    "from": "source src value",
    "to": "target destination",
    "fallback": "default",
    "default": "value initial",
    "min": "minimum",
    "max": "maximum",
    "stepId": "step id to target",
    "ladderId": "ladder",
    "jump": "goto",
    "knobs": "params parameters settings options variables vars",
    "slates": "memory",
    "slateWrite": "save store remember",
    "init": "content contents text initial",
    "recursion": "recurse recursive",
    "maxDepth": "depth",
    "executionBudget": "budget limits",
    "maxSpend": "maxcost cost spend",
    "maxLlmCalls": "maxcalls calls",
    "maxHops": "maxsteps",
    "equals": "is eq",
    "contains": "includes has",
    "matches": "regex regexp pattern",
    "in": "oneof",
    "and": "all allof",
    "or": "any anyof",
    "integerRange": "range between",
    "jsonMatches": "schema json jsonschema",
}
_TOP = ""
_PLACES = {_TOP: "at the top level", "steps": "in a step", "fields": "in a field", "knobs": "in a knob"}


@cache
def parents_by_key() -> dict[str, list[str]]:
    """Every key of the language, with the keys that it may be written under."""
    parents: defaultdict[str, list[str]] = defaultdict(list)
    seen = set()
    pending: list[tuple[str, Shape]] = [(_TOP, shape_of(Ladder))]
    for parent, shape in pending:
        for form in shape:
            pending.append((parent, form.inner))
            if not form.is_part or (parent, form.kind) in seen:
                continue
            seen.add((parent, form.kind))
            keys = dict(keys_of(form.kind))
            if form.kind is Gate:
                del keys["condition"]
                keys |= {name: keys_of(kind)[name] for name, kind in CONDITIONS.items()}
            pending += [(name, key.shape) for name, key in keys.items()]
            for name in (*keys, *EXTRA_KEYS.get(form.kind, {})):
                if parent not in parents[name]:
                    parents[name].append(parent)
    return dict(parents)


def intended_key(key: str, known: Collection[str]) -> str | None:
    """The known key of which this is a synonym or a likely misspelling."""
    word = re.sub(r"[\s_-]", "", key[:80]).casefold()
    for name in known:
        if sorted(word) == sorted(name.casefold()) or word in _SYNONYMS.get(name, "").split():
            return name
    same_initial = [name for name in known if name[0] == word[:1]]
    return closest_match(word, known, cutoff=0.85) or closest_match(word, same_initial, cutoff=0.75)


def indentation_hint(key: str, mapping: Mapping, known: Collection[str]) -> str | None:
    """For a key that would be valid one level further in or out."""
    parents = parents_by_key().get(key, [])
    location = mapping.keys[key]
    above = [name for name in known if name in mapping.values and mapping.keys[name].line < location.line]
    for name in sorted(above, key=lambda name: -mapping.keys[name].line):
        # A knob's key is the author's own word, so only its place shows what it is.
        is_knob = name == "knobs" and not mapping.get(name) and isinstance(mapping.values[key], Mapping)
        if is_knob or name in parents:
            if name == "steps":
                return ' It belongs in a step. Line it up with the step\'s "id".'
            return f" Indent it under {quote(name)} on line {mapping.keys[name].line}."
    outer = [_TOP, *(part for part in mapping.location.path if isinstance(part, str))]
    if len(outer) > 1 and outer[-2] in parents and location.column == mapping.location.column and above:
        return f" It belongs {_place(outer[-2])}. Line it up with {quote(outer[-1])}."
    return None


def place_hint(key: str) -> str | None:
    """For a key that is valid elsewhere in a ladder."""
    if not (parents := parents_by_key().get(key)):
        return None
    if key in CONDITIONS:
        return ' It is a condition, and belongs under a step\'s "if".'
    places = [_PLACES[parent] for parent in parents if parent in _PLACES]
    if others := [parent for parent in parents if parent not in _PLACES]:
        places.append(f"under {quoted_list(others)}")
    return f" It belongs {', or '.join(places)}."


def _place(parent: str) -> str:
    return _PLACES.get(parent, f"under {quote(parent)}")
