"""Rolls that are a function of other, independent rolls.

For exact odds, the function is applied to every combination of the parts' outcomes, whose weights multiply.
A simulation applies it to the combinations that came up. Where the function gives the column AGAIN, the whole
throw is repeated, which leaves the other rows their proportions.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.engine.chance.budget import TABLE_SIZE, Budget
from oddsmith.engine.chance.outcomes import (
    AGAIN,
    CUT_OFF,
    EXCLUDED,
    NEVER_ENDS,
    UNRESOLVED,
    VALUE,
    Array,
    Columns,
    Outcomes,
    Sample,
    absent,
    column,
    height,
    joint,
    rescaled,
    rows_of,
    stacked,
    stretched,
    visible,
)
from oddsmith.engine.dice.node import BLOCK, TABULATED_BLOCK, Derived, Node

_MOST_REPEATS = 200  # of a throw that is marked AGAIN
_MOST_AXES = 32  # NumPy gives each part an axis
_MOST_DICE_IN_A_TABLE = 16  # so many coins fill it


class Composite(Node):
    """A function of independent `parts`. A subclass supplies those, and `apply`."""

    # Whether it is its one part in another guise. It then has that part's cases which do not count, too.
    shares_conditions = False

    def apply(self, parts: list[Columns]) -> Mapping[str, Any]:
        """Compute the measures from each part's columns. The arrays broadcast against each other."""
        raise NotImplementedError

    @property
    def cells(self) -> int:
        """How many cells of a grid the function itself stands for."""
        return 1

    def evaluate(self, parts: list[Columns], shape: tuple[int, ...]) -> Columns:
        """Apply the function and flatten its results, which have `shape` and then the cell axis."""
        return self._flattened(dict(self.apply(parts)), parts, shape)

    def _flattened(
        self, measures: dict[str, Any], parts: Sequence[Columns], shape: tuple[int, ...]
    ) -> Columns:
        if reasons := [part[UNRESOLVED] for part in parts if UNRESOLVED in part]:
            reason = reduce(np.maximum, reasons)
            for name, values in measures.items():
                if np.asarray(values).dtype == bool:  # what was cut off might have gone any way
                    measures[name] = values & (reason != CUT_OFF)
            measures[UNRESOLVED] = reason
        if self.shares_conditions and EXCLUDED in parts[0]:
            measures[EXCLUDED] = parts[0][EXCLUDED]
        columns = {}
        for name, values in measures.items():
            values = np.asarray(values)
            cells = values.shape[-1] if values.ndim else 1
            columns[name] = stretched(values, (*shape, cells)).reshape(-1, cells)
        return columns

    def _crossed(self, parts: Sequence[Columns]) -> Columns:
        """Apply the function to every combination of the parts' rows."""
        placed = []
        for axis, part in enumerate(parts):
            placed.append({name: _along(axis, len(parts), values) for name, values in part.items()})
        return self.evaluate(placed, tuple(height(part) for part in parts))

    def work_out(self, budget: Budget) -> Outcomes:
        parts = [part.cases(budget) if self.shares_conditions else part.odds(budget) for part in self.parts]
        return self._combine(parts, budget)

    def _combine(self, parts: list[Outcomes], budget: Budget) -> Outcomes:
        """Work out the odds from those of the parts."""
        self._require_room_for(parts, budget)
        return weighed(self._crossed([part.columns for part in parts]), parts)

    def _require_room_for(self, parts: Sequence[Outcomes], budget: Budget) -> None:
        cells = max([self.cells] + [part.cells for part in parts])
        budget.spend(
            "combinations", math.prod(map(len, parts)) * cells if len(parts) < _MOST_AXES else math.inf
        )

    @cached_property
    def table(self) -> Sample | None:
        tables = tables_of(self.parts)
        if tables is None:
            return None
        columns, index = self._crossed([table.columns for table in tables]), crossed_index(tables)
        if AGAIN in columns:
            index = index[~columns.pop(AGAIN)[index, 0]]
            if not len(index):
                return Sample(np.zeros(1, np.uint8), _given_up(columns, NEVER_ENDS))
        if self.shares_conditions:
            self.share_in_table = self.parts[0].share_in_table
        return table_of_what_counts(self, index, columns)

    def _attempt(self, trials: int, rng: Generator) -> Sample:
        """Draw trials, among which some may have to be repeated or may not count."""
        samples = [part.sample(trials, rng) for part in self.parts]
        if len(samples) == 1:
            return Sample(samples[0].index, self._crossed([samples[0].columns]))
        index, picks = joint([sample.index for sample in samples], [sample.size for sample in samples])
        parts = [rows_of(sample.columns, pick) for sample, pick in zip(samples, picks, strict=True)]
        return Sample(index, self.evaluate(parts, (len(picks[0]),)))

    def roll_out(self, trials: int, rng: Generator) -> Sample:
        sample = self._attempt(trials, rng)
        return super().roll_out(trials, rng) if sample.columns.keys() & {AGAIN, EXCLUDED} else sample

    def tally(self, trials: int, rng: Generator) -> Outcomes:
        if self.table is not None:
            return super().tally(trials, rng)
        kept = []
        for _ in range(_MOST_REPEATS):
            if len(self.parts) == 1:  # no trials to pair up, so counts will do
                source = self.parts[0]
                part = source.tally(trials, rng) if self.shares_conditions else source.throws(trials, rng)
                counted = Outcomes(self._crossed([part.columns]), part.weights)
            else:
                counted = self._attempt(trials, rng).tally()
            if AGAIN not in counted.columns:
                return counted
            stands = ~counted.columns.pop(AGAIN)[:, 0]
            kept.append(counted.only(stands))
            trials = int(counted.weights[~stands].sum())
            if not trials:
                return stacked(kept)
        return stacked([*kept, Outcomes(_given_up(counted.columns, CUT_OFF), column(float(trials)))])

    @property
    def batch(self) -> int:
        return min([BLOCK, *(part.batch for part in self.parts)])

    @property
    def block(self) -> int:
        if self.table is not None:
            return TABULATED_BLOCK
        return self.parts[0].block if len(self.parts) == 1 else self.batch


