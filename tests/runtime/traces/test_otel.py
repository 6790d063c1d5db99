"""A log as OpenTelemetry spans."""

import json

import pytest

from runtime.providers import ProviderError
from runtime.traces.otel import content
from runtime.traces.otel.otlp import encode
from runtime.traces.otel.spans import trace_of
from tests.support.engine import BUSY, USAGE, FakeProvider, FakeShop, calling, finished, seq_of

AGENT = "{ id: a, tools: [shop.*], systemPrompt: HELP SECRET }"
GATED = "{ id: b, type: sequential, nodes: 2, fields: [$N ], systemPrompt: DRAFT, if: { equals: draft2 } }"
TOKENS = "gen_ai.usage.input_tokens"


async def play(*steps, replies=("done",), **choices):
    model = FakeProvider()
    model.on("HELP", *replies)
    return await model.play(f"exit: b\nsteps: [{', '.join(steps)}]", tools=FakeShop(), **choices)


def outline(trace):
    return [(span.parent and span.parent.name, span.name) for span in trace.spans]


def values(trace, key):
    return [span.attributes[key] for span in trace.spans if key in span.attributes]


async def test_each_step_turn_and_tool_call_is_a_span():
    run = await play(AGENT, GATED, replies=[BUSY, calling(("shop__look", {"order": "A"})), "done"])
    trace, root = trace_of(run.log, user="ann"), "invoke_workflow local/ladder"
    assert outline(trace) == [
        (None, root),
        (root, "step a"),
        ("step a", "chat cheap"),
        ("step a", "execute_tool shop.look"),
        ("step a", "chat cheap"),
        (root, "step b"),
        *[("step b", "chat cheap")] * 2,
    ]
    assert (values(trace, "ladder.attempts"), values(trace, "ladder.step.survivors")) == ([2, 1, 1, 1], [1, 1])
    assert values(trace, "gen_ai.response.finish_reasons")[:2] == [["tool_calls"], ["stop"]]
    assert sum(values(trace, TOKENS)) == run.state.spend.usage.prompt_tokens
    total, *calls = values(trace, "ladder.cost_usd")
    assert total == float(run.state.spend.cost) == pytest.approx(sum(calls))
    assert (values(trace, "user.id"), values(trace, "ladder.run.status")) == (["ann"], ["completed"])
    assert not any(span.error for span in trace.spans)
    assert len({span.id for span in trace.spans}) == len(trace.spans)
    assert encode(trace, {}) == encode(trace_of(run.log, user="ann"), {})


async def test_groups_and_child_instances_nest():
    group = "{ id: g, type: group, steps: [{ id: x, systemPrompt: X }, { id: y, systemPrompt: Y }] }"
    recursing = "{ id: r, systemPrompt: R, recursion: { maxDepth: 1 } }"
    handing_off = "{ id: b, systemPrompt: B, then: { jump: { ladderId: local/other } } }"
    others = {"local/other": "exit: z\nsteps: [{ id: z, systemPrompt: Z }]"}
    run = await play(group, recursing, handing_off, others=others)
    trace, own = trace_of(run.log), "invoke_workflow local/ladder"
    expected = {("step g", "step x"), ("step g", "step y"), ("step r", own), (own, "invoke_workflow local/other")}
    assert expected <= set(outline(trace))
    assert trace.spans[0].attributes["ladder.cost_usd"] == float(run.state.spend.cost)
    assert all(span.parent.start <= span.start <= span.end <= span.parent.end for span in trace.spans[1:])


async def test_inherited_and_reused_calls_carry_no_usage():
    run = await play(AGENT, GATED)
    fork = run.fork(seq_of(run, "b"))
    fork.resume()
    original, forked, replayed = [trace_of((await finished(each)).log) for each in (run, fork, run.replay())]
    assert (values(forked, TOKENS), values(forked, "ladder.inherited")) == ([USAGE.prompt_tokens] * 2, [True] * 2)
    assert forked.spans[0].attributes["ladder.cost_usd"] == float(fork.state.spend.cost)
    assert (values(replayed, TOKENS), values(replayed, "ladder.cost_usd")) == ([], [0])
    ids = [id for trace in (original, forked, replayed) for id in (trace.id, *(span.id for span in trace.spans))]
    assert len(ids) == len(set(ids))


async def test_no_text_of_the_run_is_sent_unless_it_is_captured():
    asked = calling(("shop__look", {"order": "SECRET"}), ("SECRET", {}))
    run = await play(AGENT, GATED, replies=[asked, ProviderError("I will not read SECRET.")])
    bare, full = trace_of(run.log), trace_of(run.log, content=True)
    assert b"SECRET" not in encode(bare, {})
    failed = ["invoke_workflow local/ladder", "step a", "execute_tool unknown", "chat cheap"]
    assert [span.name for span in bare.spans if span.error] == failed
    assert "I will not read SECRET." in full.spans[-1].error
    assert values(full, "gen_ai.tool.call.result")[0] == "did look SECRET"
    sent = json.loads(values(full, "gen_ai.input.messages")[-1])
    assert [message["parts"][0]["type"] for message in sent] == ["text", "tool_call", *["tool_call_response"] * 2]
    assert json.loads(values(full, "gen_ai.output.messages")[0])[0]["parts"][0]["name"] == "shop__look"


async def test_content_is_limited(monkeypatch):
    monkeypatch.setattr(content, "TEXT_CHARACTERS", 4)
    monkeypatch.setattr(content, "TRACE_BYTES", 300)
    trace = trace_of((await play(AGENT, GATED)).log, content=True)
    assert "hell… [1 more characters]" in values(trace, "gen_ai.input.messages")[0]
    assert {"ladder.content.omitted", "gen_ai.input.messages"} & trace.spans[-1].attributes.keys() == {
        "ladder.content.omitted"
    }
