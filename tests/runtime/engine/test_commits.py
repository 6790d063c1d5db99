"""Which events share a commit, on a clock that the test moves."""

import asyncio

import pytest

from runtime.engine.memory import MemoryJournal

LADDER = "exit: b\nsteps: [{ id: a, nodes: 3, fields: [ $N ], systemPrompt: GO }, { id: b, systemPrompt: END }]"


@pytest.fixture
async def advance(monkeypatch):
    """The clock starts just after a regular commit, so the next one is 49 ms away."""
    now = 1000.001
    monkeypatch.setattr(asyncio.get_running_loop(), "time", lambda: now)

    async def advance(milliseconds):
        nonlocal now
        now += milliseconds / 1000
        for _ in range(50):  # Enough turns of the loop for every task to block.
            await asyncio.sleep(0)

    return advance


@pytest.fixture
def commits(monkeypatch):
    """The tokens of each commit that has any."""
    commits, commit = [], MemoryJournal.commit

    def record(journal, state, events, opening):
        if tokens := [event.data.text for event in events if event.type == "token"]:
            commits.append(tokens)
        return commit(journal, state, events, opening)

    monkeypatch.setattr(MemoryJournal, "commit", record)
    return commits


@pytest.fixture
async def speak(model, advance):
    """Starts a step of three nodes. `speak(1)` makes node 1 send its first token."""
    gates, end = {number: asyncio.Event() for number in (1, 2, 3)}, asyncio.Event()
    for number, gate in gates.items():
        model.on(f"N: {number}", [gate, f"first of {number}", end])
    finishing = asyncio.create_task(model.start(LADDER).finish())
    await advance(0)

    async def speak(number):
        gates[number].set()
        await advance(0)

    yield speak
    for gate in (*gates.values(), end):
        gate.set()
    await finishing


async def test_first_tokens_within_15_ms_of_the_steps_start_share_one_commit(commits, advance, speak):
    await speak(1)
    await advance(14)
    await speak(2)
    assert commits == []
    await advance(2)
    assert commits == [["first of 1", "first of 2"]]


async def test_a_later_first_token_is_committed_at_once_and_those_just_after_it_share_the_next(commits, advance, speak):
    await advance(20)
    await speak(1)
    assert commits == [["first of 1"]]
    await speak(2)
    await advance(14)
    await speak(3)
    assert commits == [["first of 1"]]
    await advance(2)
    assert commits == [["first of 1"], ["first of 2", "first of 3"]]
