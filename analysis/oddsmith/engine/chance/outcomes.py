"""The three tables that rolls hand each other, and the numbering of distinct rows.

`Outcomes` is a joint distribution: a row for each outcome, a column for each measure, and a weight for each
row. `Marginals` has one such table for each measure alone. A `Sample` says which row each trial had.

>>> two_coins = Outcomes({"heads": column([0, 1, 1, 2])}, np.ones((4, 1))).merged()
>>> two_coins.columns["heads"].ravel().tolist(), two_coins.weights.ravel().tolist()
([0, 1, 2], [1.0, 2.0, 1.0])

Every column has two axes, rows and cells. The cell axis has length 1 unless a whole grid is being
worked out at once, so that parameters, which have the cell axis alone, broadcast against it.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddsmith.text.notes import ROUNDING as ROUNDING

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = dict[str, Array]

VALUE = "value"
STEPS = "steps"
# Columns for the engine's own use start with "<", which no measure may.
AGAIN = "<again>"  # true where the whole throw is repeated
AVERAGED = "<averaged>"  # marks a table whose steps, or the measure named after it, are only means
EXCLUDED = "<excluded>"  # true where a condition does not hold, so that the case does not count
UNRESOLVED = "<unresolved>"  # 0 for a case that has ended, and else one of the next two reasons
NEVER_ENDS, CUT_OFF = 1, 2
ALMOST_ONE = math.nextafter(1.0, 0.0)
# A rare condition magnifies the far tail that was left out. Up to this share of it, that is still rounding.
CONDITIONAL_ROUNDING = 1e-9
_MOST_AXES = 30  # that NumPy unravels at once
_FEW_OUTCOMES = 2  # the weights of so few are quicker summed one by one
_QUICKLY_COPIED = 4096  # entries


def visible(names: Iterable[str]) -> list[str]:
    """Return the names that are measures, and not the engine's own columns."""
    return [name for name in names if not name.startswith("<")]


def absent(measure: str) -> str:
    """Name the column that is true where the measure is None. The measure's own column is 0 there."""
    return f"<none>{measure}"


def column(values: Any) -> Array:
    """Return the values as a column with one cell, of shape (rows, 1)."""
    return np.asarray(values).reshape(-1, 1)


def objects(values: Sequence[Any]) -> Array:
    """Return the values as an array with one axis, even if they are tuples."""
    return np.fromiter(values, object, len(values))


def stretched(values: Array, shape: tuple[int, ...]) -> Array:
    """Do as `np.broadcast_to`, which takes longer than it does to copy a small array."""
    if values.shape == shape:
        return values
    if math.prod(shape) > _QUICKLY_COPIED:
        return np.broadcast_to(values, shape)
    copy = np.empty(shape, values.dtype)
    copy[...] = values
    return copy


def spans(firsts: Array, counts: Array) -> Array:
    """Return the numbers of several ranges, one range after the other.

    >>> spans(np.array([10, 20]), np.array([3, 2])).tolist()
    [10, 11, 12, 20, 21]
    """
    ends = counts.cumsum()
    return np.asarray((firsts - ends + counts).repeat(counts) + np.arange(ends[-1] if len(ends) else 0))


def rescaled(weights: Array) -> Array:
    """Turn numbers of ways, which are exact, into chances once they outgrow a float's 53 bits."""
    if weights.sum() <= 2.0**53:
        return weights
    totals = weights.sum(axis=0)
    return np.asarray(weights / totals) if totals.max() > 2.0**53 else weights


def rows_of(columns: Columns, rows: Array) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def height(columns: Columns) -> int:
    """Return the number of rows."""
    return len(next(iter(columns.values())))


