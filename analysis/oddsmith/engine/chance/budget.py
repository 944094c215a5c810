"""How much an exact answer may cost, and the limits on input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith import progress
from oddsmith.errors import TooLargeError
from oddsmith.text.language import count, say

MAX_DICE = 10_000
MAX_CARDS = 10_000
MAX_NAMES = 1_000
MAX_SIDES = 1_000_000
MAX_NUMBER = 10**9
# The most combinations of faces that are listed for lookup: what 16 random bits can choose from.
TABLE_SIZE = 1 << 16


@dataclass(frozen=True)
class Budget:
    """Sizes and never seconds, so that the method chosen is the same on every machine."""

    combinations: int
    calls: int

    transitions: int
    states: int
    operations: int
    hands: int = 500_000
    tail: float = 1e-14  # how much probability may be left where there is no last step

    @property
    def negligible(self) -> float:
        """The chance below which one way of many is given up."""
        return self.tail * 1e-7

    def with_calls(self, calls: int) -> "Budget":
        return replace(self, calls=min(calls, self.calls))

    @contextmanager
    def share(self, part: float) -> Iterator["Budget"]:
        """A part of the operations, for one job of several. A refusal names the whole limit."""
        try:
            yield replace(self, operations=int(self.operations * part))
        except OverBudget as error:
            raise over_budget(error.kind, getattr(self, error.kind)) from None

    def spend(self, kind: str, amount: float) -> None:
        limit = getattr(self, kind)
        if amount > limit / 100:
            progress.still_working()
        if amount > limit:
            raise over_budget(kind, limit)


class OverBudget(TooLargeError):
    """`amount` is the limit that was passed, with its unit."""

    kind = amount = ""


def over_budget(kind: str, limit: int) -> OverBudget:
    amount = _AMOUNTS[kind](count(limit))
    error = OverBudget(
        say("an exact answer needs more than the limit of {amount}; simulate it instead", amount=amount)
    )
    error.kind, error.amount = kind, amount
    return error


_AMOUNTS: dict[str, Callable[[str], str]] = {
    "combinations": lambda many: say("{many} combinations of faces", many=many),
    "calls": lambda many: say("{many} calls of the rule", many=many),
    "transitions": lambda many: say("{many} transitions between states", many=many),
    "states": lambda many: say("{many} states", many=many),
    "operations": lambda many: say("{many} arithmetic operations", many=many),
    "hands": lambda many: say("{many} different hands", many=many),
}
AFFORDABLE = Budget(
    combinations=4_000_000, calls=300_000, transitions=2_000_000, states=400_000, operations=3 * 10**9
)
UTMOST = Budget(
    combinations=12_000_000,
    calls=3_000_000,
    transitions=12_000_000,
    states=12_000_000,
    operations=10**11,
    hands=3_000_000,
)


class SplitGrid(Exception):
    """The cells of a grid differ in structure. Those with the same label can be worked out together."""

    def __init__(self, labels: Any) -> None:
        self.labels = labels

    @classmethod
    def singly(cls, cells: int) -> "SplitGrid":
        """Each cell must be worked out alone."""
        return cls(np.arange(cells))


def split_up(cells: NDArray[Any], why: Exception) -> list[NDArray[Any]]:
    """Smaller groups of cells that could not be worked out together, the first one last."""
    if isinstance(why, SplitGrid):
        labels = np.broadcast_to(np.asarray(why.labels), cells.shape)
        order = np.argsort(labels, kind="stable")
        groups = np.split(cells[order], np.flatnonzero(labels[order][1:] != labels[order][:-1]) + 1)
        if len(groups) > 1:
            return groups[::-1]
    return np.array_split(cells, min(4, len(cells)))[::-1]


def common(value: Any) -> Any:
    """The one Python value that `value` has in all the cells being worked out."""
    if isinstance(value, np.ndarray):
        if (value != value.flat[0]).any():
            raise SplitGrid(value)
        return value.flat[0].item()
    return value.item() if isinstance(value, np.generic) else value
