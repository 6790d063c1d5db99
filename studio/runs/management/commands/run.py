import sys
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from runtime.engine.starting import MAX_INPUT_BYTES
from runtime.events import Program
from runtime.ladder import LadderId
from studio.accounts.users import owner
from studio.command import StudioCommand
from studio.ladders.files import read_program
from studio.refusals import Invalid, TooLarge
from studio.runs.models import Trigger
from studio.runs.schemas import RunOut, RunRequest
from studio.runs.starting import start_run
from studio.runs.terminal.foreground import drive_in_foreground, exit_code
from studio.terminal_text import write_result
from studio.web.inputs import validated

FILE_ENDINGS = (".yaml", ".yml", ".ladr", ".json")


class Command(StudioCommand):
    help = (
        "Run a ladder and print its answer.\n"
        "Exit code: 0 completed, 1 failed or aborted, 2 refused, 3 hit a ceiling or its answer was cut off. "
        "Ctrl-C aborts the run."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ladder", metavar="FILE_OR_ID", help="a ladder file, or an id such as local/best-of-n")
        parser.add_argument("--input", metavar="TEXT", help="the run's input (default: read from stdin)")
        parser.add_argument(
            "--knob", metavar="K=V", type=_knob, action="append", default=[], help="set a knob; may be repeated"
        )
        parser.add_argument("--model", metavar="M", help="model, or provider:model (default: the studio's)")
        parser.add_argument("--dry-run", action="store_true", help="call no model: every node yields a placeholder")
        parser.add_argument("--json", action="store_true", help="print the run object in place of the answer")

    def handle(self, *, ladder: str, input: str | None, knob: list[tuple[str, float]], **options: Any) -> None:
        program = _program(ladder)
        text = _checked(self._read_stdin() if input is None else input.encode(errors="surrogateescape"))
        choices = {"knobs": dict(knob), "model": options["model"], "dry_run": options["dry_run"]}
        request = validated(RunRequest, {"ladder": ladder, "input": text, **choices})
        run = drive_in_foreground(lambda id: start_run(owner(), request, Trigger.CLI, program=program, driver=id))
        if options["json"]:
            write_result(self.stdout, RunOut.of(run, run.user).model_dump_json(indent=2))
        elif run.output is not None:
            write_result(self.stdout, run.output)
        if code := exit_code(run):
            raise SystemExit(code)

    def _read_stdin(self) -> bytes:
        if sys.stdin.isatty():
            self.stderr.write("Type the input, then Ctrl-D on a line of its own.", style_func=str)
        try:
            typed = sys.stdin.buffer.read(2 * MAX_INPUT_BYTES)
        except KeyboardInterrupt:
            raise SystemExit(1) from None
        if len(typed) == 2 * MAX_INPUT_BYTES:
            raise TooLarge("A run's input may be at most 2 MB. Send less text.")
        # So that `echo hi | run` is `run --input hi`, whichever system wrote the text.
        return typed.replace(b"\r\n", b"\n").removesuffix(b"\n")


def _program(ladder: str) -> Program | None:
    """None for a saved ladder. A file wins over an id of the same spelling."""
    try:
        LadderId.parse(ladder)
    except ValueError:
        return read_program(ladder)
    return read_program(ladder) if ladder.endswith(FILE_ENDINGS) or Path(ladder).is_file() else None


def _checked(typed: bytes) -> str:
    try:
        text = typed.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid("The input is not text in UTF-8. Save it as UTF-8 and try again.") from None
    if "\0" in text:
        raise Invalid("The input holds a NUL character (U+0000), which cannot be stored. Remove it.")
    return text


def _knob(setting: str) -> tuple[str, float]:
    key, _, value = setting.partition("=")
    try:
        return key.strip(), float(value)
    except ValueError:
        raise ArgumentTypeError(f"{setting!r} should be a knob's key, = and a number, such as width=3") from None
