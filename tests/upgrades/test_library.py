"""Programs that were written against the first release's library, and logs that they saved."""

import json
from decimal import Decimal

import pytest

from runtime.events import Event, Program, RunOptions
from runtime.providers import Call, Catalog, OpenAICompatible, Price, ProviderError, Reply, Usage
from runtime.run import Run
from tests.support.provider import chunk, ending
from tests.upgrades.release import differences

LADDER = """
name: Two steps
exit: polish
steps:
  - {id: draft, fields: [{name: Task, type: text, from: input.context}], systemPrompt: Answer it.}
  - {id: polish, fields: [{name: Draft, type: ingest, from: {stepId: draft}}], systemPrompt: Polish it.}
"""


class OldProvider:
    """It has only what the first release asked of a provider. Its first attempt fails."""

    name, output_limit = "old", 64

    def __init__(self):
        self.calls, self.closed = [], False

    async def complete(self, call, listener):
        self.calls.append((call.model, call.prompt, call.max_tokens, call.temperature))
        if len(self.calls) == 1:
            raise ProviderError("Busy.", retryable=True, retry_after=0)
        listener.progress("Warming up.")
        listener.text("Hmm.", "thinking")
        listener.text(f"Reply {len(self.calls)}", "output")
        return Reply("stop", Usage.of(10, 5))

    def price(self, model, usage, cached_tokens=0):
        return Decimal(usage.total_tokens) / 10_000

    async def aclose(self):
        self.closed = True


class OldListener:
    def __init__(self):
        self.heard = {"output": "", "thinking": ""}

    def text(self, text, channel):
        self.heard[channel] += text

    def progress(self, message):
        assert isinstance(message, str)


@pytest.fixture
async def catalog(mock_provider):
    prices = {"scripted": Price(input=Decimal("1.5"), output=Decimal("2.25"))}
    catalog = Catalog([OpenAICompatible("lab", mock_provider.url, prices=prices)], default="scripted")
    yield catalog
    await catalog.aclose()


def load(release, name, catalog):
    return Run([Event.from_json(json.dumps(event)) for event in release.events(name)], catalog)


def ended_as(state):
    return state.ending.status, state.ending.output


def recorded(release, kind):
    return {name: (run[kind]["status"], run[kind]["output"]) for name, run in release.runs.items() if kind in run}


def test_an_old_event_loses_nothing_when_it_is_read_and_saved_again(release):
    for name in (*release.names("replayed"), *release.names("resumed")):
        events = release.events(name)
        saved = [json.loads(Event.from_json(json.dumps(event)).to_json()) for event in events]
        assert list(differences(events, saved, name)) == []


async def test_an_ended_log_loads_and_replays_with_no_call(release, catalog, mock_provider):
    calls = len(mock_provider.requests)
    runs = {name: load(release, name, catalog) for name in release.names("replayed")}
    assert {name: ended_as(run.state) for name, run in runs.items()} == recorded(release, "replayed")
    assert {name: ended_as(await run.replay().finish()) for name, run in runs.items()} == recorded(release, "replayed")
    assert len(mock_provider.requests) == calls


async def test_an_unfinished_log_goes_on_from_where_it_was_cut(release, catalog):
    ends = {}
    for name in release.names("resumed"):
        run = load(release, name, catalog)
        if run.state.pause:
            run.resume()
        ends[name] = ended_as(await run.finish())
    assert ends == recorded(release, "resumed")


async def test_a_provider_written_for_the_release_still_serves_a_run():
    provider = OldProvider()
    catalog = Catalog([provider], default="small")
    run = Run.start(Program.read(LADDER), "Why?", catalog, options=RunOptions(temperature=0.5))
    state = await run.finish()
    await catalog.aclose()

    draft = ("small", "Task: Why?\n\n[System Instruction]\nAnswer it.", 64, 0.5)
    assert provider.calls == [draft, draft, ("small", "Draft: Reply 2\n\n[System Instruction]\nPolish it.", 64, 0.5)]
    assert ended_as(state) == ("completed", "Reply 3")
    assert state.ending.cost_usd == Decimal("0.003")
    assert provider.closed


@pytest.mark.parametrize(
    "call",
    [Call("small", "Why?", 20, 0.5), Call(model="small", prompt="Why?", max_tokens=20, temperature=0.5)],
    ids=["by position", "by name"],
)
async def test_a_call_built_by_hand_is_answered_to_a_listener_written_for_the_release(call, provider):
    provider.on("Why?", [chunk(reasoning_content="Hmm."), "Be", "cause.", ending()])
    client, listener = OpenAICompatible("lab", provider.url, "sk-key"), OldListener()
    reply = await client.complete(call, listener)
    await client.aclose()

    assert listener.heard == {"output": "Because.", "thinking": "Hmm."}
    assert (reply.finish_reason, reply.usage) == ("stop", Usage.of(10, 5))
    [body] = provider.bodies
    assert body["messages"] == [{"role": "user", "content": "Why?"}]
    assert (body["model"], body["max_tokens"], body["temperature"]) == ("small", 20, 0.5)
