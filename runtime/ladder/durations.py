"""Lengths of time as a ladder writes them: 90s, 30m, 24h or 7d."""

import re
from datetime import timedelta

LONGEST = timedelta(days=3650)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def read_duration(text: str) -> timedelta | None:
    if not (found := re.fullmatch(r"([0-9]{1,8}(?:\.[0-9]{1,3})?) ?([smhd])", text.strip())):
        return None
    duration = timedelta(**{_UNITS[found[2]]: float(found[1])})
    return duration if timedelta(0) < duration <= LONGEST else None
