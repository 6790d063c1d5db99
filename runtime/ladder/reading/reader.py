"""Source text to a checked ladder, or to every problem at once."""

from dataclasses import dataclass

from runtime.ladder.limits import MAXIMA, Ceilings
from runtime.ladder.model import Ladder
from runtime.ladder.reading.advice import advise_on_flow, advise_on_steps
from runtime.ladder.reading.completion import complete_ladder
from runtime.ladder.reading.document import parse_document
from runtime.ladder.reading.elements import Element
from runtime.ladder.reading.ladder_checks import check_ladder
from runtime.ladder.reading.problems import InvalidLadder, Problem, Report, Unreadable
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
    except Unreadable as refusal:
        report.error(refusal.place, str(refusal))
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
    complete_ladder(ladder, maxima, report)
    check_ladder(ladder, maxima, report)
    advise_on_steps(ladder, report)
    if not report.has_errors:
        advise_on_flow(ladder, report)
    return ladder
