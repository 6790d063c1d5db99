"""Python's own settings, for a process that drives many runs for a long time."""

import gc
import sys


def tune_interpreter() -> None:
    """Call it once the application has been imported."""
    sys.setswitchinterval(0.001)  # A busy event loop then releases the GIL to the writer thread sooner.
    gc.freeze()  # Or each full collection would stop every stream to walk through the modules again.
    gc.set_threshold(10_000)
