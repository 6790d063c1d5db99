import random

import pytest
from scipy import stats

from runtime.experiments.statistics import compare, estimate, frontier, holm, sign_test

SIZES = [2, 3, 4, 5, 20, 301, 302, 5000]


@pytest.mark.parametrize("n", [1, *SIZES])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_scores_of_0_or_1_get_wilsons_interval(n, share):
    right = round(n * share)
    found = estimate([1.0] * right + [0.0] * (n - right))
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    assert (found.mean, found.low, found.high) == pytest.approx((right / n, *expected), abs=1e-12)


@pytest.mark.parametrize("n", SIZES)
def test_other_scores_and_paired_differences_get_students(n):
    draw = random.Random(n)
    baseline, other = ([draw.random() for _ in range(n)] for _ in range(2))
    found, [paired] = estimate(baseline), compare(dict(enumerate(baseline)), [dict(enumerate(other))])
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(baseline, 0).confidence_interval(), abs=1e-9)
    assert (paired.low, paired.high) == pytest.approx(stats.ttest_rel(other, baseline).confidence_interval(), abs=1e-9)


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (3, 3), (35, 7), (0, 9), (24_700, 25_300)])
def test_the_sign_test_is_exact(wins, losses):
    assert sign_test(wins, losses) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, rel=1e-8)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_only_cases_that_both_scored_are_paired():
    [paired] = compare({1: 0, 2: 1, 3: 1}, [{1: 1, 2: 1, 4: 0}])
    assert (paired.pairs, paired.wins, paired.losses, paired.difference) == (2, 1, 0, 0.5)


def test_too_few_cases_give_no_interval():
    assert [tuple(dict(estimate(scores)).values()) for scores in ([], [0.5])] == [(None,) * 3, (0.5, None, None)]
    assert (compare({}, [{}])[0].p, compare({}, [{}])[0].verdict) == (1, "unclear")


@pytest.mark.parametrize(("cases", "variants", "repeats"), [(20, 2, 1), (100, 2, 1), (60, 2, 3), (60, 5, 1)])
def test_equal_variants_are_called_different_in_at_most_one_experiment_in_twenty(cases, variants, repeats):
    draw, experiments = random.Random(0), 1000

    def differs():
        ease = [draw.random() for _ in range(cases)]
        baseline, *others = (
            {case: sum(draw.random() < each for _ in range(repeats)) / repeats for case, each in enumerate(ease)}
            for _ in range(variants)
        )
        return any(each.verdict != "unclear" for each in compare(baseline, others))

    assert 0 < sum(differs() for _ in range(experiments)) <= experiments / 20


def test_the_frontier_has_what_nothing_beats_in_both_cost_and_score():
    assert frontier([(1, 0.5), (2, 0.5), (3, 0.9), (1, 0.4), (3, 0.9)]) == [True, False, True, False, True]
