"""Replies as real servers send them."""

from decimal import Decimal

import pytest

from runtime.providers import Call, Message, Reply, Usage
from tests.support.listener import Heard
from tests.support.provider import DONE, HANG_UP, USAGE, Answer, chunk, ending, event

RAW = 'data: {"choices":[{"delta":{"content":"%s"}}]}\n\n'
OK = {
    "no choices": event({"choices": []}) + event({"choices": None}) + event({}) + chunk("ok") + ending(),
    "no delta": event({"choices": [{"index": 0}]}) + event({"choices": [{"delta": None}]}) + chunk("ok") + ending(),
    "null content": chunk(None, role="assistant") + chunk("ok") + ending(),
    "odd shapes": event([1]) + event({"choices": [7], "usage": "x"}) + chunk(3, reasoning={}) + chunk("ok") + DONE,
    "comments and pings": b": keep-alive\n\nevent: ping\ndata: ping\n\n" + chunk("ok") + b": again\n\n" + ending(),
    "no [DONE]": chunk("ok", "stop"),
    "no finish reason": chunk("ok") + DONE,
    "no blank line at the end": chunk("ok", "stop").rstrip(),
    "Windows line ends": (chunk("ok") + ending()).replace(b"\n", b"\r\n"),
    "a byte at a time": [bytes([byte]) for byte in chunk("ok") + ending()],
    "hang-up after the end": [chunk("ok", "stop"), HANG_UP],
    "a whole completion": Answer(200, {"choices": [{"message": {"content": "ok"}}], "usage": USAGE}),
}


@pytest.mark.parametrize("name", OK)
async def test_the_text_comes_through(ask, name):
    heard = await ask(OK[name])
    assert (heard.output, heard.thinking, heard.reply.finish_reason) == ("ok", "", "stop")


async def test_pieces_arrive_as_they_are_sent(ask):
    heard = await ask(["one ", "two"])
    assert heard.pieces == [("output", "one "), ("output", "two")]
    assert heard.reply == Reply("stop", Usage.of(10, 5))


@pytest.mark.parametrize(
    "stream",
    [
        chunk(reasoning="hm") + chunk("ok") + DONE,
        chunk(reasoning_content="hm") + chunk("ok") + DONE,
        chunk(reasoning="hm", reasoning_content="hm") + chunk("ok") + DONE,
        chunk([{"thinking": [{"type": "text", "text": "hm"}]}, {"type": "text", "text": "ok"}]) + DONE,
        ["\n<thi", "nk>h", "m</th", "ink>\n", "\nok"],
    ],
)
async def test_thinking_stays_out_of_the_output(ask, stream):
    heard = await ask(stream)
    assert (heard.thinking, heard.output) == ("hm", "ok")


async def test_unicode_line_separators_are_text(ask):
    assert (await ask((RAW % "a\u2028b\u2029c\x85d").encode() + DONE)).output == "a\u2028b\u2029c\x85d"


async def test_a_character_may_be_split_between_packets(ask):
    stream = (RAW % "雨").encode() + DONE
    middle = stream.index("雨".encode()) + 1
    assert (await ask([stream[:middle], stream[middle:]])).output == "雨"


async def test_surrogates_are_rejoined_and_what_databases_refuse_is_replaced(ask):
    heard = await ask(["a\ud83d", "\ude00", "\udc00b\0", "\ud83d"])
    assert heard.output == "a😀\ufffdb\ufffd\ufffd"


@pytest.mark.parametrize("reason", ["length", "content_filter"])
async def test_an_early_finish_keeps_its_text(ask, reason):
    heard = await ask(chunk("so far") + ending(reason))
    assert (heard.output, heard.reply.finish_reason) == ("so far", reason)


@pytest.mark.parametrize(
    ("chunks", "usage"),
    [
        ([{"usage": {"prompt_tokens": 10, "completion_tokens": n}} for n in (1, 2, 3)], Usage.of(10, 3)),
        ([{"usage": USAGE}, {"usage": None}], Usage.of(10, 5)),
        ([{"x_groq": {"id": "1"}}, {"x_groq": {"usage": USAGE}}], Usage.of(10, 5)),
        ([{"usage": USAGE | {"total_tokens": 115}}], Usage.of(10, 105)),
        ([], None),
        ([{"usage": dict.fromkeys(USAGE, 0)}], None),
        ([{"usage": {"prompt_tokens": -4, "completion_tokens": "many", "total_tokens": 1e99}}], None),
    ],
)
async def test_usage(ask, chunks, usage):
    assert (await ask(chunk("ok") + b"".join(map(event, chunks)) + DONE)).reply.usage == usage


@pytest.mark.parametrize("cached", [{"prompt_tokens_details": {"cached_tokens": 8}}, {"prompt_cache_hit_tokens": 8}])
async def test_cached_tokens(ask, cached):
    reply = (await ask(chunk("ok") + ending(usage=USAGE | cached))).reply
    assert (reply.usage.prompt_tokens, reply.cached_tokens) == (10, 8)


@pytest.mark.parametrize(
    ("cost", "expected"), [(0.00013, Decimal("0.00013")), (0, 0), (-1, None), (float("nan"), None)]
)
async def test_a_reported_cost(ask, cost, expected):
    assert (await ask(chunk("ok") + ending(usage=USAGE | {"cost": cost}))).reply.reported_cost == expected


async def test_a_stream_far_past_the_output_limit_is_closed(ask, provider):
    heard = await ask(lambda prompt: [*["word "] * 100, provider.hold()], max_tokens=10)
    assert 10 < len(heard.pieces) < 50
    assert (heard.reply.finish_reason, heard.reply.estimated) == ("length", True)
    assert heard.reply.usage.completion_tokens >= len(heard.pieces)


async def test_a_stream_near_the_output_limit_is_left_whole(ask):
    heard = await ask(["international "] * 12, max_tokens=10)
    assert (len(heard.pieces), heard.reply.finish_reason) == (12, "stop")


@pytest.mark.parametrize(
    "reply",
    [
        lambda _: ["x" * 1_000_001] * 4,
        lambda _: b"data: " + b"x" * 17_000_000,
        lambda _: Answer(200, b" " * 17_000_000),
    ],
    ids=["text", "an endless line", "a body"],
)
async def test_a_reply_is_at_most_4_mb(fail, reply):
    error = await fail(reply, max_tokens=1_000_000)
    assert "4 MB" in str(error)
    assert not error.retryable


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        (chunk("bro"), "broke off"),
        (["bro", HANG_UP], "broke off"),
        (chunk("bro") + chunk("ken")[:30], "broke off"),
        (chunk("a") + b'data: {"choi\n\n' + chunk("c") + ending(), "broke off"),
        (b"", "empty"),
        (DONE, "empty"),
        (Answer(200, b""), "empty"),
    ],
)
async def test_a_cut_or_empty_stream_is_worth_another_attempt(fail, stream, cause):
    error = await fail(stream)
    assert cause in str(error)
    assert error.retryable


async def test_a_model_may_choose_to_say_nothing(ask):
    heard = await ask(ending())
    assert (heard.pieces, heard.reply.finish_reason) == ([], "stop")


async def test_the_whole_request_is_sent(connect, provider):
    messages = [Message(role="system", content="Be brief."), Message(content="Hello")]
    extras = {"response_format": {"type": "json_object"}, "tools": ({"type": "function"},)}
    await connect().complete(Call.of("m", messages, max_tokens=5, **extras), Heard())
    [body] = provider.bodies
    assert body["messages"] == [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
    assert (body["response_format"], body["tools"]) == ({"type": "json_object"}, [{"type": "function"}])
