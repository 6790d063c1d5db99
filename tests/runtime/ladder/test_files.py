"""A file as people save it."""

import json

import pytest

from runtime.ladder import InvalidLadder, load_ladder, read_ladder
from tests.runtime.ladder.builders import gate, ladder, only_error, step

CLEAN = "name: Één\nexit: a\nsteps:\n  - id: a\n    systemPrompt: |\n      一\n      two 🙂\n"
AS_DATA = {"name": "Één", "exit": "a", "steps": [{"id": "a", "systemPrompt": "一\ntwo 🙂\n"}]}


@pytest.mark.parametrize(
    "source",
    [
        CLEAN.encode(),
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"---\n{CLEAN}---\n",
        CLEAN.replace("exit: a", "exit:   a  # the answer"),
        CLEAN + "    fields:\n    if: ~\nknobs:\nslates: null\n",
        json.dumps(AS_DATA),
        json.dumps(AS_DATA, indent="\t", ensure_ascii=False),
    ],
)
def test_the_way_it_was_saved_changes_nothing(source):
    assert load_ladder(source) == load_ladder(CLEAN)
    assert load_ladder(source).steps[0].system_prompt == "一\ntwo 🙂\n"


@pytest.mark.parametrize("text", ["a \u2028 b", "a\x85b", "Why? See http://x/y#z", "{x} {{y}}", "a\tb\xa0"])
def test_a_users_text_is_not_altered(text):
    assert load_ladder(CLEAN.replace("一", text)).steps[0].system_prompt == f"{text}\ntwo 🙂\n"
    assert step(f'systemPrompt: "{text}"').system_prompt == text


def test_words_that_older_yaml_took_for_booleans_are_text():
    assert load_ladder(ladder(top="trace: { mode: off }")).trace.mode == "off"
    assert gate("{ in: [yes, no, on] }").condition.choices == ["yes", "no", "on"]


@pytest.mark.parametrize("text", ["1", "1.10", "007", "0x1F", "1e3", "true", "False", "2024-01-02", "12:30", ".inf"])
def test_a_value_where_text_is_expected_is_its_text_as_written(text):
    assert step(f"systemPrompt: {text}").system_prompt == text
    assert gate(f"{{ equals: {text} }}").judge(text).passed


def test_a_schema_keeps_its_nulls_and_words_and_gains_json_types():
    schema = gate("{ jsonMatches: { const: { relik: null, a: [1, 1.5, true, '2', no, 2024-01-02], b: } } }")
    expected = {"const": {"relik": None, "a": [1, 1.5, True, "2", "no", "2024-01-02"], "b": None}}
    assert schema.condition.json_matches == expected


def test_an_unsupported_key_with_no_value_is_absent():
    assert step("files: , codeExecution: null") == step("name: a")


def test_relik_is_slate_in_keywords_only():
    source = """
        name: relik
        exit: relikRead
        {0}s: [{{ title: relik, folders: [{{ name: reliks, files: [{{ name: relik }}] }}] }}]
        knobs: {{ relik: {{ type: generic, input: numerical, min: 0, max: 1 }} }}
        steps:
          - id: relikRead
            fields: [{{ name: relik, type: {0}Read, from: {{ {0}: relik, folder: reliks }}, fallback: relikRead }}]
            {0}Write: {{ to: {{ {0}: relik, folder: reliks }}, match: {{ required: [relik] }} }}
    """
    read = load_ladder(source.format("relik"))
    assert read == load_ladder(source.format("slate"))
    assert (read.steps[0].fields[0].fallback, list(read.knobs)) == ("relikRead", ["relik"])


def test_aliases_and_merge_keys_are_expanded():
    read = load_ladder(
        "name: T\nexit: b\nsteps: [&a { id: a, systemPrompt: &p Go, continueIf: x }, { <<: *a, id: b, name: *p }]"
    )
    assert (read.steps[1].id, read.steps[1].name, read.steps[1].gate) == ("b", "Go", read.steps[0].gate)


