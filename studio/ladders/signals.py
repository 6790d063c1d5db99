from django.dispatch import Signal

ladder_renamed = Signal()
"""Sent with `ladder` and `old_id`, inside the rename's transaction, for whatever is filed under the id."""
