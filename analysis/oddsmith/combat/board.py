"""The fighters of many fights at once, one fight per column, and what is kept up to date about them."""

from typing import Any

import numpy as np

from oddsmith.combat.battle import FOES, PARTY, Battle
from oddsmith.combat.tables.codes import NONE
from oddsmith.combat.tables.hook_context import SCENE
from oddsmith.combat.tables.indexes import PairIndex, at, indexes_of
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.engine.chance.outcomes import Array

# A fighter's number: the same in all columns, or an array with one for each.
Who = int | Array
# With so few scenes, or more columns for each, it is quicker to number all than to find those that occur.
_FEW_SCENES, _COLUMNS_PER_SCENE = 50, 16


def among(who: Any, places: Array | None) -> Any:
    """Returns `who[places]`. One number for all columns stays as it is, and None means all places."""
    return who if isinstance(who, int) or places is None else at(who, places)


class Board:
    """The fighters of many fights. `states` and `up` (who stands) have a row for each fighter.

    `going` says in which columns both sides still stand. `per_column` names every array whose last axis is
    the columns, so that `keep` can select from all of them.
    """

    per_column: tuple[str, ...] = ("states", "up", "going", "fallen", "first", "queue", "opening")

    def __init__(self, tables: Tables, battle: Battle, states: Array, opening: Array | None = None) -> None:
        self.tables, self.battle, self.states = tables, battle, states
        self.opening = opening  # as a number of `tables.powers`
        self.up = at(~tables.is_out, states)
        self.going = np.empty(states.shape[1], bool)
        self.fallen = np.zeros(self.width, np.intp)  # how many of each side are out, as two digits
        self._radix = len(battle.foes) + 1
        self.first = np.zeros((2, self.width), np.intp)  # by side: who is next to be struck
        at_random = any(policy.name == "random" for policy in battle.policies)
        self.queue = np.zeros(states.shape, np.int16) if at_random else None  # those who stand come first
        self.has_news = False  # whether anyone may have fallen since this was last set back
        self.enter_round(0)
        for side in (PARTY, FOES):
            self._update_side(side, slice(None))

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.going)

    def enter_round(self, number: int) -> None:
        self.round, self._scenes = number, (PairIndex(), PairIndex())
        self._scenes_by_fallen: dict[int, Array] = {}

    def keep(self, columns: Array) -> None:
        """Keeps just these columns, in this order. A column that is named twice is copied."""
        for name in self.per_column:
            if (array := getattr(self, name)) is not None:
                setattr(self, name, array.take(columns, axis=-1, mode="clip"))

    def read(self, array: Array, who: Who, columns: Array) -> Array:
        """Returns from an array by fighter and column the values of `who` in these columns."""
        return at(array[who], columns) if isinstance(who, int) else at(array, who * self.width + columns)

    def write(self, array: Array, who: Who, columns: Array, values: Array) -> None:
        """Sets in an array by fighter and column the values of `who` in these columns."""
        if isinstance(who, int):
            array[who][columns] = values
        else:
            array.reshape(-1)[who * self.width + columns] = values

    def count_out(self, fallen: Array) -> tuple[Array, Array]:
        """Returns how many of the party and how many foes are out, from values of `fallen`."""
        ours = fallen // self._radix
        return ours, fallen - ours * self._radix

    def _update_side(self, side: int, columns: Any) -> None:
        """Updates what follows from who stands in a side: the counts, the fight's end, the next target."""
        members, policy = self.battle.sides[side], self.battle.policies[1 - side]
        self.has_news, rows = True, slice(members.start, members.stop)
        up = self.up[rows] if isinstance(columns, slice) else self.up[rows].take(columns, axis=1, mode="clip")
        out = list(self.count_out(self.fallen[columns]))
        out[side] = len(members) - up.sum(axis=0, dtype=np.int16).astype(np.intp)
        self.fallen[columns] = out[PARTY] * self._radix + out[FOES]
        self.going[columns] = (out[PARTY] < len(self.battle.party)) & (out[FOES] < len(self.battle.foes))
        if self.queue is not None and policy.name == "random":
            self.queue[rows, columns] = np.argsort(~up, axis=0, kind="stable") + members.start
        else:
            lp = at(self.tables.lp, self.states[rows, columns]) if policy.name == "weakest" else None
            self.first[side][columns] = policy.first_choice(up, lp) + members.start

    def change(
        self, side: int, who: Who, columns: Array, before: Array, changes: Array, stood: bool
    ) -> Array:
        """Changes a fighter from the states `before`, and returns its new states.

        It is quicker if the fighter is known to have `stood` in all these columns.
        """
        tables = self.tables
        self.write(self.states, who, columns, after := tables.after(before, changes))
        is_out = at(tables.is_out, after)
        moved = is_out if stood else is_out != at(tables.is_out, before)
        if len(places := indexes_of(moved)):
            self.write(self.up, among(who, places), at(columns, places), ~at(is_out, places))
        if self.battle.policies[1 - side].name == "weakest":  # a wound leaves the weakest the weakest
            is_healed = at(tables.lp, after) > at(tables.lp, before)
            places = indexes_of(moved | is_healed | (at(self.first[side], columns) != who))
        if len(places):
            self._update_side(side, at(columns, places))
        return after

    def place(self, fighter: int, columns: Array, states: Array) -> None:
        """Puts a fighter into these states, whatever it was in."""
        self.write(self.states, fighter, columns, states)
        self.write(self.up, fighter, columns, ~at(self.tables.is_out, states))
        self._update_side(self.battle.side_of(fighter), columns)

    def scene(self, side: int, columns: Array) -> Array:
        """Returns what a fighter of that side knows in each column, as numbers of `tables.scenes`."""
        fallen, fallen_values = at(self.fallen, columns), (len(self.battle.party) + 1) * self._radix
        if self.opening is None and fallen_values < _FEW_SCENES + len(columns) / _COLUMNS_PER_SCENE:
            if side not in self._scenes_by_fallen:
                self._scenes_by_fallen[side] = self._numbered_scenes(side, np.arange(fallen_values), None)
            return at(self._scenes_by_fallen[side], fallen)
        opening, index = None if self.opening is None else at(self.opening, columns), self._scenes[side]
        index.fit(fallen_values, 1 if opening is None else len(self.tables.powers))

        def find(gaps: Array) -> Array:
            return self._numbered_scenes(side, fallen[gaps], None if opening is None else opening[gaps])

        return index.lookup(fallen, 0 if opening is None else opening, find)

    def _numbered_scenes(self, side: int, fallen: Array, opening: Array | None) -> Array:
        out, scenes = self.count_out(fallen), np.empty((len(fallen), len(SCENE)), np.int64)
        allies, foes = len(self.battle.sides[side]), len(self.battle.sides[1 - side])
        code = NONE if opening is None else self.tables.powers.rows[opening, 0]
        for place, values in enumerate((self.round, allies, out[side], foes, out[1 - side], code)):
            scenes[:, place] = values
        return self.tables.scenes.number(scenes)
