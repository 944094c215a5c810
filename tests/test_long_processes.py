"""Processes that count down, that are too large, or that never end."""

from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsmith import Done, OddsmithError, UnresolvedWarning, assume, d, process, sweep
from oddsmith.engine.chance.budget import UTMOST
from oddsmith.engine.rules import exploring
from oddsmith.engine.running import simulation
from oddsmith.text.language import speaking


@settings(max_examples=15)
@given(st.integers(8, 24), st.integers(8, 24), st.integers(1, 3), st.integers(0, 2))
def test_a_process_that_counts_down_has_the_odds_that_recursion_gives(ours, theirs, stride, healing):
    @process(start=(ours, theirs, True))
    def brawl(state):
        a, b, is_fresh = state
        face = d(4).throw()
        a, b = (a - stride * face, b) if face < 3 else (min(a + healing, ours), b - stride - is_fresh)
        return (a, b, face == 4) if a > 0 and b > 0 else Done(win=a > 0)

    @cache
    def wins(a, b, is_fresh):
        if a <= 0 or b <= 0:
            return a > 0
        hurt = sum(wins(a - stride * face, b, False) for face in (1, 2))
        return (hurt + sum(wins(min(a + healing, ours), b - stride - is_fresh, f) for f in (False, True))) / 4

    assert brawl().exact()["win"].mean == pytest.approx(wins(ours, theirs, True))


def raises(left):
    return 1 // 0


def assumes(left):
    assume("Odd.")
    return left


def hangs(left):
    while left != 0:
        left -= 2


@pytest.mark.parametrize(
    "if_odd", [raises, assumes, hangs, lambda left: Done(odd=True), lambda left: Done(0.5)]
)
def test_a_state_that_cannot_be_reached_leaves_no_trace(if_odd):
    @process(start=120)
    def pairs(left):
        if left % 2:
            return if_odd(left)
        return left - 2 * d(2).throw() if left > 2 else Done(left)

    result = pairs().exact()
    assert list(result) == ["value", "steps"] and "Odd." not in repr(result)
    assert result["value"].probability(0) == pytest.approx(1 / 3) and result.unresolved < 1e-12


def test_a_count_may_be_ten_times_as_long(monkeypatch):
    monkeypatch.setattr(exploring, "MAX_DEPTH", 300)

    @process(start=0)
    def count(done, goal):
        return done + 1 if done < goal else Done(over=True)

    assert count(2900).exact()["steps"].mean == 2901
    with pytest.raises(OddsmithError, match="limit of 3,000 steps"):
        count(3100).exact()


def test_an_endless_walk_is_refused_for_not_ending_in_either_language(monkeypatch):
    monkeypatch.setattr(exploring, "MAX_DEPTH", 2000)

    @process(start=(0, 0))
    def walk(state):
        return state[0] + d(3).throw() - 2, state[1] + d(3).throw() - 2

    with pytest.raises(OddsmithError, match=r"^walk: it has not ended after the limit of 2,000 steps"):
        walk().exact()
    with speaking("de"), pytest.raises(OddsmithError, match=r"nach den erlaubten 2\.000 Schritten nicht zu"):
        walk().exact()


def test_a_process_that_circles_among_many_states_is_unresolved_and_not_refused(monkeypatch):
    monkeypatch.setattr(exploring, "MAX_DEPTH", 4000)

    @process(start=0)
    def circle(place):
        return (place + d(100).throw()) % 250

    with pytest.warns(UnresolvedWarning, match="never"):
        assert circle().exact().unresolved == pytest.approx(1)


def test_a_process_with_too_many_transitions_is_refused_before_they_are_listed(monkeypatch):
    monkeypatch.setattr(simulation, "UTMOST", replace(UTMOST, transitions=100_000))

    @process(start=(0, 0))
    def wide(state):
        a, b = state
        assert state != (7, 3), "the 64,000 states of the third step are being gone through"
        return a * 40 + d(40).throw() - 1, b + 1

    with pytest.raises(OddsmithError, match="100,000 transitions"):
        wide().exact()


def test_many_states_that_end_at_once_are_not_taken_for_as_costly_as_those_before():
    @process(start=(0, 0))
    def wide(state):
        a, b = state
        return (a * 40 + d(40).throw(), b + 1) if b < 3 else Done(a % 2)

    row = sweep(wide).iloc[0]
    assert (row["method"], row["value"]) == ("exact", pytest.approx(0.5))