def weighed(columns: Columns, parts: Sequence[Outcomes]) -> Outcomes:
    """Give weights to columns that have a row for each combination of the parts' rows."""
    weights = product_of([part.weights for part in parts])
    lost = sum([part.lost for part in parts])
    if AGAIN not in columns:
        return Outcomes(columns, weights, lost)
    weights = weights * ~columns.pop(AGAIN)
    stuck = ~weights.any(axis=0)  # the cells in which every throw is repeated
    if stuck.any():
        weights[0, stuck] = 1
        columns = {name: np.where(stuck, np.zeros_like(values), values) for name, values in columns.items()}
        columns[UNRESOLVED] = np.broadcast_to(stuck * NEVER_ENDS, weights.shape)
    return Outcomes(columns, weights, lost)


def _along(axis: int, axes: int, values: Array) -> Array:
    """Reshape a column so that its rows lie along one of several axes, with the cells last."""
    return values.reshape((1,) * axis + values.shape[:1] + (1,) * (axes - axis - 1) + values.shape[1:])


def _given_up(columns: Columns, unresolved_reason: int) -> Columns:
    """Make one row that has 0 in every measure, and is unresolved for that reason."""
    nothing = {name: np.zeros_like(values[:1]) for name, values in columns.items()}
    return nothing | {UNRESOLVED: column(unresolved_reason)}


def product_of(weights: Sequence[Array]) -> Array:
    """Return the weight of each combination of independent rows, the last varying fastest."""
    total = rescaled(weights[0].astype(float)) if weights else np.ones((1, 1))
    for factor in weights[1:]:
        total = (total[:, None] * factor).reshape(len(total) * len(factor), -1)
        total = rescaled(total)
    return total


