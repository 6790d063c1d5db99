"""Function calling, tool steps and requests."""

import pytest

from runtime.engine.starting import RefusedError
from runtime.providers import Reply
from runtime.run import Run
from tests.support.engine import REFUSED, USAGE, FakeShop, calling, data, ending, finished, program, seq_of

AGENT = "exit: a\nsteps: [{ id: a, tools: [shop.*], maxRounds: 2, systemPrompt: HELP }]"
PAYING = "exit: a\nsteps: [{ id: a, type: tool, tool: shop.pay, fields: [{ name: order, type: text, from: input.context }, { name: cents, type: text, from: input.cents }] }]"
LOOK, PAY = ("shop__look", {"order": "A"}), ("shop__pay", {"order": "A", "cents": 5})


@pytest.fixture
def shop():
    return FakeShop()


def results(call):
    return [message.content for message in call.messages if message.role == "tool"]


async def answered(run, **answer):
    run.answer(run.state.requests[0].request_id, by="bob", **answer)
    return await finished(run)


async def test_turns_are_billed_and_the_last_one_has_no_tools(model, shop):
    model.on("HELP", calling(LOOK, LOOK), calling(LOOK), "a teapot")
    run = await model.play(AGENT, tools=shop)
    assert (ending(run).output, ending(run).usage.total_tokens, run.state.warnings) == ("a teapot", 45, 0)
    assert [len(call.tools) for call in model.calls] == [2, 2, 0]
    assert "final answer" in model.calls[2].messages[-1].content
    assert results(model.calls[2]) == ["did look A"] * 3
    assert [each["callId"] for each in data(run, "tool_call")] == ["call_1", "call_2", "call_3"]
    assert len({message.tool_call_id for message in model.calls[2].messages if message.role == "tool"}) == 3
    assert len(data(run, "node_complete")) == 1


async def test_a_wrong_call_goes_back_to_the_model(model, shop):
    wrong = [
        ("shop__lok", {}),
        ("shop__look", '{"order": '),
        ("shop__pay", {"order": 1}),
        ("shop__look", {"order": "bad"}),
    ]
    model.on("HELP", calling(*wrong), "sorry")
    run = await model.play(AGENT, tools=shop)
    said = ['Did you mean "shop__look"', "must be a JSON object", "do not satisfy", "Error: did look bad"]
    assert all(words in result for words, result in zip(said, results(model.calls[1]), strict=True))
    assert model.calls[1].messages[1].tool_calls[1].arguments == "{}"
    assert (ending(run).output, shop.calls) == ("sorry", ["look bad"])


async def test_a_call_in_a_reply_that_was_cut_off_does_not_run(model):
    shop = FakeShop("never")
    model.on("HELP", ["I will pay", Reply("length", USAGE, tool_calls=calling(PAY).tool_calls)])
    assert (ending(await model.play(AGENT, tools=shop)).ending, shop.calls) == ("cut", [])


async def test_a_long_result_is_cut_for_the_model_alone(model, shop):
    model.on("HELP", calling(("shop__look", {"order": "é" * 40_000})), "done")
    run = await model.play(AGENT, tools=shop)
    assert len(results(model.calls[1])[0].encode()) < 66_000
    assert "cut at 64 KB" in results(model.calls[1])[0]
    assert len(data(run, "tool_result")[0]["output"]) > 40_000


@pytest.mark.parametrize(
    ("budget", "ceiling"), [({"maxToolCalls": 1}, "maxToolCalls"), ({"maxLlmCalls": 2}, "maxLlmCalls")]
)
async def test_ceilings_bound_the_turns(model, shop, budget, ceiling):
    model.on("HELP", calling(LOOK))
    assert (ending(await model.play(AGENT, tools=shop, budget=budget)).ceiling, len(model.calls)) == (ceiling, 2)


async def test_runs_of_code_count_as_tool_calls(model):
    steps = "exit: b\nsteps: [{ id: a, type: code, code: '1' }, { id: b, type: code, code: '2' }]"
    assert ending(await model.play(steps, budget={"maxToolCalls": 1})).ceiling == "maxToolCalls"


@pytest.mark.parametrize(
    ("answer", "effects", "told"),
    [
        ({}, ["pay A 5"], "did pay A 5"),
        ({"arguments": {"order": "B"}}, ["pay B"], 'changed the arguments to {"order":"B"}'),
        ({"text": "paid in cash"}, [], "paid in cash"),
        ({"reject": True, "reason": "Too much"}, [], "not run. Their reason: Too much"),
    ],
)
async def test_a_call_with_effects_waits_for_a_person_and_a_replay_repeats_the_outcome(
    model, shop, answer, effects, told
):
    model.on("HELP", calling(LOOK, PAY, LOOK), "done")
    run = await model.play(AGENT, tools=shop)
    assert (run.state.pause.reason, run.state.requests[0].reason, shop.calls) == ("input", "confirm", ["look A"])
    with pytest.raises(RefusedError, match="waiting for a person"):
        run.resume()
    await answered(run, **answer)
    assert told in results(model.calls[1])[1]
    replay = await finished(run.replay())
    assert (ending(replay).output, len(model.calls), shop.calls) == ("done", 2, ["look A", *effects, "look A"])
    assert [each["reused"] for each in data(replay, "tool_result")] == [True] * 3


