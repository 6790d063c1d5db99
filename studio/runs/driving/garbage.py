"""The garbage collector's settings, for a process that drives many runs for a long time."""

import gc


def tune_collector() -> None:
    """Call it once the application has been imported."""
    gc.freeze()  # Or each full collection would stop every stream to walk through the modules again.
    gc.set_threshold(10_000)
