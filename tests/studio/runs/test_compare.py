import re

from hypothesis import given
from hypothesis import strategies as st

from studio.runs.word_diffs import word_diff

LADDER = """
name: Two steps
exit: answer
steps:
  - { id: draft, systemPrompt: DRAFT }
  - { id: answer, fields: [{ name: Q, type: text, from: input.context }], systemPrompt: ANSWER }
"""


def changes(old, new):
    return [(part.old, part.new) for part in word_diff([old], [new]) if part.kind == "changed"]


def test_the_api_gives_the_first_difference_with_its_words(alice, provider):
    ladder = alice.save(LADDER)
    old, new = (alice.finish(ladder, f"the {colour} fox")["id"] for colour in ("red", "brown"))
    comparison = alice.read(new, f"/compare/{old}")
    assert ([step["state"] for step in comparison["steps"]], comparison["firstDifference"]) == (
        ["same", "different"],
        1,
    )
    [step] = alice.read(new, f"/compare/{old}", offset=1, limit=1)["steps"]
    assert (comparison["nextOffset"], alice.read(new, f"/compare/{old}", limit=1)["nextOffset"]) == (None, 1)
    [node] = step["nodes"]
    assert [(part["old"], part["new"]) for part in node["prompt"] if part["kind"] == "changed"] == [("red", "brown")]
    assert (node["differences"], step["run"]["cost"]["costUsd"]) == (["prompt"], 0.00002)


def test_both_runs_must_be_readable(alice, bob, provider):
    hers, his = (user.finish(user.save(LADDER))["id"] for user in (alice, bob))
    paths = [f"/api/runs/{his}/compare/{hers}", f"/api/runs/{hers}/compare/{his}"]
    assert [bob.get(path).status_code for path in paths] == [404, 404]
    alice.patch(f"/api/runs/{hers}", json={"shared": True})
    assert [bob.get(path).status_code for path in paths] == [200, 200]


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
