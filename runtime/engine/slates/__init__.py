"""Slate files, and a ladder's writes to them."""
