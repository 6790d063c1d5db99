from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from pathlib import Path
from typing import Any

from studio.accounts.users import owner
from studio.command import StudioCommand
from studio.experiments.results import summary
from studio.experiments.starting import draft
from studio.experiments.terminal.checks import Thresholds
from studio.experiments.terminal.files import dataset_file, ladder_files
from studio.experiments.terminal.foreground import run_in_foreground
from studio.experiments.terminal.junit import check_writable, write_junit
from studio.experiments.terminal.plan_file import read_plan
from studio.experiments.terminal.report import first_errors, print_result
from studio.terminal_text import one_line, write_result


class Command(StudioCommand):
    help = (
        "Run an experiment from a plan file and print its scores.\n"
        "Exit code: 0 passed, 1 missed a threshold, had errors or was stopped, 2 refused. Ctrl-C stops it."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="the plan, in YAML or JSON")
        parser.add_argument("--json", action="store_true", help="print the API's result in place of the table")
        parser.add_argument("--junit", metavar="FILE", type=Path, help="also write a JUnit report")
        parser.add_argument("--min-score", metavar="X", type=_score, help="fail if a variant's first score is under X")
        parser.add_argument("--fail-if-worse", action="store_true", help="fail if a variant is worse than the baseline")

    def handle(self, *, file: str, junit: Path | None, **options: Any) -> None:
        plan, folder, user = read_plan(file), Path(file).parent, owner()
        thresholds = Thresholds(options["min_score"], options["fail_if_worse"])
        thresholds.check_applies_to(plan)
        if thresholds.fail_if_worse and len(plan.all_variants()) == 1:
            self.stderr.write("--fail-if-worse has no effect, since the plan has only one variant.")
        if junit:
            check_writable(junit)
        ladders = ladder_files(plan, folder)
        with dataset_file(user, plan, folder) as dataset:
            experiment = run_in_foreground(draft(user, plan, dataset=dataset, files=ladders))
        result = summary(experiment)
        if options["json"]:
            write_result(self.stdout, result.model_dump_json(indent=2))
        else:
            print_result(self.stdout, result)
        failures = [f"Failed: {why}" for why in thresholds.failures(result)]
        for line in (*first_errors(experiment), *failures):
            self.stderr.write(one_line(line))
        if junit:
            write_junit(junit, experiment)
        if failures:
            raise SystemExit(1)


def _score(typed: str) -> float:
    with suppress(ValueError):
        if 0 <= float(typed) <= 1:
            return float(typed)
    raise ArgumentTypeError(f"{typed!r} should be a number from 0 to 1, such as 0.8")
