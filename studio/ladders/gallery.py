"""The example ladders that come with the studio."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from runtime.ladder import Ladder, Step, load_ladder

FOLDER = Path(__file__).parent / "examples"
THUMBNAIL_NODES = 3

# In learning order, each with a sample question.
QUESTIONS = {
    "first-ladder": "Why does bread go stale faster in the fridge?",
    "best-of-n": "Explain to a ten-year-old why the sky is blue.",
    "self-consistency": "A baker has 12 trays of 8 rolls and sells 70. How many rolls are left?",
    "check-the-sums": "What is 4817 times 296?",
    "approve-a-reply": "My teapot arrived with a chipped lid. What can you do?",
    "summarise-folder": "",
    "reflexion": "Write a two-line product description for a folding bicycle.",
    "review-panel": "Write a short email that asks a client for one more week.",
    "recursive-refinement": "our app is realy fast and it dont never lose your data, so you should of tried it",
    "router": "What is the capital of Portugal?",
    "dynamic-planner": "Plan a rainy Saturday in Lisbon for a family with two small children.",
}


@dataclass(frozen=True, slots=True)
class Column:
    """A step in an example's thumbnail."""

    kind: str
    nodes: range

    @classmethod
    def of(cls, step: Step) -> "Column":
        nodes = (
            step.nodes
            if isinstance(step.nodes, int)
            else THUMBNAIL_NODES
            if step.nodes or step.for_each
            else len(step.steps) or 1
        )
        kind = "init" if step.timeline == "init" else "gated" if step.gate else "plain"
        return cls(kind, range(min(nodes, THUMBNAIL_NODES)))


@dataclass(frozen=True, slots=True)
class Example:
    name: str
    source: str
    ladder: Ladder
    question: str

    @property
    def thumbnail(self) -> list[Column]:
        return [Column.of(step) for step in self.ladder.steps]

    def mentions(self, words: str) -> bool:
        return words.casefold() in f"{self.name} {self.ladder.name} {self.ladder.description}".casefold()


@cache
def examples() -> dict[str, Example]:
    sources = {name: (FOLDER / f"{name}.yaml").read_text(encoding="utf-8") for name in QUESTIONS}
    return {name: Example(name, source, load_ladder(source), QUESTIONS[name]) for name, source in sources.items()}


def question_for(title: str) -> str:
    """The sample question for a copy of the example with that title."""
    return next((example.question for example in examples().values() if example.ladder.name == title), "")
