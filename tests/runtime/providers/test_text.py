import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from runtime.providers.text import ReplyText, split_reasoning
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


@pytest.mark.parametrize("between", ["\n</think>\n\n", "\r\n</think>\r\n", "</think>\n", "</think>", "\n</think>"])
def test_a_closing_tag_alone_ends_the_reasoning(between):
    assert split_reasoning(f"Two and two.{between}4") == ("Two and two.", "4")


@pytest.mark.parametrize(
    "text",
    [
        "Close it with </think> at the end.",
        "It ends with </think>",
        "</think> is the closing tag.",
        "Like this:\n```\nHm.\n</think>\n4\n```",
        "Like this:\n<think>\nHm.\n</think>\n4",
    ],
)
def test_a_tag_that_is_talked_about_stays_text(text):
    assert split_reasoning(text) == ("", text)
