import json
from io import StringIO

import pytest
from django.core.management import call_command

from studio.runs.models import Run
from studio.runs.search.inputs import searchable_input
from studio.traces.replay_report import difference
from tests.support.cori import activity, as_file, cori_trace
from tests.support.studio import Studio, body_of

LADDER = """
name: Two steps
exit: answer
slates: [{ title: M, folders: [{ name: f, files: [{ name: a.md }] }] }]
steps:
  - { id: draft, nodes: 2, systemPrompt: DRAFT, fields: [{ name: Q, type: text, from: input.context }] }
  - { id: answer, systemPrompt: ANSWER, then: { write: { to: { slate: M, folder: f, file: a.md }, from: output } } }
"""


class Terminal(StringIO):
    def isatty(self):
        return True


def runs(*words, stdout=None):
    """The exit code, stdout and stderr."""
    stdout, stderr, code = stdout or StringIO(), StringIO(), 0
    try:
        call_command("runs", *map(str, words), stdout=stdout, stderr=stderr)
    except SystemExit as exit:
        code = exit.code
    return code, stdout.getvalue(), stderr.getvalue()


def test_a_folder_is_imported_once_and_each_bad_file_is_named(db, tmp_path):
    nested = tmp_path / "cori/remote/git.example/finance/flows@9a1"
    nested.mkdir(parents=True)
    (nested / "good.json").write_bytes(as_file(cori_trace()))
    (nested / "bad.json").write_bytes(as_file(cori_trace())[:99])
    (nested / "notes.txt").write_text("not a trace")
    (tmp_path / "empty").mkdir()
    for summary in ("1 imported", "1 already here"):
        code, out, errors = runs("import", tmp_path / "cori", tmp_path / "empty", tmp_path / "missing.json")
        assert (code, out.splitlines()[-1]) == (1, f"3 not imported, {summary}.")
        for cause in ("bad.json: error: The file is cut short", "empty: error: This folder", "missing.json: error"):
            assert cause in errors
    assert len(json.loads(runs("list", "--json")[1])) == 1


