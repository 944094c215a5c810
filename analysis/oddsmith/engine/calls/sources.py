"""What a throw can show: a node's rows of outcomes as real faces, and the odds of those within a budget."""

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from oddsmith import progress
from oddsmith.engine.calls.call import DEEPEST, active
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.chance.budget import Budget, SplitGrid
from oddsmith.engine.chance.outcomes import UNRESOLVED, VALUE, Array, Columns
from oddsmith.engine.dice.hands import Hand
from oddsmith.engine.dice.node import HANDS, Node
from oddsmith.errors import TooLargeError
from oddsmith.text.language import say

_CALLS_PER_SOURCE, _CALLS_PER_SIGN_OF_LIFE = 20, 2000
_CALLS_PER_HAND = 4  # a function of a hand gets so many for each, on top of the budget


class Unfinished(NamedTuple):
    """The face of a throw that never came to an end, and whether it might have."""

    face: Any
    unresolved_reason: int


class Source:
    """The rows that a throw of `node` picks from: all its outcomes with their `chances`, or those drawn for
    some trials.
    """

    def __init__(self, node: Node, columns: Columns, chances: Array | None = None) -> None:
        self.node, self.chances = node, chances
        self.columns: dict[str, Array] = {}
        for name, values in columns.items():
            is_whole = values.dtype.kind in "iu"
            self.columns[name] = values.ravel().astype(np.int64, copy=False) if is_whole else values.ravel()
        self.size = len(next(iter(self.columns.values())))
        self.is_a_number = list(columns) == [VALUE] and node.shows_its_value

    @cached_property
    def _rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*[values.tolist() for values in self.columns.values()], strict=True))

    @cached_property
    def _lasting(self) -> list[Any] | None:
        """The face of every row, where those are numbers or hands of them, which no rule can change."""
        return self._numbers(self.columns.values())

    def _numbers(self, columns: Iterable[Array]) -> list[Any] | None:
        if self.is_a_number:
            return list(next(iter(columns)).tolist())
        if isinstance(node := self.node, Hand) and len(places := node.numbers_by_place(list(columns))):
            return list(map(node.hand_type, zip(*[values.tolist() for values in places], strict=True)))
        return None

    def face(self, pick: int) -> Any:
        """The face of one row. Measures are made anew each time, since a rule may change them."""
        if (lasting := self._lasting) is not None:
            return lasting[pick]
        return self._face_of(self._rows[pick])

    def _face_of(self, numbers: Sequence[Any]) -> Any:
        row = dict(zip(self.columns, numbers, strict=True))
        face = self.node.real_face(row)
        return Unfinished(face, row[UNRESOLVED]) if row.get(UNRESOLVED) else face

    def faces(self, picks: Array) -> list[Any]:
        columns = [values.take(picks) for values in self.columns.values()]
        if (numbers := self._numbers(columns)) is not None:
            return numbers
        return list(map(self._face_of, zip(*[values.tolist() for values in columns], strict=True)))


class Odds:
    """Answers a throw with every outcome, and charges the budget.

    Work is counted in plain calls of a small function, or what takes as long. `lost` is the chance of the
    rolls' far tails.
    """

    def __init__(self, scope: Surroundings, budget: Budget) -> None:
        self.scope, self.budget = scope, budget
        self.work, self.is_spent, self.lost = 0.0, False, 0.0
        self.allowance = 0.0  # on top of the budget
        self._for_hands = 0
        self._next_sign_of_life: float = _CALLS_PER_SIGN_OF_LIFE
        self._sources: dict[Hashable, Source] = {}

    @property
    def left(self) -> float:
        """The work that the budget still allows."""
        return self.budget.calls + self.allowance + self._for_hands - self.work

    def spend(self, work: float, foreseen: float = 0) -> None:
        """Charge work that has been done. Refuse now, if that which is foreseen would break the budget."""
        self.work += work
        if self.work > self._next_sign_of_life:
            self._next_sign_of_life = self.work + _CALLS_PER_SIGN_OF_LIFE
            progress.still_working()
        if foreseen > self.left:
            self.is_spent = True
            self.budget.spend("calls", math.inf)

    def source(self, node: Node, scope: Surroundings | None = None) -> Source:
        """The node's outcomes and their chances. They are worked out once for equal nodes."""
        if node.rules:
            node = (scope or self.scope).adopted(node)
        if (found := self._sources.get(node.key)) is None:
            self.spend(_CALLS_PER_SOURCE)
            if not node.rules:
                node = self.scope.adopted(node)
            if node.rules and len(active.get()) >= DEEPEST // 2:
                raise TooLargeError(say("a rule that keeps calling itself can only be simulated"))
            odds = node.odds(self.budget)
            if odds.cells > 1:
                raise SplitGrid.singly(odds.cells)
            self.lost = max(self.lost, odds.lost)
            if node.shows == HANDS:
                hands = min(len(odds), 2 * self.budget.calls)
                self._for_hands = max(self._for_hands, _CALLS_PER_HAND * hands)
            found = self._sources[node.key] = Source(node, odds.columns, odds.probabilities[:, 0])
        return found


class NoThrows(Odds):
    """Odds that refuse any throw, for finding out whether a function's arguments alone settle its result."""

    def source(self, node: Node, scope: Surroundings | None = None) -> Source:
        self.is_spent = True
        raise TooLargeError
