"""The arena for exact odds: a column splits into all the ways that its dice can fall."""

from collections.abc import Hashable

import numpy as np

from oddsmith.combat.arena import Arena, Fallen
from oddsmith.combat.battle import Battle
from oddsmith.combat.board import Who
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.indexes import runs
from oddsmith.combat.tables.library import Tables
from oddsmith.engine.chance.budget import UTMOST, Budget
from oddsmith.engine.chance.outcomes import Array, distinct_rows

CALL_COST = 50_000  # NumPy's overhead for one step of a round, in operations
_NEARLY_ALL = 0.8
_LONG_FIGHT = 2048  # rounds


class Work:
    """What an exact answer has cost so far."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self._spent = budget, {"transitions": 0.0, "operations": 0.0}

    @property
    def has_room(self) -> bool:
        """Whether it has the utmost budget, and some rounds more are sure to fit."""
        spent = (amount / getattr(self.budget, kind) for kind, amount in self._spent.items())
        return self.budget == UTMOST and max(spent) < _NEARLY_ALL

    def enter_round(self, number: int) -> None:
        """A fight that has fitted for so many rounds has few states, and would be far slower to simulate."""
        if number == _LONG_FIGHT:
            self.budget = UTMOST

    def spend(self, kind: str, amount: float) -> None:
        self._spent[kind] += amount
        self.budget.spend(kind, self._spent[kind])


class Branching(Arena):
    """A column's `weights` is its chance, and its `origins` the column that it came from at the start.

    `dealt` has, per origin, the mean LP that the actor has taken from foes.
    """

    per_column = (*Arena.per_column, "weights", "origins", "marks")

    def __init__(
        self, tables: Tables, battle: Battle, work: Work, states: Array, opening: Array | None = None
    ) -> None:
        super().__init__(tables, battle, states, opening)
        self._work = work
        self.weights, self.origins = np.ones(self.width), np.arange(self.width)
        self.marks = np.zeros((0, self.width), np.intp)  # whatever else tells columns apart
        self.dealt = np.zeros(self.width)

    def split(self, columns: Array, parents: Array, chances: Array) -> Array:
        """Each column becomes as many as `parents` names it. The first of them keeps its number."""
        self._work.spend("operations", 200_000)
        if len(parents) == len(columns):
            return columns
        self._work.spend("transitions", len(parents) * len(self.states) / 2)
        after, further = columns.take(parents), np.flatnonzero(parents[1:] == parents[:-1]) + 1
        width = self.width
        self.keep(np.append(np.arange(width), after[further]))
        after[further] = np.arange(width, self.width)
        self.weights[after] *= chances
        return after

    def resolve(
        self, hook: Hook, columns: Array, states: list[Array], other: Who | None, step: Hashable
    ) -> Fallen:
        entries = hook.entries(*states)
        self._work.budget.spend("transitions", int(hook.outcomes.lengths.array.take(entries).sum()))
        parents, outcomes = hook.outcomes.every(entries)
        columns = self.split(columns, parents, hook.outcomes.chances.array.take(outcomes))
        return Fallen(hook.outcomes, outcomes, columns, parents)

    def one_of(self, columns: Array, counts: Array, step: Hashable) -> tuple[Array, Array]:
        parents, picks = runs(np.zeros_like(counts), counts)
        return self.split(columns, parents, 1 / counts.take(parents)), picks

    def by_chances(self, chances: Array, step: Hashable) -> tuple[Array, Array]:
        self._work.budget.spend("states", self.width * len(chances))
        parents, picks = runs(np.zeros(self.width, np.intp), np.full(self.width, len(chances)))
        return self.split(np.arange(self.width), parents, chances[picks]), picks

    def credit(self, columns: Array, lp: Array) -> None:
        self.dealt += np.bincount(
            self.origins.take(columns), self.weights.take(columns) * lp, len(self.dealt)
        )

    def tidy(self, columns: Array) -> Array:
        is_named = np.zeros(self.width, np.intp)
        is_named[columns] = 1
        extras = [each for each in (self.opening, self.power) if each is not None]
        numbers, some = distinct_rows([self.origins, *self.states, self.todo, *self.marks, *extras, is_named])
        weights = np.bincount(numbers, self.weights)
        self.keep(some)
        self.weights = weights.astype(float, copy=False)
        return np.flatnonzero(is_named.take(some))
