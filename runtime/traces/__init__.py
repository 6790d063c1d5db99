"""Functions of a run's log."""
