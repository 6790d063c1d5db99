import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.engine.slates.files import apply_patch, make_patch
from runtime.events import SlateFile
from tests.support.engine import contents, data, ending


def writing(rule, *, init="blank", folder="", nodes=1, more=""):
    return f"""
        exit: end
        slates:
          - title: M
            folders:
              - {{ name: f, {folder} files: [{{ name: a, init: {init} }}], metatags: [{{ name: tags, type: "string[]" }}, {{ name: n, type: number }}] }}
        steps:
          - {{ id: go, nodes: {nodes}, systemPrompt: GO, {more} slateWrite: {{ {rule} }} }}
          - {{ id: end, systemPrompt: END }}
    """


TO = "to: { slate: M, folder: f }"
FACT = f"{TO}, field: fact, match: {{ required: [fact] }}"
MERGE = f"{TO}, on: mergeByKey, key: id, match: {{ type: array, items: {{ required: [id] }} }}"


def fact(text):
    return json.dumps({"fact": text})


async def test_every_finished_node_is_written_before_the_gate_prunes_it(model):
    model.on("GO", fact("one"), "no json", fact({"k": [1]}))
    run = await model.play(writing(FACT, nodes=3, more="if: { equals: never, else: continue },"))
    assert contents(run) == {"a": 'one\n\n{"k":[1]}'}
    assert [(write["applied"], bool(write["reason"])) for write in data(run, "slate_write")] == [
        (True, False),
        (False, True),
        (True, False),
    ]
    assert not data(run, "error")


async def test_overwrite_stops_at_the_first_match(model):
    model.on("GO", "nothing", fact("second"), fact("third"))
    assert contents(await model.play(writing(f"{FACT}, on: overwrite", init="old", nodes=3))) == {"a": "second"}


async def test_merge_replaces_in_place_and_drops_items_that_fail(model):
    model.on("GO", '[{"id": 3}, {"bad": 1}, {"id": 1, "v": "new"}]')
    init = """'[{"id": 1}, {"id": 2}]'"""
    assert contents(await model.play(writing(MERGE, init=init))) == {"a": '[{"id":1,"v":"new"},{"id":2},{"id":3}]'}
    assert contents(await model.play(writing(f"{MERGE}, atomic: true", init=init))) == {"a": init[1:-1]}


@pytest.mark.parametrize(
    ("rule", "init", "reply", "kept", "evicted"),
    [
        (FACT, '"aaaaaaaa\\nbbbbbbbb"', fact("cccccccc"), "bbbbbbbb\n\ncccccccc", "aaaaaaaa\n"),
        (FACT, "old", fact("0123456789" * 3), "0123456789" * 2, "old\n\n0123456789"),
        (FACT, "aaaaaaaaa", fact("b" * 9), "aaaaaaaaa\n\nbbbbbbbbb", None),
        (MERGE, """'[{"id":1},{"id":2}]'""", '[{"id": 3}]', '[{"id":2},{"id":3}]', '[{"id":1}]'),
    ],
)
async def test_fifo_drops_whole_lines_or_items(model, rule, init, reply, kept, evicted):
    model.on("GO", reply)
    run = await model.play(writing(rule, init=init, folder="tokenLimit: 5,"))
    assert (contents(run)["a"], data(run, "slate_write")[0]["evicted"]) == (kept, evicted)


@pytest.mark.parametrize(
    ("rule", "folder", "init", "reply"),
    [
        (FACT, "tokenLimit: 2, evictionPolicy: reject,", "old", fact("much too long")),
        (MERGE, "tokenLimit: 2,", "[]", '[{"id": "much too long"}]'),
        (MERGE, "", "prose", '[{"id": 1}]'),
    ],
)
async def test_a_refused_write_leaves_the_file_and_the_run_goes_on(model, rule, folder, init, reply):
    model.on("GO", reply)
    run = await model.play(writing(rule, init=f'"{init}"', folder=folder))
    assert (contents(run)["a"], ending(run).status, len(data(run, "error", nonFatal=True))) == (init, "completed", 1)


