import asyncio
import json

import pytest

from runtime.events import LIFECYCLE, OutputEdit
from runtime.providers import ProviderError
from runtime.run import Run
from runtime.traces.chat import Completion
from tests.support.chat import hear
from tests.support.engine import BUSY, REFUSED, FakeProvider, finished

DRAFTS = """
exit: z
steps:
  - { id: d, nodes: 2, timeline: circle, fields: [$N ], systemPrompt: D,
      checkpoint: { heading: Drafting, nodeHeading: Draft } }
  - { id: hidden, nodes: 2, systemPrompt: HUSH }
  - { id: z, timeline: circle, systemPrompt: Z }
"""
TRACE = "## Drafting\n\n### Draft 1\n\nd1\n\n### Draft 2\n\nd2\n\n"
INLINE = "trace: { mode: inline }\n"
LONE = "exit: z\nsteps: [{ id: z, systemPrompt: Z }]\n"


@pytest.fixture
def model():
    return FakeProvider()


@pytest.mark.parametrize(
    ("mode", "content", "reasoning", "speakers"),
    [
        ("reasoning", "z", TRACE, {"d", "z"}),
        ("inline", f"<think>\n{TRACE}</think>\n\nz", "", {"d", "z"}),
        ("off", "z", "", {"z"}),
    ],
)
@pytest.mark.parametrize("streamed", [True, False])
async def test_the_mode_says_where_the_trace_goes(model, mode, content, reasoning, speakers, streamed):
    heard = hear((await model.play(f"{DRAFTS}trace: {{ mode: {mode} }}")).log, streamed=streamed)
    assert (heard.content, heard.reasoning) == (content, reasoning)
    assert {event["data"]["stepId"] for event in heard.events("token")} == speakers
    assert (heard.outcome.finish_reason, heard.outcome.usage.total_tokens) == ("stop", 75)


async def test_an_empty_trace_gets_no_tags(model):
    assert hear((await model.play(LONE + INLINE)).log).content == "z"


async def test_headings_count_loops_and_depth(model):
    first = "{ id: a, name: A, timeline: init, recursion: { maxDepth: 1 }, systemPrompt: A }"
    source = f"exit: z\nsteps: [{first}, {{ id: z, systemPrompt: Z }}]"
    text = hear((await model.play(source, maxLoops=2)).log).reasoning
    headings = [line for line in text.splitlines() if line.startswith("#")]
    assert headings == ["## A (loop 1)", "## A (depth 1)", "## A (loop 2)", "## A (depth 1)"]


async def test_a_failed_handoff_names_its_target_and_says_nothing_of_the_library(model):
    source = "exit: z\nsteps: [{ id: z, systemPrompt: Z, then: { jump: { ladderId: local/other } } }]"
    heard = hear((await model.play(source)).log)
    assert "local/other" in heard.outcome.message
    assert "library" not in str([heard.outcome, heard.events()])


async def test_a_handoffs_child_is_traced_and_answers_at_the_end(model):
    other = "exit: e\nsteps: [{ id: h, systemPrompt: HUSH }, { id: e, timeline: circle, systemPrompt: E }]"
    source = "exit: z\nsteps: [{ id: z, systemPrompt: Z, then: { jump: { ladderId: local/other } } }]"
    heard = hear((await model.play(source, others={"local/other": other})).log)
    assert (heard.reasoning, heard.live_content, heard.content) == ("## e (depth 1)\n\ne\n\n", "", "e")
    assert [event["data"]["output"] for event in heard.events("pipeline_complete")] == [None, "e"]
    assert "output" not in heard.events("handoff_complete")[0]["data"]


