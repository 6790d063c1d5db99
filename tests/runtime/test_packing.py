import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.events import SlateFile, SlateLoaded
from runtime.events.packing import REFERENCE, pack, unpack
from runtime.traces.archive import Flattener
from tests.support.storage import prose

TEXT = prose(1_000_000)


def loaded(*contents):
    files = [SlateFile(slate="M", folder="f", file=f"{n}.md", content=text) for n, text in enumerate(contents)]
    return SlateLoaded(ladder_id="local/a", files=files)


def packed(*contents):
    return pack(payload := loaded(*contents), payload.model_dump_json())


@settings(max_examples=40)
@given(st.text('\\"\n\x01aé空🪜u0', min_size=1, max_size=7), st.integers(0, 9), st.sampled_from([1, 40]))
def test_any_text_unpacks_whole_and_is_exported_as_strings(unit, shift, files):
    contents = ["x" * shift + unit * (30_000 // files), "short"] * files
    whole = loaded(*contents).model_dump_json()
    data, chunks = packed(*contents)
    assert unpack(data, chunks) == whole

    flattener = Flattener()
    texts = dict(flattener.new_texts(data, chunks))
    flat = flattener.data(data, chunks)
    assert unpack(flat, texts) == whole
    assert all(isinstance(json.loads(f'"{text}"'), str) for text in texts.values())
    assert files > 1 or len(REFERENCE.sub("", flat)) < 500


@pytest.mark.parametrize(
    "edited",
    [TEXT + prose(2000, 1), TEXT[2001:], TEXT[:500_000] + "new" + TEXT[500_000:]],
    ids=["appended", "evicted", "inserted"],
)
def test_an_edit_to_a_long_text_adds_little(edited):
    before, after = packed(TEXT), packed(edited)
    assert len(after.data) < 500
    assert 0 < sum(len(chunk) for digest, chunk in after.chunks.items() if digest not in before.chunks) < 25_000


def test_a_repeated_long_text_is_cut_only_once():
    first, second = packed(TEXT), packed(TEXT)
    assert all(second.chunks[digest] is chunk for digest, chunk in first.chunks.items())


def test_a_small_event_is_left_as_it_is():
    assert packed("a few words") == (loaded("a few words").model_dump_json(), {})
