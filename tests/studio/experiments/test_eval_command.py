import json
import signal
import sqlite3
from contextlib import closing
from subprocess import PIPE
from xml.etree import ElementTree

import pytest

from studio.experiments.terminal.plan_file import read_plan
from studio.refusals import Invalid
from tests.studio.experiments.plans import JUDGE, PANEL, SOLVER, scores, solve, sums
from tests.support.studio import TIMEOUT, body_of

PLAN = """\
name: In CI
dataset: data/sums.csv
ladder: solver.yaml
input: question
scorers:
  - { name: correct, extract: 'Answer: (.*)', sameNumber: { column: answer } }
"""
NASTY = "\x1b[2J [bold]<&]]> \ufffe"


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "data").mkdir()
    for name, text in {"data/sums.csv": sums(8), "solver.yaml": SOLVER, "panel.yml": PANEL, "judge": JUDGE}.items():
        (tmp_path / name).write_text(text)

    def write(more="", start=PLAN):
        (tmp_path / "plan.yaml").write_text(start + more)
        return tmp_path / "plan.yaml"

    return write


def test_a_worse_variant_fails_the_build_and_the_report_keeps_errors_apart(studio, provider, plan, tmp_path):
    provider.on("SOLVE", solve)
    provider.on(["DRAFT", "q8"], 401)
    provider.on("DRAFT", solve)
    provider.on("PICK", NASTY)
    provider.on("JUDGE", "1")
    file = plan(
        '  - { name: polite, ladder: judge }\nvariants: [{ name: old }, { name: "[red]\\e", ladder: panel.yml }]'
    )
    done = studio.command("eval", file, "--min-score", 1, "--fail-if-worse", "--junit", tmp_path / "out.xml")
    assert done.returncode == 1, done.stderr
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert rows[4].startswith(r"[red]\u001b $0.00028")
    assert rows[4].endswith("correct 0.000 0.00–0.35 7 1 -1.000 worse")
    assert 'is worse than "old": it scored higher on 0 and lower on 7 of 7 cases' in done.stdout
    assert 'Step "draft" produced a right answer in 100% of trials' in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    assert [line for line in done.stderr.splitlines() if line.startswith("Failed")] == [
        "Failed: 1 trial had an error.",
        r'Failed: "[red]\u001b" scored 0 on "correct", which is under --min-score 1.',
        r'Failed: "[red]\u001b" is worse than the baseline on "correct".',
    ]
    old, new = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert [[suite.get(key) for key in ("tests", "failures", "errors")] for suite in (old, new)] == [
        ["8", "0", "0"],
        ["8", "7", "1"],
    ]
    assert new[0].findtext("system-out") == "\\u001b[2J [bold]<&]]> \ufffd"
    assert "401" in new[7].find("error").get("message")


def test_json_is_the_apis_result_and_nothing_else(studio, provider, plan):
    provider.on("SOLVE", solve)
    saved = studio.user().save(SOLVER)
    found = json.loads(studio.output_of("eval", plan(f"grid: {{ ladder: [solver.yaml, '{saved}'] }}"), "--json"))
    assert (scores(found), len(provider.prompts)) == ([(1, 8, 0)] * 2, 8)
    times = dict.fromkeys(["createdAt", "endedAt"])  # The API cuts them to milliseconds.
    assert found | times == body_of(studio.user().get(f"/api/experiments/{found['id']}")) | times


def test_ctrl_c_stops_it_and_keeps_the_calls_in_flight(studio, provider, plan, tmp_path):
    hold = provider.hold()
    provider.on("SOLVE", lambda prompt: [hold, solve(prompt)])
    file = plan("variants: [{ name: a }, { name: b, temperature: 1 }]")
    words = "eval", file, "--json", "--min-score", 0.5, "--junit", tmp_path / "out.xml"
    with studio.spawn(*words, stdout=PIPE, stderr=PIPE) as command:
        hold.wait_until_reached(8)
        command.send_signal(signal.SIGINT)
        assert any(line.startswith("Stopping") for line in command.stderr)
        hold.release()
        output, progress = command.communicate(timeout=TIMEOUT)
    found = json.loads(output)
    assert (command.returncode, found["status"], len(provider.prompts)) == (1, "stopped", 8)
    assert found["spentUsd"] == pytest.approx(8 * 0.00002)
    assert '"b" has no scored case' in progress
    assert ElementTree.parse(tmp_path / "out.xml").getroot()[1].get("skipped") == "8"


def test_a_refusal_comes_before_any_call_and_stores_nothing(studio, provider, plan, tmp_path):
    def refusal(*words):
        done = studio.command("eval", *words)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    def stored():
        with closing(sqlite3.connect(studio.home / "studio.sqlite3")) as database:
            return database.execute("SELECT count(*) FROM datasets_datasetversion").fetchone()

    before, report = stored(), tmp_path / "out.xml"
    assert "cannot write" in refusal(plan(), "--junit", tmp_path / "missing/out.xml")
    assert 'no "scorers"' in refusal(plan(start=PLAN.partition("scorers")[0]), "--min-score", 0)
    assert 'Did you mean "answer"?' in refusal(plan(start=PLAN.replace(": answer", ": anwser")), "--junit", report)
    assert (provider.prompts, stored(), report.exists()) == ([], before, False)


def test_operands_and_names_stay_as_typed(plan):
    more = """\
  - { name: 1.10, or: [{ equals: 007 }, { in: [1.10, True, 1e3, 12] }, { jsonMatches: { minimum: 1.50 } }] }
grid: { temperature: [0.50, 1], overrides.a.params.top_p: [0.90] }
inputs: { zip: 01234, strict: true }
share: False
limit:
"""
    read = read_plan(str(plan(more)))
    operands = [{"equals": "007"}, {"in": ["1.10", "True", "1e3", 12]}, {"jsonMatches": {"minimum": 1.5}}]
    assert read.scorers[1].model_dump() == {"name": "1.10", "or": operands}
    first = read.all_variants()[0]
    assert (first.temperature, first.overrides["a"].params) == (0.5, {"top_p": 0.9})
    assert (read.inputs, read.share) == ({"zip": "01234", "strict": True}, False)


@pytest.mark.parametrize(
    ("more", "error"),
    [
        ("input: answer", ':7:1: error: Duplicate key "input", first on line 4'),
        ("variants: [{ name: a }\nlimit: 1", ":8:1: error: Check the commas and brackets from line 7"),
        ("maxSpend:", ':7:1: error: "maxSpend" has no value'),
        ("maxSpent: 1", ':7:1: error: "maxSpent" is not a known field. Did you mean "maxSpend"?'),
        ("  - { name: b, code: '1 +' }", r':7:16: error: "scorers\[1\].code": line 1 is not valid Python'),
        ("variants:\n  - model: a", r':8:5: error: "variants\[0\].name" is required'),
    ],
)
def test_an_error_in_a_plan_names_its_line(plan, more, error):
    with pytest.raises(Invalid, match=error):
        read_plan(str(plan(more)))