@pytest.mark.parametrize(
    ("type", "output", "stored"),
    [
        ("number", "4.5\n", {"m": 4.5}),
        ("number", "Score: 4", {}),
        ("boolean", "true", {"m": True}),
        ("object", 'Here: {"a": 1}', {"m": {"a": 1}}),
        ("string", "4", {"m": "4"}),
        ("string[]", '["a", "b"]', {"m": ["a", "b"]}),
        ("string[]", "see [1]", {"m": ["see [1]"]}),
    ],
)
async def test_text_written_to_a_metatag_is_read_as_its_type(model, type, output, stored):
    model.on("GO", output)
    run = await model.play(f"""
        exit: go
        slates: [{{ title: M, folders: [{{ name: f, files: [{{ name: a, metatags: [{{ name: m, type: "{type}" }}] }}] }}] }}]
        steps: [{{ id: go, systemPrompt: GO, then: {{ write: {{ to: {{ slate: M, folder: f, metatag: m }}, from: output }} }} }}]
    """)
    assert run.state.files[0].metatags == stored


async def test_json_written_to_a_string_metatag_becomes_text(model):
    model.on("GO", fact({"k": 7}))
    source = writing(FACT.replace("folder: f", "folder: f, metatag: n")).replace("type: number", "type: string")
    assert (await model.play(source)).state.files[0].metatags == {"n": '{"k":7}'}


async def test_metatags_take_values_of_their_type(model):
    model.on("GO", fact(["a", "b"]), fact("c"), fact(7))
    run = await model.play(writing(FACT.replace("folder: f", "folder: f, metatag: tags"), init="text", nodes=3))
    [file] = run.state.files
    assert (file.content, file.metatags) == ("text", {"tags": ["a", "b", "c"]})
    assert [write["applied"] for write in data(run, "slate_write")] == [True, True, False]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("file: a", "V: stored"),
        ("file: b", "V: second"),
        ("file: a, metatag: tags", 'V: ["x"]'),
        ("file: b, metatag: tags", "V: "),
        ("file: a, metatag: size", "V: 6"),
        ("file: a, metatag: modified", "V: 2026-02-02T00:00:00.000Z"),
        ("", "V 1: stored\nV 2: second"),
        ("metatag: tags", 'V 1: ["x"]'),
        ("metatag: index", 'V: [{"name":"a","size":6},{"name":"b","size":6}]'),
    ],
)
async def test_reads(model, where, expected):
    stored = SlateFile(
        slate="M", folder="f", file="a", content="stored", metatags={"tags": ["x"]}, modified="2026-02-02T00:00:00.000Z"
    )
    source = f"""
        exit: a
        slates:
          - title: M
            folders:
              - {{ name: f, metatags: [{{ name: tags, type: "string[]" }}], files: [{{ name: a, init: first }}, {{ name: b, init: second }}] }}
        steps: [{{ id: a, fields: [{{ name: V, type: slateRead, from: {{ slate: M, folder: f, {where} }} }}] }}]
    """
    await model.play(source, files=[stored])
    assert model.prompts == [expected]


async def test_the_log_grows_with_what_is_written_and_not_with_the_file(model):
    model.on("GO", *(fact(f"entry {n} " * 5) for n in range(50)))
    run = await model.play(writing(FACT, init="x" * 5000), maxLoops=50)
    assert max(len(event.to_json()) for event in run.log if event.type == "slate_write") < 1000


@given(st.text("ab😀\n", max_size=200), st.integers(0, 200), st.integers(0, 200), st.text("ab😀", max_size=50))
def test_a_patch_gives_the_new_text(old, start, end, added):
    for new in (old[start:] + added, old[:start] + added + old[end:]):
        assert apply_patch(old, make_patch(old, new)) == new
