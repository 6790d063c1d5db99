from argparse import ArgumentParser
from typing import Any

from runtime.ladder import read_ladder
from studio.command import StudioCommand
from studio.ladders.files import read_source
from studio.ladders.library import maxima
from studio.refusals import Invalid
from studio.terminal_text import printable


class Command(StudioCommand):
    help = "Check ladder files, and print every problem with its line and column."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE", help="a ladder in YAML or JSON")

    def handle(self, *args: Any, files: list[str], **options: Any) -> None:
        results = [self.check_file(name) for name in files]
        if not all(results):
            raise SystemExit(1)

    def check_file(self, name: str) -> bool:
        try:
            reading = read_ladder(read_source(name), maxima())
        except Invalid as error:
            self.report(error.detail)
            return False
        for problem in reading.problems:
            self.report(f"{name}:{problem}")
        return not reading.errors

    def report(self, line: str) -> None:
        """Print one problem on one line. It quotes the file and its name, which may contain control characters."""
        self.stdout.write(printable(line).replace("\n", r"\n"))
