"""A host may change its providers, object or run out of quota between any two attempts."""

import asyncio
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from runtime.engine.debugger.recording import Recording
from runtime.engine.memory import FixedHost, MemoryJournal
from runtime.engine.ports import Controls
from runtime.engine.state.fold import fold
from runtime.engine.wiring import runner_for
from runtime.events import PromptEdit, RunOptions
from runtime.run import Run
from tests.runtime.engine.test_properties import LIBRARY, outcome, play, start
from tests.support.engine import BUSY, FakeProvider, data, ending, finished, program
from tests.support.ladders import programs, steady_provider

CHAIN = "exit: a\nsteps: [{ id: a, type: sequential, nodes: 3, systemPrompt: A, fields: [ $N ] }]"


class ObjectingHost(FixedHost):
    """Objects once it has been asked `patience` times."""

    def __init__(self, catalog, patience):
        super().__init__(catalog)
        self._patience = patience

    def why_blocked(self, model=None):
        self._patience -= 1
        return "Not now." if self._patience < 0 else None


async def drive(events, host, recording=None):
    journal = MemoryJournal(events, Controls())
    await runner_for(fold(events), journal, LIBRARY, host.catalog, recording, host=host).drive()
    return Run(journal.events, host.catalog, library=LIBRARY)


@given(programs(), st.integers(0, 50), st.integers(0, 12))
def test_a_run_blocked_anywhere_resumes_and_replays_as_if_it_had_not_been(program, salt, patience):
    options, provider = RunOptions(model="cheap"), steady_provider(salt)
    run = asyncio.run(drive(start(program, provider, options).log, ObjectingHost(provider.catalog, patience)))
    if pause := run.state.pause:
        assert (pause.reason, pause.message) == ("blocked", "Not now.")
        run.resume()
    assert outcome(play(run)) == outcome(play(start(program, steady_provider(salt), options)))
    assert outcome(play(run.replay())) == outcome(run)


async def test_an_edit_made_while_blocked_in_a_step_replays(model):
    run = await drive(model.start(CHAIN).log, ObjectingHost(model.catalog, 3))
    assert len(model.calls) == 1
    run.edit(PromptEdit(step_id="a", system_prompt="EDITED"))
    run.resume()
    assert ending(await finished(run)).output == ending(await finished(run.replay())).output == "edited3"


async def test_a_live_replay_fails_with_the_reason_it_is_blocked(model):
    recording = Recording((await model.play(CHAIN)).log, live=True)
    begun = recording.begin(program(CHAIN.replace(": A", ": B"))).take()
    replay = await drive(begun, ObjectingHost(model.catalog, 1), recording)
    assert (ending(replay).status, ending(replay).error, len(model.calls)) == ("failed", "Not now.", 3)


async def test_a_retry_goes_to_the_provider_that_replaced_the_first(model):
    host, replacement = FixedHost(model.catalog), FakeProvider()
    replacement.output_limit = 7

    def replace(prompt):
        host.catalog = replacement.catalog
        return BUSY

    model.on("A", replace)
    run = await drive(model.start(CHAIN).log, host)
    assert [(each["attempt"], each["maxTokens"]) for each in data(run, "node_start")] == [
        (1, 5),
        (2, 7),
        (1, 7),
        (1, 7),
    ]
    assert (len(model.calls), len(replacement.calls)) == (1, 3)


async def test_a_high_default_limit_shrinks_to_a_quota_that_others_have_used_up(model):
    class Host(FixedHost):
        quota_left = Decimal(5)

        async def reserve(self, holder, amount):
            self.quota_left = Decimal("0.04")
            return amount <= self.quota_left

    model.output_limit = 100_000
    run = await drive(model.start("exit: a\nsteps: [{ id: a }]").log, Host(model.catalog))
    assert ([call.max_tokens for call in model.calls], ending(run).ceiling) == ([10_000], None)
