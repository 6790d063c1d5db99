from argparse import ArgumentParser
from typing import Any

from runtime.ladder import read_ladder
from studio.command import StudioCommand
from studio.ladders.files import read_source
from studio.ladders.library import maxima
from studio.refusals import Invalid


class Command(StudioCommand):
    help = "Check ladder files, and print every problem with its line and column."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE", help="a ladder in YAML or JSON")

    def handle(self, *args: Any, files: list[str], **options: Any) -> None:
        verdicts = [self.check_file(name) for name in files]
        if not all(verdicts):
            raise SystemExit(1)

    def check_file(self, name: str) -> bool:
        try:
            reading = read_ladder(read_source(name), maxima())
        except Invalid as unreadable:
            self.say(unreadable.detail)
            return False
        for problem in reading.problems:
            self.say(f"{name}:{problem}")
        return not reading.errors

    def say(self, line: str) -> None:
        """Messages quote the file, whose control characters must not reach the terminal."""
        self.stdout.write("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line))
