"""Parses source text into a `Ladder`: document, structure, defaults, checks, lint. `reader` runs them in turn."""
