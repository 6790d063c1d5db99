from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.providers import Call
from runtime.providers.api_errors import APIError
from runtime.providers.chunks import ChunkReader
from tests.support.listener import Heard

ANYTHING = st.sampled_from([None, True, -1, 7, 10**400, 0.5, float("nan"), "", "a", "\0\ud800", [], [None], {}])


def roughly(**fields):
    """An object with any of these fields, or any other JSON in its place or theirs."""
    return st.fixed_dictionaries({}, optional=fields) | ANYTHING


def some(items):
    return st.lists(items, max_size=2) | ANYTHING


PARTS = some(roughly(text=ANYTHING, thinking=some(roughly(text=ANYTHING))))
USAGE = roughly(prompt_tokens=ANYTHING, total_tokens=ANYTHING, cost=ANYTHING, prompt_tokens_details=ANYTHING)
CHUNK = roughly(
    choices=some(roughly(delta=roughly(content=PARTS, reasoning=ANYTHING), finish_reason=ANYTHING)),
    usage=USAGE,
    x_groq=roughly(usage=USAGE),
    error=roughly(message=ANYTHING, code=ANYTHING),
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(CHUNK, max_size=4))
def test_any_chunks_give_a_storable_reply_or_a_complaint(chunks):
    heard = Heard()
    reader = ChunkReader(Call("m", "Hello", 100), heard)
    for chunk in chunks:
        with suppress(APIError):
            reader.read(chunk)
    reply = reader.close()
    assert b"\0" not in (heard.output + heard.thinking + reply.finish_reason).encode()
    assert reply.usage is None or 0 <= reply.usage.prompt_tokens <= reply.usage.total_tokens < 2**31
    assert reply.reported_cost is None or reply.reported_cost >= 0