@dataclass(frozen=True)
class Outcomes:
    """Rows of measures with their weights: ways to roll them, probabilities, or counts of trials.

    `lost` is the probability of far tails that were left out.
    """

    columns: Columns
    weights: Array
    lost: float = 0.0

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def cells(self) -> int:
        return max([int(array.shape[1]) for array in (self.weights, *self.columns.values())])

    @property
    def shared(self) -> bool:
        """Whether the cells differ in their weights alone."""
        return all(values.shape[1] == 1 for values in self.columns.values())

    @property
    def probabilities(self) -> Array:
        """The weights, scaled to add up to 1 in each cell."""
        return np.asarray(self.weights / self.weights.sum(axis=0))

    def only(self, rows: Array) -> "Outcomes":
        """Return these rows, given as numbers or as a mask."""
        return Outcomes(rows_of(self.columns, rows), self.weights[rows], self.lost)

    def without(self, name: str) -> "Outcomes":
        """Take the weight from the rows in which the hidden column of that name, if any, is true."""
        if name not in self.columns:
            return self
        return Outcomes(self.columns, self.weights * ~self.columns[name], self.lost)

    def merged(self) -> "Outcomes":
        """Make equal rows one, sort them, and leave out those that are impossible.

        A table whose cells have little in common is returned as it is, since it would only grow.
        """
        rows, cells = len(self), self.cells
        if cells == len(self.columns) == 1:
            ((name, values),) = self.columns.items()
            distinct, totals = totals_by(stretched(values, (rows, 1)).ravel(), self.weights[:, 0])
            return Outcomes({name: column(distinct)}, column(totals), self.lost)
        shape = rows, 1 if self.shared else cells
        sample = Sample.of({name: stretched(values, shape) for name, values in self.columns.items()}, rows)
        if sample.size > rows:
            return self
        index = sample.index.reshape(shape)
        if sample.size <= _FEW_OUTCOMES and self.weights.shape[1] == 1:
            totals = self.weights[:, 0] @ (index == np.arange(sample.size).reshape(-1, 1, 1)).astype(float)
        else:
            slots = index.astype(np.intp, copy=False) * cells + np.arange(cells)
            weights = stretched(self.weights, (rows, cells)).ravel()
            totals = np.bincount(slots.ravel(), weights, sample.size * cells).reshape(-1, cells)
        possible = np.flatnonzero(totals.any(axis=1))
        return Outcomes(rows_of(sample.columns, possible), totals[possible], self.lost)

    def mean(self, values: Array) -> Array:
        """Return for each cell the mean of a column of numbers, or the probability of an event."""
        if values.dtype.kind == "f":
            values = np.where(self.weights > 0, values, 0.0)  # an impossible inf must not become NaN
        total = self.weights.sum(axis=0)
        is_large_event = values.dtype == bool and values.size > max(10_000, 16 * len(self))
        has_few_ways = len(total) == 1 and total[0] < 2**24
        if is_large_event and has_few_ways and not (self.weights % 1).any():
            if (self.weights == 1).all():  # then it is a count, which may fit a byte
                return np.asarray(values.view(np.uint8).sum(0, np.min_scalar_type(len(self))) / total)
            # So few whole ways add up exactly in the narrower floats, which are twice as quick.
            return np.asarray((self.weights[:, 0].astype(np.float32) @ values.astype(np.float32)) / total)
        means = self._sum(values) / total
        if values.dtype == bool and means.max() > 1 - 1e-9:
            # Exactly 1 means certain, so rounding must neither reach it nor miss it.
            means = np.where(self._sum(~values) > 0, np.minimum(means, ALMOST_ONE), 1.0)
        return np.asarray(means)

    def _sum(self, values: Array) -> Array:
        if self.weights.shape[1] == 1:
            return np.asarray(self.weights[:, 0] @ values.astype(float, copy=False))
        return np.asarray((self.weights * values).sum(axis=0))

    def marginals(self) -> "Marginals":
        """Return each column's own distribution, over the cases that count and where it applies."""
        counted, found = self.without(EXCLUDED), {}
        for name, values in self.columns.items():
            cases = self if name == EXCLUDED else counted.without(absent(name))
            found[name] = Outcomes({VALUE: values}, cases.weights, self.lost).merged()
        return found


# Each measure's own table, with the one column VALUE. It has the cases that count and in which the measure
# applies, and so may be empty. The table of EXCLUDED alone has all cases.
Marginals: TypeAlias = dict[str, Outcomes]


def share_without(marginals: Marginals, name: str) -> float:
    """Return the share of cases in which a hidden event, such as EXCLUDED, is false."""
    if (table := marginals.get(name)) is None:
        return 1.0
    return float(table.mean(~table.columns[VALUE])[0]) if len(table) else 0.0


def weight_counted(marginals: Marginals) -> float:
    """Return the weight of the cases that count. In a simulation, that is a number of trials."""
    if (table := marginals.get(EXCLUDED)) is not None:
        return float(table.weights[~table.columns[VALUE]].sum())
    return float(next(marginals[name] for name in marginals if absent(name) not in marginals).weights.sum())


def magnified_tail(lost: float, counted: Array | float) -> Array:
    """Return the `lost` tail as a share of the cases that count, or 0 where that is only rounding."""
    share = np.minimum(lost / np.where(np.equal(counted, 0), np.inf, counted), 1)
    return np.where((share > CONDITIONAL_ROUNDING) & np.less(counted, 1), share, 0.0)


def unresolved_in(marginals: Marginals) -> tuple[float, bool]:
    """Return the share of what counts that was not followed to an end, and whether it might have one."""
    if not (counted := share_without(marginals, EXCLUDED)):
        return 0.0, False
    lost = next(iter(marginals.values())).lost
    if counted < 1:
        lost = max(lost, float(magnified_tail(lost, counted)))
    if UNRESOLVED not in marginals:
        return lost, False
    reasons = marginals[UNRESOLVED].columns[VALUE]
    share = float(marginals[UNRESOLVED].mean(reasons > 0)[0])
    return min(1.0, lost + share), bool((reasons == CUT_OFF).any())


