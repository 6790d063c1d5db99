"""Logs of generated ladders, with everything that can happen to a run."""

import asyncio
import json
from contextlib import suppress

from runtime.engine.debugger import pausing
from runtime.engine.memory import MemoryJournal, MemoryLibrary
from runtime.engine.ports import Controls
from runtime.engine.starting import RefusedError
from runtime.engine.state.fold import fold
from runtime.engine.state.log import Log
from runtime.engine.wiring import runner_for
from runtime.events import OutputEdit, Program, PromptEdit, RunOptions, SlateEdit, VerdictEdit
from runtime.providers import Reply
from runtime.run import Run
from tests.support import engine
from tests.support.engine import USAGE
from tests.support.ladders import EXPERT, FILE, SLATES, steady_provider

LIBRARY = MemoryLibrary([EXPERT])
NESTED = Program.read(
    json.dumps(
        {
            "name": "Nested",
            "exit": "end",
            "slates": SLATES,
            "steps": [
                {"id": "a", "systemPrompt": "A", "then": {"write": {"to": FILE, "from": "output"}}},
                {"id": "b", "systemPrompt": "B", "nodes": 2, "recursion": {"maxDepth": 1}},
                {"id": "c", "systemPrompt": "C", "then": {"jump": {"ladderId": EXPERT.id}}},
                {"id": "end", "systemPrompt": "END"},
            ],
        }
    )
)
"""Generated ladders seldom get as far as a handoff."""


async def drive(events, catalog, controls, *, abort_after=None):
    """The log once the run has paused or ended."""
    state, journal = fold(events), MemoryJournal(events, controls)
    runner = runner_for(state, journal, LIBRARY, catalog)
    driving = asyncio.create_task(runner.drive())
    if abort_after is not None:
        for _ in range(abort_after):
            await asyncio.sleep(0)
        journal.aborted.set()
    await driving
    return journal.events


def edit_and_resume(run, random):
    instance = run.state.instance
    edits = [SlateEdit(**FILE, content="by 🖐"), PromptEdit(step_id=instance.ladder.exit, system_prompt="EDITED")]
    for (loop, step), visit in instance.results.items():
        for number in visit.nodes if loop == instance.loop else ():
            edits.append(OutputEdit(step_id=step, node_number=number, output="2"))
            edits.append(VerdictEdit(step_id=step, node_number=number, survives=random.random() < 0.6))
    for edit in random.sample(edits, random.randint(0, 2)):
        with suppress(RefusedError):
            run.edit(edit)
    run.resume(random.choice(instance.ladder.steps).id if random.random() < 0.2 else None)


def crash(events, since, catalog, random):
    """The log of a run whose process died during a call made after the seq `since`, once it has been recovered."""
    starts = [event.seq for event in events[since:] if event.type == "node_start"]
    if not starts:
        return events
    kept = events[: random.choice(starts)]
    log = Log(fold(kept))
    pausing.recover(log, catalog)
    if not log.state.pause:
        pausing.pause(log, "recovered")
    return [*kept, *log.take()]


async def debug(events, catalog, random):
    """Take a run to its end, as a restless person on a bad machine would."""
    while not (state := fold(events)).ending:
        if state.pause:
            edit_and_resume(run := Run(events, catalog), random)
            events = run.log
        controls = Controls(stepping=random.random() < 0.7, pause_on_trouble=True)
        abort_after = random.randint(0, 12) if random.random() < 0.05 else None
        since = len(events)
        events = await drive(events, catalog, controls, abort_after=abort_after)
        if random.random() < 0.1:
            events = crash(events, since, catalog, random)
    return events


def variant(program, id, version, file):
    """The ladder with a knob, one more step and one more slate file."""
    source = json.loads(program.source)
    source["knobs"] = {"k": {"type": "generic", "input": "numerical", "default": version, "min": 0, "max": 9}}
    source["slates"][0]["folders"][0]["files"].append({"name": file, "init": file})
    source["steps"].insert(-1, {"id": f"only_{file}", "systemPrompt": "NEW"})
    return Program.read(json.dumps(source), id).model_copy(update={"version": version})


async def logs_of(program, random):
    """A run, a fork of it, a fork of that, and replays."""
    catalog = steady_provider(random.randint(0, 50), flaky=True).catalog
    first = variant(program, program.id, 1, "b")
    others = [None, variant(program, program.id, 2, "c"), variant(program, "local/other", 3, "b")]
    model = random.choice(["dear", "dear", "unpriced"])
    options = RunOptions(model=model, max_loops=random.randint(1, 2), budget={"maxSpend": random.choice([5, 5, 0.52])})
    logs = [await debug(Run.start(first, "hello", catalog, options=options).log, catalog, random)]
    for other in random.sample(others, 2):
        starts = [event.seq for event in logs[-1] if event.type == "step_start"]
        if starts:
            with suppress(RefusedError):  # The other version lacks that step.
                fork = Run(logs[-1], catalog).fork(random.choice(starts), program=other, model="cheap", knobs={"k": 7})
                logs.append(await debug(fork.log, catalog, random))
    replay = Run(logs[-1], catalog, library=LIBRARY).replay(random.choice(others), live=random.random() < 0.5)
    await replay.finish()
    return [*logs, replay.log]


TROUBLED = """
exit: c
steps:
  - { id: a, nodes: 3, fields: [ $N ], systemPrompt: AA }
  - { id: b, systemPrompt: BB, if: { integerRange: [4, 5], else: abort } }
  - { id: c, systemPrompt: CC, recursion: { maxDepth: 1 } }
"""


DATA = """
exit: sum
steps:
  - { id: list, nodes: 2, fields: [ $N ], systemPrompt: LIST, output: { schema: { type: array } } }
  - { id: each, type: code, forEach: { from: { stepId: list } }, fields: [{ name: I, type: item }],
      code: '6 // int(fields["I"])' }
  - { id: sum, systemPrompt: SUM }
"""


async def data_logs():
    """A repair that works and one that does not, code that fails for one item, and a fork that inherits them."""
    model = engine.FakeProvider()
    model.on("N: 1", "none", "Here: [1, 0, 3]")
    run = await model.play(DATA)
    assert [failed["stepId"] for failed in engine.data(run, "node_failed")] == ["list", "each"]
    return [run.log, run.fork(engine.seq_of(run, "sum")).log]


async def troubled_logs():
    """Replies that end badly, an output that is judged three times, and a fork that drops an edited instruction."""
    model, cut = engine.FakeProvider(), ["half", Reply("length", USAGE)]
    for when, *replies in [("N: 1", cut), ("N: 2", ""), ("N: 3", engine.REFUSED), ("BB", "1", "5"), ("EDITED", cut)]:
        model.on(when, *replies)
    run = await model.play(TROUBLED, pauseOnTrouble=True)
    run.edit(PromptEdit(step_id="c", system_prompt="EDITED"))
    for score in "24":
        run.edit(OutputEdit(step_id="b", node_number=1, output=score))
        run.resume()
        await run.finish()
    assert len(engine.data(run, "trouble_found")) == 2
    changed = engine.program(TROUBLED.replace("CC", "DD")).model_copy(update={"version": 2})
    fork = run.fork(engine.seq_of(run, "c"), program=changed)
    assert engine.data(fork, "run_changed", droppedEdits=["c"])
    return [run.log, fork.log]
