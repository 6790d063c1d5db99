"""Whatever it is given, the reader returns a ladder or problems."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from runtime.ladder import InvalidLadder, Ladder, Step, load_ladder, read_dynamic_step, read_ladder
from tests.runtime.ladder.builders import EXAMPLES, KNOBS, SLATES, ladder

SOURCES = [path.read_text(encoding="utf-8") for path in EXAMPLES]
DOCUMENTS = [YAML(typ="safe").load(source) for source in SOURCES]
DYNAMIC = load_ladder(ladder("id: draft", "id: work, dynamic: true", top=SLATES + KNOBS))
SEEDED = settings(max_examples=150)


def slots(value):
    """Every container in a document, with each of its keys or indexes."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


PIECES = [container[key] for container, key in slots(DOCUMENTS)]
KEYS = sorted({key for _, key in slots(DOCUMENTS) if isinstance(key, str)})
KEYS += ["and", "or", "not", "in", "equals", "jsonMatches", "numberRange", "write", "passFields", "continueIf", "node"]
KEYS += ["relik", "metatag", "metatags", "schema", "executionBudget", "maxSpend", "allowedTargets", "models", "trace"]
values = st.recursive(
    st.sampled_from(PIECES)
    | st.sampled_from([None, True, 0, -1, 1.5, 1e308, 10**400, "", "group", "clone:", "clone:draft", "{{.output}}"])
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=4,
)
symbols = st.sampled_from(
    [*"[]{}:,-?&*!|>'\"%#\\\t\n \x00\x85\ud800", "<<: ", "&a ", "*a ", "---\n", "!!", "%YAML 1.1\n"]
)


@st.composite
def mangled_text(draw):
    text = draw(st.sampled_from(SOURCES))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(symbols) + text[start + draw(st.integers(0, 20)) :]
    return text


@st.composite
def mangled_structure(draw):
    document = copy.deepcopy(draw(st.sampled_from(DOCUMENTS)))
    for _ in range(draw(st.integers(1, 4))):
        places = list(slots(document))
        container, key = places[draw(st.integers(0, len(places) - 1))]
        if isinstance(container, dict) and draw(st.booleans()):
            key = draw(st.sampled_from(KEYS))
        container[key] = copy.deepcopy(draw(values))
    return json.dumps(document)


def check(source):
    reading = read_ladder(source)
    assert (reading.ladder is None) == bool(reading.errors)
    for problem in reading.problems:
        assert min(problem.line, problem.column) >= 1
        assert b"\x00" not in (problem.message + problem.path).encode()
    if reading.ladder:
        assert Ladder.model_validate_json(reading.ladder.model_dump_json()) == reading.ladder


@SEEDED
@given(st.binary() | st.text() | st.lists(symbols | st.just("a")).map("".join))
def test_noise(source):
    check(source)


@SEEDED
@given(mangled_text())
def test_mangled_text(source):
    check(source)


@SEEDED
@given(mangled_structure())
def test_mangled_structure(source):
    check(source)


@SEEDED
@given(st.dictionaries(st.sampled_from(["fields", "nodes", "if", "slateWrite", "recursion", "id"]), values, max_size=2))
def test_any_json_is_a_dynamic_step_or_is_refused(config):
    try:
        step = read_dynamic_step(DYNAMIC, DYNAMIC.steps[1], {"systemPrompt": "Go"} | config)
    except InvalidLadder as refusal:
        problems = refusal.problems
    else:
        assert Step.model_validate_json(step.model_dump_json()) == step
        return
    assert problems
