from decimal import Decimal

import pytest

from studio.figures import duration, usd

AMOUNTS = [
    (None, "unpriced"),
    (0, "$0"),
    (0.00000002, "$0.00000002"),
    (0.004149, "$0.0041"),
    (0.05, "$0.05"),
    (0.0999, "$0.10"),
    (0.125, "$0.13"),
    (5, "$5.00"),
    (1234.5, "$1,234.50"),
]
DURATIONS = [
    (None, "–"),
    (310, "310 ms"),
    (999.7, "1.0 s"),
    (6400, "6.4 s"),
    (12_300, "12 s"),
    (59_700, "1 min 0 s"),
    (200_000, "3 min 20 s"),
    (7_500_000, "2 h 5 min"),
]


@pytest.mark.parametrize(("amount", "text"), [*AMOUNTS, (Decimal("0E-12"), "$0"), (Decimal("2.5000"), "$2.50")])
def test_usd(amount, text):
    assert usd(amount) == text


@pytest.mark.parametrize(("milliseconds", "text"), DURATIONS)
def test_duration(milliseconds, text):
    assert duration(milliseconds) == text
