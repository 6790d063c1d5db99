"""Running a ladder. Start reading at `actions.py`, then `runner.py`."""
