from datetime import UTC, datetime

import pytest
from pydantic import TypeAdapter

from runtime.engine.memory import UnlimitedResources
from runtime.experiments.scorers import Scorer, Scoring, read_judgement
from runtime.tools.python import PythonSandbox

CASE = {"n": "1,200", "work": "2 + 5\n#### 7", "json": {"city": "Oslo"}, "list": '["a", "b"]', "low": 3, "empty": " "}


async def score(output, **written):
    scorer = TypeAdapter(Scorer).validate_python({"name": "s", **written})
    async with PythonSandbox() as sandbox:
        return await scorer.score(output, CASE, Scoring(sandbox, UnlimitedResources(), datetime.now(UTC)))


@pytest.mark.parametrize(
    ("output", "written", "value"),
    [
        ("Answer: $1200.", {"extract": "Answer: (.*)", "sameNumber": {"column": "n"}}, 1),
        ("1200", {"extract": "Answer: (.*)", "sameNumber": {"column": "n"}}, 0),
        ("7", {"integerEquals": {"column": "work", "extract": "#### (.*)"}}, 1),
        ('{"to": "oslo"}', {"path": "to", "sameText": {"column": "json", "path": "city"}}, 1),
        ("b", {"in": {"column": "list"}}, 1),
        ("4", {"numberRange": [{"column": "low"}, 5]}, 1),
        ("3", {"and": [{"contains": {"column": "low"}}, {"not": {"equals": {"column": "low"}}}]}, 0),
        (None, {"not": {"contains": "x"}}, 0),
        ("abc", {"code": 'len(output) == case["low"]'}, 1),
        ("abc", {"code": "1 / 4"}, 0.25),
        (None, {"code": "True"}, 0),
    ],
)
async def test_scores(output, written, value):
    assert (await score(output, **written)).value == value


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"contains": {"column": "empty"}}, '"empty" is empty'),
        ({"sameNumber": {"column": "work"}}, "is not one number"),
        ({"equals": {"column": "n", "extract": "z"}}, "selects nothing"),
        ({"code": 'case["nope"]'}, "KeyError"),
        ({"code": "2"}, "not a boolean or a number from 0 to 1"),
        ({"code": "output"}, 'gave "0"'),
        ({"code": "x = 1"}, "gave null"),
    ],
)
async def test_what_cannot_be_scored_is_an_error_and_never_0(written, cause):
    value, reason = await score("0", **written)
    assert (value, cause in reason) == (None, True)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("0.5", 0.5),
        ("**1**.", 1),
        ('See [1]. ```json\n{"score": 0, "reason": "Rude."}\n```', 0),
        ('{"score": true}', 1),
        ("7", None),
        ("Good, 1 out of 1", None),
        ('{"score": "high"}', None),
    ],
)
def test_a_judges_reply(reply, value):
    assert read_judgement(reply).value == value
