from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from runtime.ladder import MAX_SOURCE_BYTES, read_ladder
from studio.command import StudioCommand
from studio.ladders.library import maxima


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
            with Path(name).open("rb") as file:
                # One byte too many is enough to be refused, however large the file is.
                reading = read_ladder(file.read(MAX_SOURCE_BYTES + 1), maxima())
        except OSError as error:
            self.say(f"{name}: error: Cannot read this file. {error.strerror}.")
            return False
        for problem in reading.problems:
            self.say(f"{name}:{problem}")
        return not reading.errors

    def say(self, line: str) -> None:
        """Messages quote the file, whose control characters must not reach the terminal."""
        self.stdout.write("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line))
