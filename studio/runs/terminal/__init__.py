"""Runs as commands show them."""
