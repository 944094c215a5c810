"""A process that counts down is stepped from states that it may never come to, and none of them shows."""

from functools import cache

import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st

import ways
from oddsmith import Done, OddsmithError, assume, d, given, pool, process, score
from oddsmith.engine.rules.kernel import Kernel
from support import assert_same_odds, odds


@pytest.fixture
def guesses(monkeypatch):
    """For each guess, whether the table came through it."""
    found, tried = [], Kernel.tried

    def noted(*arguments):
        found.append((results := tried(*arguments)) is not None)
        return results

    monkeypatch.setattr(Kernel, "tried", noted)
    return found


def same_as_plain(make):
    with ways.over_worlds():
        ours = make().exact()
    with ways.plain():
        theirs = make().exact()
    assert list(ours) == list(theirs)
    for measure in theirs:
        assert_same_odds(odds(ours, measure), odds(theirs, measure))
    return ours


@process(start=lambda mine, theirs: (mine, theirs))
def skirmish(state, mine=12, theirs=12, blow=1):
    a, b = state
    ours, others = pool(min(a, 2), d(3)).throw(), pool(min(b, 2), d(3)).throw()
    for x, y in zip(ours, others):  # noqa: B905
        a, b = (a, b - blow) if x > y else (a - blow, b)
    return (a, b) if a > 0 and b > 0 else Done(win=b <= 0, left=max(a, 0))


def test_a_long_battle_takes_one_guess(guesses):
    same_as_plain(skirmish)
    assert guesses == [True]


@for_all(st.integers(1, 12), st.integers(1, 12), st.integers(1, 3))
def test_a_battle_is_won_as_often_as_a_recursion_says(mine, theirs, blow):
    hands = {1: [(x,) for x in range(3)], 2: [tuple(sorted((x, y))) for x in range(3) for y in range(3)]}

    @cache
    def wins(a, b):
        if a <= 0 or b <= 0:
            return b <= 0
        pairs = [list(zip(x, y, strict=False)) for x in hands[min(a, 2)] for y in hands[min(b, 2)]]
        hits = [(sum(x <= y for x, y in pair), sum(x > y for x, y in pair)) for pair in pairs]
        return sum(wins(a - blow * taken, b - blow * dealt) for taken, dealt in hits) / len(hits)

    with ways.over_worlds():
        assert skirmish(mine, theirs, blow).exact()["win"].mean == pytest.approx(wins(mine, theirs))


CALLS = []
MISCHIEF = ["error", "measure", "score", "condition", "loop", "change"]


@process(start=(14, 14))
def odd_sums(state, mischief="error"):
    """The sum of its numbers stays even, so the mischief is never done."""
    a, b = state
    if (a + b) % 2:
        if mischief == "error":
            raise ValueError("an odd sum")
        if mischief == "measure":
            return Done(odd=True)
        if mischief == "score":
            score(odd=1)
        given(mischief != "condition")
        while mischief == "loop" and a != b:
            a += 2
        if mischief == "change":
            CALLS.insert(0, len(CALLS))
    lost = d(3).throw() - 1
    a, b = a - lost, b - (2 - lost)
    return (a, b) if a > 0 and b > 0 else Done(win=a > 0)


@pytest.mark.parametrize("mischief", MISCHIEF)
def test_a_state_that_cannot_be_reached_leaves_no_trace(mischief, guesses):
    result = same_as_plain(lambda: odd_sums(mischief))
    assert list(result) == ["win", "steps"]
    assert "given" not in str(result).casefold()
    assert guesses == [mischief in ("measure", "score", "condition")]
    assert not CALLS


def until_even(number):
    while number % 2:
        number += 2
    return number


@process(start=(14, 14))
def with_a_helper(state):
    lost = d(3).throw() - 1
    a, b = state[0] - lost, state[1] - (2 - lost)
    return (a, b) if a > 0 and b > 0 else Done(left=until_even(a + b))


@process(start=(14, 14))
def with_a_note(state):
    lost = d(3).throw() - 1
    a, b = state[0] - lost, state[1] - (2 - lost)
    if (a + b) % 2:
        assume("The sum is odd.")
    return (a, b) if a > 0 and b > 0 else Done(win=a > 0)


@pytest.mark.parametrize("rule", [with_a_helper, with_a_note])
def test_nothing_is_guessed_where_that_might_not_end_or_would_leave_a_note(rule, guesses):
    assert "odd." not in str(same_as_plain(rule))
    assert not guesses


def test_an_error_in_a_state_that_can_be_reached_is_still_told(guesses):
    @process(start=20)
    def burning(left):
        return left - d(2).throw() + 0 * (1 // (left - 5)) if left > 2 else Done()

    with ways.over_worlds(), pytest.raises(OddsmithError, match=r"left=5.*ZeroDivisionError"):
        burning().exact()
    assert guesses == [False]


def test_words_scores_and_numbers_that_reach_0_are_guessed_too(guesses):
    @process(start=(20, 2, "calm"))
    def march(state):
        days, water, mood = state
        face = d(4).throw()
        score(miles=face if mood == "calm" else 1)
        if days == 1:
            return Done(dry=water == 0) if mood == "calm" else Done(sulks=True)
        return days - 1, water - (face == 1 and water > 0), "cross" if face == 2 else "calm"

    same_as_plain(march)
    assert guesses[0]
