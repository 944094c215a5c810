"""The basic rolls over whole grids, against the same rules written for icepool."""

import functools

import icepool
import pytest

from oddsmith import sweep
from oddsmith.games import action_scenes, entaria
from support import assert_same_odds, odds


def icepool_check(die, ew, natural_one):
    return die == 12 or (die + ew >= 13 and (die != 1 or natural_one == "counts"))


def test_checks_agree_with_icepool_over_the_whole_grid():
    frame = sweep(
        entaria.check,
        attribute=range(-3, 17),
        wm=range(-6, 7),
        natural_one=["fails", "counts"],
        measure="success",
    )
    for row in frame.itertuples():
        die = icepool.d12.map(
            lambda face, row=row: icepool_check(face, row.attribute + row.wm, row.natural_one)
        )
        assert row.value == float(die.probability(True))


def test_two_rolls_agree_with_icepool_over_the_whole_grid():
    readings = {"natural_one": ["fails", "counts"], "second_roll": ["plain", "like_first"]}
    for row in sweep(entaria.two_rolls, attribute=range(-3, 17), **readings, measure="success").itertuples():
        first = icepool.d12.map(lambda face, row=row: icepool_check(face, row.attribute, row.natural_one))
        second = icepool.d12 + row.attribute >= 13 if row.second_roll == "plain" else first
        assert row.value == pytest.approx(float((first & second).probability(True)))


def test_opposed_rolls_agree_with_icepool_over_the_whole_grid():
    def wins(ours, theirs, row):
        rank = {1: -1, 12: 1} if row.naturals == "outrank" else {}
        attack, defence = (
            (rank.get(ours, 0), ours + row.attacker),
            (rank.get(theirs, 0), theirs + row.defender),
        )
        if attack == defence and row.tie == "reroll":
            return icepool.Reroll
        ahead = attack >= defence if row.tie == "attacker" else attack > defence
        return ahead and (row.threshold == "none" or attack[1] >= 13)

    words = {
        "tie": ["defender", "reroll", "attacker"],
        "naturals": ["totals", "outrank"],
        "threshold": ["none", "required"],
    }
    for row in sweep(entaria.opposed, attacker=range(0, 15), defender=(1, 7, 14), **words).itertuples():
        die = icepool.map(functools.partial(wins, row=row), icepool.d12, icepool.d12, star=False)
        assert row.value == pytest.approx(float(die.probability(True)))


@pytest.mark.parametrize(
    ("dice", "die"), [("2d6", 2 @ icepool.d6), ("1d12", icepool.d12), ("3d4+1", 3 @ icepool.d4 + 1)]
)
@pytest.mark.parametrize(("target", "more"), [("reach", 0), ("beat", 1)])
def test_health_saves_agree_with_icepool(dice, die, target, more):
    for constitution in range(-2, 12):
        damage = (die + constitution - more).map(lambda total: 0 if total >= 15 else 1 if total >= 11 else 3)
        ours = odds(action_scenes.health_save(constitution, dice=dice, target=target).exact(), "damage")
        assert_same_odds(ours, dict(zip(damage.outcomes(), damage.probabilities(), strict=True)))
