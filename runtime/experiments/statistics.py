"""Means with 95% intervals, and paired comparisons. The unit is the case. The tests check it all against SciPy."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import atan, cos, exp, fsum, lgamma, log, pi, sin, sqrt
from statistics import NormalDist, fmean
from typing import Literal

from runtime.wire import Wire

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
TIE = 1e-9
"""Means of repeats that differ by less are equal."""
MOST_EXACT_DEGREES = 300

CaseScores = Mapping[int, float]
"""By case number, the mean of its scored repeats."""
Verdict = Literal["better", "worse", "unclear"]


class Estimate(Wire):
    mean: float | None = None
    low: float | None = None
    high: float | None = None


class Comparison(Wire):
    difference: float | None
    low: float | None
    high: float | None
    pairs: int
    wins: int
    losses: int
    p: float
    adjusted_p: float
    """After Holm's correction."""
    verdict: Verdict


def estimate(scores: Sequence[float]) -> Estimate:
    return _wilson(scores) if scores and set(scores) <= {0, 1} else _student(scores)


def compare(baseline: CaseScores, others: Sequence[CaseScores]) -> list[Comparison]:
    differences = [[score - baseline[case] for case, score in other.items() if case in baseline] for other in others]
    signs = [(sum(each > TIE for each in paired), sum(each < -TIE for each in paired)) for paired in differences]
    ps = [sign_test(wins, losses) for wins, losses in signs]
    return [
        Comparison(
            difference=(mean := _student(paired)).mean,
            low=mean.low,
            high=mean.high,
            pairs=len(paired),
            wins=wins,
            losses=losses,
            p=p,
            adjusted_p=adjusted,
            verdict="unclear" if adjusted >= ALPHA else "better" if wins > losses else "worse",
        )
        for paired, (wins, losses), p, adjusted in zip(differences, signs, ps, holm(ps), strict=True)
    ]


def sign_test(wins: int, losses: int) -> float:
    """Exact and two-sided. Its terms are worked out as logarithms, since they can have 15,000 digits."""
    n = wins + losses
    terms = (lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * log(2) for k in range(min(wins, losses) + 1))
    return min(1.0, 2 * fsum(map(exp, terms)))


def holm(ps: Sequence[float]) -> list[float]:
    adjusted, highest = list(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        adjusted[index] = highest = min(1.0, max(highest, (len(ps) - rank) * ps[index]))
    return adjusted


def frontier(points: Sequence[tuple[float, float]]) -> list[bool]:
    """For each cost and score, whether no other is at least as good in both and better in one."""
    return [
        not any(other != (cost, score) and other[0] <= cost and other[1] >= score for other in points)
        for cost, score in points
    ]


def _wilson(scores: Sequence[float]) -> Estimate:
    n, mean = len(scores), fmean(scores)
    centre, scale = mean + Z**2 / (2 * n), 1 + Z**2 / n
    margin = Z * sqrt(mean * (1 - mean) / n + Z**2 / (4 * n**2))
    return Estimate(mean=mean, low=max(0, (centre - margin) / scale), high=min(1, (centre + margin) / scale))


def _student(values: Sequence[float]) -> Estimate:
    if (n := len(values)) < 2:
        return Estimate(mean=values[0] if values else None)
    mean = fmean(values)
    margin = _critical_t(n - 1) * sqrt(fsum((value - mean) ** 2 for value in values) / (n - 1) / n)
    return Estimate(mean=mean, low=mean - margin, high=mean + margin)


@lru_cache(maxsize=MOST_EXACT_DEGREES)
def _critical_t(degrees: int) -> float:
    """By bisection, or for many degrees of freedom by the expansion 26.7.5 of Abramowitz and Stegun."""
    if degrees > MOST_EXACT_DEGREES:
        terms = (Z**3 + Z) / 4, (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96, (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384
        return Z + fsum(term / degrees**power for power, term in enumerate(terms, 1))
    low, high = Z, 13.0
    while high - low > 1e-12:
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, degrees) < 1 - ALPHA else (low, middle)
    return low


def _within(t: float, degrees: int) -> float:
    """The chance that Student's t is between -t and t: the finite series 26.7.3 and 26.7.4 of the same book."""
    angle, is_odd = atan(t / sqrt(degrees)), degrees % 2
    total, term = 0.0, cos(angle) if is_odd else 1.0
    for power in range(is_odd, degrees - 1, 2):
        total += term
        term *= cos(angle) ** 2 * (power + 1) / (power + 2)
    return 2 / pi * (angle + sin(angle) * total) if is_odd else sin(angle) * total
