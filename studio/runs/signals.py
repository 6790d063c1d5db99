from django.dispatch import Signal

run_ended = Signal()
"""Sent with `run`, which may be stale, once its last event is committed, in a thread where the ORM may be used.

An experiment's runs are too many for that, and need no trace file.
"""

driver_started = Signal()
"""Sent when a server or worker comes up, for whatever a crash may have left undone."""
