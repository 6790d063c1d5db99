import asyncio
import io
import json
from contextlib import suppress

import pytest
from django.db import transaction
from hypothesis import given, settings
from rich.console import Console

from runtime.engine.ports import Controls
from runtime.engine.state.fold import fold
from runtime.engine.state.log import Log
from runtime.run import Run as LibraryRun
from studio.refusals import Refusal
from studio.runs.models import Run, Trigger
from studio.runs.starting import create_run
from studio.runs.storage.reading import read_events
from studio.runs.terminal.progress import Progress
from studio.traces.exports import export_run, training_lines
from studio.traces.files import trace_text
from studio.traces.importing import import_file
from tests.support.cori import as_file
from tests.support.damage import damaged
from tests.support.engine import FakeProvider, FakeShop, calling, finished

AGENT = "exit: a\nsteps: [{ id: a, tools: [shop.*], systemPrompt: HELP }]"
LONG = "\x1b[2J<b> é " * 400


def paid(order=LONG):
    """The log of a run that looked, asked whether to pay, paid and answered."""

    async def play():
        model = FakeProvider()
        model.on("HELP", calling(("shop__look", {"order": order}), ("shop__pay", {"order": "A"})), "done")
        run = await model.play(AGENT, tools=FakeShop())
        run.answer("request_1", by="bob")
        return (await finished(run)).log

    return asyncio.run(play())


def through(events, type):
    return events[: max(event.seq for event in events if event.type == type)]


def stored(user, events):
    log = Log(fold(events))
    log.pending = list(events)
    return Run.objects.get(id=create_run(user, log, Controls(), trigger=Trigger.API, created_at=events[0].time).id)


def taken_out(run):
    document = json.loads("".join(export_run(run)))
    run.delete()
    return document


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ("request_opened", "new_in_fork"),
        ("step_paused", "new_in_fork"),
        ("pipeline_resumed", "new_in_fork"),
        ("tool_call", "outcome_unknown"),
    ],
)
def test_an_unfinished_run_asks_again_after_import(api_as, owner, last, reason):
    client, events = api_as(owner), through(paid(), last)
    file = as_file(taken_out(stored(owner, events)))
    first, again = (client.post("/api/runs/import", file) for _ in range(2))
    run = first.json()
    assert (first.status_code, again.status_code, run["status"], run["pauseReason"]) == (
        201,
        200,
        "paused",
        "recovered",
    )
    imported = list(read_events(run["id"]))
    assert [event.to_json() for event in imported[: len(events)]] == [event.to_json() for event in events]

    async def resume(shop):
        resumed = LibraryRun(imported, FakeProvider().catalog, tools=shop)
        resumed.resume()
        return [request.reason for request in (await finished(resumed)).state.requests], shop.calls

    assert asyncio.run(resume(FakeShop("never"))) == ([reason], [])


def test_a_question_is_asked_again_after_import_and_its_answer_is_kept(owner):
    async def answer(events):
        (run := LibraryRun(events, FakeProvider().catalog)).resume()
        (await finished(run)).answer(run.state.requests[0].request_id, by="bob", text=LONG)
        return (await finished(run)).log

    waiting = asyncio.run(FakeProvider().play("exit: a\nsteps: [{ id: a, type: ask, question: Why? }]"))
    run = import_file(owner, as_file(taken_out(stored(owner, waiting.log)))).run
    assert (run.pause_reason, run.requests.count()) == ("recovered", 0)
    events = asyncio.run(answer(list(read_events(run.id))))
    run.delete()
    run = import_file(owner, as_file(taken_out(stored(owner, events)))).run
    assert (run.output, run.calls) == (LONG, 0)


def test_a_run_that_has_yet_to_hand_off_will_ask_too(owner):
    source = "exit: a\nsteps: [{ id: a, systemPrompt: A, then: { jump: { ladderId: local/payer, stepId: a } } }]"
    paused = asyncio.run(FakeProvider().play(source, breakpoints=[{"stepId": "a"}]))
    run = import_file(owner, as_file(taken_out(stored(owner, paused.log)))).run
    assert (run.status, [*read_events(run.id)][-1].type) == ("paused", "approvals_withdrawn")


def test_a_damaged_export_is_refused_or_can_be_read(owner):
    events = paid("A")
    documents = [taken_out(stored(owner, each)) for each in (through(events, "pipeline_resumed"), events)]

    @settings(max_examples=120, deadline=None)
    @given(damaged([event for event in documents[1]["events"] if "call_" in json.dumps(event["data"])]))
    def check(changed):
        by_seq = {
            event.get("seq"): event for event in changed if isinstance(event, dict) and type(event.get("seq")) is int
        }
        for document in documents:
            edited = document | {"events": [by_seq.get(event["seq"], event) for event in document["events"]]}
            with transaction.atomic(), suppress(Refusal):
                run = import_file(owner, as_file(edited)).run
                assert all(map(json.loads, training_lines(Run.objects.all(), "call")))
                assert run.status == "paused" or json.loads(trace_text(run))
                transaction.set_rollback(True)

    check()


def test_cost_and_comparison_show_tool_calls(api_as, pages_as, owner):
    old, new = (stored(owner, paid(order)).id for order in ("red", "<b>"))
    assert [row["tool"] for row in api_as(owner).get(f"/api/runs/{new}/cost").json()["tools"]] == [
        "shop.look",
        "shop.pay",
    ]
    [node] = api_as(owner).get(f"/api/runs/{new}/compare/{old}").json()["steps"][0]["nodes"]
    assert (node["differences"], node["run"]["turns"], len(node["run"]["toolCalls"])) == (
        ["arguments", "results"],
        2,
        2,
    )
    assert any("red" in part["old"] for part in node["toolCalls"] if part["kind"] == "changed")
    page = pages_as(owner).get(f"/runs/{new}/compare/{old}").content.decode()
    assert ("<summary>Tool calls</summary>" in page, "&lt;b&gt;" in page) == (True, True)


def test_the_terminal_shows_tool_calls_and_where_to_answer(settings):
    settings.LINK_BASE, events = "https://studio.example", paid()
    console = Console(file=io.StringIO())
    progress = Progress(console)
    for event in events:
        progress.take(event)
        console.print(progress)
    text = console.file.getvalue()
    assert f"waiting for a person. Answer at https://studio.example/runs/{events[0].run_id}" in text
    assert ("a, node 1: shop.look" in text, "needs approval" in text, "\x1b" in text) == (True, True, False)
    assert max(map(len, text.splitlines())) < 300