def tables_of(rolls: Sequence[Node]) -> list[Sample] | None:
    """Return each roll's table, or None unless all their combinations of faces fit into one."""
    tables, size = [], 1
    for roll in rolls:
        table = roll.table
        if table is None or size * len(table.index) > TABLE_SIZE:
            return None
        size *= len(table.index)
        tables.append(table)
    return tables if len(tables) < _MOST_AXES else None


def every_throw(die: Node, count: int) -> Array | None:
    """List how `count` dice can fall, as rows of the die's table [die, throw]. None if they are too many."""
    if (
        not 0 < count <= _MOST_DICE_IN_A_TABLE
        or (table := die.table) is None
        or len(table.index) ** count > TABLE_SIZE
    ):
        return None
    return np.stack(np.meshgrid(*[table.index] * count, indexing="ij", copy=False)).reshape(count, -1)


def crossed_index(tables: Sequence[Sample]) -> Array:
    """Every combination of the tables' faces, as a row of their crossed columns.

    Faces that are neighbours and agree stay together, since long runs make lookups quick.
    """
    rows, lengths = np.zeros(1, np.intp), np.ones(1, np.intp)
    for table in tables:
        is_an_edge = np.ones(len(table.index) + 1, bool)
        is_an_edge[1:-1] = table.index[1:] != table.index[:-1]
        edges = is_an_edge.nonzero()[0]
        rows = (rows[:, None] * table.size + table.index[edges[:-1]]).ravel()
        lengths = (lengths[:, None] * (edges[1:] - edges[:-1])).ravel()
    return rows.repeat(lengths)


def lookup_table(index: Array, columns: Columns) -> Sample:
    """Make a table with only the distinct rows that `index` reaches, in the narrowest type."""
    reached, (rows,) = joint([index], [height(columns)])
    distinct = Sample.of(rows_of(columns, rows))
    narrow = distinct.index.astype(np.min_scalar_type(distinct.size - 1))
    return Sample(np.take(narrow, reached), distinct.columns)


def table_of_what_counts(node: Node, index: Array, columns: Columns) -> Sample | None:
    """Make the `lookup_table` of the cases that count, and set the node's `share_in_table`."""
    if EXCLUDED in columns:
        counts = ~columns.pop(EXCLUDED)[index, 0]
        if not counts.any():
            return None
        index, node.share_in_table = index[counts], float(counts.mean())
    return lookup_table(index, columns)


class Measure(Derived, Composite):
    """One measure of another roll, under the name `value`."""

    shares_conditions = True

    def __init__(self, source: Node, measure: str, label: str = "") -> None:
        self.source, self.measure, self.label = source, measure, label

    def __repr__(self) -> str:
        return self.label or f"{self.source!r}[{self.measure!r}]"

    def apply(self, parts: list[Columns]) -> Columns:
        row, name = parts[0], self.measure
        if absent(name) in row:
            return {VALUE: row[name], absent(VALUE): row[absent(name)]}
        if EXCLUDED in row and name not in row and row[EXCLUDED].all():  # it has not come to its measures
            return {VALUE: np.zeros_like(row[EXCLUDED])}
        return {VALUE: self.source.measure_in(row, name)}

    def work_out(self, budget: Budget) -> Outcomes:
        source = self.source
        # A function of parts keeps their odds, and its rows need not be merged by the other measures first.
        is_quick = isinstance(source, Composite) and budget not in source._known_odds
        whole = source.work_out(budget) if is_quick and not source.has_distinct_rows else source.cases(budget)
        if self.measure in whole.columns and len(visible(whole.columns)) == len(whole.columns):
            return Outcomes({VALUE: whole.columns[self.measure]}, rescaled(whole.weights), whole.lost)
        return self._combine([source.cases(budget)], budget)

    @property
    def conditions(self) -> tuple[str, ...]:
        return self.source.conditions

    @cached_property
    def key(self) -> Hashable:
        return self.measure, self.source.key
