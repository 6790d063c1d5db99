"""LADR's four keys, whose calls are JSON in a reply's text."""

import json

import pytest

from runtime.engine.slates.edit_ops import EditError, apply_ops
from runtime.events import SlateEdit, SlateFile
from runtime.ladder import read_ladder
from runtime.run import Run
from tests.support.engine import contents, data, ending, finished, seq_of

SHARED = "maxRounds: 4, requestMatch: { type: object }"
CODER = f"exit: a\nsteps: [{{ id: a, systemPrompt: SUM, codeExecution: {{ as: Result, {SHARED} }}, files: {{ as: File }} }}]"
EDITOR = f"""
exit: b
slates: [{{ title: M, folders: [{{ name: f, tokenLimit: 10, files: [{{ name: a.md, init: "one\\ntwo\\n" }}, {{ name: sub/b.txt, init: bee }}] }}] }}]
steps:
  - {{ id: a, nodes: 2, fields: [$N ], systemPrompt: EDIT, slateRead: {{ from: {{ slate: M, folder: f }}, as: Files, {SHARED} }}, slateEdit: {{ to: {{ slate: M, folder: f }}, as: Receipt, diff: true }} }}
  - {{ id: b, systemPrompt: END }}
"""


def edit(*ops):
    return json.dumps({"edit": {"file": "a.md", "ops": ops}})


def replace(anchor, content):
    return {"op": "replace", "anchor": anchor, "content": content}


async def test_variables_and_files_last_through_turns_wherever_the_log_is_cut(model):
    model.on("Result: 42", lambda prompt: prompt.partition("Result: 42")[2].split("\n")[0])
    model.on("x = int", '{"code": "print(x * 7, r, random.random())"}')
    model.on("File: ", json.dumps({"code": "import random\nx = int(open('n').read())\nr = random.random()"}))
    model.on("SUM", 'First:\n```json\n{"write": {"path": "n", "content": "6"}}\n```')
    run = await model.play(CODER)
    assert len(ending(run).output.split()) == 2
    assert [len(call.messages) for call in model.calls] == [1] * 4
    cuts = [event.seq for event in run.log if event.type in ("tool_call", "tool_result")]
    for seq in cuts:
        assert ending(await finished(Run(run.log[:seq], model.catalog))).output == ending(run).output
    replay = await finished(run.replay())
    assert [each["reused"] for each in data(replay, "tool_result")] == [False, True, True]


async def test_a_file_that_was_added_to_a_shared_folder_can_be_read(model):
    source = f"""
exit: a
slates: [{{ title: M, folders: [{{ name: f, shared: true }}] }}]
steps: [{{ id: a, systemPrompt: READ, slateRead: {{ from: {{ slate: M, folder: f }}, as: Files, {SHARED} }} }}]
"""
    added = SlateFile(slate="M", folder="f", file="eu/vat.md", content="20%", modified="2026-01-01T00:00:00.000Z")
    model.on("READ", '{"request": {"files": ["eu/vat.md"]}}', "read")
    run = await model.play(source, files=[added])
    assert model.prompts[0].startswith('Index of f: [{"name":"eu/vat.md","size":3}]')
    assert "Files: ## eu/vat.md\n20%" in model.prompts[1]
    assert ending(await finished(run.replay())).output == "read"


async def test_a_model_that_never_answers_is_told_to_and_then_flagged(model):
    model.on("SUM", '{"code": "1", "language": "bash"}')
    run = await model.play(CODER)
    assert (len(model.calls), "only python" in model.prompts[1]) == (5, True)
    assert ["To run python" in prompt for prompt in model.prompts[3:]] == [True, False]
    assert [each["code"] for each in data(run, "error")] == ["rounds"]


@pytest.mark.parametrize(
    ("setting", "ends"), [("autoPrompt: false", "SUM"), ("prompt: Send code.", "SUM\n\nSend code.")]
)
async def test_the_author_decides_what_the_model_is_told(model, setting, ends):
    model.on("SUM", '{"code": "", "answer": 3}')
    run = await model.play(
        f"exit: a\nsteps: [{{ id: a, systemPrompt: SUM, codeExecution: {{ as: R, {setting}, {SHARED} }} }}]"
    )
    assert model.prompts == [f"[System Instruction]\n{ends}"]
    assert ending(run).output == '{"code": "", "answer": 3}'


