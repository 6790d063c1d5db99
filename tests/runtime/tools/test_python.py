import asyncio
import re
from datetime import UTC, datetime

import pytest

from runtime.tools import python
from runtime.tools.python import PYTHON_HELP, PythonSandbox, PythonSession


async def run(code, seed=1):
    async with PythonSandbox() as sandbox:
        return await sandbox.run(code, {"fields": {"A": ["é"]}}, clock=datetime(2026, 1, 2, tzinfo=UTC), seed=seed)


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ('fields["A"][0]', "é"),
        ('x = "é"; {"a": fields["A"], "b": (1, None, True)}  # the end', '{"a":["é"],"b":[1,null,true]}'),
        ("(1 +\n 2)\n\n", "3"),
        ("x = 1", "null"),
        pytest.param("x = 'é'\n" * 1000 + "x", "é", id="long"),
        ("from collections import Counter\nCounter('aab')", '{"a":2,"b":1}'),
        ("import datetime\nstr(datetime.date.today())", "2026-01-02"),
    ],
)
async def test_the_last_expression_is_the_output(code, output):
    result = await run(code)
    assert (result.output, result.error) == (output, None)


async def test_the_seed_fixes_random_numbers():
    first, again, other = [(await run("import random\nrandom.random()", seed)).output for seed in (1, 1, 2)]
    assert first == again != other


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ('print("before")\n\nfields["B"]', "Line 3: KeyError"),
        (f'print("before")\nopen({__file__!r}).read()', "Line 2: "),
        ('print("before")\nimport socket', "Line 2: ModuleNotFoundError"),
        ('print("before")\n"x" * 10**10', "MemoryError"),
        ('print("before")\n"x" * 5_000_000', "more than 4,000,000 characters"),
        ('print("before")\n{1, 2}', "cannot be written as JSON"),
    ],
)
async def test_a_failure_says_why_and_keeps_what_was_printed(code, error):
    result = await run(code)
    assert error in result.error
    assert (result.output, result.printed) == ("", "before\n")


@pytest.mark.parametrize("code", ["while True: pass", "import time\ntime.sleep(60)"])
async def test_code_is_stopped_at_its_time_limit(monkeypatch, code):
    monkeypatch.setattr(python, "SECONDS", 0.1)
    assert "time" in (error := (await run(code)).error).lower() or "did not finish" in error


async def test_the_environment_is_out_of_reach(monkeypatch):
    monkeypatch.setenv("STUDIO_API_KEY", "secret")
    result = await run('import os\nos.getenv("STUDIO_API_KEY")')
    assert "secret" not in f"{result.output} {result.error}"


@pytest.fixture
async def sandbox():
    async with PythonSandbox() as sandbox:
        yield sandbox


def new_session(sandbox):
    return PythonSession(sandbox, clock=datetime(2026, 1, 2, tzinfo=UTC), seed=1)


async def turns(sandbox, *codes, interrupted=False):
    session, workspace, earlier, outputs = new_session(sandbox), {}, [], []
    for code in codes:
        output = await (new_session(sandbox) if interrupted else session).run(code, workspace, earlier)
        if not output.stopped:
            earlier.append((code, workspace))
        workspace = {path: data for path, data in {**workspace, **output.changes}.items() if data is not None}
        outputs.append(output)
    return outputs


