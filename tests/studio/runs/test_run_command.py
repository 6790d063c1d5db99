import json
import os
import pty
import re
import signal
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE

import pytest

from tests.support.studio import TIMEOUT, until

LADDER = """
name: Drafts
exit: z
knobs: { width: { type: nodes, input: numerical, default: 1, min: 1, max: 5 } }
steps:
  - { id: d, name: Draft, nodes: width, fields: [{ name: Q, type: text, from: input.context }], systemPrompt: DRAFT }
  - { id: z, name: Answer, systemPrompt: ANSWER }
"""
NASTY = "a\x1b]0;title\x07 [bold]b\x9b\r\n\n  c"


@pytest.fixture
def file(tmp_path, provider):
    (path := tmp_path / "my ladder.yaml").write_text(LADDER)
    return path


@contextmanager
def running(studio, file):
    """The command, once it has named its run."""
    with studio.spawn("run", file, "--input", "hi", stdout=PIPE, stderr=PIPE) as command:
        try:
            yield command, re.search(r"run_\w+", command.stderr.readline())[0]
        finally:
            command.kill()


def test_a_file_runs_on_stdin_and_its_answer_is_piped_exactly(studio, provider, file):
    provider.on("ANSWER", NASTY)
    with studio.spawn("run", file, "--knob", "width=2", stdin=PIPE, stdout=PIPE, stderr=PIPE) as command:
        command.stdin.write("\ufeffone\r\ntwo\r\n")
        command.stdin.close()
        answer, progress = command.stdout.buffer.read(), command.stderr.read()
    assert (command.returncode, answer) == (0, f"{NASTY}\n".encode())
    assert provider.prompts[:2] == ["Q: one\ntwo\n\n[System Instruction]\nDRAFT"] * 2
    assert re.search(r"✓ Draft  2 nodes.*\n✓ Answer.*\nCompleted: 3 calls, 45 tokens, \$0.00006\n$", progress)
    assert "\x1b" not in progress


def test_on_a_terminal_progress_is_live_and_model_text_is_harmless(studio, provider, file, monkeypatch):
    provider.on("DRAFT", [NASTY, " so far so good", hold := provider.hold()])
    provider.on("ANSWER", NASTY)
    monkeypatch.setitem(studio.environment, "TERM", "xterm")
    ours, theirs = pty.openpty()
    with studio.spawn("run", file, "--input", "hi", stdin=DEVNULL, stdout=theirs, stderr=theirs) as command:
        os.close(theirs)
        screen = b""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # noqa: PTH123
            while more := terminal.read(4096):
                screen += more
                if b"so far so good" in screen:
                    hold.release()
    assert command.returncode == 0
    assert b"so far so good" in screen
    assert screen.count(rb"a\u001b]0;title\u0007 [bold]b\u009b") >= 2
    assert b"\x1b]" not in screen


def test_a_saved_ladder_makes_a_dry_run_as_json(studio, provider):
    name = studio.user().save(LADDER).removeprefix("@owner/")
    run = json.loads(studio.output_of("run", f"local/{name}", "--dry-run", "--json", "--model", "other"))
    assert run.keys() == studio.user().read(run["id"]).keys()
    assert (run["trigger"], run["model"], run["output"]) == ("cli", "custom:other", "[dry run: Answer, node 1]")
    assert provider.prompts == []


@pytest.mark.parametrize(
    ("source", "code", "stdout", "words"),
    [
        (LADDER.replace("ANSWER", "BROKEN"), 1, "", "Scripted 401"),
        (LADDER.replace("exit: z", "exit: y"), 2, "", "my ladder.yaml:3:7: error"),
        (LADDER + "executionBudget: { maxHops: 1 }", 3, "draft\n", "maxHops"),
    ],
    ids=["failed", "refused", "ceiling"],
)
def test_the_exit_code_says_how_it_ended(studio, provider, file, source, code, stdout, words):
    provider.on("BROKEN", 401)
    file.write_text(source)
    done = studio.command("run", file)
    assert (done.returncode, done.stdout) == (code, stdout)
    assert words in done.stderr


@pytest.mark.parametrize(
    ("words", "stdin", "complaint"),
    [
        (["ladders/missing.yaml"], "", "Cannot read this file"),
        (["local/missing"], "", "There is no ladder @owner/missing"),
        (["local/missing", "--knob", "width"], "", "width=3"),
        (["local/first-ladder"], "x" * 5_000_000, "2 MB"),
    ],
    ids=["file", "id", "knob", "input"],
)
def test_a_refusal_is_exit_code_2(studio, words, stdin, complaint):
    done = studio.command("run", *words, stdin=stdin)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr


def test_ctrl_c_aborts_the_run(studio, provider, file):
    provider.on("DRAFT", [hold := provider.hold()])
    with running(studio, file) as (command, run):
        hold.wait_until_reached()
        command.send_signal(signal.SIGINT)
        assert command.wait(TIMEOUT) == 1
    assert studio.user().read(run)["status"] == "aborted"


def test_the_studio_shows_it_live_and_can_pause_and_resume_it(studio, provider, file):
    provider.on("DRAFT", ["dra", hold := provider.hold(), "ft"])
    owner = studio.user()
    with running(studio, file) as (command, run):
        until(lambda: owner.events(run, "token"))
        assert owner.act(run, "pause")["ladder"] == f"file:{file}"
        hold.release()
        assert any('Paused at "z"' in line for line in command.stderr)
        owner.act(run, "resume")
        assert (command.stdout.read(), command.wait(TIMEOUT)) == ("answer\n", 0)
