"""What the readers of a log make of tool calls."""

import asyncio
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.providers import ProviderError
from runtime.traces.calls import calls_of
from runtime.traces.comparison import compare
from runtime.traces.cost import run_cost
from runtime.traces.run_trace.as_log import log_of
from runtime.traces.run_trace.reading import read_run_trace
from runtime.traces.run_trace.writing import RunMetadata, run_trace
from runtime.traces.training import call_examples
from tests.support.chat import hear
from tests.support.engine import BUSY, FakeProvider, FakeShop, calling

AGENT = "{ id: a, timeline: circle, tools: [shop.*], systemPrompt: HELP }"
FILES = (
    "{ id: a, timeline: circle, files: { as: R, maxRounds: 4, requestMatch: { type: object } }, systemPrompt: HELP }"
)
STEP = "{ id: t, timeline: circle, type: tool, tool: shop.look, fields: [{ name: order, type: text, from: input.o }] }"
LAST = "{ id: z, systemPrompt: Z }"
LOOK = calling(("shop__look", {"order": "SECRET"}))
WRITE = json.dumps({"write": {"path": "SECRET", "content": "SECRET"}})


async def play(steps, *replies, exit="a", order="SECRET", mode="reasoning", **choices):
    model = FakeProvider()
    model.on("HELP", *replies)
    source = f"exit: {exit}\ntrace: {{ mode: {mode} }}\nsteps: [{', '.join(steps)}]"
    return await model.play(source, tools=FakeShop(), inputs={"o": order}, **choices)


async def test_each_turn_is_a_call_even_while_the_run_waits():
    run = await play([STEP, AGENT], LOOK, calling(("shop__pay", {"order": "A"})))
    rows, [tool] = run_cost(run.log, "step")
    assert ([row.calls for row in rows], run.state.spend.calls) == ([0, 2], 2)
    assert (tool.tool, tool.calls, tool.errors) == ("shop.look", 2, 0)


async def test_training_data_holds_the_conversation():
    [example] = call_examples((await play([STEP, AGENT], LOOK, "done")).log, "id")
    _, asked, result, answer = example["messages"]
    function = {"name": "shop__look", "arguments": '{"order": "SECRET"}'}
    assert asked["tool_calls"] == [{"id": "same", "type": "function", "function": function}]
    assert result == {"role": "tool", "content": "did look SECRET", "tool_call_id": "same"}
    assert (answer["content"], example["tools"][0]["function"]["name"]) == ("done", "shop__look")

    [example] = call_examples((await play([FILES], WRITE, "done")).log, "id")
    assert (WRITE in example["messages"][-2]["content"], "tools" in example) == (True, False)


async def test_a_comparison_names_what_differs_in_the_tool_calls():
    first = await play([AGENT], LOOK, "done")
    others = [(LOOK,), (calling(("shop__look", {"order": "B"})),), (LOOK, LOOK)]
    logs = [(await play([AGENT], *replies, "done")).log for replies in others]
    found = [compare(log, first.log).steps[0].nodes[0].differences for log in logs]
    assert found == [[], ["arguments", "results"], ["tools"]]


@pytest.mark.parametrize(("step", "reply", "kind"), [(AGENT, LOOK, "mcp_tool"), (FILES, WRITE, "code")])
async def test_a_run_trace_has_each_tool_call_and_reads_back(step, reply, kind):
    run = await play([STEP, step], reply, "done")
    metadata = RunMetadata(trigger="cli", user=None, started_at=run.log[0].time, eur_per_usd=Decimal(1))
    written = run_trace(run.log, metadata)
    assert [(each["kind"], each["attempts"]) for each in written["activities"]] == [
        ("mcp_tool", 1),
        ("llm", 1),
        (kind, 1),
    ]
    trace = read_run_trace(json.loads(json.dumps(written)))
    outputs = [call.output for call in calls_of(log_of(trace, "id"))]
    assert (trace.answer, len(outputs), outputs[0]) == ("done", 3, "did look SECRET")


@settings(max_examples=40)
@given(st.data(), st.booleans(), st.sampled_from(["reasoning", "inline", "off"]), st.sampled_from("az"))
def test_a_chat_client_hears_only_the_last_turn(data, uses_functions, mode, exit):
    call = ["SECRET", LOOK] if uses_functions else [WRITE[:20], WRITE[20:]]
    earlier = data.draw(st.lists(st.sampled_from([call, ["SECRET", BUSY]]), max_size=2))
    last = data.draw(st.sampled_from([["do", "ne"], ProviderError("no SECRET")]))
    steps = [STEP, AGENT if uses_functions else FILES, *[LAST] * (exit == "z")]
    log = asyncio.run(play(steps, *earlier, last, exit=exit, mode=mode)).log
    streamed, whole = hear(log), hear(log, streamed=False)
    assert "SECRET" not in repr(streamed)
    assert (streamed.content, streamed.reasoning, streamed.outcome) == (whole.content, whole.reasoning, whole.outcome)
    if isinstance(last, list) and (exit == "a" or mode != "off"):
        assert sum("done" in delta.content + delta.reasoning for delta in streamed.deltas) == 1


@pytest.mark.parametrize(
    ("choices", "code"), [({"order": "bad"}, "failed"), ({"budget": {"maxHops": 1}}, "ceiling")], ids=str
)
async def test_a_tool_steps_result_is_in_no_error_or_best_output(choices, code):
    run = await play([STEP, LAST], "", exit="z", **choices)
    heard = hear(run.log)
    assert "did look" in run.log[-1].to_json()
    assert (heard.outcome.code, "did look" in repr(heard)) == (code, False)
