"""Formats money, durations and counts for pages and the terminal. static/studio/format.js must match it."""

from decimal import ROUND_HALF_UP, Decimal


def usd(amount: Decimal | float | None) -> str:
    """Dollars to the cent, and small amounts to two significant digits. An unknown cost is never shown as $0."""
    if amount is None or amount == "":
        return "unpriced"
    dollars = Decimal(str(amount))
    if not dollars:
        return "$0"
    places = max(2, 1 - dollars.adjusted())
    whole, _, fraction = f"{dollars.quantize(Decimal(10) ** -places, ROUND_HALF_UP):,f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def partly_priced(priced: Decimal, estimated: bool = False) -> str:
    """A sum that includes calls with no known price."""
    return f"{'≈' * estimated}{usd(priced)} + unpriced" if priced else usd(None)


def spend(cost: Decimal | None, priced: Decimal, estimated: bool) -> str:
    """What some calls cost. `cost` is None if any had no price, and `priced` is the cost of the others."""
    return partly_priced(priced, estimated) if cost is None else "≈" * estimated + usd(cost)


def eur(amount: Decimal | None) -> str:
    return "–" if amount is None else usd(amount).replace("$", "€")


def duration(milliseconds: float | None) -> str:
    """310 ms, 6.4 s, 12 s, 3 min 20 s, 2 h 5 min."""
    if milliseconds is None or milliseconds == "":  # type: ignore[comparison-overlap]
        return "–"
    if milliseconds < 999.5:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 9950:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(int(milliseconds / 1000 + 0.5), 60)
    if minutes < 60:
        return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
    return f"{minutes // 60} h {minutes % 60} min"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def caveat(warnings: int, failed_calls: int) -> str:
    """What follows "Completed" for a run that was not clean. Where there are warnings, they cover the failed calls."""
    if warnings:
        return f"with {counted(warnings, 'warning')}"
    return f"with {counted(failed_calls, 'failed call')}" if failed_calls else ""
