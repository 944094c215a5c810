"""Guessing which cases a hook will be asked for, so that its table is filled in a few large steps.

A step costs some milliseconds however few cases it has, and a further case only microseconds. Most new
states differ from a known one in their LP alone, so a guess is a known case with other LP. Before a hook has
shown what it reads, its source gives a hint. A guess that never comes about does no harm.
"""

from collections.abc import Sequence

import numpy as np

from oddsmith.combat.tables.hook_calls import HookCalls
from oddsmith.combat.tables.hook_context import FIGHTER, HookContext
from oddsmith.combat.tables.indexes import RowNumbers, row_keys, runs
from oddsmith.combat.tables.successors import WithoutLP
from oddsmith.engine.chance.outcomes import Array

_LEAST_LP_AHEAD = 96  # to either side of the LP that a fighter has
_LP_BELOW_NONE = 8  # that are likely once any have been
_SMALL_COUNT = 4  # a field with no more, such as potions, is guessed to go down to 0
_SHARE_FOR_A_BOLD_GUESS = 0.25
_LEAST_LP_FOR_A_GRID, _MOST_PADDING = 8, 2.5


def _distinct(rows: Array, places: Sequence[int]) -> Array:
    """Returns one of the rows for each combination of values at these places."""
    one_of_each = dict(zip(row_keys(rows.take(places, axis=1)), range(len(rows)), strict=True))
    return rows.take(np.fromiter(one_of_each.values(), np.intp, len(one_of_each)), axis=0)


def _with_ranges(rows: Array, place: int, lows: Array, highs: Array) -> Array:
    """Repeats each row with every value from its low to its high at that place."""
    owners, values = runs(lows, np.maximum(highs - lows + 1, 0))
    rows = rows[owners]
    rows[:, place] = values
    return rows


def with_any_lp(context: HookContext, rows: Array, most: int) -> Array | None:
    """Returns these rows of fighters with all LP from none to full; or None if those are more than `most`."""
    lp, full_lp = context.place_of["lp"], context.place_of["full_lp"]
    lows = np.where(rows[:, lp] < 0, rows[:, lp] - _LP_BELOW_NONE, 0)
    highs = np.maximum(rows[:, full_lp], 0)
    return _with_ranges(rows, lp, lows, highs) if (highs - lows + 1).sum() <= most else None


