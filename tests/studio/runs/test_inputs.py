"""Inputs and conversations, from the command line, the API and the OpenAI endpoint."""

import json

import pytest

from runtime.ladder import load_ladder
from studio.refusals import Refusal
from studio.runs.terminal.inputs import input_value
from tests.support.studio import ROOT, body_of

TYPED = load_ladder("""
    name: Typed
    exit: a
    inputs: { id: { type: string }, count: { type: integer }, tier: { enum: [free, pro] }, docs: { type: array } }
    steps: [{ id: a, systemPrompt: A }]
""")
CHAT = """
    name: Chat
    exit: a
    steps: [{ id: a, history: true, systemPrompt: S, fields: [{ name: Q, type: text, from: input.context }] }]
"""


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [("id", "007", "007"), ("count", "7", 7), ("tier", "pro", "pro"), ("other", "[1]", "[1]"), ("id", "@@me", "@me")],
)
def test_a_typed_value_is_text_unless_its_input_is_declared_otherwise(key, typed, value):
    assert input_value(TYPED, key, typed) == value


def test_files_and_folders_read_the_same_however_they_were_saved(tmp_path):
    (tmp_path / "b.txt").write_bytes(b'\xef\xbb\xbf["\xc3\xa9",\r\n2]')
    (tmp_path / "a.txt").write_text("one")
    (tmp_path / ".DS_Store").write_bytes(b"\0\xff")
    assert input_value(TYPED, "docs", f"@{tmp_path}/b.txt") == ["é", 2]
    documents = [{"name": "a.txt", "text": "one"}, {"name": "b.txt", "text": '["é",\n2]'}]
    assert input_value(TYPED, "docs", f"@{tmp_path}") == documents


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "No such file"), (b"[1,", "must be JSON"), (b"\xe9", "not text in UTF-8"), (b" " * 2**22, "too large")],
    ids=["missing", "not JSON", "not UTF-8", "too large"],
)
def test_a_file_that_cannot_be_used_is_named(tmp_path, content, words):
    if content:
        (tmp_path / "docs.json").write_bytes(content)
    with pytest.raises(Refusal, match=words) as refusal:
        input_value(TYPED, "docs", f"@{tmp_path}/docs.json")
    assert "docs.json" in str(refusal.value)


def test_the_run_command_summarises_a_folder(studio, provider, tmp_path):
    for name in ("b.md", "a.md"):
        (tmp_path / name).write_text(f"Text of {name}")
    example = ROOT / "studio/ladders/examples/summarise-folder.yaml"
    overrides = ["--override", "overview.temperature=0", "--override", 'overview.params={"seed": 1}']
    run = json.loads(studio.output_of("run", example, "--set", f"documents=@{tmp_path}", "--json", *overrides))
    assert (run["calls"], provider.bodies[-1]["temperature"], provider.bodies[-1]["seed"]) == (3, 0, 1)
    assert provider.prompts[-1].endswith("Summary 1: text: text of a.md\nSummary 2: text: text of b.md")
    refused = studio.command("run", example, "--set", "document=x")
    assert (refused.returncode, 'Did you mean "documents"' in refused.stderr) == (2, True)


def test_the_api_takes_messages_in_place_of_input(studio, provider):
    user = studio.user()
    turns = [("system", "ignored"), ("user", "one"), ("assistant", "two"), ("user", "three")]
    body = {"ladder": user.save(CHAT), "messages": [{"role": role, "content": text} for role, text in turns]}
    assert user.settle(body_of(user.post("/api/runs", json=body))["id"])["input"] == "three"
    assert [message["content"] for message in provider.bodies[0]["messages"]] == ["S", "one", "two", "Q: three"]
    assert user.post("/api/runs", json=body | {"input": "both"}).status_code == 422


def test_a_structured_answer_is_streamed_in_one_piece_and_code_errors_stay_private(studio, provider):
    def ask(step):
        ladder = user.save(json.dumps({"name": "S", "exit": "a", "steps": [{"id": "a", **step}]}))
        body = {"model": ladder, "messages": [{"role": "user", "content": "hi"}], "stream": True}
        return user.post("/v1/chat/completions", json=body).text

    user = studio.user()
    provider.on("", "not JSON", ["Here: {", '"a": 1}'])
    lines = ask({"systemPrompt": "A", "output": {"schema": {"type": "object"}}}).splitlines()
    chunks = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
    pieces = [choice["delta"].get("content") for chunk in chunks for choice in chunk["choices"]]
    assert list(filter(None, pieces)) == ['{"a":1}']
    failed = ask({"type": "code", "code": "int('secret')"})
    assert ("no valid output" in failed, "secret" in failed) == (True, False)
