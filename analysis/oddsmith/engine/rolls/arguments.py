"""Checking the numbers that rolls and decks are given, such as how many dice to keep.

In a vectorised rule such a number may come as an array, with an entry for each cell of a grid. The cells are
then worked out in groups that agree in it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from oddsmith.engine.chance.budget import common
from oddsmith.engine.rolls.tracking import TrackedRoll, is_vectorised, not_thrown
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import say


def is_a_number_per_cell(value: Any) -> bool:
    """Tell whether the value is a vectorised rule's array of whole numbers, one for each cell."""
    return isinstance(value, np.ndarray) and value.ndim < 2 and value.dtype.kind == "i" and is_vectorised()


def whole_number(value: Any, what: Callable[[], str]) -> int:
    """Return the one count that `value` stands for, in this call or in all the cells being worked out.

    `what` names it in an error. Rules come here in every call, so the words are put together only then.
    """
    if type(value) is not int:
        if isinstance(value, TrackedRoll):
            raise not_thrown(value)
        if is_vectorised() and getattr(value, "ndim", 0) > 1:
            raise OddsmithError(
                say("{what} depends on other dice, which needs a rule without vectorized=True", what=what())
            )
        is_numpys = isinstance(value, np.generic) or is_a_number_per_cell(value)
        value = common(value) if is_numpys else value
    if not isinstance(value, int | float) or value < 0 or value % 1:
        raise OddsmithError(
            say("{what} must be a whole number, 0 or more, not {value}", what=what(), value=quoted(value))
        )
    return int(value)


def number_to_keep(count: Any) -> int:
    if type(count) is int and count >= 0:
        return count
    return whole_number(count, lambda: say("the number of faces to keep"))


def checked_cap(symbol: str, most: Any) -> int:
    return whole_number(most, lambda: say("the cap on '{symbol}'", symbol=symbol))


def checked_rank(rank: Any) -> int:
    if isinstance(rank, int | float | np.integer):
        is_wrong = rank < 1 or rank % 1 != 0
    else:  # `whole_number` has better words for a roll, and takes an array
        is_wrong = not isinstance(rank, TrackedRoll | np.ndarray)
    if is_wrong:
        raise OddsmithError(
            say(
                "ranks are whole numbers from 1, the highest, as in .ranks(1, 3); not {rank}",
                rank=quoted(rank),
            )
        )
    return whole_number(rank, lambda: say("a rank"))
