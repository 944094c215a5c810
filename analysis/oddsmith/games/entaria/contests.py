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


def _lead(margin: Values, attacker_die: Values, defender_die: Values, dice: Roll, naturals: str) -> Values:
    """Above 0 if the attacker is ahead, and 0 for a tie."""
    if naturals == "totals":
        return margin
    bottom, top = naturals_of(dice)
    ours, theirs = (
        np.select([die == top, die == bottom], [1, -1], 0) for die in (attacker_die, defender_die)
    )
    return np.where(ours == theirs, margin, ours - theirs)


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
    """Both sides add a roll to their EW, and the attacker must come out higher."""
    attack, defence = attacker_die + (attacker + attacker_wm), defender_die + (defender + defender_wm)
    lead = _lead(attack - defence, attacker_die, defender_die, dice, naturals)
    success = lead >= 0 if tie == "attacker" else lead > 0
    if threshold == "required":
        success &= attack >= target
    return repeated_if(lead == 0, {"success": success}) if tie == "reroll" else {"success": success}


def wins(attacker: Values, defender: Values, tie: str, **dice: Values) -> Roll:
    """Whether the attacker wins an opposed roll of two EWs."""
    return opposed(attacker, defender, tie, 0, 0, **dice).only("success")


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
    margin = (attacker_die + attacker) - (defender_die + defender)
    tied = _lead(margin, attacker_die, defender_die, dice, naturals) == 0
    wins_ties = "attacker" if tie == "attacker" else "defender"
    success = opposed(attacker, defender, wins_ties, 0, 0, attacker_die, defender_die, dice=dice).throw()
    return {"success": success["success"], "margin": margin, "tied": tied}


def settled(tie: str, tied: Values, measures: Measures) -> Measures:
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
    """The attacker must win two opposed rolls."""
    first, second = _twice(
        attacker + attacker_wm, defender + defender_wm, tie, defender_die, defender_rolls == "once"
    )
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
    """An opposed roll that the attacker may repeat with one Joker."""
    first, second = _twice(
        attacker + attacker_wm, defender + defender_wm, tie, defender_die, joker_rerolls == "own"
    )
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
    """An opposed roll in which the defender's highest roll always saves, even against the attacker's."""
    attack = one_throw(attacker + attacker_wm, defender + defender_wm, tie, defender_die=defender_die).throw()
    is_natural = defender_die == naturals_of(dice)[1]
    return settled(tie, attack["tied"] & ~is_natural, {"saved": is_natural | ~attack["success"]})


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
    """One roll must beat each guard's own. Stealing and hiding work alike."""
    keenest = defender_die if np.all(guards == 1) else pool(guards, defender_die).highest()
    return {"success": wins(dexterity + wm, detect, tie, defender_die=keenest).throw()}
