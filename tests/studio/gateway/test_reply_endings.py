"""Each way in which a provider's reply can end, as an OpenAI client sees it."""

import uuid

import openai
import pytest

from tests.studio.gateway.test_completions import DRAFTS, HELLO, LONE, TRACE, joined, kind
from tests.support.provider import Answer, chunk, ending

HIDDEN = """
name: Hidden
exit: z
steps:
  - { id: h, nodes: 2, fields: [{ name: N, type: nodeInfo }], systemPrompt: HUSH }
  - { id: z, systemPrompt: ANSWER }
"""
both_forms = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def read(response):
    """The content, the trace and the finish reason."""
    if isinstance(response, openai.Stream):
        chunks = list(response)
        return joined(chunks), joined(chunks, "reasoning_content"), chunks[-1].choices[0].finish_reason
    [choice] = response.choices
    return choice.message.content, getattr(choice.message, "reasoning_content", ""), choice.finish_reason


@both_forms
@pytest.mark.parametrize(("step", "content", "reason"), [("ANSWER", "draft", "length"), ("DRAFT", "answer", "stop")])
def test_only_a_cut_answer_ends_with_length(provider, ask, stream, step, content, reason):
    provider.on(step, ["draft", ending("length")])
    assert read(ask(DRAFTS, stream=stream)) == (content, TRACE, reason)


@both_forms
def test_reasoning_before_a_lone_closing_tag_is_dropped_unless_it_was_sent(provider, ask, stream):
    provider.on("ANSWER", reply := "Two and two.\n</think>\n\n4")
    assert read(ask(LONE, stream=stream)) == (reply if stream else "4", "", "stop")


@both_forms
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ([chunk(refusal="Not that."), ending()], "refused to answer.*Not that"),
        (["half", ending("content_filter")], "content filter"),
        ([chunk(reasoning_content="Hm"), ending("length")], "maxTokens"),
    ],
    ids=["refusal", "filter", "only reasoning"],
)
def test_an_unusable_answer_is_an_error_that_says_why(provider, ask, stream, reply, words):
    provider.on("ANSWER", reply)
    with pytest.raises(openai.APIError, match=words) as raised:
        read(ask(LONE, stream=stream))
    assert (raised.value.code, len(provider.prompts)) == ("failed", 1)


@both_forms
@pytest.mark.parametrize("status", [429, 503])
def test_a_retry_that_follows_no_token_leaves_no_mark(provider, ask, stream, status):
    error = Answer(status, {"error": {"message": "Busy"}}, {"retry-after-ms": "10"})
    provider.on("DRAFT", error, "draft")
    provider.on("ANSWER", error, "answer")
    assert read(ask(DRAFTS, stream=stream)) == ("answer", TRACE, "stop")
    assert len(provider.prompts) == 5


@both_forms
@pytest.mark.parametrize(("source", "trace"), [(DRAFTS, TRACE), (LONE, "")], ids=["trace", "answer"])
def test_a_dropped_parameter_leaves_no_mark(alice, provider, client, stream, source, trace):
    error = {"message": "Unsupported parameter: 'temperature' is not supported.", "param": "temperature"}
    provider.on("", Answer(400, {"error": error}), lambda prompt: prompt.split()[-1].lower())
    create = client.with_options(base_url=f"{alice.url}/v1/{alice.save(source)}").chat.completions.create
    model = uuid.uuid4().hex  # The studio remembers what a model refused.
    assert read(create(model=model, messages=HELLO, temperature=0, stream=stream)) == ("answer", trace, "stop")
    assert ("temperature" in provider.bodies[0], "temperature" in provider.bodies[-1]) == (True, False)


@both_forms
@pytest.mark.parametrize("nodes", ["N: 1", "HUSH"], ids=["one node", "every node"])
@pytest.mark.parametrize(
    "reply",
    [
        [chunk(refusal="No hush."), ending()],
        ["hush", ending("refusal")],
        ["hush", ending("content_filter")],
        ["hush", ending("length")],
        "Hush.\n</think>\n\nhush",
    ],
    ids=["refusal", "refused output", "filter", "cut", "reasoning"],
)
def test_no_message_quotes_a_hidden_step(alice, provider, stream, nodes, reply):
    provider.on(nodes, reply)
    response = alice.post(
        "/v1/chat/completions", json={"model": alice.save(HIDDEN), "messages": HELLO, "stream": stream}
    )
    assert "hush" in alice.get(f"/api/runs/{response.headers['x-run-id']}/events").text
    assert "hush" not in response.text.lower()


def test_a_hidden_steps_refusal_is_still_reported(provider, ask):
    provider.on("N: 1", [chunk(refusal="No hush."), ending()])
    [warning] = (part.ladder["data"] for part in ask(HIDDEN, stream=True) if kind(part) == "error")
    assert warning["message"].startswith('1 of 2 calls of step "h" failed. The model refused to answer.')
