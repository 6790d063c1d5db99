"""Running a ladder. Start reading at `runner.py`."""
