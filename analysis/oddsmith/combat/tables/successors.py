"""The state that a fighter is in after a change.

A change is a row like a state, and each of its numbers is added to the field's code. But a number near `SETS`
says what the code becomes, whatever it was: `SETS + 3` sets the field to 3.
"""

from collections.abc import Callable

import numpy as np

from oddsmith.combat.tables.indexes import MOST_CELLS, Growing, PairIndex, RowNumbers, at
from oddsmith.engine.chance.outcomes import Array

SETS = 1 << 52  # far above any code, while their sum still fits a float
_FEW = 32  # so many states are changed sooner than they are looked up
_MOST_LP = 1 << 29  # LP that lie further apart get no table


def applied(rows: Array, changes: Array) -> Array:
    """Returns rows of codes after these rows of changes."""
    return np.where(changes > SETS // 2, changes - SETS, rows + changes)


class WithoutLP:
    """Splits each of some `rows` into its LP, at the place `lp`, and a number for all the rest."""

    def __init__(self, rows: RowNumbers, lp: int) -> None:
        self._rows, self._place = rows, lp
        self.rests, self._rest, self._lp = RowNumbers(rows.rows.shape[1]), Growing(np.intp), Growing(np.intp)
        self.lowest_lp = self.highest_lp = 0  # or 0, if that is beyond them

    def all_rests(self) -> Array:
        """Returns the distinct rows with their LP set to 0."""
        self._catch_up()
        return self.rests.rows

    def split(self, numbers: Array) -> tuple[Array, Array]:
        """Returns the number of each row's rest, and its LP."""
        self._catch_up()
        return at(self._rest.array, numbers), at(self._lp.array, numbers)

    def _catch_up(self) -> None:
        if (done := len(self._rest.array)) < len(self._rows.rows):
            new = self._rows.rows[done:].copy()
            self._lp.add(lp := new[:, self._place])
            self.lowest_lp = min(self.lowest_lp, int(lp.min()))
            self.highest_lp = max(self.highest_lp, int(lp.max()))
            new[:, self._place] = 0
            self._rest.add(self.rests.number(new))


class Successors:
    """Remembers which state follows from each state and change.

    `number` gives the states of some rows, and `lp` is the place of the LP in a row.
    """

    def __init__(
        self, states: RowNumbers, changes: RowNumbers, lp: int, number: Callable[[Array], Array]
    ) -> None:
        self._states, self._changes, self._lp, self._number = states, changes, lp, number
        self.of_states, self._of_changes = WithoutLP(states, lp), WithoutLP(changes, lp)
        self._whole, self._rest, self._by_lp = PairIndex(), PairIndex(), PairIndex()
        self._lowest_lp, self._highest_lp = -64, 0  # that `_by_lp` has a column for
        self._entered = 0, 0  # how many states and changes there were when it last caught up
        self._lookups = 0

    def after(self, states: Array, changes: Array) -> Array:
        """Returns the state that each of `states` is in after its change."""
        if len(states) < _FEW:
            return self._directly(states, changes)
        self._lookups += len(states)
        cells = 4 * len(self._states) * len(self._changes)
        if cells > min(MOST_CELLS, self._lookups):  # one table for all would not pay for being filled
            return self._in_two_steps(states, changes)
        self._whole.fit(len(self._states), len(self._changes))
        return self._whole.lookup(
            states, changes, lambda gaps: self._in_two_steps(states[gaps], changes[gaps])
        )

    def _directly(self, states: Array, changes: Array) -> Array:
        return self._number(applied(self._states.rows[states], self._changes.rows[changes]))

    def _in_two_steps(self, states: Array, changes: Array) -> Array:
        """Adds up the LP and looks up the rest. The state with both is then mostly known already."""
        if self._entered != (len(self._states), len(self._changes)):
            self._catch_up()
        if self._highest_lp - self._lowest_lp > _MOST_LP:
            return self._directly(states, changes)
        (rest, lp), (change, more) = self.of_states.split(states), self._of_changes.split(changes)
        rests, of_changes = self.of_states.rests, self._of_changes.rests
        rest_after = self._rest.lookup(
            rest,
            change,
            lambda gaps: rests.number(applied(rests.rows[rest[gaps]], of_changes.rows[change[gaps]])),
        )
        lp += more
        lp -= self._lowest_lp
        self._by_lp.fit(len(rests), self._highest_lp - self._lowest_lp + 1)
        return self._by_lp.lookup(rest_after, lp, lambda gaps: self._directly(states[gaps], changes[gaps]))

    def _catch_up(self) -> None:
        """Makes room for all LP that a change can lead to, and enters the new states by their rest and LP."""
        first, self._entered = self._entered[0], (len(self._states), len(self._changes))
        rests, of_changes = self.of_states.all_rests(), self._of_changes.all_rests()
        lowest = self.of_states.lowest_lp + self._of_changes.lowest_lp
        self._highest_lp = self.of_states.highest_lp + self._of_changes.highest_lp
        if lowest < self._lowest_lp:  # start anew, with room to spare
            first, self._lowest_lp, self._by_lp = 0, 2 * lowest, PairIndex()
        self._rest.fit(len(rests), len(of_changes))
        if first < len(self._states) and self._highest_lp - self._lowest_lp <= _MOST_LP:
            rest, lp = self.of_states.split(new := np.arange(first, len(self._states)))
            self._by_lp.fit(len(rests), self._highest_lp - self._lowest_lp + 1)
            self._by_lp.put(rest, lp - self._lowest_lp, new)
