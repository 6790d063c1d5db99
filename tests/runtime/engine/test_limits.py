"""Limits on what a run may hold."""

import pytest

from runtime.engine import starting
from runtime.engine.slates import files
from runtime.events import SlateEdit, SlateFile
from tests.support.engine import contents, data, ending, finished

FILE = "{ slate: M, folder: f, file: a.md }"
DOUBLING = f"$NOTES\nexit: a\nsteps: [{{ id: a, systemPrompt: A, then: {{ write: {{ to: {FILE}, from: {FILE} }} }} }}]"
MIB = 2**20


def stored(content):
    return [SlateFile(slate="M", folder="f", file="a.md", content=content, modified="2026-01-01T00:00:00.000Z")]


async def test_a_slate_file_stops_growing_at_four_mebibytes(model):
    run = await model.play(DOUBLING, files=stored("é" * (MIB - 1)), maxLoops=3)
    assert (ending(run).status, len(contents(run)["a.md"].encode())) == ("completed", 4 * MIB - 2)
    assert ["at most 4 MiB" in error["message"] for error in data(run, "error", nonFatal=True)] == [True, True]


async def test_a_metatag_counts_toward_its_files_size(model):
    tag = "{ slate: M, folder: f, file: a.md, metatag: t }"
    slate = (
        "slates: [{ title: M, folders: [{ name: f, files: [{ name: a.md, metatags: [{ name: t, type: string }] }] }] }]"
    )
    source = DOUBLING.replace(f"to: {FILE}", f"to: {tag}").replace("$NOTES", slate)
    run = await model.play(source, files=stored("x" * 3 * MIB))
    assert [write["applied"] for write in data(run, "slate_write")] == [False]


async def test_a_file_that_was_stored_past_the_limit_opens_and_may_shrink(model):
    run = await model.play(DOUBLING, files=stored("x" * 5 * MIB), breakpoints=[{"stepId": "a"}])
    assert len(contents(run)["a.md"]) == 5 * MIB
    run.edit(SlateEdit(slate="M", folder="f", file="a.md", content="short"))
    run.resume()
    assert contents(await finished(run)) == {"a.md": "short\n\nshort"}


@pytest.mark.parametrize("type", ["normal", "sequential"])
async def test_a_run_fails_when_its_log_is_full_and_replays_so(model, monkeypatch, type):
    monkeypatch.setattr(starting, "MAX_LOG_CHARACTERS", 8000)
    model.on("A", "x" * 1000)
    steps = f"[{{ id: a, type: {type}, nodes: 3, systemPrompt: A }}, {{ id: b, systemPrompt: B }}]"
    run = await model.play(f"exit: b\nsteps: {steps}", maxLoops=50)
    assert (ending(run).status, data(run, "error")[-1]["code"]) == ("failed", "log_limit")
    assert len(model.calls) <= 7
    assert ending(await finished(run.replay())).error == ending(run).error


async def test_passed_fields_that_no_prompt_could_hold_fail_the_run(model):
    passed = ", ".join(f"{{ to: F{n}, from: {FILE} }}" for n in range(5))
    step = f"{{ id: a, systemPrompt: A, then: {{ jump: {{ ladderId: local/b, passFields: [{passed}] }} }} }}"
    run = await model.play(f"$NOTES\nexit: a\nsteps: [{step}]", files=stored("x" * 4 * MIB))
    assert "passes more than 16,000,000 characters" in ending(run).error


async def test_a_step_parses_the_file_that_it_merges_into_once(model, monkeypatch):
    parsed, parse = [], files._array
    monkeypatch.setattr(files, "_array", lambda content: parsed.append(content) or parse(content))
    model.on("A", lambda prompt: f'{{"k": {prompt[3]}}}')
    write = f"{{ to: {FILE}, match: {{ type: object }}, on: mergeByKey, key: k }}"
    steps = (
        f"[{{ id: a, nodes: 3, fields: [ $N ], systemPrompt: A, slateWrite: {write} }}, {{ id: b, systemPrompt: B }}]"
    )
    run = await model.play(f"$NOTES\nexit: b\nsteps: {steps}", files=stored('[{"k":2,"old":1}]'))
    assert (contents(run)["a.md"], len(parsed)) == ('[{"k":2},{"k":1},{"k":3}]', 1)


async def test_a_ladders_own_texts_count_each_time_that_the_log_repeats_them(model, monkeypatch):
    monkeypatch.setattr(starting, "MAX_LOG_CHARACTERS", 50_000)
    step = f"{{ id: a, systemPrompt: A, checkpoint: {{ heading: {'x' * 10_000} }} }}"
    run = await model.play(f"exit: a\nsteps: [{step}]", maxLoops=50, dryRun=True)
    assert (data(run, "error")[-1]["code"], len(data(run, "step_start"))) == ("log_limit", 4)
