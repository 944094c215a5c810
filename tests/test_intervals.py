"""How often the 95% intervals hold, summed over every possible sample where that can be done."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from oddsmith import best_buy, d, roll, rule, sweep
from oddsmith.engine.chance.intervals import chance_intervals, mean_interval
from oddsmith.engine.chance.outcomes import VALUE, Outcomes, column
from oddsmith.games import entaria
from oddsmith.text import language


def interval(values, counts):
    values, counts = np.asarray(values), np.asarray(counts, float)
    return mean_interval(Outcomes({VALUE: column(values[counts > 0])}, column(counts[counts > 0])))


def holds(values, chances, counts):
    _, low, high = interval(values, counts)
    return low <= np.dot(values, chances) <= high


def exact_coverage(values, chances, trials):
    cuts = itertools.combinations_with_replacement(range(trials + 1), len(values) - 1)
    samples = np.array([np.diff([0, *each, trials]) for each in cuts])
    weights = stats.multinomial.pmf(samples, trials, chances)
    likely = weights > 1e-9  # the others count as misses
    return weights[likely] @ [holds(values, chances, counts) for counts in samples[likely]]


@pytest.mark.parametrize("trials", [1, 2, 10, 100, 1000, 10_000])
def test_the_interval_of_any_chance_holds_at_least_95_times_in_100(trials):
    hits = np.arange(trials + 1)
    low, high = chance_intervals(hits / trials, trials)
    rare = np.append(np.geomspace(1e-6, 0.5, 100), 1e-4)
    for chance in (*rare, *1 - rare):
        assert stats.binom.pmf(hits[(low <= chance) & (chance <= high)], trials, chance).sum() >= 0.95


def test_a_chances_interval_is_scipys_exact_one():
    found = entaria.check(3).simulate(500, seed=1)["success"]
    theirs = stats.binomtest(round(found.mean * 500), 500).proportion_ci(method="exact")
    assert found.interval == pytest.approx(tuple(theirs))
    assert tuple(found.to_frame().loc[1, ["low", "high"]]) == pytest.approx(tuple(theirs))


# The table in docs/numbers.md.
@pytest.mark.parametrize(
    ("values", "chances", "percents"),
    [
        ([1, 2, 3, 4], [1 / 4] * 4, {5: 94.0, 10: 99.5, 30: 99.1}),
        ([0, 1, 3], [0.1, 0.3, 0.6], {5: 99.0, 10: 100.0, 30: 98.7}),
        ([1, 2, 10], [0.5, 0.3, 0.2], {5: 67.2, 10: 89.2, 30: 98.9}),
        ([0, 50], [0.95, 0.05], {5: 22.6, 10: 40.0, 30: 77.0, 100: 98.3, 1000: 96.5}),
    ],
)
def test_a_means_interval_holds_as_often_as_the_manual_says(values, chances, percents):
    assert {n: round(100 * exact_coverage(values, chances, n), 1) for n in percents} == percents


@pytest.mark.parametrize(
    ("notation", "trials"),
    [*(("3d6", n) for n in (2, 3, 5, 10, 30)), ("d6!", 10), ("d6 * d6 * d6", 10), ("d6!", 300)],
)
def test_the_interval_of_a_mean_holds_with_few_trials_and_with_skew(notation, trials):
    truth = roll(notation).exact()["value"]
    samples = np.random.default_rng(1).multinomial(trials, truth.probabilities, 2000)
    assert np.mean([holds(truth.outcomes, truth.probabilities, counts) for counts in samples]) >= 0.95


@pytest.mark.parametrize("trials", [10**5, 10**9, 10**12])
def test_with_many_trials_it_is_the_normal_interval(trials):
    mean, low, high = interval([1, 2, 10], np.array([0.5, 0.3, 0.2]) * trials)
    margin = 1.96 * np.sqrt((0.5 + 1.2 + 20 - 3.1**2) / trials)
    assert (mean - low, high - mean) == pytest.approx((margin, margin), rel=0.01)


@given(
    st.dictionaries(st.integers(-1000, 1000), st.integers(1, 10**7), min_size=2, max_size=6),
    st.sampled_from([-1.0, 1e-150, 3.0, 1e200]),
)
def test_an_interval_surrounds_its_mean_and_scales_with_the_outcomes(counts, factor):
    mean, low, high = interval(list(counts), list(counts.values()))
    _, *ends = interval(np.array(list(counts)) * factor, list(counts.values()))
    assert low < mean < high
    assert sorted(np.array(ends) / factor) == pytest.approx([low, high], abs=1e-4 * (high - low))


def test_a_measure_that_a_cell_never_reports_gets_the_bound_of_an_unseen_event():
    @rule
    def lucky(n, die=d(6)):
        return {"any": die > 3, "top": True} if die > n else {"any": die > 3}

    frame = sweep(lucky, n=[3, 6], method="simulate", trials=50, seed=1, measure="top")
    assert tuple(frame.loc[1, ["value", "low", "high"]]) == pytest.approx((0, 0, 1 - 0.025 ** (1 / 50)))


def test_the_best_buy_shows_the_same_intervals_as_any_result():
    @rule
    def rare(skill=1, luck=1, die=d(1000)):
        return die <= 30 * skill + luck

    found = best_buy(rare, ["skill", "luck"], method="simulate", trials=4000, seed=1).table.iloc[0]
    assert found["high"] - found["value"] > found["value"] - found["low"] > 0


@pytest.mark.parametrize("digits", [0, 1])
def test_a_bound_follows_its_interval_and_so_one_more_win_never_lowers_it(digits):
    def shown(wins):
        return language.estimate(wins / 2000, *chance_intervals(np.array(wins / 2000), 2000), True, digits)

    bounds = [float(text[1:-1]) for text in map(shown, range(1980, 2001)) if text.startswith(">")]
    assert len(bounds) > 1 and bounds == sorted(bounds)
    if digits:
        assert [shown(wins) for wins in (0, 1999, 2000)] == ["<0.2%", ">99.7%", ">99.8%"]
