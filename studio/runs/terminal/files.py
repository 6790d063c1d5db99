"""A ladder in a file, for commands that run one without saving it."""

from pathlib import Path

from runtime.events import Program
from runtime.ladder import MAX_SOURCE_BYTES, read_ladder
from studio.ladders.library import maxima
from studio.refusals import Invalid
from studio.runs.terminal.text import printable


def read_program(name: str) -> Program:
    """Refuses with every error, in the form that `validate` prints."""
    path = Path(name)
    try:
        with path.open("rb") as file:
            source = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise Invalid(printable(f"{name}: error: Cannot read this file. {error.strerror}.")) from None
    reading = read_ladder(source, maxima())
    if reading.ladder is None:
        raise Invalid(printable("\n".join(f"{name}:{problem}" for problem in reading.errors)))
    return Program(id=f"file:{path.absolute()}", source=source.decode("utf-8-sig"), ladder=reading.ladder)