@pytest.mark.parametrize(
    "answer", [{"arguments": {"order": 1}}, {"text": "x", "reject": True}, {"run_again": True}, {"reason": "x"}]
)
async def test_an_answer_that_does_not_fit_changes_nothing(model, shop, answer):
    model.on("HELP", calling(PAY))
    before = len((run := await model.play(AGENT, tools=shop)).log)
    with pytest.raises(RefusedError):
        run.answer("request_1", **answer)
    assert len(run.log) == before


@pytest.mark.parametrize(("kind", "asking"), [("normal", [1, 2]), ("sequential", [1])])
async def test_siblings_finish_unless_they_come_later(model, shop, kind, asking):
    model.on("did pay", "paid")
    model.on("N: 3", "free")
    model.on("HELP", calling(PAY))
    steps = f"exit: b\nsteps: [{{ id: a, type: {kind}, nodes: 3, concurrency: 1, tools: shop.pay, fields: [$N ], systemPrompt: HELP }}, {{ id: b }}]"
    run = await model.play(steps, tools=shop)
    assert [request.node_number for request in run.state.requests] == asking
    assert len(data(run, "node_complete")) == len(asking) - 1
    await answered(run)
    assert run.state.pause.reason == "input"
    assert (ending(await answered(run)).status, shop.calls) == ("completed", ["pay A 5"] * 2)


async def test_wherever_the_log_is_cut_no_effect_happens_twice(model):
    model.on("did pay", "done")
    model.on("HELP", calling(LOOK, PAY))
    whole = await model.play(AGENT, tools=FakeShop("never"))
    for length in range(1, len(whole.log)):
        shop, log = FakeShop("never"), whole.log[:length]
        run = await finished(Run(log, model.catalog, tools=shop))
        seen = {event.type for event in log if getattr(event.data, "tool", "") == "shop.pay"}
        assert shop.calls.count("pay A 5") == (not seen)
        assert [request.reason for request in run.state.requests] == ["outcome_unknown"] * (seen == {"tool_call"})


async def test_a_tool_starts_only_once_its_call_is_stored(model):
    class Watching(FakeShop):
        async def call(self, tool, arguments):
            self.stored = run.log[-1].type
            return await super().call(tool, arguments)

    run = model.start(PAYING, tools=(shop := Watching("never")), inputs={"cents": "5"})
    await run.finish()
    assert shop.stored == "tool_call"


async def test_a_lost_connection_is_an_error_only_for_a_read_only_tool(model):
    shop = FakeShop("never")
    model.on("HELP", calling(("shop__look", {"order": "lost"}), ("shop__pay", {"order": "lost"})), "done")
    run = await model.play(AGENT, tools=shop)
    with pytest.raises(RefusedError, match="may already have had its effect"):
        run.answer("request_1")
    await answered(run, run_again=True)
    assert (run.state.requests[0].reason, shop.calls) == ("outcome_unknown", ["look lost", "pay lost", "pay lost"])
    await answered(run, reject=True)
    assert ["connection was lost" in each for each in results(model.calls[1])] == [True, False]


async def test_an_unknown_outcome_is_never_forgotten(model):
    shop, lost = FakeShop("never"), ("shop__pay", {"order": "lost"})
    model.on("HELP", calling(lost))
    run = await model.play(AGENT, tools=shop)
    (fork := run.fork(seq_of(run, "a"))).resume()
    assert "may have had its effect" in (await fork.finish()).requests[0].message
    shop.is_down = True
    assert (await answered(run, run_again=True)).state.requests[0].reason == "outcome_unknown"
    shop.is_down = False
    assert "repeats a call" in (await answered(run, reject=True)).state.requests[0].message
    assert shop.calls == ["pay lost"]


async def test_a_fork_reuses_each_result_once_and_asks_about_a_new_effect(model):
    shop = FakeShop("never")
    model.on("HELP", calling(PAY), "one", calling(PAY, PAY, LOOK), "two", calling(PAY, PAY), "three")
    parent = await model.play(AGENT, tools=shop)
    (fork := parent.fork(seq_of(parent, "a"))).resume()
    await fork.finish()
    assert ([each.reason for each in fork.state.requests], shop.calls) == (["new_in_fork"], ["pay A 5"])
    await answered(fork)
    (second := fork.fork(seq_of(fork, "a"))).resume()
    assert (ending(await finished(second)).output, shop.calls) == ("three", ["pay A 5", "pay A 5", "look A"])


