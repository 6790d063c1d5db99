import pytest

from runtime.events import OutputEdit, VerdictEdit
from runtime.traces.comparison import compare
from tests.support.engine import REFUSED, FakeProvider, finished, seq_of

LADDER = """
exit: answer
steps:
  - { id: draft, nodes: 2, fields: [$N ], systemPrompt: DRAFT }
  - { id: aside, systemPrompt: ASIDE }
  - { id: answer, fields: [{ name: D, type: multi_ingest, from: [{ stepId: draft }] }], systemPrompt: ANSWER }
"""


@pytest.fixture
async def parent():
    return await FakeProvider().play(LADDER)


def states(comparison):
    return [(step.place.step_id, step.state) for step in comparison.steps]


async def test_a_replay_has_no_difference(parent):
    comparison = compare((await finished(parent.replay())).log, parent.log)
    assert ({step.state for step in comparison.steps}, comparison.first_difference) == ({"same"}, None)
    assert comparison.settings == []


async def test_a_fork_differs_from_where_it_was_changed(parent):
    fork = parent.fork(seq_of(parent, "aside"), model="dear")
    assert states(compare(fork.log, parent.log)) == [
        ("draft", "inherited"),
        ("aside", "onlyOther"),
        ("answer", "onlyOther"),
    ]
    fork.resume()
    comparison = compare((await finished(fork)).log, parent.log)
    assert (comparison.first_difference, comparison.steps[1].nodes[0].differences) == (1, ["model"])
    assert comparison.settings == [("model", "fake:dear", "fake:cheap")]
    assert (comparison.run.inherited_calls, comparison.other.inherited_calls) == (2, 0)


async def test_manual_edits_show_in_inherited_steps_and_in_what_follows(parent):
    fork = parent.fork(seq_of(parent, "aside"))
    fork.edit(
        OutputEdit(step_id="draft", node_number=1, output="mine"),
        VerdictEdit(step_id="draft", node_number=2, survives=False),
    )
    fork.resume()
    comparison = compare((await finished(fork)).log, parent.log)
    differences = [[pair.differences for pair in step.nodes] for step in comparison.steps]
    assert differences == [[["output"], ["verdict"]], [[]], [["prompt"]]]
    assert [(edit.target, edit.before, edit.after) for edit in comparison.run.edits] == [
        ("draft#1", "draft1", "mine"),
        ("draft#2", "survives", "pruned"),
    ]


async def test_steps_and_nodes_that_only_one_run_has_keep_their_place(parent):
    model = FakeProvider()
    model.on("N: 2", REFUSED)
    run = await model.play(LADDER.replace("id: aside", "id: detour").replace("nodes: 2", "nodes: 3"))
    comparison = compare(run.log, parent.log)
    assert states(comparison) == [
        ("draft", "different"),
        ("aside", "onlyOther"),
        ("detour", "onlyRun"),
        ("answer", "different"),
    ]
    assert [pair.differences for pair in comparison.steps[0].nodes] == [[], ["status", "output"], ["presence"]]


async def test_loops_and_child_instances_are_aligned_apart():
    ladder = "exit: a\nsteps: [{ id: a, recursion: { maxDepth: 1 } }]"
    once, twice = [await FakeProvider().play(ladder, maxLoops=loops) for loops in (1, 2)]
    comparison = compare(twice.log, once.log)
    places = {step.place[:2]: step.state for step in comparison.steps}
    assert (places[0, 0], places[1, 0], places[0, 1], places[2, 0]) == ("same", "same", "onlyRun", "onlyRun")
    assert comparison.settings == [("maxLoops", 2, 1)]