@pytest.mark.parametrize("stream", [StringIO, Terminal])
def test_text_stays_text_in_a_pipe_and_on_a_terminal(db, tmp_path, stream, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    hostile = "\x1b]0;title\x07\x9b2J[red]\tx\ny"
    step = activity(hostile, "cli", 0, 1, output=hostile)
    trace = cori_trace(workflow_id=hostile, status="succeeded", error=hostile, activities=[step])
    (tmp_path / "t.json").write_bytes(as_file(trace))
    runs("import", tmp_path)
    listed, shown = runs("list", stdout=stream())[1], runs("show", trace["run_id"], stdout=stream())[1]
    for text in (listed, shown):
        assert [part in text for part in ("[red]", "€0.05", "$", "\x07", "\x9b")] == [True, True, False, False, False]
    assert ("Status" in listed) == (stream is Terminal)
    assert json.loads(runs("export", trace["run_id"], stdout=stream())[1]) == trace


def test_a_run_with_only_named_inputs_shows_them(owner):
    run = Run.objects.create(id=f"run_{'0' * 32}", user=owner, title="Triage")
    searchable_input(run, {"context": "", "ticket": "Refund please"}).save()
    assert "ticket: Refund please" in runs("list")[1]


def test_show_lists_a_runs_calls_and_an_unknown_id_is_refused(store_run, owner):
    run = store_run(owner)
    rows = [line.split("\t") for line in runs("show", f"{run.id}.1")[1].splitlines() if "\t" in line]
    assert [row[:3] for row in rows[1:4]] == [
        ["draft", "2", "completed"],
        ["answer", "1", "completed"],
        ["draft, depth 1", "1", "completed"],
    ]
    assert runs("show", "nothing")[0] == 2


def test_an_export_replays_in_an_empty_studio_and_a_changed_ladder_shows_its_difference(studio, provider, tmp_path):
    user = studio.user()
    run = user.finish(user.save(LADDER), "long " * 1000)["id"]
    (export := tmp_path / "run.json").write_bytes(user.get(f"/api/runs/{run}/export").content)
    (changed := tmp_path / "changed.yaml").write_text(LADDER.replace("ANSWER", "REPLY"))
    empty = Studio(tmp_path / "home")
    empty.output_of("runs", "import", export)
    assert empty.output_of("runs", "replay", run) == "answer"
    diverged = empty.command("runs", "replay", run, "--ladder", changed)
    assert (diverged.returncode, diverged.stdout.splitlines()[-2:]) == (1, ["-ANSWER", "+REPLY"])
    assert len(provider.prompts) == 3
    assert studio.output_of("runs", "replay", run, "--ladder", changed, "--live") == "reply"
    assert len(provider.prompts) == 4


def test_an_export_of_a_run_in_flight_resumes_and_forks_for_its_importer(studio, provider):
    alice, bob = studio.user("alice"), studio.user("bob")
    provider.on("ANSWER", ["half", hold := provider.hold()], "bob's")
    original = alice.start(alice.save(LADDER))
    hold.wait_until_reached()
    export = alice.get(f"/api/runs/{original}/export").content
    run = body_of(bob.post("/api/runs/import", content=export))
    assert (run["status"], run["user"], len(provider.prompts)) == ("paused", "bob", 3)
    bob.act(run["id"], "resume")
    assert bob.settle(run["id"])["output"] == "bob's"
    assert bob.act(run["id"], "fork", at=bob.events(run["id"], "step_start")[1]["seq"])["status"] == "paused"
    alice.act(original, "abort")
    assert alice.slates(alice.finish(alice.read(original)["ladder"], stepping=True)["id"]) == {"M/f/a.md": ""}


def test_training_data_holds_the_runs_that_match(studio, provider):
    user = studio.user("bob")
    ladder = user.save(LADDER)
    starred, *_ = [user.finish(ladder, text, dryRun=text == "dry")["id"] for text in ("one\u2028", "two", "dry")]
    user.patch(f"/api/runs/{starred}", json={"starred": True})

    def questions(caller=user, **query):
        lines = caller.get("/api/training", params={"ladder": ladder, **query}).text.splitlines()
        return [json.loads(line)["messages"][0]["content"] for line in lines]

    assert (questions(), questions(starred=True)) == (["two", "one\u2028"], ["one\u2028"])
    assert questions(starred=True, per="call") == provider.prompts[:3]
    assert questions(studio.user("alice")) == []


def test_a_replay_hands_off_to_the_recorded_version_or_the_latest(studio, provider):
    user = studio.user()
    target = user.save(LADDER)
    source = f"{{ name: Router, exit: a, steps: [{{ id: a, then: {{ jump: {{ ladderId: '{target}' }} }} }}] }}"
    run = user.finish(user.save(source))["id"]
    user.save(LADDER.replace("ANSWER", "REPLY"), target.split("/")[1])
    assert user.settle(user.act(run, "replay")["id"])["output"] == "answer"
    latest = studio.command("runs", "replay", run, "--handoffs", "latest")
    assert (latest.returncode, latest.stdout.splitlines()[-2:]) == (1, ["-ANSWER", "+REPLY"])


@pytest.mark.parametrize(
    ("kind", "actual", "says", "diff"),
    [
        ("prompt", "new", "has another prompt", ["-old", "+new"]),
        ("unused", "", "makes none in the replay", ["-old"]),
        ("answer", "new", "now gives the answer", ["-old", "+new"]),
    ],
)
def test_the_report_names_each_kind_of_divergence(kind, actual, says, diff):
    divergence = {"kind": kind, "stepId": "a", "nodeNumber": 1, "recorded": "old", "actual": actual}
    headline, _, _, _, *lines = difference(Run(), Run(divergence=divergence))
    assert (says in headline, lines) == (True, diff)


def test_a_replay_that_ends_for_another_reason_differs(store_run, owner):
    hops, calls = (store_run(owner, choices={"budget": {ceiling: 2}}) for ceiling in ("maxHops", "maxLlmCalls"))
    calls.status, calls.output = hops.status, hops.output
    assert difference(hops, calls) == ["The recorded run stopped at maxHops.", "The replay stopped at maxLlmCalls."]
    assert difference(hops, hops) == []
