"""The state machine, turns, and the format of a log."""

import json

from runtime.engine import actions
from runtime.engine.calls.attempts import ProviderReplies
from runtime.engine.debugger.pausing import LiveDebugger
from runtime.engine.memory import FixedHost, MemoryJournal, MemoryLibrary, UnlimitedResources
from runtime.engine.ports import Controls
from runtime.engine.runner import Runner
from runtime.engine.state.fold import fold
from runtime.events import FORMAT, Event, Message
from runtime.run import Run
from runtime.traces.cost import cost_by
from tests.support.engine import data, ending, finished, program

TWO_STEPS = "exit: b\nsteps: [{ id: a, systemPrompt: A }, { id: b, systemPrompt: B }]"


async def test_the_next_action_follows_from_the_log_alone(model):
    run = await model.play("$NOTES\nexit: a\nsteps: [{ id: a, systemPrompt: A }]")
    after = {event.type: type(actions.next_action(fold(run.log[: event.seq]))) for event in run.log}
    assert after == {
        "pipeline_start": actions.LoadSlates,
        "slate_loaded": actions.StartLoop,
        "loop_start": actions.StartStep,
        "step_start": actions.PlanStep,
        **dict.fromkeys(["nodes_planned", "node_start", "token", "node_complete", "calls_ended"], actions.RunStep),
        "step_complete": actions.EndLoop,
        "loop_complete": actions.EndInstance,
        "pipeline_complete": actions.Stop,
    }


class AsksTwice(ProviderReplies):
    async def answer(self, call):
        if call.node.turn > 1:
            return await super().answer(call)
        return call.answer_for_free("first", finish_reason="stop", follow_up=[Message(content="AGAIN")])


async def in_two_turns(model, source, **choices):
    begun = model.start(source, **choices)
    state, journal = begun.state, MemoryJournal(begun.log, Controls())
    host = FixedHost(model.catalog)
    await Runner(
        state, journal, MemoryLibrary(), host, AsksTwice(state, host), LiveDebugger(journal), UnlimitedResources()
    ).drive()
    return Run(journal.events, model.catalog)


async def test_a_later_turn_carries_the_conversation_counts_as_a_call_and_replays(model):
    run = await in_two_turns(model, TWO_STEPS)
    assert [(message.role, message.content) for message in model.calls[0].messages] == [
        ("user", "[System Instruction]\nA"),
        ("assistant", "first"),
        ("user", "AGAIN"),
    ]
    assert [(start["turn"], start["attempt"]) for start in data(run, "node_start", stepId="a")] == [(1, 1), (2, 1)]
    assert [end["output"] for end in data(run, "node_complete")] == ["again", "again"]
    assert run.state.spend.calls == sum(row.calls for row in cost_by(run.log, "step")) == 4

    for live in (False, True):
        replay = await finished(run.replay(live=live))
        assert (ending(replay).output, len(data(replay, "turn_complete")), len(model.calls)) == ("again", 2, 2)


async def test_a_run_cut_between_two_turns_goes_on_with_the_second(model):
    run = await in_two_turns(model, "exit: a\nsteps: [{ id: a, systemPrompt: A }]")
    cut = next(event.seq for event in run.log if event.type == "turn_complete")
    resumed = await finished(Run(run.log[:cut], model.catalog))
    assert (ending(resumed).output, model.calls[1]) == ("again", model.calls[0])


async def test_a_turn_never_takes_the_call_that_a_planned_node_needs(model):
    source = "exit: a\nsteps: [{ id: a, type: sequential, nodes: 2, systemPrompt: A }]"
    run = await in_two_turns(model, source, budget={"maxLlmCalls": 3})
    assert [(start["nodeNumber"], start["turn"]) for start in data(run, "node_start")] == [(1, 1), (1, 2), (2, 1)]
    assert ending(run).ceiling == "maxLlmCalls"


async def test_a_live_replay_matches_on_given_settings_and_not_on_defaults(model):
    run = await model.play(TWO_STEPS, overrides={"a": {"temperature": 1}})
    model.output_limit = 9
    await finished(run.replay(live=True))
    assert len(model.calls) == 2

    await finished(
        run.replay(program(TWO_STEPS.replace("systemPrompt: B", "systemPrompt: C").replace(": A", ": B")), live=True)
    )
    assert [(call.prompt[-1], call.temperature) for call in model.calls[2:]] == [("B", 1), ("C", None)]


async def test_an_older_log_changes_format_at_its_next_step_and_a_replay_does_so_at_the_same_place(model):
    paused = await model.play(TWO_STEPS, breakpoints=[{"stepId": "b"}])
    start, *rest = (json.loads(event.to_json()) for event in paused.log)
    del start["data"]["format"]
    run = Run(map(Event.from_dict, [start, *rest]), model.catalog)
    assert run.state.format == 1
    run.resume()
    for each in (await finished(run), await finished(run.replay())):
        steps = [event.type for event in each.log if event.type in ("step_start", "format_changed")]
        assert (each.log[0].data.format, steps, each.state.format) == (
            1,
            ["step_start", "format_changed", "step_start"],
            FORMAT,
        )
