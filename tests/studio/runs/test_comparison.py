LADDER = """
name: Two steps
exit: answer
steps:
  - { id: draft, systemPrompt: DRAFT }
  - { id: answer, fields: [{ name: Q, type: text, from: input.context }], systemPrompt: ANSWER }
"""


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
