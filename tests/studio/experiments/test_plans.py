"""What is refused before any call, and what a plan is expected to cost."""

import pytest

from runtime.experiments.tables import Table
from studio.datasets.library import save_dataset
from studio.experiments.models import Experiment
from studio.ladders.library import save_ladder
from tests.studio.experiments.plans import CORRECT, JUDGE, PANEL, SOLVER

TYPED = """
name: Typed
exit: a
inputs: { answer: { type: integer } }
steps: [{ id: a, fields: [{ name: A, type: text, from: input.answer }] }]
"""
ASKS = "{ name: Asks, exit: ID, steps: [{ id: ID, type: ask, question: Which?, choices: ['1', '2'] }] }"


@pytest.fixture
def post(owner, api_as, settings):
    settings.STUDIO_BASE_URL, settings.STUDIO_MODEL = "http://127.0.0.1:9/v1", "m"
    settings.STUDIO_PRICES = '{"m": {"input": 1, "output": 2}}'
    cases = [{"question": "q1", "answer": "1"}, {"question": "q2", "answer": "@two"}]
    save_dataset(owner, "sums", Table(["question", "answer"], cases))
    save_dataset(owner, "timed", Table(["question", "timezone"], [{"question": "q", "timezone": "UTC"}]))
    ladders = {"solver": SOLVER, "panel": PANEL, "typed": TYPED, "judge": JUDGE.replace("input.answer", "input.answr")}
    for name, source in (ladders | {"asks": ASKS.replace("ID", "team"), "picks": ASKS.replace("ID", "answer")}).items():
        save_ladder(owner, name, source)
    usual = {"name": "E", "dataset": "sums", "ladder": "local/solver", "input": "question", "scorers": [CORRECT]}
    return lambda path, plan: api_as(owner).post(f"/api/experiments{path}", usual | plan)


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"dataset": "sum"}, 'Did you mean "sums"?'),
        ({"input": "questoin"}, 'Did you mean "question"?'),
        ({"input": None}, 'Name its column as "input"'),
        ({"dataset": "timed", "scorers": []}, '"timezone" is named like a built-in input'),
        ({"ladder": None}, '"ladder" is required'),
        ({"ladder": "local/typed"}, 'Case 2: The input "answer" must be JSON, but its column holds "@two"'),
        ({"ladder": "local/asks"}, 'Step "team" asks a person'),
        ({"ladder": "local/picks"}, 'Case 2: The column "answer" must hold "1" or "2"'),
        ({"ladder": "local/picks", "tools": "live"}, 'step "answer" asks a person'),
        ({"ladder": "local/panel", "grid": {"knobs.widht": [1, 2]}}, 'Did you mean "width"?'),
        ({"ladder": "local/panel", "grid": {"knobs.width": [1, 20]}}, 'Variant "width=20"'),
        ({"grid": {"modle": ["a"]}}, 'cannot set "modle"'),
        ({"grid": {"temperature": [0] * 6, "maxTokens": [1] * 6}}, "makes 36 variants"),
        ({"grid": {"model": ["a"]}, "variants": [{"name": "a"}]}, "not both"),
        ({"variants": [{"name": "a"}, {"name": "a"}]}, 'Two variants are named "a"'),
        ({"variants": [{"name": "a", "maxToken": 1}]}, "variants[0].maxToken"),
        ({"scorers": [{"name": "s", "sameNumbr": 1}]}, 'Did you mean "sameNumber"?'),
        ({"scorers": [{"code": "1"}]}, '"scorers[0].name" is required'),
        ({"scorers": [{"name": "s"}]}, "needs a condition"),
        ({"scorers": [{"name": "s", "equals": {"column": "answr"}}]}, 'Did you mean "answer"?'),
        ({"scorers": [{"name": "s", "extract": "(", "equals": "a"}]}, "not an RE2 pattern"),
        ({"scorers": [{"name": "s", "code": "1 +"}]}, "line 1 is not valid Python"),
        ({"scorers": [{"name": "s", "ladder": "local/judge"}]}, 'Scorer "s": The ladder needs input.answr'),
        ({"grid": {"a." * 3000: [1]}}, "at most 200 characters"),
        ({"inputs": {"context": "x"}}, 'built-in input "context"'),
        ({"reuse": "exp_1"}, "you have no experiment"),
    ],
)
def test_a_bad_plan_is_refused_with_its_key_or_case(post, plan, cause):
    response = post("", plan)
    assert response.status_code in (404, 422)
    assert cause in response.json()["detail"]
    assert not Experiment.objects.exists()


def test_a_spreadsheets_booleans_fit_a_boolean_input(post, owner):
    save_dataset(owner, "flags", Table(["answer"], [{"answer": cell} for cell in ("TRUE", "FALSE", "true")]))
    save_ladder(owner, "flagged", TYPED.replace("integer", "boolean"))
    assert post("/preview", {"dataset": "flags", "ladder": "local/flagged", "input": None}).json()["trials"] == 3


def test_the_preview_counts_trials_and_bounds_their_cost(post):
    plan = {"grid": {"model": ["m", "unknown"], "temperature": [0, 1]}, "repeats": 3, "limit": 1}
    found = post("/preview", plan | {"budget": {"maxSpend": 0.5}}).json()
    assert (found["trials"], found["atMostUsd"], found["unpricedModels"]) == (12, 3, ["custom:unknown"])
    assert found["variants"][1] == "model=m, temperature=1"
    assert post("/preview", plan).json()["atMostUsd"] == 5