async def test_a_node_sees_its_own_edits_and_they_are_applied_in_node_order(model):
    read = json.dumps({"request": {"glob": "*.md", "files": ["nope"], "subfolders": ["sub"]}})
    model.on("N: 1", read, read, edit(replace("one", "1")), read, "done")
    model.on("N: 2", edit(replace("two", "2")), edit(replace("one", "uno")), edit(replace("2", "x" * 50)), "done")
    run = await model.play(EDITOR)
    first, second = ([prompt for prompt in model.prompts if f"N: {n}" in prompt][-1] for n in (1, 2))
    for words in (
        'Index of f: [{"name":"a.md"',
        "nope: there is no such file",
        "a.md: already given",
        "-one\n+1",
        "## a.md\n1\ntwo",
    ):
        assert words in first
    assert "1| uno\n2| 2" in second
    assert "Nothing was changed. That is 14 tokens" in second
    assert contents(run)["a.md"] == "1\n2\n"
    assert [(each["nodeNumber"], each["applied"]) for each in data(run, "slate_write")] == [
        (1, True),
        (2, True),
        (2, False),
    ]
    assert run.state.warnings == 1
    assert contents(await finished(run.replay()))["a.md"] == "1\n2\n"


async def test_a_fork_reads_the_slate_as_it_is_now(model):
    model.on("Files: ", "done")
    model.on("EDIT", '{"request": {"files": "a.md"}}')
    parent = await model.play(EDITOR)
    fork = parent.fork(seq_of(parent, "a"))
    fork.edit(SlateEdit(slate="M", folder="f", file="a.md", content="three"))
    assert "Index of f" in fork.preview().next[0].messages[0].content
    fork.resume()
    await fork.finish()
    assert "three" in data(fork, "tool_result")[0]["output"]


@pytest.mark.parametrize(
    ("op", "result"),
    [
        ({"op": "insertBefore", "anchor": "b", "content": "x"}, "a\nxb\nc"),
        ({"op": "insertAfter", "anchor": "b", "content": "x"}, "a\nbx\nc"),
        ({"op": "delete", "anchor": "b\n"}, "a\nc"),
        ({"op": "lineReplace", "start": 1, "end": 2, "content": "x"}, "x\nc"),
        ({"op": "lineReplace", "start": 3, "content": "x"}, "a\nb\nx"),
        ({"op": "lineDelete", "start": 2, "end": 2}, "a\nc"),
        ({"op": "lineInsert", "start": 1, "content": "x"}, "x\na\nb\nc"),
        ({"op": "lineInsert", "start": 4, "content": "x"}, "a\nb\nc\nx"),
    ],
)
def test_each_op(op, result):
    assert apply_ops("a\nb\nc", [op])[0] == result


@pytest.mark.parametrize(
    ("op", "why"),
    [
        (replace("aa", "x"), "more than once"),
        ({"op": "replace", "anchor": "b"}, 'needs "content"'),
        ({"op": "lineDelete", "start": 2, "end": 3}, "the file has 2"),
        ({"op": "lineDelete", "start": 0}, "line 0"),
        ({"op": "rename"}, "op is not valid"),
        (apply_ops("x\nb", [{"op": "lineDelete", "start": 1}])[1][0], "have changed"),
    ],
)
def test_an_op_that_does_not_apply_says_why(op, why):
    with pytest.raises(EditError, match=why):
        apply_ops("aaa\nb", [op])


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ("tools: [get_order]", "server.tool, server.* or python"),
        ("tools: [python], maxRounds: 51", "50"),
        (f"tools: [python], files: {{ as: F, {SHARED} }}", 'either "tools" or "files"'),
        ("files: { as: F, maxRounds: 2 }", 'needs "requestMatch"'),
        (f"files: {{ as: F, maxRounds: 2 }}, codeExecution: {{ as: R, {SHARED} }}", 'share one "maxRounds"'),
        (f"relikEdit: {{ to: {{ relik: M, folder: f }}, as: R, {SHARED} }}", "read-only folder"),
        (f"relikRead: {{ from: {{ relik: M, folder: g }}, as: R, {SHARED} }}", "not a folder"),
        ("type: tool", 'needs "tool"'),
        ("tool: shop.pay", 'Add "type: tool"'),
        ("type: tool, tool: shop.*", "calls one tool"),
        ("type: tool, tool: shop.pay, model: big", "a tool step calls no model"),
    ],
)
def test_a_mistake_is_one_error_at_its_line(keys, says):
    slates = "slates: [{ title: M, folders: [{ name: f, access: read }] }]"
    [error] = read_ladder(f"name: T\nexit: a\n{slates}\nsteps: [{{ id: a, {keys} }}]").errors
    assert (says in error.message, error.line) == (True, 4), error.message
