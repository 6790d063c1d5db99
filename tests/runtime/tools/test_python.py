from datetime import UTC, datetime

import pytest

from runtime.tools import python
from runtime.tools.python import PythonSandbox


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
