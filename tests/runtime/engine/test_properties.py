"""What holds for every ladder and any replies."""

import asyncio
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.engine.memory import MemoryJournal, MemoryLibrary
from runtime.engine.ports import Controls
from runtime.engine.wiring import runner_for
from runtime.events import Bill, Event, OutputEdit, PromptEdit, RunOptions, SlateEdit, VerdictEdit
from runtime.events.packing import pack, unpack
from runtime.run import Run
from tests.support.engine import data, ending, finished
from tests.support.ladders import EXPERT, FILE, programs, steady_provider

LIBRARY = MemoryLibrary([EXPERT])
salts = st.integers(0, 50)
options = st.builds(
    lambda loops, cap: RunOptions(model="dear", max_loops=loops, budget={"maxSpend": cap}),
    st.integers(1, 2),
    st.sampled_from(["5", "5", "0.52", "0.17"]),
)


def start(program, provider, options, input="hello", **controls):
    return Run.start(program, input, provider.catalog, options=options, controls=Controls(**controls), library=LIBRARY)


def play(run):
    return asyncio.run(finished(run))


def prompts(run):
    """Each call's prompt, by where it was made."""
    return {
        (
            e.instance_id.partition(".")[2],
            e.data.loop_index,
            e.data.step_id,
            e.data.visit,
            e.data.node_number,
            e.data.turn,
        ): e.data.messages
        for e in run.log
        if e.type == "node_start"
    }


def outcome(run):
    end = ending(run)
    return prompts(run), end.status, end.output, end.ceiling, [file.content for file in run.state.files]


@given(programs(), salts, options)
def test_every_run_ends_within_its_ceilings_and_closes_what_it_opened(program, salt, options):
    run = play(start(program, steady_provider(salt, flaky=True), options))
    state = run.state
    assert [event.seq for event in run.log] == list(range(1, len(run.log) + 1))
    assert ending(run).cost_usd <= state.ceilings.max_spend
    assert sum("kind" not in start for start in data(run, "node_start", attempt=1)) <= state.ceilings.max_llm_calls
    assert len(data(run, "step_start", groupId=None)) + len(data(run, "pipeline_start")) - 1 <= state.ceilings.max_hops
    bills = data(run, "node_complete") + data(run, "turn_complete") + data(run, "attempt_ended")
    assert (len(bills), sum(Decimal(str(bill["costUsd"])) for bill in bills)) == (
        len(data(run, "node_start")),
        ending(run).cost_usd,
    )
    for kind in ("step", "pipeline", "recursion", "handoff"):
        assert len(data(run, f"{kind}_start")) == len(data(run, f"{kind}_complete"))


class BatchedJournal(MemoryJournal):
    def __init__(self, events):
        super().__init__(events, Controls())
        self.ends = []

    async def commit(self, state, events, opening):
        self.ends.append(len(self.events) + len(events) + len(opening))
        return await super().commit(state, events, opening)


@settings(max_examples=40)
@given(programs(), salts, st.integers(1, 2))
def test_going_on_from_any_committed_batch_gives_the_same_run(program, salt, loops):
    provider = steady_provider(salt)
    begun = start(program, provider, RunOptions(max_loops=loops))
    journal = BatchedJournal(begun.log)
    asyncio.run(runner_for(begun.state, journal, LIBRARY, provider.catalog).drive())
    stored = [Event.from_json(event.to_json()) for event in journal.events]
    expected = outcome(Run(stored, provider.catalog))
    for end in journal.ends[:: 1 + len(journal.ends) // 20]:
        again = steady_provider(salt)
        assert outcome(play(Run(stored[:end], again.catalog, library=LIBRARY))) == expected
        paid = sum(isinstance(event.data, Bill) and event.data.kind == "model" for event in stored[:end])
        assert paid + len(again.calls) == len(provider.calls)


@settings(max_examples=60)
@given(programs(), salts, options, st.randoms())
def test_pausing_anywhere_changes_nothing_and_the_preview_is_what_gets_sent(program, salt, options, random):
    straight = play(start(program, steady_provider(salt), options))
    stops = [{"stepId": id} for id in [*program.ladder.steps_by_id, "e"] if random.random() < 0.5]
    run = play(start(program, steady_provider(salt), options, stepping=True, breakpoints=stops))
    while run.state.pause:
        previewed, seen = run.preview().next, len(run.log)
        run.resume(stepping=random.random() < 0.7)
        sent = [
            (e.data.step_id, e.data.node_number, e.data.messages)
            for e in play(run).log[seen:]
            if e.type == "node_start"
        ]
        if not data(run, "error", ceiling="maxSpend"):
            assert all((call.step_id, call.node_number, call.messages) in sent for call in previewed)
    assert outcome(run) == outcome(straight)


def meddle(run, random):
    """Do to a paused run something that a person might."""
    instance = run.state.instance
    done = [
        (step, node.number)
        for (loop, step), visit in instance.results.items()
        if loop == instance.loop
        for node in visit.having("done")
    ]
    edits = [SlateEdit(**FILE, content="by hand"), PromptEdit(step_id=instance.ladder.exit, system_prompt="EDITED")]
    for step, number in done:
        edits += [
            OutputEdit(step_id=step, node_number=number, output="2"),
            VerdictEdit(step_id=step, node_number=number, survives=random.random() < 0.6),
        ]
    run.edit(*random.sample(edits, random.randint(0, 2)))
    if random.random() < 0.05:
        run.abort()
    else:
        run.resume(
            random.choice(instance.ladder.steps).id if random.random() < 0.15 else None, stepping=random.random() < 0.7
        )


@given(programs(), salts, options, st.randoms(use_true_random=True), st.booleans())
def test_every_run_replays_to_itself(program, salt, options, random, forked):
    provider = steady_provider(salt, flaky=True)
    run = play(start(program, provider, options, stepping=True, pause_on_trouble=True))
    while not run.state.ending:
        meddle(run, random)
        play(run)
        if forked and run.state.ending and (starts := [event.seq for event in run.log if event.type == "step_start"]):
            run, forked = run.fork(random.choice(starts), model="cheap"), False
    calls = len(provider.calls)
    replay = play(run.replay())
    assert outcome(replay) == outcome(run)
    assert (len(provider.calls), ending(replay).cost_usd, data(replay, "step_paused")) == (calls, 0, [])


@settings(max_examples=40)
@given(programs(), salts, st.integers(0, 60))
def test_a_run_aborted_at_any_moment_replays_to_itself(program, salt, moment):
    async def aborted():
        run = start(program, steady_provider(salt, flaky=True), RunOptions())
        driving = asyncio.create_task(run.finish())
        for _ in range(moment):
            await asyncio.sleep(0)
        run.abort()
        await driving
        return run

    run = asyncio.run(aborted())
    assert outcome(play(run.replay()))[:4] == outcome(run)[:4]


@settings(max_examples=20)
@given(programs(), salts, st.text(min_size=1, max_size=5))
def test_packing_loses_nothing_and_holds_a_long_input_once(program, salt, unit):
    run = play(start(program, steady_provider(salt), RunOptions(), input=unit * 5000))
    for event in run.log:
        packed, texts = pack(event.data, whole := event.data.model_dump_json())
        assert unpack(packed, texts) == whole
        assert event.type != "node_start" or len(packed) < 5000
