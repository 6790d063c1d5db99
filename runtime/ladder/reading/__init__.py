"""From source text to a `Ladder`: document, structure, completion, checks, advice. `reader` runs them in turn."""
