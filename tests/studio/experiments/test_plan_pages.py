"""Copying a plan, downloading it, and the example."""

import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from runtime.experiments.plan import Plan
from runtime.experiments.tables import Table
from studio.datasets.library import find_dataset, save_dataset
from studio.experiments import example as voting
from studio.experiments.models import Experiment
from studio.experiments.plan_yaml import as_yaml
from studio.experiments.starting import draft
from studio.experiments.terminal.files import dataset_file, ladder_files
from studio.experiments.terminal.plan_file import read_plan
from studio.ladders import gallery
from studio.ladders.library import find_version, save_ladder
from tests.studio.experiments.plans import CORRECT, JUDGE, PANEL

TEXTS = st.text(st.sampled_from("07.1e-: #'\"\\\n\r\t|{~a\x85\u2028\ufeffé😀")) | st.sampled_from(
    ["true", "null", "no"]
)
SCORERS = [
    CORRECT,
    {"name": "id", "equals": "007"},
    {"name": "short", "code": "if output:\n    print('#')\nlen(output) < 400\n"},
    {"name": "either", "or": [{"contains": {"column": "answer", "path": "a"}}, {"integerRange": [1, 2]}]},
    {"name": "judged", "ladder": "@alice/judge@v1", "model": "j", "maxTokens": 9},
]
PLAN = {
    "name": "007",
    "dataset": "sums",
    "ladder": "local/panel",
    "input": "question",
    "maxTokens": 50,
    "inputs": {"id": 12345678901234567890, "code": "1.10"},
    "grid": {"knobs.width": [1, 3], "temperature": [0]},
    "scorers": SCORERS,
    "limit": 1,
    "maxSpend": 0.5,
}


@pytest.fixture
def pages(owner, pages_as, settings):
    settings.STUDIO_BASE_URL, settings.STUDIO_MODEL = "http://127.0.0.1:9/v1", "m"
    return pages_as(owner)


@pytest.fixture
def experiment(owner, pages):
    save_dataset(owner, "sums", Table(["question", "answer"], [{"question": "q1", "answer": "1"}]))
    save_ladder(owner, "panel", PANEL)
    save_ladder(owner, "judge", JUDGE)
    return draft(owner, Plan.model_validate(PLAN)).start()


def read_back(text, folder):
    (folder / "plan.yaml").write_bytes(text)
    return read_plan(str(folder / "plan.yaml"))


def started(response):
    return Experiment.objects.get(id=response["Location"].rpartition("/")[2])


@settings(max_examples=100, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TEXTS)
@example("007")
@example("a\n  b\n")
@example(" a\n\n")
def test_any_text_survives_the_file(tmp_path, text):
    scorers = [{"name": "s", "contains": f"{text}1"}, {"name": "t", "equals": text}]
    plan = Plan.model_validate(PLAN | {"inputs": {"text": text, "deep": {text: [text]}}, "scorers": scorers})
    assert read_back(as_yaml(plan).encode(), tmp_path) == plan


def test_an_experiments_file_is_its_plan(pages, experiment, tmp_path):
    text = pages.get(f"/experiments/{experiment.id}/plan.yaml").content
    assert read_back(text, tmp_path) == Plan.model_validate(PLAN)
    assert text.startswith(b"name: '007'\n")
    assert b"code: |\n      if output:\n" in text


def test_a_copy_keeps_every_option_pins_versions_and_adds_the_newer_one(owner, pages, experiment, tmp_path):
    save_ladder(owner, "panel", PANEL.replace("PICK", "CHOOSE"))
    save_dataset(owner, "sums", Table(["question", "answer"], [{"question": "q2", "answer": "2"}]))
    sent = {"rows": json.dumps(pages.get(f"/experiments/new?from={experiment.id}").context["page_data"]["form"])}
    copy = started(pages.post("/experiments/new", sent))
    *same, newer = copy.variants.all()
    assert [(each.name, each.pinned) for each in same] == [
        (each.name, each.pinned) for each in experiment.variants.all()
    ]
    assert (newer.name, newer.version.number) == ("width=1, temperature=0 v2", 2)
    assert (newer.pinned.options, newer.pinned.inputs) == (same[0].pinned.options, PLAN["inputs"])
    assert [json.loads(each.plan) for each in copy.scorers.all()] == SCORERS
    assert (copy.reuse, copy.dataset, copy.max_spend) == (experiment, experiment.dataset, 0.5)
    in_file = read_back(pages.post("/experiments/new/plan.yaml", sent).content, tmp_path)
    assert in_file == Plan.model_validate_json(copy.plan)


def test_the_example_says_its_calls_and_starts_whatever_became_of_its_copies(owner, pages):
    def start():
        experiment = started(pages.post("/experiments/example"))
        assert [each.pinned.options.knobs["tries"] for each in experiment.variants.all()] == [1, 3, 5]
        assert (experiment.trial_count, experiment.variants.first().version.source) == (60, source)
        return str(experiment.dataset), str(experiment.variants.first().version)

    source = gallery.examples()["self-consistency"].source
    assert "100 short calls" in pages.get("/experiments").text
    assert start() == start() == ("word-problems@v1", "@alice/self-consistency@v1")
    save_ladder(owner, "self-consistency", PANEL)
    save_dataset(owner, "word-problems", Table(["mine"], [{"mine": "1"}]))
    assert start() == ("word-problems-2@v1", "@alice/self-consistency-2@v1")
    assert find_version(owner, "local/self-consistency").source == PANEL
    assert find_dataset(owner, "word-problems").columns == ["mine"]
    owner.ladders.all().delete()
    save_ladder(owner, "self-consistency", source.replace("min: 1", "min: 3"))  # As an earlier release installed it.
    owner.ladders.update(from_example=True)
    assert start() == ("word-problems-2@v1", "@alice/self-consistency@v2")


def test_the_examples_files_are_ones_that_eval_takes(owner, pages):
    plan, folder = voting.plan(), voting.PLAN_FILE.parent
    with dataset_file(owner, plan, folder) as dataset:
        assert draft(owner, plan, dataset=dataset, files=ladder_files(plan, folder)).preview().trials == 60
