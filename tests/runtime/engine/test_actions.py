"""The state machine, turns, and the format of a log."""

import json

from runtime.engine import actions
from runtime.engine.state.fold import fold
from runtime.events import FORMAT, Event
from runtime.run import Run
from tests.support.engine import finished, program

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