@pytest.mark.parametrize("snapshot_bytes", [python.MAX_SNAPSHOT_BYTES, 0])
async def test_an_interrupted_session_gives_the_same_results(sandbox, monkeypatch, snapshot_bytes):
    monkeypatch.setattr(python, "MAX_SNAPSHOT_BYTES", snapshot_bytes)
    codes = [
        "import os, random, time\nxs = [random.random()]\nprint('hello')\nopen('d/a', 'a').write('one')",
        "xs.append(open('d/a').read())\nos.rename('d/a', 'b')\n1 / 0",
        "xs = (",
        "xs.clear()\nrandom.random()\nopen('c', 'w')\n'x' * 10**10",
        "print(xs[1], os.listdir('.'))\nxs, random.random(), random.Random().random(), time.time(), os.stat('b')",
    ]
    first, failed, malformed, too_big, last = outputs = await turns(sandbox, *codes)
    assert outputs == await turns(sandbox, *codes, interrupted=True)
    assert (first.text, first.changes) == ("hello\n3", {"d/a": b"one"})
    assert failed.text.startswith("Line 3: ZeroDivisionError")
    assert failed.changes == {"d/a": None, "b": b"one"}
    assert malformed.text.startswith("Line 1: SyntaxError")
    assert [output.stopped for output in outputs] == [False, False, False, True, False]
    assert not too_big.changes
    assert last.text.startswith("one ['b']\n([0.")


async def test_code_whose_result_was_never_recorded_leaves_no_variables(sandbox):
    session = new_session(sandbox)
    await session.run("x = 1", {}, [])
    assert (await session.run("x", {}, [("x = 2", {})])).text == "2"


async def test_variables_too_large_for_a_snapshot_still_last(sandbox):
    assert (await turns(sandbox, "x = 'a' * 100_000_000", "len(x)"))[1].text == "100000000"


async def test_sessions_hold_no_process_between_calls(sandbox):
    sessions = [new_session(sandbox) for _ in range(python.SANDBOXES_AT_ONCE + 2)]
    await asyncio.gather(*(session.run(f"x = {n}", {}, []) for n, session in enumerate(sessions)))
    for n, session in enumerate(sessions):
        assert (await session.run("x", {}, [(f"x = {n}", {})])).text == str(n)


@pytest.mark.parametrize("code", ["while True: pass", "import time\ntime.sleep(60)", "while True: print('x' * 9999)"])
async def test_stopped_code_changes_nothing(sandbox, monkeypatch, code):
    session = new_session(sandbox)
    await session.run("x = 1", {}, [])
    with monkeypatch.context() as patch:
        patch.setattr(python, "SECONDS", 0.2)
        output = await session.run(f"x = 2\nopen('a', 'w')\n{code}", {}, [("x = 1", {})])
    assert (output.stopped, output.is_error, output.changes) == (True, True, {})
    assert (await session.run("x", {}, [("x = 1", {})])).text == "1"


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("f = open('a', 'w')\nfor _ in range(9): f.write('x' * 2**20)", "Line 2: OSError: No space left"),
        ("for n in range(1001): open(str(n), 'w')", "1,000 files"),
        ("open('../a', 'w')", "PermissionError"),
        ("import os\nos.urandom(8)", "Line 2: "),
        ("#" * 100_001, "100,000 characters"),
        ("-" * 50_000 + "1", "Error"),
        ("import socket", "ModuleNotFoundError"),
    ],
    ids=lambda value: value[:20],
)
async def test_a_session_refuses(sandbox, code, text):
    [output] = await turns(sandbox, code)
    assert output.is_error
    assert text in output.text


async def test_a_session_sees_only_its_own_workspace(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "key").write_text("secret")
    await turns(sandbox, "open('other', 'w').write('secret')")
    home, environment, files = await turns(
        sandbox,
        f"open('{tmp_path}/key').read()",
        "import os\ndict(os.environ)",
        "from pathlib import Path\nPath('a/b').write_text('')\nsorted(str(path) for path in Path('.').rglob('*'))",
    )
    assert "outside the workspace" in home.text
    assert (environment.text, files.text) == ("{}", "['a', 'a/b']")


async def test_the_help_names_the_modules_truly(sandbox):
    has, lacks = re.search(r"with (.*); it has no yield, del, (.*), other", PYTHON_HELP).groups()
    for names, missing in ((has, False), (lacks, True)):
        outputs = await turns(sandbox, *(f"import {name}" for name in re.split(", | and ", names)))
        assert {output.is_error for output in outputs} == {missing}
