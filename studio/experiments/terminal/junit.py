"""An experiment as a JUnit report: a suite for each variant, and a test case for each trial."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from runtime.ladder.wording import shorten
from studio.experiments import listing, results
from studio.experiments.models import Experiment, Variant
from studio.experiments.schemas import TrialOut
from studio.refusals import Invalid
from studio.terminal_text import printable

TEXT_CHARACTERS = 2000
_NOT_IN_XML = re.compile("[\ufffe\uffff]")
"""Besides the control characters, which `printable` escapes."""
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def check_writable(path: Path) -> None:
    """Leaves the path as it was."""
    with _refusing(path):
        existed = path.exists()
        path.open("ab").close()
        if not existed:
            path.resolve().unlink()


def write_junit(path: Path, experiment: Experiment) -> None:
    root = Element("testsuites", name=_safe(experiment.name))
    root.extend(_suite(experiment, variant) for variant in experiment.variants.defer("pinned_ladder"))
    for parent in (root, *root):
        parent.attrib |= {name: str(len(parent.findall(f".//{tag}"))) for name, tag in _COUNTS.items()}
    indent(root)
    with _refusing(path):
        ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _suite(experiment: Experiment, variant: Variant) -> Element:
    suite, cases = Element("testsuite", name=_safe(variant.name)), {}
    for case, repeat in product(range(1, experiment.case_count + 1), range(1, experiment.repeats + 1)):
        name = f"case {case}" + (f", repeat {repeat}" if experiment.repeats > 1 else "")
        cases[case, repeat] = SubElement(suite, "testcase", name=name, classname=_safe(variant.name))
    for trial in listing.describe(experiment, variant.trials.filter(results.DONE)):
        _add_result(cases.pop((trial.case, trial.repeat)), trial)
    for unfinished in cases.values():
        SubElement(unfinished, "skipped", message="The experiment stopped before this trial was scored.")
    return suite


def _add_result(case: Element, trial: TrialOut) -> None:
    case.set("time", f"{(trial.duration_ms or 0) / 1000:.3f}")
    under = {name: score for name, score in trial.scores.items() if score is not None and score < 1}
    if trial.error or under:
        message = trial.error or ", ".join(f"{name} scored {score:g}" for name, score in under.items())
        reasons = [f"{name}: {reason}" for name in under if (reason := trial.details[name].reason)]
        details = filter(None, [*reasons, trial.note, trial.loss, trial.run_id and f"Run: {trial.run_id}"])
        problem = SubElement(case, "error" if trial.error else "failure", message=_safe(message))
        problem.text = "\n".join(map(_safe, details))
    if trial.output:
        SubElement(case, "system-out").text = _safe(trial.output)


def _safe(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", printable(shorten(text, TEXT_CHARACTERS)))


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(printable(f"--junit: cannot write {path}. {error.strerror}.")) from None
