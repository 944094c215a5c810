"""The table of worlds: the variables, and the columns that hold what differs from one world to the next.

A variable's value is one of these:

    an atom       the same real value in every world
    WorldColumn   a whole number, a truth value or the code of an atom for each world
    Items         a tuple of values
    Ref           an object that can change, which is a `HeapObject` of values on the table's heap

Dice that have nothing to do with each other yet are kept apart, as *factors*. The worlds are all combinations
of one row from each factor, and a world's probability is the product of their weights. Factors are multiplied
out only when one step reads from several.

After `a = d(6).throw()` and `b = d(8).throw()` there are two factors, of 6 and 8 rows. `c = a + b` makes them
one of 48. If `a` and `b` are never read again, their columns are *dead*, and the rows merge into 13.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from oddsmith.engine.calls.freezing import Atoms, ObjectKind, Shape
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.worlds.columns import WorkMeter, distinct, merged_rows, type_for

Value: TypeAlias = Any


class WorldColumn:
    """Stands for one array of a factor.

    `type` is `int`, `bool`, or `object` for codes, and no number's size is above `bound`.
    """

    __slots__ = ("bound", "type")

    def __init__(self, type_: type, bound: int = 1) -> None:
        self.type, self.bound = type_, bound


class Items:
    """A tuple or a named tuple, whose parts are values of the table."""

    __slots__ = ("cls", "parts")

    def __init__(self, parts: Iterable[Value], cls: type = tuple) -> None:
        self.cls, self.parts = cls, tuple(parts)


class Ref:
    """Stands for an object on the heap. Two variables with the same one are two names for one object."""

    __slots__ = ()


class HeapObject(NamedTuple):
    """A list, a dict or an instance, as its kind and its parts. A change puts a new one in its place."""

    kind: ObjectKind
    parts: tuple[Value, ...]


class Factor:
    """Columns of one length, and a weight for each row.

    A factor never changes, and those that share the very same `weights` have the same rows. No two rows agree
    in all the `keys`, if there are any, so nothing can merge while those are alive. `merged_size` is the
    number of rows after the last merging.
    """

    __slots__ = ("columns", "keys", "merged_size", "weights")

    def __init__(
        self,
        columns: dict[WorldColumn, Array],
        weights: Array,
        keys: frozenset[WorldColumn] | None = None,
        merged_size: int = 0,
    ) -> None:
        self.columns, self.weights, self.keys = columns, weights, keys
        self.merged_size = merged_size or len(weights)

    def only(self, rows: Array, live: set[WorldColumn]) -> "Factor":
        """A factor of just these rows, with the columns that are alive."""
        columns = {column: values.take(rows) for column, values in self.columns.items() if column in live}
        return Factor(columns, self.weights.take(rows), self.keys, self.merged_size)


class Flattened:
    """Values of the table as shapes and leaves, just as `freezing` takes real ones apart.

    `refs` numbers their objects, and `tuples` has the class of each of their tuples.
    """

    __slots__ = ("_heap", "leaves", "refs", "tuples")

    def __init__(self, heap: dict[Ref, HeapObject]) -> None:
        self._heap, self.leaves, self.refs = heap, list[Value](), dict[Ref, int]()
        self.tuples: list[type] = []

    def shapes(self, values: Iterable[Value]) -> list[Shape]:
        """The shape of each value. Their leaves are added to `leaves`."""
        found: list[Shape] = []
        for value in values:
            kind = type(value)
            if kind is Items:
                self.tuples.append(value.cls)
                found.append((value.cls, *self.shapes(value.parts)))
            elif kind is not Ref:
                self.leaves.append(value)
                found.append(None)
            elif value in self.refs:
                found.append(self.refs[value])
            else:
                self.refs[value] = len(self.refs)
                box = self._heap[value]
                found.append((box.kind, *self.shapes(box.parts)))
        return found

    @property
    def columns(self) -> list[WorldColumn]:
        """The distinct columns among the leaves."""
        return list(dict.fromkeys([leaf for leaf in self.leaves if type(leaf) is WorldColumn]))


def built(shape: Shape, leaves: Iterator[Value], heap: dict[Ref, HeapObject], refs: list[Ref]) -> Value:
    """The value of that shape and those leaves: the opposite of flattening.

    New objects go onto the heap, and into `refs`.
    """
    if shape is None:
        return next(leaves)
    if type(shape) is int:
        return refs[shape]
    if type(shape[0]) is not ObjectKind:
        return Items([built(part, leaves, heap, refs) for part in shape[1:]], shape[0])
    refs.append(ref := Ref())
    heap[ref] = HeapObject(shape[0], tuple([built(part, leaves, heap, refs) for part in shape[1:]]))
    return ref


class WorldTable:
    """Some worlds whose variables have the same shapes.

    `frames` has the variables of each function that is running, and the first has the machine's own. `held`
    are the values that the step under way still needs. `weight` is the probability of the factors that are
    gone.
    """

    __slots__ = ("factors", "frames", "heap", "held", "meter", "weight")

    def __init__(
        self, meter: WorkMeter, frames: list[dict[str, Value]], factors: list[Factor], weight: float = 1.0
    ) -> None:
        self.meter, self.frames, self.factors, self.weight = meter, frames, factors, weight
        self.heap: dict[Ref, HeapObject] = {}
        self.held: Sequence[Value] = ()

    @property
    def atoms(self) -> Atoms:
        return self.meter.atoms

    def copy(self) -> "WorldTable":
        """A table that can go another way. The factors are shared, since they never change."""
        twin = WorldTable(self.meter, [dict(frame) for frame in self.frames], self.factors, self.weight)
        twin.heap, twin.held = dict(self.heap), self.held
        return twin

    def new(self, kind: ObjectKind, parts: Iterable[Value]) -> Ref:
        """Put a new object on the heap."""
        self.heap[ref := Ref()] = HeapObject(kind, tuple(parts))
        return ref

    def flat(self, values: Iterable[Value]) -> Flattened:
        found = Flattened(self.heap)
        found.shapes(values)
        return found

    def live(self) -> set[WorldColumn]:
        """The columns that some variable has. The objects that none has are dropped on the way."""
        found = self.flat(self.held)
        for frame in self.frames:
            found.shapes(frame.values())
        if len(self.heap) > len(found.refs):
            self.heap = {ref: self.heap[ref] for ref in found.refs}
        return {leaf for leaf in found.leaves if type(leaf) is WorldColumn}

    def factor_of(self, column: WorldColumn) -> Factor:
        for factor in self.factors:
            if column in factor.columns:
                return factor
        raise KeyError(column)

    def factors_of(self, columns: Iterable[WorldColumn]) -> list[Factor]:
        return list(dict.fromkeys(map(self.factor_of, columns)))

    def cases(self, columns: Iterable[WorldColumn]) -> int:
        """How many combinations of these columns there are at most."""
        return math.prod([len(factor.weights) for factor in self.factors_of(columns)])

    def mass(self) -> float:
        """The most probability that any one origin has in the table."""
        return self.weight * math.prod([min(1.0, float(factor.weights.sum())) for factor in self.factors])

    def replace(self, old: Sequence[Factor], new: Factor) -> Factor:
        self.factors = [*[factor for factor in self.factors if factor not in old], new]
        return new

    def add(self, factor: Factor, columns: dict[WorldColumn, Array]) -> Factor:
        """Put a factor with more columns in this one's place."""
        return self.replace(
            [factor], Factor(factor.columns | columns, factor.weights, factor.keys, factor.merged_size)
        )

    def together(self, columns: Sequence[WorldColumn]) -> Factor:
        """The one factor that has all these columns, after multiplying out those that had them."""
        factors_of = self.factors_of(columns)
        return factors_of[0] if len(factors_of) == 1 else self.joined(factors_of, self.live().union(columns))

    def multiplied(self, factors: Sequence[Factor], live: set[WorldColumn]) -> Factor:
        """As `joined`, with whole numbers in 64 bits, for results that leave the table to
        be reckoned with.
        """
        factor = self.joined(factors, live)
        wide = {}
        for column, values in factor.columns.items():
            if column.type is int:
                wide[column] = values.astype(np.int64, copy=False)
        return self.add(factor, wide)

    def joined(self, factors: Sequence[Factor], live: set[WorldColumn]) -> Factor:
        """Put one factor in the place of several, with every combination of their merged rows."""
        return self.replace(factors, product([self.merged(factor, live) for factor in factors], self.meter))

    def tidied(self, factor: Factor) -> Factor:
        """Merge a factor's equal rows, in place."""
        return self.replace([factor], self.merged(factor, self.live()))

    def merged(self, factor: Factor, live: set[WorldColumn]) -> Factor:
        """The factor without its dead columns, and with equal rows as one. Trials are never merged."""
        columns = {column: values for column, values in factor.columns.items() if column in live}
        size, weights = len(factor.weights), factor.weights
        if not self.meter.is_exact or size == 1 or (factor.keys is not None and factor.keys <= live):
            return Factor(columns, weights, factor.keys, factor.merged_size)
        if not columns:
            return Factor({}, weights.sum(keepdims=True), frozenset())
        arrays, weights = merged_rows(list(columns.values()), weights, self.meter)
        return Factor(dict(zip(columns, arrays, strict=True)), weights, frozenset(columns))

    def forget_dead_factors(self, live: set[WorldColumn]) -> None:
        """Keep nothing but the total weight of each factor that has no live column."""
        if not self.meter.is_exact:  # the one factor's rows are the trials
            return
        for factor in self.factors:
            if live.isdisjoint(factor.columns):
                self.weight *= float(factor.weights.sum())
                self.factors = [other for other in self.factors if other is not factor]

    def split(self, factor: Factor, groups: Sequence[Array]) -> list["WorldTable"]:
        """A table for each group of the factor's rows. The last is this table itself."""
        live, found = self.live(), []
        is_dead = self.meter.is_exact and live.isdisjoint(factor.columns)
        self.meter.charge(len(factor.weights), 1 + len(live.intersection(factor.columns)))
        for place, rows in enumerate(groups, 1):
            found.append(table := self if place == len(groups) else self.copy())
            if is_dead:
                table.weight *= float(factor.weights.take(rows).sum())
                table.factors = [other for other in table.factors if other is not factor]
            else:
                table.replace([factor], factor.only(rows, live))
        return found

    def split_by(self, column: WorldColumn) -> list[tuple["WorldTable", Any]]:
        """A table for each of the column's values, which stands in its place there; and that value."""
        factor = self.factor_of(column)
        values = factor.columns[column]
        index, firsts = distinct([values], self.meter)
        groups = np.split(index.argsort(kind="stable"), np.bincount(index).cumsum()[:-1])
        self.meter.charge_steps(3 * len(groups))
        found = list(zip(self.split(factor, groups), self.real(column, values.take(firsts)), strict=True))
        for table, value in found:
            table._substitute(column, value)
        return found

    def _substitute(self, column: WorldColumn, atom: Any) -> None:
        def put(value: Value) -> Value:
            if type(value) is Items:
                return Items(map(put, value.parts), value.cls)
            return atom if value is column else value

        self.frames = [{name: put(value) for name, value in frame.items()} for frame in self.frames]
        self.heap = {ref: HeapObject(box.kind, tuple(map(put, box.parts))) for ref, box in self.heap.items()}
        self.held = [put(value) for value in self.held]

    def real(self, column: WorldColumn, numbers: Array) -> list[Any]:
        """The real values for some of a column's entries."""
        found: list[Any] = numbers.tolist()
        return list(map(self.atoms.values.__getitem__, found)) if column.type is object else found


def product(factors: Sequence[Factor], meter: WorkMeter) -> Factor:
    """The factor with every combination of these factors' rows. The last one's rows change fastest."""
    if len(factors) == 1:
        return factors[0]
    size = math.prod([len(factor.weights) for factor in factors])
    meter.make_room(size, 1 + sum(len(factor.columns) for factor in factors))
    columns, weights, inner = {}, np.ones(1), size
    for factor in factors:
        outer, inner = len(weights), inner // len(factor.weights)
        for column, values in factor.columns.items():
            values = values.astype(type_for(column.bound), copy=False) if column.type is int else values
            spread = np.empty((outer, len(values) * inner), values.dtype)
            spread[:] = values.repeat(inner) if inner > 1 else values
            columns[column] = spread.ravel()
        weights = (weights[:, None] * factor.weights).ravel()
    keys = [factor.keys for factor in factors if factor.keys is not None]
    return Factor(columns, weights, frozenset().union(*keys) if len(keys) == len(factors) else None)
