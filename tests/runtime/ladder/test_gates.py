import pytest

from tests.runtime.ladder.builders import gate


@pytest.mark.parametrize(
    ("condition", "passing", "failing"),
    [
        ("equals: Yes", ["Yes", " Yes\n"], ["yes", "Yes.", ""]),
        ("in: [a, 1, true]", ["a", "1", "true"], ["A", "1.0", "True"]),
        ("contains: ok", ["it is ok!"], ["OK"]),
        (
            "integerEquals: 5",
            ["5", "5.0", "+5", " 5\n"],
            ["Score: 5", "5.5", "5 5", "٥", "0_5", "5.0000000000000000001"],
        ),
        ("integerRange: [-1, 5]", ["-1", "0", "5"], ["6", "-2", "4.5", "9" * 5000, "1e999999999"]),
        ("numberEquals: 0.3", ["0.3", ".3", "3e-1", "0.3000000001"], ["0.30001", "0,3", "nan"]),
        ("numberRange: [0, 1.5]", ["0", "1.5"], ["1.51", "inf", "about 1"]),
        ("matches: '^é.\\d+$'", ["é🙂12"], ["é12x", "e 1"]),
        ("matches: '(a+)+$'", ["baa"], ["a" * 10_000 + "!"]),
        ("jsonMatches: { required: [ok] }", ['{"ok": 0}', 'So: {"ok": 1}.'], ['{"no": 1}', "ok"]),
        ("jsonMatches: { type: 'null' }", ["null"], ["nothing"]),
        ("jsonMatches: { pattern: '^(a+)+$' }", ['"aa"'], ['"' + "a" * 10_000 + '!"']),
        ("jsonMatches: { $ref: '#/$defs/n', $defs: { n: { prefixItems: [{ const: 1 }] } } }", ["[1, 2]"], ["[2]"]),
        ("and: [{ contains: a }, { contains: b }]", ["ab"], ["a", "b"]),
        ("or: [{ equals: a }, { integerEquals: 1 }]", ["a", "1"], ["b"]),
        ("not: { or: [{ contains: a }, { not: { contains: b } }] }", ["b"], ["ab", "c"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_condition_passes_and_fails(condition, passing, failing):
    tested = gate(f"{{ {condition} }}")
    assert [output for output in passing + failing if tested.judge(output).passed] == passing
    assert tested.model_validate_json(tested.model_dump_json()) == tested
    assert all(len(tested.judge(output).reason) < 600 for output in [*passing, *failing, "x" * 100_000])


@pytest.mark.parametrize(
    ("condition", "output", "reason"),
    [
        ("integerRange: [4, 5]", "4", "a whole number from 4 to 5, and the output is 4"),
        ("integerRange: [4, 5]", '{"score": 5}', 'a whole number from 4 to 5, but the output is JSON: {"score": 5}'),
        ("numberEquals: 2", "Score: 2", 'the number 2, but the output is "Score: 2"'),
        ("equals: a", " ", 'exactly "a", but the output is empty'),
        ("in: [a, b]", "c\nd", 'one of "a" or "b", but the output is "c\\nd"'),
        ("not: { contains: a }", "a", 'anything but text that contains "a", but the output is "a"'),
        ("jsonMatches: true", "no", 'JSON that satisfies true, but the output holds no JSON: "no"'),
        (
            "jsonMatches: { items: { type: string } }",
            '["a", 2]',
            'JSON that satisfies {"items":{"type":"string"}}, but at /1, 2 is not of type "string"',
        ),
        (
            "and: [{ contains: a }, { matches: b }]",
            "a",
            'text that contains "a" and text that matches /b/, '
            'but the output is "a", which is not text that matches /b/',
        ),
    ],
)
def test_a_verdict_says_what_was_expected_and_what_came(condition, output, reason):
    assert gate(f"{{ {condition} }}").judge(output).reason == f"expected {reason}"


@pytest.mark.parametrize(
    ("condition", "is_score"),
    [
        ("equals: a", True),
        ("in: [a]", True),
        ("numberRange: [0, 1]", True),
        ("and: [{ contains: a }, { integerEquals: 1 }]", True),
        ("or: [{ equals: a }, { integerEquals: 1 }]", True),
        ("or: [{ contains: a }, { integerEquals: 1 }]", False),
        ("not: { equals: a }", False),
        ("contains: a", False),
        ("jsonMatches: true", False),
    ],
)
def test_a_gate_knows_whether_its_survivors_are_scores(condition, is_score):
    assert gate(f"{{ {condition} }}").expects_score is is_score
