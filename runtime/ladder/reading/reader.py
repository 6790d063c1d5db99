"""Turns source text into a validated ladder, or into a list of all its problems."""

from dataclasses import dataclass

from runtime.ladder.limits import MAXIMA, Ceilings
from runtime.ladder.model import Ladder
from runtime.ladder.reading.defaults import fill_ladder_defaults
from runtime.ladder.reading.document import parse_document
from runtime.ladder.reading.elements import Element
from runtime.ladder.reading.ladder_checks import check_ladder
from runtime.ladder.reading.lint import lint_flow, lint_steps
from runtime.ladder.reading.problems import FatalParseError, InvalidLadder, Problem, Report
from runtime.ladder.reading.shapes import shape_of
from runtime.ladder.reading.structure import StructureReader


@dataclass(frozen=True)
class Reading:
    ladder: Ladder | None
    """None if there is any error."""
    problems: list[Problem]

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def read_ladder(source: str | bytes, maxima: Ceilings = MAXIMA) -> Reading:
    """Read YAML or JSON. This never raises: whatever is wrong is in the reading's problems."""
    report = Report()
    document = ladder = None
    try:
        document = parse_document(source, report)
        ladder = _read_document(document, maxima, report)
    except FatalParseError as error:
        report.error(error.location, str(error))
    return Reading(None if report.has_errors else ladder, report.problems(document))


def load_ladder(source: str | bytes) -> Ladder:
    """Read YAML or JSON, raising `InvalidLadder` if it has errors."""
    reading = read_ladder(source)
    if reading.ladder is None:
        raise InvalidLadder(reading.problems)
    return reading.ladder


def _read_document(document: Element, maxima: Ceilings, report: Report) -> Ladder | None:
    ladder: Ladder | None = StructureReader(report).read(document, shape_of(Ladder))
    if ladder is None:
        return None
    fill_ladder_defaults(ladder, maxima, report)
    check_ladder(ladder, maxima, report)
    lint_steps(ladder, report)
    if not report.has_errors:
        lint_flow(ladder, report)
    return ladder
