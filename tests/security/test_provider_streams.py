"""Whatever a provider sends, a call ends in a reply that can be stored or in an error that can be shown."""

import asyncio
import math
from contextlib import aclosing

from hypothesis import example, given, settings
from hypothesis import strategies as st

from runtime.providers import Call, OpenAICompatible, ProviderError
from tests.support.listener import Heard
from tests.support.provider import DONE, HANG_UP, Answer, chunk, ending, event

KEY = "sk-fuzzed-secret"
NAMES = "choices delta message content reasoning finish_reason usage cost error code param metadata raw detail object"
JSON = st.recursive(
    st.sampled_from([None, True, -1, 429, 10**400, math.nan, math.inf, "", "error", "<think>", "\0\ud800", KEY]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=3),
    max_leaves=6,
)
FRAGMENTS = [
    b"data:",
    b"event: error\n",
    b"retry: x\n",
    b"id: \0\n",
    b"\n",
    b"\r",
    b"\xff",
    b"{",
    b"9" * 5000,
    b"[" * 5000,
]
PIECE = st.one_of(
    st.sampled_from([*FRAGMENTS, DONE, ending(), chunk("text")]),
    JSON.map(event),
    JSON.map(lambda value: event({"error": value})),
    JSON.map(chunk),
    st.binary(max_size=8),
)
CHARSETS = ("", "; charset=utf-16", "; charset=hex", "; charset=idna", "; charset=nonsense")
HEADERS = st.fixed_dictionaries(
    {},
    optional={
        "content-type": st.sampled_from([kind + c for kind in ("text/event-stream", "text/html") for c in CHARSETS]),
        "content-encoding": st.sampled_from(["gzip", "deflate", "identity"]),
        "retry-after": st.sampled_from(["nan", "-1", "1e999", "soon", "Sun, 99 Jan 99999999999 00:00:00 +9999"]),
        "retry-after-ms": st.sampled_from(["nan", "inf", "5"]),
    },
)
REPLY = st.lists(PIECE | st.just(HANG_UP), max_size=6) | st.builds(
    Answer, st.sampled_from([200, 200, 301, 400, 429, 500]), JSON | st.lists(PIECE, max_size=4).map(b"".join), HEADERS
)


async def outcome_of(url):
    heard = Heard()
    async with aclosing(OpenAICompatible("test", url, KEY)) as client:
        try:
            reply = await client.complete(Call("m", "Hello", 100), heard)
        except ProviderError as error:
            return str(error), error
    return heard.output + heard.thinking + reply.finish_reason, None


@settings(max_examples=150)
@given(reply=REPLY)
@example(reply=Answer(200, chunk("text") + ending(), {"content-type": "text/event-stream; charset=utf-16"}))
def test_any_answer_gives_storable_text(scripted_server, reply):
    scripted_server.reset()
    scripted_server.on("", reply)
    try:
        text, error = asyncio.run(outcome_of(scripted_server.url))
    finally:
        scripted_server.reset()
    assert b"\0" not in text.encode()
    if error:
        assert KEY not in text
        assert 0 <= (error.retry_after or 0) < math.inf