def stacked(tables: Sequence[Outcomes]) -> Outcomes:
    """Join the rows of several tables. A measure that a table lacks is 0 there."""
    names = dict.fromkeys(name for table in tables for name in table.columns)
    columns = {
        name: np.concatenate([table.columns.get(name, np.zeros((len(table), 1), bool)) for table in tables])
        for name in names
    }
    return Outcomes(columns, np.concatenate([table.weights for table in tables]))


def columns_from(rows: Sequence[Mapping[str, object]]) -> Columns:
    """Turn rows of Python's numbers into columns. A measure that a row lacks is 0 there."""
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = column([row.get(name, False) for row in rows])
        # Whole numbers past 63 bits become floats, which round but do not wrap.
        columns[name] = values if values.dtype.kind in "bif" else values.astype(float)
    return columns


@dataclass(frozen=True)
class Sample:
    """For each trial, or each combination of faces, its `index` among the rows of `columns`."""

    index: Array
    columns: Columns

    @classmethod
    def of(cls, columns: Columns, spare: int = 0) -> "Sample":
        """Find the distinct rows of `columns`, in ascending order, and which of them each row is.

        There may be further rows among them, if all together are no more than `spare`.
        """
        ranks, distinct = zip(*[ranked(values.ravel()) for values in columns.values()], strict=True)
        if len(ranks) == 1 and len(distinct[0]) <= spare:
            return cls(ranks[0], dict.fromkeys(columns, column(distinct[0])))
        index, picks = joint(ranks, list(map(len, distinct)))
        found = zip(columns, distinct, picks, strict=True)
        return cls(index, {name: column(values[pick]) for name, values, pick in found})

    @property
    def size(self) -> int:
        return height(self.columns)

    @property
    def values(self) -> Array:
        """Each trial's value of the measure VALUE."""
        return np.take(self.columns[VALUE][:, 0], self.index)

    def tally(self) -> Outcomes:
        """Count the trials that had each row."""
        return self.counted(np.bincount(self.index, minlength=self.size))

    def counted(self, counts: Array) -> Outcomes:
        """Return the rows with these counts as their weights, leaving out those never seen."""
        seen = np.flatnonzero(counts)
        return Outcomes(rows_of(self.columns, seen), column(counts[seen]).astype(float))


def ranked(values: Array) -> tuple[Array, Array]:
    """Return each value's index in an ascending list, and that list, which may have further values too."""
    if values.dtype == bool:
        return values.view(np.uint8), np.array([False, True])
    if values.dtype.kind == "i" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low <= 4 * len(values) + 64:
            return values.astype(np.int64, copy=False) - low, low + np.arange(high - low + 1)
    distinct, ranks = np.unique(values, return_inverse=True)
    return ranks, distinct


def totals_by(values: Array, weights: Array) -> tuple[Array, Array]:
    """Return the distinct values that have any weight, ascending, and the total weight of each."""
    ranks, distinct = ranked(values)
    totals = np.bincount(ranks, weights)
    possible = totals.nonzero()[0]
    return distinct[possible], totals[possible]


def distinct_rows(columns: Sequence[Array]) -> tuple[Array, Array]:
    """Give equal rows one number. Return each row's number, and for each number its last row."""
    as_integers = [values.view(np.int64) if values.dtype.kind == "f" else values for values in columns]
    ranks, distinct = zip(*map(ranked, as_integers), strict=True)
    codes, picks = joint(ranks, list(map(len, distinct)))
    last = np.empty(len(picks[0]), np.intp)
    last[codes] = np.arange(len(codes))
    return codes, last


def joint(indexes: Sequence[Array], sizes: Sequence[int]) -> tuple[Array, list[Array]]:
    """Number the combinations that occur in several indexes.

    Returns each entry's number, and per index its row in each combination.
    """
    codes, span = indexes[0], sizes[0]
    picks: list[Array] = []
    pending = [span]
    for index, size in zip(indexes[1:], sizes[1:], strict=True):
        if span * size > 2**62 or len(pending) == _MOST_AXES:
            codes, picks = _compacted(codes, pending, picks)
            span = len(picks[0])
            pending = [span]
        codes, span = codes.astype(np.intp, copy=False) * size + index, span * size
        pending.append(size)
    return _compacted(codes, pending, picks)


def _compacted(codes: Array, sizes: list[int], earlier: list[Array]) -> tuple[Array, list[Array]]:
    """Renumber the codes that occur from 0, and take each apart into its digits of these `sizes`.

    The first digit stands for the `earlier` indexes, if some were compacted before.
    """
    span = math.prod(sizes)
    if span <= 4 * len(codes) + 1024:  # counting beats sorting
        occurs = np.zeros(span, bool)
        occurs[codes] = True
        seen, codes = occurs.nonzero()[0], (occurs.cumsum() - 1).take(codes)
    else:
        seen, codes = np.unique(codes, return_inverse=True)
    first, *rest = np.unravel_index(seen, sizes)
    picks = [pick[first] for pick in earlier] if earlier else [first]
    return codes, [*picks, *rest]
