"""The `run` command, when its run waits for a person."""

import os
import pty
import re
from contextlib import suppress
from subprocess import DEVNULL, PIPE

import pytest

from tests.support.provider import calling

LADDER = """
name: Asks
exit: end
steps:
  - { id: draft, tools: [python], confirm: true, systemPrompt: DRAFT }
  - id: review
    type: ask
    question: Send it?
    fields: [{ name: Reply, type: ingest, from: { stepId: draft } }]
    approve: Reply
    onReject: continue
  - { id: team, type: ask, question: Which team?, choices: [billing, sales] }
  - { id: late, type: ask, question: Anything else?, timeout: 0.3s, onReject: continue }
  - id: end
    type: code
    fields:
      - { name: A, type: multi_ingest, from: [{ stepId: review }, { stepId: team }, { stepId: late }] }
    code: '"|".join(fields["A"])'
"""


@pytest.fixture
def file(tmp_path, provider):
    provider.on("DRAFT", [calling(("python", {"code": "6 * 7"}))], "It is \x1b]0;x\x07 42")
    (path := tmp_path / "asks.yaml").write_text(LADDER)
    return path


def test_it_asks_on_a_terminal(studio, file, monkeypatch):
    monkeypatch.setitem(studio.environment, "TERM", "xterm")
    ours, theirs = pty.openpty()
    script = [
        (b"[g] give a result", b"a\r"),
        (b"[e] edit  [r]", b"x\r"),
        (b"Type one of", b"e\r"),
        (b"Edit it", b"!\x1b\r"),
        (b"[2] sales", b"2\r"),
    ]
    with studio.spawn("run", file, "--input", "hi", stdin=theirs, stdout=PIPE, stderr=theirs) as command:
        os.close(theirs)
        screen = b""
        with open(ours, "r+b", buffering=0) as terminal, suppress(OSError):  # noqa: PTH123
            while more := terminal.read(4096):
                screen += more
                if script and script[0][0] in screen:
                    terminal.write(script.pop(0)[1])
        assert command.stdout.read() == "It is \x1b]0;x\x07 42!|sales|Timed out\n"
    assert b"\x1b]" not in screen


def test_otherwise_it_says_where_to_answer_and_waits(studio, file):
    answers = [{}, {"reject": True, "reason": "No."}, {"text": "billing"}]
    with studio.spawn("run", file, "--input", "hi", stdin=DEVNULL, stdout=PIPE, stderr=PIPE) as command:
        links = (found[1] for line in command.stderr if (found := re.search(r"Answer at \S+/(run_\w+)", line)))
        for number, (answer, run) in enumerate(zip(answers, links, strict=False), 1):
            studio.user().act(run, "answer", requestId=f"request_{number}", **answer)
        assert command.communicate()[0] == "No.|billing|Timed out\n"
