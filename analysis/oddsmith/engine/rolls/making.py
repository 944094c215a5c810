"""`d` and `pool`, the functions that make dice."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from oddsmith.engine.chance.budget import MAX_DICE, common
from oddsmith.engine.dice.combined import pooled
from oddsmith.engine.dice.custom import listed
from oddsmith.engine.dice.die import numbered
from oddsmith.engine.dice.faces import brief
from oddsmith.engine.dice.hands import dice_pool
from oddsmith.engine.dice.node import Node
from oddsmith.engine.dice.pools import checked_count
from oddsmith.engine.rolls.arguments import (
    whole_number,
)
from oddsmith.engine.rolls.roll import Roll
from oddsmith.engine.rolls.tracking import is_vectorised
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import say


def d(sides: int | Iterable[Any] | Mapping[Any, int]) -> Roll:
    """Make a die.

    Parameters
    ----------
    sides : int, iterable or mapping
        The number of sides, for the faces 1 to `sides`; or a list of the faces; or a mapping of each face to
        how many times the die has it. A face is a whole number, a word, a member of an enum, a tuple of
        those, or a mapping of symbols to their amounts.

    Returns
    -------
    Roll
        The die. All faces listed are equally likely.

    Examples
    --------
    >>> from oddsmith import d
    >>> d(12).exact()["value"].mean
    6.5
    >>> d({1: 3, 6: 1}).exact()["value"].mean
    2.25
    >>> (d(["club", "club", "heart", "joker"]) == "joker").exact()["value"].mean
    0.25
    >>> d([{}, {"hit": 1, "boon": 1}]).exact()["boon"].mean
    0.5
    """
    if type(sides) is int:
        return Roll(numbered(sides))
    if isinstance(sides, np.ndarray) and is_vectorised():
        sides = common(sides)
    if not isinstance(sides, int | np.integer) or isinstance(sides, bool):
        return Roll(listed(sides))
    return Roll(numbered(int(sides)))


def pool(count: int | Iterable[Roll], die: Roll | None = None) -> Roll:
    """Make several dice that are thrown at once, and whose faces count one by one.

    Parameters
    ----------
    count : int or iterable of Roll
        The number of like dice; or a list of different dice. A pool or a deal in that list adds all it holds.
    die : Roll, optional
        The die, if `count` is a number. It may be any roll.

    Returns
    -------
    Roll
        The pool. A throw gives a tuple of its faces, ascending. Its methods, such as `Roll.highest` and
        `Roll.count`, stay exact for pools whose hands are far too many to list.

    Examples
    --------
    >>> from oddsmith import d, pool
    >>> round(pool(5, d(10)).count([8, 9, 10]).exact()["value"].at_least(1), 4)
    0.8319
    >>> round(pool([d(12), d(8), d(8)]).highest(2).exact()["value"].mean, 2)
    12.75
    """
    if type(count) is int and count >= 0 and type(die) is Roll:  # a rule comes here in every call
        return Roll(dice_pool(count, die._node))
    if type(count) is list and die is None and 0 < len(count) <= MAX_DICE and {*map(type, count)} == {Roll}:
        return Roll(pooled(*[member._node for member in count]))
    if die is None and isinstance(count, Iterable) and not isinstance(count, str | Mapping):
        return Roll(pooled(*_dice_in(count)))
    if not isinstance(die, Roll):
        raise OddsmithError(
            say(
                "a pool takes a number and a die, as in pool(5, d(10)), or a list of dice, as in "
                "pool([d(12), d(8)]), not {value}",
                value=quoted(count if die is None else die),
            )
        )
    if isinstance(count, Roll):
        raise OddsmithError(
            say(
                "{first} has not been rolled yet, so it is no number of dice. Inside a rule, throw it first. "
                "For these two dice, write pool([{first}, {second}])",
                first=brief(count),
                second=brief(die),
            )
        )
    size = whole_number(count, lambda: say("the number of dice in a pool"))
    return Roll(dice_pool(size, die._node))


def _dice_in(given: Iterable[Any]) -> list[Node]:
    """Check the list of a pool's dice, and return their nodes."""
    dice = list(itertools.islice(given, MAX_DICE + 1))
    if not dice:
        raise OddsmithError(say("the list of a pool's dice is empty. For no dice, write pool(0, d(6))"))
    checked_count(len(dice))
    for place, die in enumerate(dice, 1):
        if not isinstance(die, Roll):
            raise OddsmithError(
                say(
                    "item {place} of the pool's list is {value}, and no die. Write dice such as d(8) or "
                    "roll('2d6')",
                    place=place,
                    value=quoted(die),
                )
            )
    return [die._node for die in dice]
