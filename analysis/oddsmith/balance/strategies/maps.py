"""Where a choice flips, over the two variables that tell most."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddsmith.balance.strategies.conditions import name_text, option_text
from oddsmith.balance.strategies.situations import Situations, groups_of
from oddsmith.engine.chance.outcomes import Array
from oddsmith.text import language
from oddsmith.text.language import field_value, say
from oddsmith.text.listings import Listing

_MOST_SHOWN = 13
NOWHERE, NEVER = -1, -2


def deciding(found: Situations, order: Sequence[str]) -> list[str]:
    """Those of the variables without which the best option cannot be told, in the same order."""
    kept = list(order)
    for name in reversed(order):
        groups, _ = groups_of([found.known[each] for each in kept if each != name], len(found))
        misses = np.column_stack([np.bincount(groups, ~each) for each in found.is_best.T])
        if not misses.min(axis=1).any():
            kept.remove(name)
    return kept


@dataclass(frozen=True)
class Map:
    """Each cell has the option that is best there or, with `flips_at`, the value from which `option` is.

    Those are places among the options or the values. A cell `is_mixed` if that is not the whole truth.
    """

    found: Situations
    down: str | None
    across: str
    cells: Array
    is_mixed: Array
    others: Sequence[str] = ()
    flips_at: str | None = None
    option: int = 0

    def title(self) -> str:
        if self.flips_at is None:
            return say("The best option")
        option = option_text(self.found, self.option)
        return say("{name} from which “{option}” is best", name=name_text(self.flips_at), option=option)

    def caveat(self) -> str:
        if self.flips_at:
            return say("further up, the other option is best again")
        names = language.listed(map(name_text, self.others))
        return say("the option most often taken there, which also depends on {names}", names=names)

    def _text(self, row: int, column: int) -> str:
        if (cell := int(self.cells[row, column])) < 0:
            return "" if cell == NOWHERE else say("never")
        values = self.found.known[self.flips_at].values if self.flips_at else self.found.options
        return field_value(values[cell]) + ("*" if self.is_mixed[row, column] else "")

    def _bands(self, name: str | None, axis: int, most: int) -> tuple[dict[int, str], bool]:
        """Some rows or columns with their labels, and whether that is all. Like neighbours share one."""
        if name is None:
            return {0: ""}, True
        variable, marks = self.found.known[name], np.moveaxis(2 * self.cells + self.is_mixed, axis, 0)
        is_new = np.append(True, (marks[1:] != marks[:-1]).any(axis=1) | (not variable.is_number))
        firsts, labels = np.flatnonzero(is_new).tolist(), [field_value(each) for each in variable.values]
        if len(firsts) > most:
            return {
                each: labels[each] for each in range(0, len(labels), math.ceil(len(labels) / most))
            }, False
        ends = zip(firsts, [*firsts[1:], len(labels)], strict=True)
        return {a: labels[a] if b == a + 1 else f"{labels[a]}..{labels[b - 1]}" for a, b in ends}, True

    def listing(self) -> Listing:
        longest = 4 if self.flips_at else max(len(field_value(each)) for each in self.found.options)
        rows, all_rows = self._bands(self.down, 0, _MOST_SHOWN)
        columns, all_columns = self._bands(self.across, 1, max(4, min(_MOST_SHOWN, 66 // (longest + 2))))
        corner = " \\ ".join(name_text(each) for each in (self.down, self.across) if each)
        body = [[label, *(self._text(row, each) for each in columns)] for row, label in rows.items()]
        notes = []
        if self.is_mixed[np.ix_(list(rows), list(columns))].any():
            notes.append(f"* {language.capitalised(self.caveat())}.")
        if not (all_rows and all_columns):
            notes.append(say("Not all values are shown. A plot and an export have them all."))
        return Listing(f"{language.capitalised(self.title())}:", [corner, *columns.values()], body, notes)


def map_of(found: Situations, names: Sequence[str]) -> Map:
    """`names` are the deciding variables, and at least one."""
    if len(names) == 3 and len(found.options) == 2 and found.known[names[0]].is_number:
        return _flips(found, *names)
    down, across = (None, names[0]) if len(names) == 1 else _short_side_first(found, *names[:2])
    slots, shape = _slots(found, down, across)
    size, weights = shape[0] * shape[1], found.visits + 1e-30
    misses = np.column_stack([np.bincount(slots, ~each, size) for each in found.is_best.T])
    often = np.column_stack([np.bincount(slots, weights * each, size) for each in found.is_best.T])
    is_mixed = misses.min(axis=1) > 0
    cells = np.where(is_mixed, often.argmax(axis=1), misses.argmin(axis=1))
    cells[np.bincount(slots, minlength=size) == 0] = NOWHERE
    return Map(found, down, across, cells.reshape(shape), is_mixed.reshape(shape), names[2:])


def _short_side_first(found: Situations, *names: str) -> list[str]:
    return sorted(names, key=lambda name: len(found.known[name].values))


def _slots(found: Situations, down: str | None, across: str) -> tuple[Array, tuple[int, int]]:
    columns = found.known[across]
    if down is None:
        return columns.codes, (1, len(columns.values))
    rows = found.known[down]
    return rows.codes * len(columns.values) + columns.codes, (len(rows.values), len(columns.values))


def _flips(found: Situations, name: str, *axes: str) -> Map:
    down, across = _short_side_first(found, *axes)
    slots, shape = _slots(found, down, across)
    codes, size, beyond = found.known[name].codes, shape[0] * shape[1], len(found.known[name].values)
    only = [found.is_best[:, each] & ~found.is_best[:, 1 - each] for each in (0, 1)]
    lowest, highest = np.full((2, size), beyond), np.full((2, size), -1)
    for option, rows in enumerate(only):
        np.minimum.at(lowest[option], slots[rows], codes[rows])
        np.maximum.at(highest[option], slots[rows], codes[rows])
    has_both = (lowest < beyond).all(axis=0)
    option = int(np.sign(lowest[1] - lowest[0])[has_both].sum() >= 0)
    cells = np.where(lowest[option] < beyond, lowest[option], NEVER)
    cells[np.bincount(slots, minlength=size) == 0] = NOWHERE
    is_mixed = highest[1 - option] > lowest[option]
    return Map(found, down, across, cells.reshape(shape), is_mixed.reshape(shape), (), name, option)
