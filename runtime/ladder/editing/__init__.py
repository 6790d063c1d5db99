"""Changing part of a ladder's source, and leaving every other byte as it is."""