class Foresight:
    """Guesses cases for one hook.

    `known` has the rows that each operand has had, `fighters` the fighters' states apart from their LP, and
    `changes` what hooks have done to fighters. Wherever a method takes `read`, that has the places in a case
    that the hook is taken to read.
    """

    def __init__(
        self, calls: HookCalls, known: Sequence[RowNumbers], fighters: WithoutLP, changes: RowNumbers
    ) -> None:
        self._calls, self._known, self._fighters, self._changes = calls, known, fighters, changes
        system, place_of = calls.context.system, calls.context.place_of
        self._lp, self._full_lp, self._in_party = place_of["lp"], place_of["full_lp"], place_of["in_party"]
        self._flags = [place_of[name] for name, field in system.fields.items() if field.type is bool]
        assigned = calls.context.mentions.assigned - {"lp", "full_lp"}
        self._assigned = [place_of[name] for name in system.numbers if name in assigned]
        self._least_lp = 0 if "out" in system.hooks else 1
        self._last_guessed_from: list[int] = []
        self._has_guessed = False

    def likely(self, cases: Array, read: set[int], most: int, known: int) -> Array | None:
        """Returns these cases and about `most` others, besides the `known` ones that the table has; or None.

        No two are alike to the hook. The first guess goes by all that its source names.
        """
        guesses = None
        if not self._has_guessed and (named := self._calls.places_named()):
            named |= read
            guesses = self._everyone(named, int(_SHARE_FOR_A_BOLD_GUESS * most), is_bold=True)
            guesses = self._everyone(named, most) if guesses is None else guesses
            read = read if guesses is None else named
            self._has_guessed = True
        if guesses is None and not known:
            return None
        if guesses is None:
            guesses = self._everyone(read, most + known)
        if guesses is None:
            guesses = self._near(cases, read, most)
        if not len(guesses) or len(guesses) > 4 * most + known:
            return None
        guesses = _distinct(np.vstack([cases, guesses]), sorted(read))
        # Columns that are the same in all cases cost next to nothing, so those that are not read are made so.
        unread = [place for place in range(guesses.shape[1]) if place not in read]
        guesses[:, unread] = cases[0, unread]
        return guesses

    def in_a_grid(self, cases: Array) -> tuple[Array, Array] | None:
        """Pads the cases so that each comes with the same range of LP for the target, unless that is a waste.

        The dice that a hook throws before it looks at those LP are then worked out once for all of them.
        Returns the grid, and each case's index in it.
        """
        lp_at = self._calls.starts[self._calls.own - 1] + self._lp
        low, high = int(cases[:, lp_at].min()), int(cases[:, lp_at].max())
        if (length := high - low + 1) < _LEAST_LP_FOR_A_GRID:
            return None
        others, without_lp = RowNumbers(cases.shape[1]), cases.copy()
        without_lp[:, lp_at] = 0
        which = others.number(without_lp)
        if len(others) * length > _MOST_PADDING * len(cases):
            return None
        grid = _with_ranges(others.rows, lp_at, np.full(len(others), low), np.full(len(others), high))
        return grid, which * length + cases[:, lp_at] - low

    def _near(self, cases: Array, read: set[int], most: int) -> Array:
        """Returns these cases with other LP for the last fighter whose LP the hook reads.

        They are about `most`, unless that would look less than `_LEAST_LP_AHEAD` ahead.
        """
        starts = self._calls.starts[: self._calls.operands.count(FIGHTER)]
        start = next((start for start in reversed(starts) if start + self._lp in read), None)
        if start is None:
            return cases[:0]
        lp_at, full_lp_at = start + self._lp, start + self._full_lp
        alike = RowNumbers(len(read)).number(cases[:, [*sorted(read - {lp_at}), full_lp_at]])
        lows, highs = np.full((2, alike.max() + 1), [[cases[:, lp_at].max()], [cases[:, lp_at].min()]])
        np.minimum.at(lows, alike, cases[:, lp_at])
        np.maximum.at(highs, alike, cases[:, lp_at])
        cases = cases[np.unique(alike, return_index=True)[1]]
        full_lp, ahead = cases[:, full_lp_at], max(_LEAST_LP_AHEAD, most // (2 * len(cases)))
        # LP mostly stay between none and full. Where they have left that range, more are likely to follow.
        floor = np.where(lows < self._least_lp, lows - _LEAST_LP_AHEAD, self._least_lp)
        ceiling = np.where(highs > full_lp, highs + _LEAST_LP_AHEAD, full_lp)
        highs = np.minimum(np.minimum(highs, lows + ahead) + ahead, ceiling)
        return _with_ranges(cases, lp_at, np.maximum(lows - ahead, floor), highs)

    def _everyone(self, read: set[int], most: int, is_bold: bool = False) -> Array | None:
        """Returns each fighter with any LP, together with each other whom it may meet in this hook.

        It is None if those are more than `most` cases, or the same as the last time. If the guess `is_bold`,
        it also has values of fields that no fighter has shown yet.
        """
        operands = range(len(self._known))
        places = [self._places_read(operand, read) for operand in operands]
        variants = [self._variants(operand, places[operand], is_bold, most) for operand in operands]
        guessed_from = [len(read), *map(len, variants)]
        if guessed_from == self._last_guessed_from:
            return None
        for operand, rows in enumerate(variants):
            if self._calls.operands[operand] == FIGHTER and self._lp in places[operand]:
                if rows[:, self._full_lp].sum() > 4 * most:
                    return None
                lows = np.full(len(rows), self._least_lp)
                rows = _with_ranges(rows, self._lp, lows, rows[:, self._full_lp])
                variants[operand] = _distinct(rows, [*places[operand], self._in_party])
        cases = self._meetings(variants, most)
        if cases is not None:
            self._last_guessed_from, self._has_guessed = guessed_from, True
        return cases

    def _places_read(self, operand: int, read: set[int]) -> list[int]:
        start, end = self._calls.starts[operand : operand + 2]
        return [place - start for place in sorted(read) if start <= place < end]

    def _variants(self, operand: int, places: list[int], is_bold: bool, most: int) -> Array:
        """Returns an operand's rows so far, and likely others until they are over `most`. LP are full."""
        if self._calls.operands[operand] != FIGHTER:
            return _distinct(self._known[operand].rows, places)
        telling = [*places, self._in_party]
        rows = self._fighters.all_rests().copy()
        rows[:, self._lp] = rows[:, self._full_lp]
        rows = _distinct(rows, telling)
        for place in places:
            if len(rows) <= most and (ends := self._range_of(rows, place, is_bold)) is not None:
                rows = _distinct(_with_ranges(rows, place, *ends), telling)
        return rows

    def _range_of(self, rows: Array, place: int, is_bold: bool) -> tuple[Array, Array] | None:
        """Returns the lowest and highest value that each fighter may get in a field; or None if it stays."""
        values, is_a_flag = rows[:, place], place in self._flags
        if is_bold and place in self._assigned:
            is_open = (values >= 0) & (values <= (1 if is_a_flag else _SMALL_COUNT))
        elif is_a_flag and self._changes.rows[:, place].any():  # a condition that its side has met with
            sides = rows[:, self._in_party]
            has, lacks = (np.bincount(sides[values == value], minlength=2) > 0 for value in (1, 0))
            is_open = (has & lacks)[sides] & (values >= 0) & (values <= 1)
        else:
            return None
        return np.where(is_open, 0, values), np.where(is_open & is_a_flag, 1, values)

    def _meetings(self, variants: Sequence[Array], most: int) -> Array | None:
        """Returns every case with one row of each operand, in which the fighters are on fitting sides."""
        cases = variants[0]
        for kind, others in zip(self._calls.operands[1:], variants[1:], strict=True):
            if len(cases) * len(others) > 8 * most:
                return None
            meets = np.ones((len(cases), len(others)), bool)
            if kind == FIGHTER:
                are_foes = cases[:, [self._in_party]] != others[:, self._in_party]
                meets = are_foes == self._calls.role.is_against_a_foe
            first, second = np.nonzero(meets)
            if len(first) > most:
                return None
            cases = np.hstack([cases[first], others[second]])
        return cases if len(cases) <= most else None
