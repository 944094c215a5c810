"""Two characters' rolls against each other."""

from typing import Annotated

import numpy as np

from oddsmith import Number, Roll, d, pool, repeated_if, rule
from oddsmith.games.entaria.checks import naturals_of
from oddsmith.games.entaria.constants import GameDice, Target
from oddsmith.games.entaria.terms import (
    MAX_DICE,
    WM,
    Attribute,
    DefenderRolls,
    Die,
    Face,
    JokerRerolls,
    Measures,
    Naturals,
    Threshold,
    Tie,
    Values,
)

_BEYOND_ANY_TOTAL = 10**15


def _rank(die: Values, dice: Roll) -> Values:
    """1 for the highest roll, −1 for the lowest, and 0 for any other."""
    lowest, highest = naturals_of(dice)
    return np.select([die == highest, die == lowest], [1, -1], 0)


def _standing(total: Values, die: Values, dice: Roll, naturals: str) -> Values:
    """What the two sides compare: the total, unless the highest and the lowest roll count before it."""
    return total if naturals == "totals" else total + _rank(die, dice) * _BEYOND_ANY_TOTAL


@rule(vectorized=True)
def opposed(
    attacker: Attribute,
    defender: Attribute,
    tie: Tie = "defender",
    attacker_wm: WM = 0,
    defender_wm: WM = 0,
    attacker_die: Face = d(12),
    defender_die: Face = d(12),
    *,
    naturals: Naturals,
    threshold: Threshold,
    dice: GameDice,
    target: Target,
) -> Measures:
    """Both sides add a roll to their EW, and the attacker must come out higher.

    `attacker` and `defender` are EWs. A `tie` goes to one of the two, or is thrown again.

    >>> round(opposed(7, 7).exact()["success"].mean, 4)
    0.4583
    """
    attack = attacker_die + (attacker + attacker_wm)
    defence = defender_die + (defender + defender_wm)
    ours = _standing(attack, attacker_die, dice, naturals)
    theirs = _standing(defence, defender_die, dice, naturals)
    success = ours >= theirs if tie == "attacker" else ours > theirs
    if threshold == "required":
        success &= attack >= target
    if tie == "reroll":
        return repeated_if(ours == theirs, {"success": success})
    return {"success": success}


def wins(attacker: Values, defender: Values, tie: str, **dice: Values) -> Roll:
    """A roll that tells whether the attacker wins an opposed roll of two EWs."""
    return opposed(attacker, defender, tie, attacker_wm=0, defender_wm=0, **dice).only("success")


@rule(vectorized=True)
def one_throw(
    attacker: Attribute,
    defender: Attribute,
    tie: Tie,
    attacker_die: Face = d(12),
    defender_die: Face = d(12),
    *,
    naturals: Naturals,
    dice: GameDice,
) -> Measures:
    """An opposed roll for a rule that looks at its dice, and so has to throw again itself after a tie."""
    attack, defence = attacker_die + attacker, defender_die + defender
    tied = _standing(attack, attacker_die, dice, naturals) == _standing(defence, defender_die, dice, naturals)
    wins_ties = "attacker" if tie == "attacker" else "defender"
    contest = opposed(attacker, defender, wins_ties, 0, 0, attacker_die, defender_die, dice=dice).throw()
    return {"success": contest["success"], "margin": attack - defence, "tied": tied}


def settled(tie: str, tied: Values, measures: Measures) -> Measures:
    """The measures of a rule that used `one_throw`. Where ties are rerolled, a tied rule starts again."""
    return repeated_if(tied, measures) if tie == "reroll" else measures


@rule(vectorized=True)
def _against_one_die(
    attacker: Attribute, defender: Attribute, tie: Tie, defender_die: Face = d(12)
) -> Measures:
    """The defender keeps the die that decided the first roll, unless the second is tied and thrown anew."""
    first = one_throw(attacker, defender, tie, defender_die=defender_die).throw()
    second = one_throw(attacker, defender, tie, defender_die=defender_die).throw()
    wins_second = second["success"]
    if tie == "reroll":
        wins_second = np.where(second["tied"], wins(attacker, defender, tie).throw(), wins_second)
    return settled(tie, first["tied"], {"first": first["success"], "second": wins_second})


def _twice(attacker: Values, defender: Values, tie: str, defender_die: Roll, die_stays: bool) -> Values:
    """Throw two opposed rolls, and tell for both whether the attacker won."""
    if die_stays:
        both = _against_one_die(attacker, defender, tie, defender_die).throw()
        return both["first"], both["second"]
    contest = wins(attacker, defender, tie, defender_die=defender_die)
    return contest.throw(), contest.throw()


@rule(vectorized=True)
def two_opposed(
    attacker: Attribute,
    defender: Attribute,
    attacker_wm: WM = 0,
    defender_wm: WM = 0,
    defender_die: Die = d(12),
    *,
    tie: Tie = "defender",
    defender_rolls: DefenderRolls,
) -> Measures:
    """The attacker must win two opposed rolls.

    >>> round(two_opposed(7, 7, tie="reroll").exact()["success"].mean, 4)
    0.25
    """
    die_stays = defender_rolls == "once"
    first, second = _twice(attacker + attacker_wm, defender + defender_wm, tie, defender_die, die_stays)
    return {"success": first & second}


@rule(vectorized=True)
def joker_opposed(
    attacker: Attribute,
    defender: Attribute,
    attacker_wm: WM = 0,
    defender_wm: WM = 0,
    defender_die: Die = d(12),
    *,
    tie: Tie = "defender",
    joker_rerolls: JokerRerolls,
) -> Measures:
    """An opposed roll that the attacker may repeat with one Joker.

    >>> round(joker_opposed(7, 7).exact()["success"].mean, 4)
    0.6238
    """
    die_stays = joker_rerolls == "own"
    first, second = _twice(attacker + attacker_wm, defender + defender_wm, tie, defender_die, die_stays)
    return {"success": first | second}


@rule(vectorized=True)
def save(
    attacker: Attribute,
    defender: Attribute,
    attacker_wm: WM = 0,
    defender_wm: WM = 0,
    defender_die: Face = d(12),
    *,
    tie: Tie = "defender",
    dice: GameDice,
) -> Measures:
    """An opposed roll in which the defender's highest roll always saves, even against the attacker's.

    >>> round(save(12, 1).exact()["saved"].mean, 4)
    0.0833
    """
    attack = one_throw(attacker + attacker_wm, defender + defender_wm, tie, defender_die=defender_die).throw()
    _, highest = naturals_of(dice)
    is_natural = defender_die == highest
    saved = is_natural | ~attack["success"]
    return settled(tie, attack["tied"] & ~is_natural, {"saved": saved})


@rule(vectorized=True)
def sneak(
    dexterity: Attribute,
    detect: Attribute,
    guards: Annotated[int, Number(range(1, 7), low=1, high=MAX_DICE)] = 1,
    defender_die: Die = d(12),
    *,
    wm: WM = 0,
    tie: Tie = "defender",
) -> Measures:
    """One roll must beat each guard's own. Stealing and hiding work alike.

    `detect` is the EW of each of the `guards`.

    >>> round(sneak(7, detect=5, guards=2).exact()["success"].mean, 4)
    0.4589
    """
    # The guards have one EW, so to beat them all is to beat their highest die.
    keenest = defender_die if np.all(guards == 1) else pool(guards, defender_die).highest()
    return {"success": wins(dexterity + wm, detect, tie, defender_die=keenest).throw()}
