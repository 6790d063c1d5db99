"""Short ways to write the ladders that these tests read."""

from pathlib import Path

from runtime.ladder import load_ladder, read_ladder

ROOT = Path(__file__).parents[3]
EXAMPLES = sorted((ROOT / "studio/ladders/examples").glob("*.yaml"))

SLATES = """slates:
  - title: M
    folders:
      - { name: one, metatags: [{ name: tags, type: "string[]" }], files: [{ name: a.md }] }
      - { name: two, files: [{ name: a.md, metatags: [{ name: score, type: number }] }, { name: b.md }] }
      - { name: locked, access: read, files: [{ name: a.md }] }
"""
KNOBS = """knobs:
  width: { type: nodes, input: numerical, min: 1, max: 9 }
  depth: { type: recursion, input: numerical, min: 0, max: 3 }
"""


def ladder(*steps, top=""):
    """These steps, from line 4, then an exit step `end`, then more top-level keys."""
    return "name: T\nexit: end\nsteps:\n" + "".join(f"  - {{ {step} }}\n" for step in (*steps, "id: end")) + top


def step(text, top=SLATES + KNOBS):
    """The step `a` with these keys, after a step called `first`."""
    return load_ladder(ladder("id: first", f"id: a, {text}", top=top)).steps[1]


def gate(condition):
    return step(f"if: {condition}").gate


def ingest(reference, more=""):
    return f"fields: [{{ name: F, type: ingest, from: {{ stepId: {reference} }}, {more} }}]"


def only_error(source):
    reading = read_ladder(source)
    assert reading.ladder is None
    (error,) = reading.errors
    return error
