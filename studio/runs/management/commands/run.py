import json
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections import defaultdict
from typing import Any

from studio.accounts.users import owner
from studio.command import StudioCommand
from studio.ladders.files import names_a_file, read_program
from studio.ladders.library import find_version
from studio.refusals import TooLarge
from studio.runs.models import Trigger
from studio.runs.schemas import RunOut, RunRequest
from studio.runs.starting import start_run
from studio.runs.terminal.foreground import drive_in_foreground, exit_code
from studio.runs.terminal.inputs import MOST_BYTES, TOO_LARGE, decoded, input_value
from studio.terminal_text import write_result
from studio.web.inputs import validated

_OPTIONS = ("model", "temperature", "max_tokens", "max_loops", "slate_scope", "timezone", "dry_run")
_CEILINGS = {"max_hops": "hops", "max_llm_calls": "calls", "max_recursion": "recursion", "max_tool_calls": "tool calls"}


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
        parser.add_argument(
            "--set",
            metavar="KEY=VALUE",
            type=_pair,
            action="append",
            default=[],
            help="set an input to text, JSON, @FILE or @FOLDER; may be repeated",
        )
        parser.add_argument("--model", metavar="M", help="model, or provider:model (default: the studio's)")
        parser.add_argument("--temperature", metavar="T", type=float, help="from 0 to 2")
        parser.add_argument("--max-tokens", metavar="N", type=int, help="the most tokens in one reply")
        parser.add_argument(
            "--override",
            metavar="STEP.KEY=VALUE",
            type=_override,
            action="append",
            default=[],
            help="set one step's model, temperature, maxTokens, reasoningEffort or params; may be repeated",
        )
        parser.add_argument("--max-loops", metavar="N", type=int, help="how many times all the steps run")
        parser.add_argument("--max-spend", metavar="USD", type=float, help="lower the ceiling on spend")
        for name, what in _CEILINGS.items():
            parser.add_argument(
                f"--{name.replace('_', '-')}", metavar="N", type=int, help=f"lower the ceiling on {what}"
            )
        parser.add_argument("--slate-scope", metavar="NAME", help="keep this run's stored slates apart under a name")
        parser.add_argument("--timezone", metavar="ZONE", help="for input.localTime, such as Europe/Paris")
        parser.add_argument("--dry-run", action="store_true", help="call no model: every node yields a placeholder")
        parser.add_argument("--json", action="store_true", help="print the run object in place of the answer")

    def handle(self, *, ladder: str, input: str | None, knob: list[tuple[str, float]], **options: Any) -> None:
        program = read_program(ladder) if names_a_file(ladder) else None
        definition = (program or find_version(owner(), ladder).program).ladder
        inputs = {key: input_value(definition, key, typed) for key, typed in options["set"]}
        if input is None and (definition.reads_context or (definition.inputs is None and not inputs)):
            text = decoded(self._read_stdin(), "The input")
        else:
            text = decoded((input or "").encode(errors="surrogateescape"), "The input")
        overrides: dict[str, dict[str, object]] = defaultdict(dict)
        for step_id, key, value in options["override"]:
            overrides[step_id][key] = value
        choices = {name: options[name] for name in _OPTIONS} | {
            "knobs": dict(knob),
            "overrides": overrides,
            "budget": {name: options[name] for name in ("max_spend", *_CEILINGS)},
        }
        request = validated(RunRequest, {"ladder": ladder, "input": text, "inputs": inputs, **choices})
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
            typed = sys.stdin.buffer.read(MOST_BYTES)
        except KeyboardInterrupt:
            raise SystemExit(1) from None
        if len(typed) == MOST_BYTES:
            raise TooLarge(TOO_LARGE)
        # So that `echo hi | run` is `run --input hi`, whichever system wrote the text.
        return typed.replace(b"\r\n", b"\n").removesuffix(b"\n")


def _pair(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not (key.strip() and equals):
        raise ArgumentTypeError(f"{setting!r} should be a key, = and a value")
    return key.strip(), value


def _override(setting: str) -> tuple[str, str, object]:
    name, value = _pair(setting)
    step_id, _, key = name.rpartition(".")
    if not step_id:
        raise ArgumentTypeError(f"{setting!r} should name a step and a key, such as judge.model=strong")
    try:
        return step_id, key, json.loads(value) if key == "params" else value
    except ValueError:
        raise ArgumentTypeError(f"{setting!r} should give params as a JSON object") from None


def _knob(setting: str) -> tuple[str, float]:
    key, _, value = setting.partition("=")
    try:
        return key.strip(), float(value)
    except ValueError:
        raise ArgumentTypeError(f"{setting!r} should be a knob's key, = and a number, such as width=3") from None
