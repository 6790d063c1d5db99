from hypothesis import example, given, settings
from hypothesis import strategies as st

from runtime.providers.text import ReplyText
from tests.support.listener import Heard

FRAGMENTS = ["<think>", "</think>", "<", "</th", "<thi", " ", "\n", "a", "\0", "\ud83d", "\ude00"]


def hear(pieces):
    heard = Heard()
    text = ReplyText(heard)
    for piece in pieces:
        text.content(piece)
    text.close()
    return heard.thinking, heard.output


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS)))
@example(["<think>", "a", "<", "</think>", "\n", "a"])
def test_where_a_reply_is_split_makes_no_difference(fragments):
    whole = "".join(fragments)
    assert hear(fragments) == hear(whole) == hear([whole])
    assert b"\0" not in "".join(hear(fragments)).encode()


def test_only_a_leading_think_block_is_thinking():
    assert hear(["Use <think>", " tags</think>"]) == ("", "Use <think> tags</think>")


def test_text_that_only_looked_like_a_tag_is_kept():
    assert hear([" <thi", "s>"]) == ("", " <this>")
    assert hear(["<thi"]) == ("", "<thi")


def test_an_unclosed_block_is_all_thinking():
    assert hear(["<think>a < b </"]) == ("a < b </", "")