@pytest.mark.parametrize(
    ("source", "line", "says"),
    [
        ("# nothing\n", 1, "empty"),
        ("- a\n", 1, "must be a mapping"),
        (CLEAN + "name: Again\n", 8, 'Duplicate key "name", first on line 1'),
        (CLEAN + "---\nname: Other\n", 9, "second YAML document"),
        (CLEAN.replace("  - id", "\t- id"), 4, "tab"),
        (CLEAN.replace("exit: a", 'exit: "a'), 2, "Close the quote"),
        (CLEAN.replace("exit: a", "exit: a: b"), 2, "quote text"),
        (f"```yaml\n{CLEAN}```", 1, "Markdown fence"),
        (CLEAN.replace("exit: a", "exit:\xa0a"), 2, "no-break"),
        ('{\n  // note\n  "name": "T"\n}', 3, "comments with #"),
        (CLEAN + 'id: "\\d"', 8, "single quotes"),
        (CLEAN + "id: *gone", 8, "anchor"),
        (CLEAN + "id: &loop [*loop]", 8, "anchor"),
        (CLEAN + "id: !important text", 8, "tag"),
        (CLEAN + "    nodes: {{knobs.width}}", 8, "in quotes"),
        (CLEAN + "id: a\x00", 8, "U+0000"),
        (CLEAN + 'id: "\\0"', 8, "U+0000"),
        (CLEAN + 'id: "\\ud800"', 8, "U+D800"),
        (CLEAN + "id: \ud800", 8, "UTF-8"),
        (CLEAN + 'id: "\\UFFFFFFFF"', 1, "escapes"),
        ("name: T\nid: café".encode("cp1252"), 2, "UTF-8"),
        (CLEAN.encode("utf-16"), 1, "UTF-8"),
        (ladder("id: a, systemPrompt: Short, please"), 4, "a comma ends it"),
        (ladder("id: a, nodes:3"), 4, "space after the colon"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_cause_and_line(source, line, says):
    error = only_error(source)
    assert says in error.message
    assert error.line == line


def many_steps(count):
    return ladder(*(f"id: s{number}" for number in range(count - 1)))


def nested(levels):
    return ladder("id: a, if: " + "{ not: " * (levels - 4) + "{ equals: x }" + " }" * (levels - 4))


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("# " + "é" * 600_000, "1 MB"),
        ("a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)), "1 MB once"),
        ("name: " + "[" * 100_000, "64 levels"),
        ("a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 70)), "64 levels"),
        (nested(65), "64 levels"),
        (many_steps(1001), "1,000 steps"),
        ("steps: [{ steps: [&s { id: a }" + ", *s" * 1000 + "] }]", "1,000 steps"),
        (
            ladder(
                f"id: a, fields: [{{ name: {'x' * 50_000}, type: nodeInfo }}]",
                *(f"id: s{number}, fields: 'clone:a'" for number in range(100)),
            ),
            "4 MB",
        ),
    ],
    ids=["size", "aliases", "brackets", "nested aliases", "nesting", "steps", "aliased steps", "clones"],
)
def test_a_refusal_names_its_limit(source, limit):
    assert limit in only_error(source).message


def test_a_ladder_at_the_limits_is_read_and_can_be_stored():
    assert len(load_ladder(many_steps(1000)).steps) == 1000
    deep = load_ladder(nested(64))
    assert deep.model_validate_json(deep.model_dump_json()) == deep


def test_every_problem_comes_at_once_with_its_place():
    source = """\
name: T
exit: nowhere
steps:
  - id: draft
    systemPromt: Go
    nodes: width
  - id: judge
    timeline: square
    feilds:
      - { name: C, type: ingest, from: { stepId: darft } }
    if: { equal: x, else: { jump: { stepId: gone } } }
"""
    errors = read_ladder(source).errors
    assert [(error.line, error.column, error.path) for error in errors] == [
        (2, 7, "exit"),
        (5, 5, "steps[0].systemPromt"),
        (6, 12, "steps[0].nodes"),
        (8, 15, "steps[1].timeline"),
        (9, 5, "steps[1].feilds"),
        (10, 50, "steps[1].feilds[0].from.stepId"),
        (11, 11, "steps[1].if.equal"),
        (11, 45, "steps[1].if.else.jump.stepId"),
    ]
    assert errors[5].message == 'Step "judge": field "C" reads "darft", which is not a step. Did you mean "draft"?'


def test_load_ladder_raises_with_the_problems():
    with pytest.raises(InvalidLadder, match='4:14: error: Step "a": unknown key "node"') as raised:
        load_ladder(ladder("id: a, node: 2"))
    assert [problem.line for problem in raised.value.problems] == [4]
