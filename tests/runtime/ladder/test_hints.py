"""A mistake in typing a ladder is marked on its own line, with what to do about it."""

import re

import pytest

from runtime.ladder import read_ladder
from tests.runtime.ladder.builders import EXAMPLES, ROOT, ladder, only_error

STARTER = ROOT / "studio/ladders/starter.yaml"
START = "name: T\nexit: a\nsteps:\n  - id: a\n"
SAYS_WHERE = re.compile(r"[Ll]ine it up with|(put|Indent) it under|left margin")


def shifted(source):
    lines = source.split("\n")
    for index, line in enumerate(lines):
        text = line.lstrip()
        for shift in (-2, -1, 1, 2):
            if text[:1] not in ("", "#") and (indent := len(line) - len(text) + shift) >= 0:
                yield index + 1, shift, "\n".join([*lines[:index], " " * indent + text, *lines[index + 1 :]])


def wrongly_explained(source):
    for number, shift, text in shifted(source):
        errors = read_ladder(text).errors
        said = " ".join(error.message for error in errors if error.line == number)
        undo = f"{'Add' if shift < 0 else 'Remove'} {abs(shift)} space"
        if errors and (not SAYS_WHERE.search(said) or (said.startswith("This line") and undo not in said)):
            yield number, shift, [str(error) for error in errors]


@pytest.mark.parametrize("path", [STARTER, *(path for path in EXAMPLES if path.stem == "first-ladder")])
def test_any_line_shifted_by_one_or_two_spaces_is_the_line_marked(path):
    assert list(wrongly_explained(path.read_text(encoding="utf-8"))) == []


def test_the_line_is_found_in_a_long_file():
    steps = "".join(f"  - id: s{number}\n    nodes: 2\n    systemPrompt: {'Go ' * 400}\n" for number in range(160))
    error = only_error(START + steps.replace("  - id: s150", " - id: s150"))
    assert error.line == 455
    assert error.message == 'This line is not indented enough. Add 1 space to line it up with the "-" on line 452.'


@pytest.mark.parametrize(
    ("lines", "line", "says"),
    [
        ("     nodes: 3\n", 5, 'Remove 1 space to line it up with "id" on line 4.'),
        ("     nodes: 3\n    name: A\n    type: sequential\n  - id: b\n   name: B\n", 5, "Remove 1 space"),
        ("    systemPrompt: |\n      Go\n     nodes: 3\n", 7, 'Remove 1 space to line it up with "systemPrompt"'),
        ("    systemPrompt: |\n    Go on\n    nodes: 3\n", 6, 'Add 2 spaces to put it under "systemPrompt" on line 5'),
        ("- id: b\n  name: B\n  nodes: 2\n", 5, "Move the lines under it too."),
        ("    systemPrompt: |\n      Go\n    Reply like this: yes\n", 7, "continues the text above"),
        ("    nodes:3\n", 5, 'Put a space after the colon in "nodes:3".'),
        ("    nodes:3\n    name: A\n", 5, "space after the colon"),
        ("  - id:b\n    name: B\n", 5, "space after the colon"),
        ("    nodes 3\n    name: A\n", 5, 'Put a colon and a space after "nodes".'),
        ("    systemPrompt: Do this: go\n", 5, "quote text"),
        ('    systemPrompt: "Go" now\n', 5, "put all of it in quotes"),
        ("    if:\n    contains: x\n", 6, 'Indent it under "if" on line 5.'),
        ("    if:\n      contains: x\n    else: continue\n", 7, 'Indent it under "if" on line 5.'),
        ("    if:\n      contains: x\n      nodes: 2\n", 7, 'It belongs in a step. Line it up with "if".'),
        ("nodes: 2\n", 5, "It belongs in a step."),
        ("knobs:\nwidth: { type: nodes }\n", 6, 'Indent it under "knobs" on line 5.'),
    ],
)
def test_a_slip_says_what_to_change(lines, line, says):
    error = only_error(START + lines)
    assert says in error.message
    assert error.line == line


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ("gate: { contains: x }", 'Did you mean "if"?'),
        ("when: x", 'Did you mean "if"?'),
        *(
            (f"{key}: x", 'Did you mean "systemPrompt"?')
            for key in ("prompt", "instruction", "system", "system_prompt")
        ),
        ("count: 2", 'Did you mean "nodes"?'),
        ("nmae: A", 'Did you mean "name"?'),
        ("if: { regex: x }", 'Did you mean "matches"?'),
        ("contains: x", 'belongs under a step\'s "if".'),
        ("maxDepth: 2", 'It belongs under "recursion".'),
        ("maxSpend: 2", 'It belongs under "executionBudget".'),
        ("exit: a", "It belongs at the top level."),
        ("colour: red", 'Use "id", '),
        ("retries: 5", 'It belongs under "output".'),
    ],
)
def test_an_unknown_key_leads_to_the_key_or_place_that_was_meant(keys, says):
    assert says in only_error(ladder(f"id: a, {keys}")).message
