"""Between steps: knobs, recursion, handoff, and the ways in which a run ends."""
