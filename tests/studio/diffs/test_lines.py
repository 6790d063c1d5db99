from hypothesis import given
from hypothesis import strategies as st

from studio.diffs.lines import MAX_LINES, line_diff

few_lines = st.lists(st.sampled_from(["a", "b", "a b", "b  a", "c"]), max_size=4)


def texts(diff, *kinds):
    return ["".join(piece.text for piece in line.pieces) for line in diff if line.kind in kinds]


@given(few_lines, few_lines)
def test_a_short_diff_holds_both_texts(old, new):
    diff = line_diff("\n".join(old), "\r\n".join(new))
    expected = ([], []) if old == new else (old, new)
    assert (texts(diff, "same", "removed"), texts(diff, "same", "added")) == expected


def test_far_lines_are_left_out_and_changed_words_marked():
    old = "\n".join(f"line {number}" for number in range(20))
    diff = line_diff(old, old.replace("line 10", "row 10"))
    assert texts(diff, "gap") == ["7 unchanged lines", "6 unchanged lines"]
    assert [piece.text for line in diff for piece in line.pieces if piece.changed] == ["line", "row"]


def test_a_huge_difference_is_cut_and_says_so():
    diff = line_diff("a\nb\n" * 100_000, "b\nc\n" * 100_000)
    assert len(diff) == MAX_LINES + 1
    assert "Only the first" in texts(diff, "gap")[-1]