@pytest.mark.parametrize(
    ("steps", "live", "reasoning"),
    [
        ("{ id: z, $Z }", "z1", ""),
        ("{ id: z, $Z, then: abort }", "z1", ""),
        ("{ id: z, $Z, type: sequential, nodes: 2 }", "z2", "## z\n\n### Node 1\n\nz1\n\n"),
        ("{ id: z, $Z, if: { contains: z } }", "", "## z\n\nz1\n\n"),
        ("{ id: z, $Z, recursion: { maxDepth: 0 } }", "", "## z\n\nz1\n\n"),
        ("{ id: z, $Z }, { id: y, systemPrompt: Y }", "", "## z\n\nz1\n\n"),
        ("{ id: g, type: group, steps: [{ id: z, $Z }, { id: y, systemPrompt: Y }] }", "z1", ""),
        (
            "{ id: g, type: group, steps: [{ id: z, $Z }, "
            "{ id: y, systemPrompt: Y, if: { equals: y, else: { jump: { stepId: g } } } }] }",
            "",
            "## g / z\n\nz1\n\n",
        ),
    ],
)
async def test_the_answer_streams_only_when_it_is_sure_to_be_the_last(model, steps, live, reasoning):
    steps = steps.replace("$Z", "timeline: circle, fields: [$N ], systemPrompt: Z")
    run = await model.play(f"exit: z\nsteps: [{steps}]")
    heard = hear(run.log)
    assert (heard.live_content, heard.reasoning, heard.content) == (live, reasoning, run.state.ending.output)


async def test_only_the_last_loop_streams(model):
    model.on("Z", "first", "second")
    heard = hear((await model.play("exit: z\nsteps: [{ id: z, timeline: circle, systemPrompt: Z }]", maxLoops=2)).log)
    assert (heard.reasoning, heard.live_content) == ("## z (loop 1)\n\nfirst\n\n", "second")


async def test_inline_an_answer_in_a_group_follows_the_closing_tag(model):
    model.on("Y", ["a", "b", "c"])
    children = "{ id: z, timeline: circle, systemPrompt: Z }, { id: y, timeline: circle, systemPrompt: Y }"
    run = await model.play(f"{INLINE}exit: z\nsteps: [{{ id: g, type: group, steps: [{children}] }}]")
    assert hear(run.log).content == "<think>\n## g / y\n\nabc\n\n</think>\n\nz"


async def test_a_retry_of_the_answer_fails_a_stream_but_not_a_whole_response(model):
    model.on("Z", ["par", BUSY], "whole")
    log = (await model.play(LONE)).log
    assert (hear(log).content, hear(log).outcome.code) == ("par", "answer_changed")
    assert hear(log, streamed=False).content == "whole"


async def test_a_retry_before_any_of_the_answer_is_not_noticed(model):
    model.on("Z", BUSY, "whole")
    heard = hear((await model.play(LONE)).log)
    assert (heard.live_content, heard.outcome.finish_reason) == ("whole", "stop")


async def test_a_stream_that_joins_after_a_retry_gets_only_the_answer(model):
    model.on("Z", ["par", BUSY], ["who", "le"])
    log = (await model.play(LONE)).log
    broke_off = next(event.seq for event in log if event.type == "attempt_ended")
    for seq in range(broke_off, log[-1].seq + 1):
        completion = Completion(streamed=True, live_from=seq)
        assert "".join(completion.take(event).content for event in log) == "whole"
        assert completion.outcome.finish_reason == "stop"


async def test_an_error_that_quotes_a_hidden_output_is_not_passed_on(model):
    model.on("A", [output := "hush hush\nhush hush\nhush", ProviderError(f"Bad reply: {' '.join(output.split())}")])
    heard = hear((await model.play("exit: z\nsteps: [{ id: a, systemPrompt: A }, { id: z, systemPrompt: Z }]")).log)
    assert heard.outcome.code == "failed"
    assert "hush" not in repr(heard)


async def test_a_stream_fails_when_an_earlier_node_turns_out_to_be_the_answer(model):
    model.on("Z", "one", ["tw", REFUSED])
    log = (await model.play("exit: z\nsteps: [{ id: z, type: sequential, nodes: 2, systemPrompt: Z }]")).log
    assert hear(log).outcome.code == "answer_changed"
    assert hear(log, streamed=False).content == "one"


