import json
import random
from pathlib import Path

import pytest

from runtime.ladder import load_ladder
from runtime.ladder.editing.steps import StepEditError, edit_step

HEAD = "# Mine\nname: Test\nexit: a\nsteps:\n"
EXAMPLES = sorted((Path(__file__).parents[3] / "studio/ladders/examples").glob("*.yaml"))
PIECES = [
    *"\n\n\t\r#'\"\\&*|>{[,%@ ",
    "\n\n",
    ": ",
    " #",
    "- ",
    "---",
    "null",
    "1e3",
    "word",
    "é語🙂",
    "\u2028",
    "\x85",
    "\x1b",
]


def prompt(text):
    return {"systemPrompt": text}


CASES = {
    "plain": ("- id: a\n  systemPrompt: Old   # why\n", prompt("Néw 🙂"), "- id: a\n  systemPrompt: Néw 🙂   # why\n"),
    "needs quotes": ("- id: a\n  systemPrompt: Old\n", prompt("A: b #c"), '- id: a\n  systemPrompt: "A: b #c"\n'),
    "looks like null": ("- id: a\n  systemPrompt: Old\n", prompt("null"), '- id: a\n  systemPrompt: "null"\n'),
    "single quotes": ("- id: a\n  systemPrompt: 'Old'\n", prompt("It's"), "- id: a\n  systemPrompt: 'It''s'\n"),
    "no value": ("- systemPrompt: # why\n  id: a\n", prompt("New"), "- systemPrompt: New # why\n  id: a\n"),
    "to a block": (
        "- systemPrompt: Old # why\n\n  id: a\n",
        prompt("One\n\nTwo"),
        "- systemPrompt: |- # why\n    One\n\n    Two\n\n  id: a\n",
    ),
    "a block": (
        "- systemPrompt: | # why\n      Old\n\n  # next\n  id: a\n",
        prompt("One\nTwo\n"),
        "- systemPrompt: | # why\n      One\n      Two\n\n  # next\n  id: a\n",
    ),
    "a block would swallow a comment": (
        "- id: a\n  systemPrompt: Old\n      # deep\n",
        prompt("One\nTwo"),
        '- id: a\n  systemPrompt: "One\\nTwo"\n      # deep\n',
    ),
    "new keys": (
        "- id: a # first\n  systemPrompt: |-\n    Old\n",
        {"temperature": 1.0, "params": {"stop": ["a b"]}},
        '- id: a # first\n  temperature: 1\n  params: {stop: ["a b"]}\n  systemPrompt: |-\n    Old\n',
    ),
    "removed": (
        "- model: m\n  id: a\n  temperature: 1 # why\n  maxTokens: 5\n",
        {"model": None, "temperature": None, "maxTokens": None},
        "- id: a\n  # why\n",
    ),
    "removed from the next line": (
        "- id: a\n  params: # why\n    seed: 1\n  systemPrompt: # how\n    Old\n",
        {"params": {"seed": None}, "systemPrompt": None},
        "- id: a\n  # why\n  # how\n",
    ),
    "params": (
        "- id: a\n  params:\n    top_p: 0.50 # why\n    stop:\n    - x\n    seed: 1\n",
        {"params": {"top_p": 0.5, "stop": ["z"], "top_k": 2}},
        "- id: a\n  params:\n    top_p: 0.50 # why\n    stop:\n      [z]\n    top_k: 2\n",
    ),
    "comments in removed params": (
        "- id: a\n  params:\n    # one\n    stop: ['a #b', # two\n      c]\n    seed: 1 # three\n  model: m\n",
        {"params": None},
        "- id: a\n  # one\n  # two\n  # three\n  model: m\n",
    ),
    "comments in a rewritten param": (
        "- id: a\n  params:\n    stop:\n      - x # one\n      # two\n      - y # three\n    seed: 1\n",
        {"params": {"stop": ["z"], "seed": 1}},
        "- id: a\n  params:\n    stop:\n      [z] # three\n    # one\n    # two\n    seed: 1\n",
    ),
    "comments in flow params": (
        "- {id: a, params: {stop: [x, # one\n    y]}}\n",
        {"params": {"stop": ["z"]}},
        "- {id: a, params: {stop: [z] # one\n                   }}\n",
    ),
    "comments in removed flow params": (
        "- {id: a, params: {seed: 1, # one\n    top_k: 2}, model: m}\n",
        {"params": None},
        "- {id: a # one\n          , model: m}\n",
    ),
    "flow": (
        "- { model: m, id: a, systemPrompt: Old } # why\n",
        {"model": None, "maxTokens": 5, "systemPrompt": "One,\nTwo"},
        '- { id: a, systemPrompt: "One,\\nTwo", maxTokens: 5 } # why\n',
    ),
    "group": (
        "- id: g\n  type: group\n  steps:\n  - {id: b}\n  - id: a\n- id: c\n",
        {"model": "p:m"},
        "- id: g\n  type: group\n  steps:\n  - {id: b}\n  - id: a\n    model: p:m\n- id: c\n",
    ),
    "alias": (
        "- {id: b, systemPrompt: &p Old}\n- id: a\n  systemPrompt: *p # why\n",
        prompt("New"),
        "- {id: b, systemPrompt: &p Old}\n- id: a\n  systemPrompt: New # why\n",
    ),
    "anchor": (
        "- id: a\n  systemPrompt: &p Old\n- {id: b, systemPrompt: *p}\n- {id: c, systemPrompt: *p}\n",
        prompt("New"),
        "- id: a\n  systemPrompt: New\n- {id: b, systemPrompt: &p Old}\n- {id: c, systemPrompt: *p}\n",
    ),
    "anchored params": (
        "- id: a\n  params: &p # why\n    seed: 1\n- {id: b, params: *p}\n",
        {"params": {"seed": 2}},
        "- id: a\n  params: {seed: 2} # why\n- {id: b, params: &p {seed: 1}}\n",
    ),
    "merged in": (
        "- &b {id: b, model: m, maxTokens: 5}\n- <<: *b\n  id: a\n",
        {"model": "other", "maxTokens": None},
        "- &b {id: b, model: m, maxTokens: 5}\n- <<: *b\n  id: a\n  model: other\n  maxTokens: null\n",
    ),
    "merged from": (
        "- &a {id: a, model: m}\n- &b {<<: *a, id: b}\n- {<<: *b, id: c}\n",
        {"model": "other", "maxTokens": 5},
        "- &a {id: a, model: other, maxTokens: 5}\n"
        "- &b {<<: *a, id: b, model: m, maxTokens: null}\n- {<<: *b, id: c}\n",
    ),
    "cloned from": (
        "- {id: a, fields: [{name: N, type: nodeInfo}]}\n- {id: b, fields: 'clone:a'}\n",
        prompt("New"),
        "- {id: a, fields: [{name: N, type: nodeInfo}], systemPrompt: New}\n- {id: b, fields: 'clone:a'}\n",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_every_other_byte_stays(name):
    before, changes, after = CASES[name]
    head = HEAD.replace("exit: a", "exit: c") if name == "group" else HEAD
    for saved in (str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip):
        assert edit_step(saved(head + before), "a", changes) == saved(head + after)


@pytest.mark.parametrize("layout", [{}, {"indent": 2}, {"indent": "\t"}, {"separators": (",", ":")}])
def test_json_stays_json_in_its_layout(layout):
    def written(**step):
        return json.dumps({"name": "T", "exit": "a", "steps": [step]}, ensure_ascii=False, **layout)

    source = written(model="m", id="a", systemPrompt="Old", maxTokens=5)
    changes = {"model": None, "maxTokens": None, "systemPrompt": "é\n🙂", "reasoningEffort": "low"}
    assert edit_step(source, "a", changes) == written(id="a", systemPrompt="é\n🙂", reasoningEffort="low")


@pytest.mark.parametrize(
    ("step_id", "changes", "message"),
    [
        ("z", prompt("New"), 'no step "z"'),
        ("a", {"params": {"messages": []}}, "would not be valid"),
        ("a", prompt("\ufdd0"), "in the editor"),
    ],
)
def test_what_cannot_be_written_is_refused(step_id, changes, message):
    with pytest.raises(StepEditError, match=message):
        edit_step(HEAD + "- id: a\n", step_id, changes)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_awkward_texts_go_into_any_example(path):
    rng, source = random.Random(path.name), path.read_text()
    comments = [line for line in source.splitlines() if line.startswith("#")]
    steps = [step.id for step in load_ladder(source).steps_by_id.values() if step.calls_model and not step.dynamic]
    for step_id in rng.choices(steps, k=2) if steps else []:
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 6)))
        source = edit_step(source, step_id, prompt(text))
        assert load_ladder(source).steps_by_id[step_id].system_prompt == text
        assert set(comments) <= set(source.splitlines())
