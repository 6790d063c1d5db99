"""Each size limit, on each way in."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from studio.ladders.library import save_ladder
from studio.runs.models import Run
from tests.studio.runs.ladders import SINGLE

MB = 2**20
ALIASES = "".join(f"x{n + 1}: &x{n + 1} [{', '.join([f'*x{n}'] * 9)}]\n" for n in range(20))
LADDERS = {
    "long": (f"{SINGLE}\n#{'x' * MB}", "1 MB"),
    "long in bytes": (f"{SINGLE}\n#{'é' * (MB // 2)}", "1 MB"),
    "aliases": (f"x0: &x0 lol\n{ALIASES}", "1 MB"),
    "steps": (json.dumps({"name": "L", "exit": "0", "steps": [{"id": n} for n in range(1001)]}), "1,000"),
    "nesting": ("name: " + "[" * 65, "64"),
}
each_ladder = pytest.mark.parametrize(("source", "limit"), LADDERS.values(), ids=LADDERS)


@each_ladder
def test_a_ladder_through_the_api(api_as, owner, source, limit):
    api = api_as(owner)
    saved = api.put("/api/ladders/large", {"source": source})
    assert saved.status_code in (413, 422)
    assert limit in saved.json()["detail"]
    assert limit in api.post("/api/validate", {"source": source}).text
    assert not owner.ladders.exists()


@each_ladder
def test_a_ladder_as_an_upload(pages_as, owner, source, limit):
    file = SimpleUploadedFile("large.yaml", source.encode())
    page = pages_as(owner).post("/ladders/upload", {"file": file}, follow=True)
    assert [limit in str(message) for message in page.context["messages"]] == [True]
    assert not owner.ladders.exists()


def test_a_ladder_as_a_draft_to_compare(pages_as, owner):
    save_ladder(owner, "small", SINGLE)
    page = pages_as(owner).post("/ladders/local/small/compare", {"source": "x\n" * MB})
    assert (page.status_code, "1 MB" in page.text) == (413, True)


def test_ladders_through_the_validate_command(studio, tmp_path):
    for name, (source, _) in LADDERS.items():
        (tmp_path / name).write_text(source)
    done = studio.command("validate", *(tmp_path / name for name in LADDERS))
    assert done.returncode == 1
    for name, (_, limit) in LADDERS.items():
        assert any(f"/{name}:" in line and limit in line for line in done.stdout.splitlines())


def test_a_ladder_and_an_input_through_the_run_command(studio, tmp_path):
    file = tmp_path / "ladder.yaml"
    for source, text, limit in ((LADDERS["long"][0], "hello", "1 MB"), (SINGLE, "x" * (2 * MB + 1), "2 MB")):
        file.write_text(source)
        done = studio.command("run", file, stdin=text)
        assert (done.returncode, limit in done.stderr) == (2, True)


INPUTS = {
    "text": {"input": "x" * (2 * MB + 1)},
    "bytes": {"input": "é" * (MB + 1)},
    "split": {"input": "x" * MB, "inputs": {"more": ["y" * MB]}},
    "keys": {"inputs": {"k" * (2 * MB + 1): ""}},
}


@pytest.mark.parametrize("body", INPUTS.values(), ids=INPUTS)
def test_an_input_through_the_api(api_as, owner, body):
    save_ladder(owner, "small", SINGLE)
    refusal = api_as(owner).post("/api/runs", {"ladder": "local/small", **body})
    assert (refusal.status_code, "2 MB" in refusal.json()["detail"]) == (413, True)
    assert not Run.objects.exists()


def test_an_input_through_the_gateway(alice, provider):
    ladder, half = alice.save(SINGLE), {"role": "user", "content": "x" * (MB + 1)}
    for body in ({"messages": [half, half]}, {"messages": [half], "inputs": {"more": "y" * MB}, "stream": True}):
        refusal = alice.post("/v1/chat/completions", json={"model": ladder, **body})
        assert (refusal.status_code, "2 MB" in refusal.json()["error"]["message"]) == (413, True)
    assert provider.prompts == []


def test_a_reply(alice, provider):
    provider.on("ONLY", ["x" * MB] * 5)
    run = alice.finish(alice.save(SINGLE), maxTokens=1_000_000)
    assert (run["status"], "4 MB" in run["error"], len(provider.prompts)) == ("failed", True, 1)