@pytest.mark.parametrize(("edited", "content"), [("part and the rest", "part and the rest"), ("other", None)])
async def test_an_answer_mended_by_hand_is_sent_only_if_it_goes_on_from_the_stream(model, edited, content):
    model.on("Z", ["part", REFUSED])
    run = await model.play(LONE, pauseOnTrouble=True)
    run.edit(OutputEdit(step_id="z", node_number=1, output=edited))
    run.resume()
    heard = hear((await finished(run)).log)
    assert heard.content == content if content else heard.outcome.code == "answer_changed"


async def test_a_ceiling_after_part_of_the_answer_is_a_failure(model):
    model.on("Z", ["par", BUSY])
    source = "exit: z\nsteps: [{ id: a, systemPrompt: A }, { id: z, systemPrompt: Z }]"
    log = (await model.play(source, model="dear", budget={"maxSpend": "0.105"})).log
    assert hear(log).outcome.code == "answer_changed"
    whole = hear(log, streamed=False)
    assert (whole.content, whole.outcome.finish_reason, whole.outcome.ceiling) == ("a", "length", "maxSpend")


async def test_a_crash_shows_as_a_retry(model):
    model.on("N: 1", ["lost", asyncio.Event()], "again")
    run = model.start(DRAFTS)
    events = run.events()
    async for event in events:
        if event.type == "token" and event.data.text == "lost":
            break
    await events.aclose()
    recovered = await finished(Run(run.log[: event.seq], model.catalog))
    assert "### Draft 1\n\nlost\n[retry: attempt 2]\nagain\n\n### Draft 2\n\n" in hear(recovered.log).reasoning


async def test_an_abort_marks_the_nodes_that_it_cut(model):
    model.on("N: 1", ["half", asyncio.Event()])
    run = model.start(DRAFTS)
    async for event in run.events():
        if event.type == "node_complete":
            run.abort()
    heard = hear(run.log)
    assert heard.reasoning == TRACE.replace("d1", "half\n[cut short]")
    assert heard.outcome.code == "aborted"


async def test_events_quote_nothing_that_is_hidden(model):
    model.on("PLAN", json.dumps({"systemPrompt": "HUSH", "hush": 1}))
    model.on("FACT", '"hush hush hush hush"')
    model.on("ECHO", lambda prompt: ProviderError(f"It said: bad request {prompt}"))
    source = """
    exit: z
    slates:
      - { title: M, folders: [{ name: f, tokenLimit: 2, evictionPolicy: reject, files: [{ name: a, init: hush }] }] }
    steps:
      - { id: plan, systemPrompt: PLAN }
      - { id: made, dynamic: true, onInvalid: continue }
      - id: fact
        systemPrompt: FACT
        slateWrite: { to: { slate: M, folder: f }, match: { type: string } }
        then: { jump: { stepId: counted, passFields: [{ to: F, from: output }] } }
      - { id: counted, nodes: "{{fact.output}}", fields: [{ name: F, type: text, from: input.f }] }
      - { id: z, fields: [{ name: F, type: ingest, from: { stepId: fact } }], systemPrompt: ECHO }
    """
    run = await model.play(source, inputs={"f": "hush"})
    heard = hear(run.log)
    shown = [event.seq for event in run.log if event.type in {*LIFECYCLE, "node_complete"}]
    assert [event["seq"] for event in heard.events()] == shown
    assert [event["data"]["code"] for event in heard.events("error")] == ["dynamic", "slate", "failed"]
    assert "hush" not in repr(heard).lower()


async def test_a_gate_that_a_model_wrote_is_not_named(model):
    model.on("PLAN", json.dumps({"systemPrompt": "DO", "if": {"equals": "hush"}}))
    steps = "{ id: plan, systemPrompt: PLAN }, { id: made, dynamic: true }, { id: z, systemPrompt: Z }"
    run = await model.play(f"exit: z\nsteps: [{steps}]")
    heard = hear(run.log)
    assert "hush" in run.state.ending.error
    assert heard.outcome.message.startswith('Step "made" aborted the run.')
    assert "hush" not in repr(heard)
