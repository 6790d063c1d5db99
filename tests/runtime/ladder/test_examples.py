"""The ladders that are shipped, and those that the manual shows."""

import re

import jsonschema_rs
import pytest
from ruamel.yaml import YAML

from runtime.ladder import JumpAction, Ladder, LadderId, ladder_schema, load_ladder, read_ladder
from tests.runtime.ladder.builders import EXAMPLES, ROOT

MANUAL = "".join(
    (ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("language.md", "data.md", "tools.md", "asking.md")
)
BLOCKS = re.findall(r"```yaml\n(name: (.+?)\n.*?)```", MANUAL, re.DOTALL)
SOURCES = {path.name: path.read_text(encoding="utf-8") for path in EXAMPLES} | {name: text for text, name in BLOCKS}


@pytest.mark.parametrize("name", SOURCES)
def test_it_has_no_problems_satisfies_the_editor_schema_and_can_be_stored(name):
    reading = read_ladder(SOURCES[name])
    assert reading.problems == []
    jsonschema_rs.validate(ladder_schema(), YAML(typ="safe").load(SOURCES[name]))
    assert Ladder.model_validate(reading.ladder.model_dump(mode="json", exclude_none=True)) == reading.ladder


def test_the_manual_shows_whole_ladders():
    assert len(BLOCKS) >= 3


def test_examples_describe_themselves_and_hand_off_to_each_other():
    ladders = {path.stem: load_ladder(path.read_bytes()) for path in EXAMPLES}
    assert all(ladder.description for ladder in ladders.values())
    actions = [action for ladder in ladders.values() for step in ladder.steps for action in step.actions]
    targets = {action.jump.ladder_id for action in actions if isinstance(action, JumpAction)} - {None}
    assert targets
    assert {LadderId.parse(target).name for target in targets} <= set(ladders)
