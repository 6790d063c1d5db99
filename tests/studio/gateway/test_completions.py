import json
import socket

import openai
import pytest

from tests.support.provider import HANG_UP
from tests.support.studio import body_of, until

HELLO = [{"role": "user", "content": "hello"}]
LONE = "{ name: Lone, exit: z, steps: [{ id: z, systemPrompt: ANSWER }] }"
DRAFTS = """
name: Drafts
exit: z
steps:
  - { id: d, name: Draft, nodes: 2, timeline: circle, fields: [{ name: N, type: nodeInfo }], systemPrompt: DRAFT }
  - { id: z, systemPrompt: ANSWER }
"""
GATED = DRAFTS.replace("systemPrompt: DRAFT", "systemPrompt: DRAFT, if: { equals: never }")
TRACE = "## Draft\n\n### Node 1\n\ndraft\n\n### Node 2\n\ndraft\n\n"
USAGE = {"prompt_tokens": 30, "completion_tokens": 15, "total_tokens": 45, "cost_usd": 0.00006}


def joined(chunks, key="content"):
    return "".join(getattr(chunk.choices[0].delta, key, None) or "" for chunk in chunks if chunk.choices)


def kind(chunk):
    return getattr(chunk, "ladder", {}).get("type")


def read_until(stream, type):
    return next(chunk for chunk in stream if kind(chunk) == type)


def run_of(stream):
    return stream.response.headers["x-run-id"]


def test_a_non_streaming_response_is_a_run_in_the_studio(alice, ask):
    whole = ask(DRAFTS)
    choice = whole.choices[0]
    assert (choice.message.content, choice.message.reasoning_content, choice.finish_reason) == ("answer", TRACE, "stop")
    assert whole.usage.model_dump(exclude_none=True) == USAGE
    assert alice.read(whole.id).items() >= {"trigger": "api", "status": "completed", "ladder": whole.model}.items()


@pytest.mark.parametrize("include_usage", [False, True])
def test_a_stream_has_only_data_lines_in_openais_order(alice, provider, include_usage):
    provider.on("ANSWER", "one\u2028two")
    options = {"stream": True, "stream_options": {"include_usage": include_usage}}
    response = alice.post("/v1/chat/completions", json={"model": alice.save(DRAFTS), "messages": HELLO, **options})
    *lines, done = filter(None, response.text.splitlines())
    chunks = [json.loads(line.removeprefix("data: ")) for line in lines]
    assert done == "data: [DONE]"
    assert {chunk["id"] for chunk in chunks} == {response.headers["x-run-id"]}
    assert [chunk.get("usage") for chunk in chunks] == [None] * (len(chunks) - 1) + [USAGE]
    if include_usage:
        assert chunks.pop()["choices"] == []
    *earlier, last = chunks
    assert earlier[0]["choices"][0]["delta"]["role"] == "assistant"
    assert {chunk["choices"][0]["finish_reason"] for chunk in earlier} == {None}
    assert last["choices"][0]["finish_reason"] == "stop"


def test_the_sdks_own_accumulator_reads_a_stream(alice, client):
    with client.chat.completions.stream(model=alice.save(DRAFTS), messages=HELLO) as stream:
        message = stream.get_final_completion().choices[0].message
    assert (message.content, message.reasoning_content) == ("answer", TRACE)


def test_the_first_node_is_live_and_the_second_is_held(alice, provider, ask):
    provider.on("N: 1", ["dra", hold := provider.hold(), "ft"])
    stream, chunks = ask(DRAFTS, stream=True), []
    while not (joined(chunks, "reasoning_content").endswith("dra") and "node_complete" in map(kind, chunks)):
        chunks.append(next(stream))
    hold.release()
    assert joined([*chunks, *stream], "reasoning_content") == TRACE


def test_a_ceiling_gives_the_best_output_so_far(ask):
    budget = {"extra_body": {"budget": {"maxHops": 1}}}
    whole = ask(DRAFTS, **budget)
    assert (whole.choices[0].message.content, whole.choices[0].finish_reason) == ("draft", "length")
    assert whole.ladder == {"ceiling": "maxHops"}
    stream = ask(DRAFTS, stream=True, **budget)
    assert read_until(stream, "error").ladder["data"]["ceiling_exceeded"] is True
    rest = list(stream)
    assert (joined(rest), rest[-1].choices[0].finish_reason) == ("draft", "length")


