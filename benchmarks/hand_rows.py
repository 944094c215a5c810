"""Hands, symbols and cards against icepool. All answers are checked, and the quickest rival counts."""

import runpy
from functools import cache, partial
from pathlib import Path

import icepool
import numpy as np

from oddsmith import d, deck, pool
from timing import in_turns

FOLDER = Path(__file__).parents[1] / "tests/data/examples"
EXAMPLES, QUESTIONS = (runpy.run_path(str(FOLDER / name)) for name in ("hands.py", "questions.py"))
HEADER = ["Workload", "oddsmith", "icepool, at its best", "Ratio", "Target", ""]
RANKS = dict.fromkeys(range(1, 14), 4)
SKILL = [(0, 0), (1, 0), (1, 0), (2, 0), (0, 1), (0, 1), (1, 1), (0, 2)]
TROUBLE = [(0, 0), (-1, 0), (-2, 0), (0, -1), (0, -1), (0, -1), (0, -2), (-1, -1)]


def symbols_as_vectors():
    skill, trouble = (icepool.Die([icepool.Vector(face) for face in faces]) for faces in (SKILL, TROUBLE))
    net = 4 @ skill + 3 @ trouble
    return float(net.map(lambda each: each[0] > 0 and each[1] < 0, star=False).probability(True))


def symbols_as_digits():
    """Both symbols in one number, so that icepool adds plain integers."""
    skill, trouble = (icepool.Die([100 * hit + boon for hit, boon in faces]) for faces in (SKILL, TROUBLE))
    net = 4 @ skill + 3 @ trouble
    return sum(ways for code, ways in net.items() if code > 50 and code % 100 > 50) / net.denominator()


def losses(ours, theirs):
    """Of one round. icepool's `sort_pair` is wrong for one die against two, so the hands are listed."""

    def lost(high, other):
        wins = [x > y for x, y in zip(reversed(high), reversed(other), strict=False)]
        return wins.count(False), wins.count(True)

    few = min(ours, theirs)
    return icepool.map(lost, *(icepool.d6.pool(n).highest(few).expand() for n in (ours, theirs)), star=False)


def battle_as_a_chain(size):
    round_of = cache(losses)

    def step(a, b):
        return (
            round_of(min(a, 3), min(b, 2)).map(lambda x, y: (a - x, b - y), star=True) if a and b else (a, b)
        )

    end = icepool.Die([(size, size)]).map(step, star=True, repeat="inf")
    return float(end.marginals[1].probability(0))


def battle_by_recursion(size):
    round_of = cache(losses)

    @cache
    def wins(a, b):
        if not (a and b):
            return b == 0
        return round_of(min(a, 3), min(b, 2)).map(lambda x, y: wins(a - x, b - y), star=True)

    return float(wins(size, size).probability(True))


def step_dice(best_two):
    mine, theirs = ([icepool.d(sides) for sides in dice] for dice in ((12, 10, 8, 8, 6), (8, 8, 6)))
    return float((best_two(mine) > best_two(theirs)).probability(True))


def cancelled(dice):
    return float((icepool.d6.pool(dice) - icepool.d6.pool(dice)).highest(1).sum().mean())


class BestLeft(icepool.MultisetEvaluator):
    def next_state(self, state, order, outcome, mine, theirs):
        return max(state or 0, outcome if mine > theirs else 0)


def cancelled_by_evaluator(dice):
    return float(BestLeft()(icepool.d6.pool(dice), icepool.d6.pool(dice)).mean())


class NeverBehind(icepool.MultisetEvaluator):
    """From the top, my lead in dice must never fall below 0."""

    def initial_state(self, order, outcomes, *sizes):
        if order != icepool.Order.Descending:
            raise icepool.UnsupportedOrder
        return 0

    def next_state(self, lead, order, outcome, mine, theirs):
        return -1 if lead < 0 else max(lead + mine - theirs, -1)


def paired_scores(scores, by_evaluator):
    side = icepool.d6.highest(4, 3).pool(scores)
    if by_evaluator:
        return float(NeverBehind()(side, side).probability(0))
    return float(side.sort_pair("<", side).empty().probability(True))


def draft():
    picks = [int(rank in (1, 8, 9, 16, 17, 24)) for rank in range(24, 0, -1)]
    return float(icepool.d6.highest(4, 3).pool(24)[picks].sum().mean())


def questions(tiny):
    dice, scores = (4, 2) if tiny else (11, 6)

    def ours(name, measure, *arguments):
        return lambda: QUESTIONS[name](*arguments).exact()[measure].mean

    best_twos = (lambda dice: icepool.Pool(dice).highest(2).sum(), lambda dice: icepool.highest(dice, keep=2))
    yield "`step_dice`", ours("step_dice", "win"), [partial(step_dice, way) for way in best_twos], 2
    rivals = [partial(cancelled, dice), partial(cancelled_by_evaluator, dice)]
    yield "`cancelled`", ours("cancelled", "best", dice), rivals, 2
    rivals = [partial(paired_scores, scores, by_evaluator) for by_evaluator in (False, True)]
    yield "`paired_scores`", ours("paired_scores", "no_worse", scores), rivals, 2
    yield "`draft`", ours("draft", "total"), [draft], 2


def workloads(tiny):
    """Name, our call, icepool's calls, and the target."""
    many, armies = (12, 3) if tiny else (100, 20)

    def mean(roll):
        return roll.exact()["value"].mean

    yield (
        "largest set in 10d10",
        lambda: mean(pool(10, d(10)).largest_set()),
        [lambda: float(icepool.d(10).pool(10).largest_count().mean())],
        5,
    )
    yield (
        "longest run in 8d6",
        lambda: mean(pool(8, d(6)).longest_run()),
        [lambda: float(icepool.d(6).pool(8).largest_straight().mean())],
        5,
    )
    yield (
        f"best 10 of {many}d10",
        lambda: mean(pool(many, d(10)).highest(10)),
        [lambda: float(icepool.d(10).highest(many, 10).mean())],
        5,
    )
    yield (
        "largest set in 7 of 52 cards",
        lambda: mean(deck(RANKS).deal(7).largest_set()),
        [lambda: float(icepool.Deck(RANKS).deal(7).largest_count().mean())],
        5,
    )
    yield (
        "`symbols`",
        lambda: EXAMPLES["symbols"]().exact()["at_a_cost"].mean,
        [symbols_as_vectors, symbols_as_digits],
        2,
    )
    yield (
        f"`battle`, {armies} against {armies}",
        lambda: EXAMPLES["battle"](armies, armies).exact()["win"].mean,
        [partial(battle_as_a_chain, armies), partial(battle_by_recursion, armies)],
        2,
    )
    yield from questions(tiny)


def rows(options):
    for name, call, rivals, target in workloads(options.tiny):
        answer = call()
        if not all(np.isclose(rival(), answer, rtol=0, atol=1e-9) for rival in rivals):
            raise SystemExit(f"the answers disagree: {name}")
        ours, *theirs = (each.seconds for each in in_turns([call, *rivals], options.seconds))
        ratio = min(theirs) / ours
        times = (f"{seconds * 1000:.3g} ms" for seconds in (ours, min(theirs)))
        yield [name, *times, f"{ratio:.1f}×", f"{target}×", "met" if ratio >= target else "MISSED"]