async def test_a_live_replay_runs_only_new_calls_that_are_read_only(model):
    shop = FakeShop("never")
    model.on("HELP", calling(PAY), "one")
    model.on("AGAIN", calling(PAY, PAY, LOOK), "two")
    parent = await model.play(AGENT, tools=shop)
    replay = await finished(parent.replay(program(AGENT.replace("HELP", "AGAIN")), live=True))
    assert (ending(replay).output, shop.calls) == ("two", ["pay A 5", "look A"])
    assert "a replay cannot wait" in results(model.calls[-1])[1]


async def test_a_fork_tries_again_a_call_that_never_reached_its_server(model, shop):
    model.on("HELP", calling(LOOK), "one", calling(LOOK), "two")
    shop.is_down = True
    parent = await model.play(AGENT, tools=shop)
    shop.is_down = False
    assert (ending(await finished(parent.replay())).output, shop.calls) == ("one", [])
    (fork := parent.fork(seq_of(parent, "a"))).resume()
    await fork.finish()
    assert shop.calls == ["look A"]


async def test_a_breakpoint_stops_at_each_call_and_does_not_stand_in_for_a_confirmation(model, shop):
    model.on("HELP", calling(LOOK, PAY), "done")
    run = await model.play(AGENT, tools=shop, breakpoints=[{"stepId": "a", "tools": True}])
    assert ([each.reason for each in run.state.requests], shop.calls) == (["breakpoint", "confirm"], [])
    assert (ending(await answered(await answered(run))).output, shop.calls) == ("done", ["look A", "pay A 5"])


async def test_a_tool_step_reads_its_fields_by_the_schema(model):
    shop = FakeShop("never")
    run = await model.play(PAYING, tools=shop, inputs={"cents": "5"})
    assert (ending(run).output, run.state.spend.calls, model.calls) == ("did pay hello 5", 0, [])
    assert data(run, "tool_call")[0]["arguments"] == {"order": "hello", "cents": 5}
    assert ending(await finished(run.replay())).output == "did pay hello 5"
    changed = await finished(run.replay(program(PAYING.replace("input.context", "input.other"))))
    assert (ending(changed).divergence.step_id, shop.calls) == ("a", ["pay hello 5"])
    assert "must hold JSON" in ending(await model.play(PAYING, tools=shop, inputs={"cents": "five"})).error
    assert "dry run" in ending(await model.play(PAYING, tools=shop, dryRun=True)).output
    assert shop.calls == ["pay hello 5"]


async def test_a_group_that_runs_again_does_not_repeat_a_members_effect(model):
    shop = FakeShop("never")
    model.on("JUDGE", "no", "yes")
    pay = "{ id: pay, type: tool, tool: shop.pay, fields: [{ name: order, type: text, from: input.context }] }"
    group = f"exit: judge\nsteps: [{{ id: g, type: group, steps: [{pay}, {{ id: judge, systemPrompt: JUDGE, if: 'yes' }}] }}]"
    (run := await model.play(group, tools=shop, pauseOnTrouble=True)).resume()
    assert (ending(await finished(run)).output, shop.calls) == ("yes", ["pay hello"])
    assert ending(await finished(run.replay())).output == "yes"


async def test_a_step_that_runs_again_after_trouble_repeats_an_effect_only_with_a_persons_word(model):
    shop, other = FakeShop(confirm="never"), ("shop__pay", {"order": "B"})
    model.on("HELP", calling(PAY), REFUSED, REFUSED, calling(LOOK, other, PAY), "done")
    run = await model.play(AGENT, tools=shop, pauseOnTrouble=True)
    for _ in range(2):
        run.resume()
        await run.finish()
    [request] = run.state.requests
    assert (request.reason, "same call before" in request.message) == ("confirm", True)
    assert (ending(await answered(run, text="paid")).output, shop.calls) == ("done", ["pay A 5", "look A", "pay B"])
    assert ending(await finished(run.replay())).output == "done"


async def test_an_unknown_tool_fails_the_run_before_any_call(model, shop):
    assert "no docs.*" in ending(await model.play(AGENT.replace("shop", "docs"), tools=shop)).error
    assert model.calls == []


async def test_structured_output_is_asked_for_in_words_while_tools_are_on_offer(model, shop):
    model.on("HELP", calling(LOOK), "a teapot", '{"item": "teapot"}')
    run = await model.play(AGENT.replace("maxRounds: 2", "output: { schema: { required: [item] } }"), tools=shop)
    assert [(bool(call.tools), "JSON Schema" in call.prompt) for call in model.calls] == [
        (True, True),
        (True, True),
        (False, True),
    ]
    assert ending(run).output == '{"item":"teapot"}'