@pytest.mark.parametrize(
    ("source", "extra", "status", "words"),
    [
        (GATED, {}, 422, r"Step .*d.* aborted.*never"),
        (DRAFTS, {"budget": {"maxSpend": 0}}, 422, "maxSpend"),
        (LONE.replace("ANSWER", "BROKEN"), {}, 502, "Scripted 401"),
    ],
    ids=["gate", "ceiling", "failure"],
)
def test_a_run_with_no_answer_is_an_error_and_is_not_repeated(alice, provider, ask, source, extra, status, words):
    provider.on("BROKEN", 401)
    with pytest.raises(openai.APIStatusError, match=words) as raised:
        ask(source, extra_body=extra)
    assert raised.value.status_code == status
    ladder = alice.read(raised.value.response.headers["x-run-id"])["ladder"]
    assert len(body_of(alice.get("/api/runs", params={"ladder": ladder}))["runs"]) == 1
    with pytest.raises(openai.APIError, match=words):
        list(ask(source, extra_body=extra, stream=True))


def test_a_retry_after_content_ends_the_stream_and_the_run(alice, provider, ask):
    provider.on("ANSWER", ["par", hold := provider.hold(), HANG_UP], [provider.hold()])
    stream = ask(LONE, stream=True)
    assert read_until(stream, "token").choices[0].delta.content == "par"
    hold.release()
    with pytest.raises(openai.APIError, match="Discard"):
        list(stream)
    assert alice.settle(run_of(stream))["status"] == "aborted"


def test_a_paused_stream_is_kept_alive_and_goes_on(alice):
    body = {"model": alice.save(DRAFTS), "messages": HELLO, "stream": True, "breakpoints": [{"stepId": "z"}]}
    with alice.stream("POST", "/v1/chat/completions", json=body) as response:
        lines = response.iter_lines()
        next(line for line in lines if '"step_paused"' in line)
        next(line for line in lines if line.startswith(":"))
        alice.act(response.headers["x-run-id"], "resume")
        assert '"content":"answer"' in "".join(lines)


def test_disconnecting_from_a_non_streaming_request_aborts(alice, studio, provider):
    provider.on("ANSWER", [hold := provider.hold()])
    body = json.dumps({"model": (ladder := alice.save(LONE)), "messages": HELLO})
    head = f"Host: localhost\r\nAuthorization: Bearer {alice.key}\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", studio.port)) as connection:
        connection.sendall(f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        hold.wait_until_reached()
    [run] = body_of(alice.get("/api/runs", params={"ladder": ladder}))["runs"]
    assert alice.settle(run["id"])["status"] == "aborted"


def test_disconnecting_from_a_stream_aborts_unless_the_run_has_breakpoints(alice, provider, ask):
    provider.on("DRAFT", ["dra", hold := provider.hold()])
    debugged, plain = (
        ask(DRAFTS, stream=True, extra_body={"breakpoints": points}) for points in ([{"stepId": "z"}], [])
    )
    debugged.close()
    plain.close()
    assert alice.settle(run_of(plain))["status"] == "aborted"
    hold.release()
    assert alice.settle(run_of(debugged))["status"] == "paused"


def test_a_revoked_key_loses_its_stream(alice, client):
    key = body_of(alice.post("/api/keys", json={}))
    create = client.with_options(api_key=key["key"]).chat.completions.create
    stream = create(model=alice.save(LONE), messages=HELLO, stream=True, extra_body={"stepping": True})
    read_until(stream, "step_paused")
    alice.delete(f"/api/keys/{key['id']}")
    with pytest.raises(openai.APIError, match="revoked"):
        list(stream)


def test_deleting_a_paused_run_ends_its_stream(alice, ask):
    stream = ask(LONE, stream=True, extra_body={"stepping": True})
    read_until(stream, "step_paused")
    alice.delete(f"/api/runs/{run_of(stream)}")
    with pytest.raises(openai.APIError, match="deleted"):
        list(stream)


def test_a_reader_that_stalls_holds_up_nothing_and_misses_nothing(alice, provider, ask):
    provider.on("DRAFT", [text := "word " * 2000] * 100)
    stream = ask(DRAFTS, stream=True, max_tokens=1_000_000)
    until(lambda: alice.read(run_of(stream))["status"] == "completed")
    assert joined(stream, "reasoning_content") == TRACE.replace("draft", text * 100)
