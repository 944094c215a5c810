"""Guessing which cases a hook will be asked for, so that its table is filled in a few large steps.

Each step has a cost of its own, however few cases it has. A guess that never comes about does no harm.
"""

from collections.abc import Sequence

import numpy as np

from oddsmith.combat.tables.cast import FIGHTER
from oddsmith.combat.tables.hook_calls import HookCalls
from oddsmith.combat.tables.indexes import Rows, runs
from oddsmith.engine.chance.outcomes import Array

_LP_AHEAD = 96  # to either side of the LP that a fighter has


def _distinct(rows: Array, places: Sequence[int]) -> Array:
    """One of the rows for each combination of values at these places."""
    numbers = Rows(len(places)).number(rows[:, places])
    return np.asarray(rows[np.unique(numbers, return_index=True)[1]])


class Foresight:
    """`known` has the rows that each operand has had, and `changes` what hooks have done to fighters."""

    def __init__(self, calls: HookCalls, known: Sequence[Rows], changes: Rows) -> None:
        self._calls, self._known, self._changes = calls, known, changes
        system, place_of = calls.cast.system, calls.cast.place_of
        self._lp, self._full_lp, self._in_party = (place_of[name] for name in ("lp", "full_lp", "in_party"))
        self._flags = [place_of[name] for name, field in system.fields.items() if field.type is bool]
        self._least_lp = 0 if "out" in system.hooks else 1

    def _with_other_lp(self, rows: Array, start: int, read: Sequence[int]) -> Array:
        """The rows, each with all the LP that the fighter at `start` may come to."""
        rows = _distinct(
            rows, [place for place in read if place != start + self._lp] + [start + self._full_lp]
        )
        lp = rows[:, start + self._lp]
        low = np.maximum(lp - _LP_AHEAD, self._least_lp)
        high = np.minimum(lp + _LP_AHEAD, rows[:, start + self._full_lp])
        owners, values = runs(low, np.maximum(high - low + 1, 0))
        rows = rows[owners]
        rows[:, start + self._lp] = values
        return rows

    def near(self, cases: Array, read: set[int]) -> Array:
        """These cases with other LP for the last fighter whose LP the hook reads."""
        starts = self._calls.starts[: self._calls.operands.count(FIGHTER)]
        start = next((start for start in reversed(starts) if start + self._lp in read), None)
        return cases[:0] if start is None else self._with_other_lp(cases, start, sorted(read))

    def _variants(self, operand: int, read: set[int]) -> Array:
        """What an operand may be: as it has been, with any LP, and with or without each condition."""
        start, end = self._calls.starts[operand : operand + 2]
        rows, places = (
            self._known[operand].rows,
            [place - start for place in sorted(read) if start <= place < end],
        )
        if self._calls.operands[operand] != FIGHTER:
            return _distinct(rows, places)
        rows = _distinct(
            rows, [*(place for place in places if place != self._lp), self._in_party, self._full_lp]
        )
        for flag in self._flags:
            if flag in places and self._changes.rows[:, flag].any():
                flipped = rows.copy()
                flipped[:, flag] = rows[:, flag] == 0
                rows = np.vstack([rows, flipped])
        if self._lp in places:
            rows = self._with_other_lp(rows, 0, [*places, self._in_party])
        return _distinct(rows, [*places, self._in_party])

    def everyone(self, read: set[int], most: int) -> Array | None:
        """Each fighter with each other whom it may meet in this hook. None if that is over `most` cases."""
        if len(self._known[0]) > most:
            return None
        cases = self._variants(0, read)
        for operand in range(1, len(self._known)):
            others = self._variants(operand, read)
            if len(cases) * len(others) > 2 * most:
                return None
            meets = np.ones((len(cases), len(others)), bool)
            if self._calls.operands[operand] == FIGHTER:
                are_foes = cases[:, [self._in_party]] != others[:, self._in_party]
                meets = are_foes == self._calls.role.is_against_a_foe
            first, second = np.nonzero(meets)
            cases = np.hstack([cases[first], others[second]])
        return cases if len(cases) <= most else None
