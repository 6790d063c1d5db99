import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.diffs.words import word_diff


def changes(old, new):
    return [(part.old, part.new) for part in word_diff([old], [new]) if part.kind == "changed"]


def test_words_are_marked_in_any_script():
    assert changes("one two three. four", "one 2 3. four") == [("two three", "2 3")]
    assert changes("面包在冰箱里", "面包在桌子里") == [("冰箱", "桌子")]
    assert changes("يجف الخبز أسرع", "يجف الكعك أسرع") == [("الخبز", "الكعك")]


@given(*[st.text("ab .\n面", max_size=60)] * 2)
def test_the_parts_add_up_to_both_texts(old, new):
    parts = word_diff([old], [new])
    assert ("".join(part.old for part in parts), "".join(part.new for part in parts)) == (old, new)


def test_a_huge_text_is_shown_around_its_changes_and_the_rest_is_counted():
    old = "".join(f"Line {number} of a long text.\n" for number in range(45_000))
    assert changes(old, old.replace("Line 30000 of", "Line 30000 in")) == [("of", "in")]
    for new in (old.upper(), re.sub(r"000 of", "000 in", old), ""):
        parts = word_diff([old], [new])
        assert sum(len(part.old) + len(part.new) for part in parts) < 40_000
        assert sum(len(part.old) + part.old_omitted for part in parts) == len(old)
        assert sum(len(part.new) + part.new_omitted for part in parts) == len(new)


@pytest.mark.parametrize(("count", "separator"), [(60, " "), (600, " "), (600, "\n"), (30_000, "\n")])
def test_only_what_changed_is_marked_among_labels_that_repeat(count, separator):
    old = ["positive", "negative", "neutral"] * (count // 3) * 2
    new = [*old[:3], "mixed", *old[4:-3], "mixed", *old[-2:]]
    assert changes(separator.join(old), separator.join(new)) == [("positive", "mixed")] * 2
