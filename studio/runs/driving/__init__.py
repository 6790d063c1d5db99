"""Driving runs: which process holds which, and how their events reach the database."""
