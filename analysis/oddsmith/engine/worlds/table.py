"""The table of worlds: the variables, and the columns that hold what differs from one world to the next.

A variable's value is one of these:

    an atom     the same real value in every world
    Column      a whole number, a truth value or the code of an atom for each world
    Items       a tuple of values
    Ref         an object that can change, which is a `Box` of values on the table's heap

Dice that have nothing to do with each other yet are kept apart, as *factors*. The worlds are all combinations
of one row from each factor, and a world's probability is the product of their weights. Factors are multiplied
out only when one step reads from several.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from oddsmith.engine.calls.freezing import Atoms, Kind, Shape
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.worlds.columns import Meter, distinct, merged_rows, type_for

Value: TypeAlias = Any


class Column:
    """The name of one. `type` is `int`, `bool`, or `object` for codes. No number's size is above `bound`."""

    __slots__ = ("bound", "type")

    def __init__(self, type_: type, bound: int = 1) -> None:
        self.type, self.bound = type_, bound


class Items:
    __slots__ = ("cls", "parts")

    def __init__(self, parts: Iterable[Value], cls: type = tuple) -> None:
        self.cls, self.parts = cls, tuple(parts)


class Ref:
    __slots__ = ()


class Box(NamedTuple):
    kind: Kind
    parts: tuple[Value, ...]


class Factor:
    """It never changes. Factors that have the very same `weights` have the same rows.

    No two rows agree in all the `keys`, if there are any. It had `merged_size` rows when that was last seen
    to.
    """

    __slots__ = ("columns", "keys", "merged_size", "weights")

    def __init__(
        self,
        columns: dict[Column, Array],
        weights: Array,
        keys: frozenset[Column] | None = None,
        merged_size: int = 0,
    ) -> None:
        self.columns, self.weights, self.keys = columns, weights, keys
        self.merged_size = merged_size or len(weights)

    def only(self, rows: Array, live: set[Column]) -> "Factor":
        columns = {column: values.take(rows) for column, values in self.columns.items() if column in live}
        return Factor(columns, self.weights.take(rows), self.keys, self.merged_size)


class Flat:
    """Values as shapes and leaves, just as `freezing` takes real ones apart. `refs` numbers their boxes."""

    __slots__ = ("_heap", "leaves", "refs")

    def __init__(self, heap: dict[Ref, Box]) -> None:
        self._heap, self.leaves, self.refs = heap, list[Value](), dict[Ref, int]()

    def shapes(self, values: Iterable[Value]) -> list[Shape]:
        found: list[Shape] = []
        for value in values:
            kind = type(value)
            if kind is Items:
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
    def columns(self) -> list[Column]:
        return list(dict.fromkeys([leaf for leaf in self.leaves if type(leaf) is Column]))


def built(shape: Shape, leaves: Iterator[Value], heap: dict[Ref, Box], refs: list[Ref]) -> Value:
    """The opposite of `Flat`. New boxes go onto the heap, and are added to `refs`."""
    if shape is None:
        return next(leaves)
    if type(shape) is int:
        return refs[shape]
    if type(shape[0]) is not Kind:
        return Items([built(part, leaves, heap, refs) for part in shape[1:]], shape[0])
    refs.append(ref := Ref())
    heap[ref] = Box(shape[0], tuple([built(part, leaves, heap, refs) for part in shape[1:]]))
    return ref


class Table:
    """`frames` has the variables of each function that is running. The first has the machine's own.

    `held` are the values that the step under way still needs, and `weight` is that of the factors that are
    gone.
    """

    __slots__ = ("factors", "frames", "heap", "held", "meter", "weight")

    def __init__(
        self, meter: Meter, frames: list[dict[str, Value]], factors: list[Factor], weight: float = 1.0
    ) -> None:
        self.meter, self.frames, self.factors, self.weight = meter, frames, factors, weight
        self.heap: dict[Ref, Box] = {}
        self.held: Sequence[Value] = ()

    @property
    def atoms(self) -> Atoms:
        return self.meter.atoms

    def copy(self) -> "Table":
        twin = Table(self.meter, [dict(frame) for frame in self.frames], self.factors, self.weight)
        twin.heap, twin.held = dict(self.heap), self.held
        return twin

    def new(self, kind: Kind, parts: Iterable[Value]) -> Ref:
        self.heap[ref := Ref()] = Box(kind, tuple(parts))
        return ref

    def flat(self, values: Iterable[Value]) -> Flat:
        found = Flat(self.heap)
        found.shapes(values)
        return found

    def live(self) -> set[Column]:
        """The columns that some variable has. The boxes that none has are dropped on the way."""
        found = self.flat(self.held)
        for frame in self.frames:
            found.shapes(frame.values())
        if len(self.heap) > len(found.refs):
            self.heap = {ref: self.heap[ref] for ref in found.refs}
        return {leaf for leaf in found.leaves if type(leaf) is Column}

    def home(self, column: Column) -> Factor:
        for factor in self.factors:
            if column in factor.columns:
                return factor
        raise KeyError(column)

    def homes(self, columns: Iterable[Column]) -> list[Factor]:
        return list(dict.fromkeys(map(self.home, columns)))

    def cases(self, columns: Iterable[Column]) -> int:
        """How many combinations of these columns there are at most."""
        return math.prod([len(factor.weights) for factor in self.homes(columns)])

    def mass(self) -> float:
        """No origin has more probability in the table than this."""
        return self.weight * math.prod([min(1.0, float(factor.weights.sum())) for factor in self.factors])

    def replace(self, old: Sequence[Factor], new: Factor) -> Factor:
        self.factors = [*[factor for factor in self.factors if factor not in old], new]
        return new

    def add(self, factor: Factor, columns: dict[Column, Array]) -> Factor:
        """The factor with more columns."""
        return self.replace(
            [factor], Factor(factor.columns | columns, factor.weights, factor.keys, factor.merged_size)
        )

    def together(self, columns: Sequence[Column]) -> Factor:
        """The one factor that has all these columns, after multiplying out those that had them."""
        homes = self.homes(columns)
        return homes[0] if len(homes) == 1 else self.joined(homes, self.live().union(columns))

    def multiplied(self, factors: Sequence[Factor], live: set[Column]) -> Factor:
        """As `joined`, for numbers that are to leave the table. Those must have room to be reckoned with."""
        factor = self.joined(factors, live)
        return self.add(
            factor, {c: v.astype(np.int64, copy=False) for c, v in factor.columns.items() if c.type is int}
        )

    def joined(self, factors: Sequence[Factor], live: set[Column]) -> Factor:
        return self.replace(factors, product([self.merged(factor, live) for factor in factors], self.meter))

    def tidied(self, factor: Factor) -> Factor:
        return self.replace([factor], self.merged(factor, self.live()))

    def merged(self, factor: Factor, live: set[Column]) -> Factor:
        """Without its dead columns, and with equal rows as one."""
        columns = {column: values for column, values in factor.columns.items() if column in live}
        size, weights = len(factor.weights), factor.weights
        if not self.meter.is_exact or size == 1 or (factor.keys is not None and factor.keys <= live):
            return Factor(columns, weights, factor.keys, factor.merged_size)
        if not columns:
            return Factor({}, weights.sum(keepdims=True), frozenset())
        arrays, weights = merged_rows(list(columns.values()), weights, self.meter)
        return Factor(dict(zip(columns, arrays, strict=True)), weights, frozenset(columns))

    def forget_dead_factors(self, live: set[Column]) -> None:
        for factor in self.factors if self.meter.is_exact else ():
            if live.isdisjoint(factor.columns):
                self.weight *= float(factor.weights.sum())
                self.factors = [other for other in self.factors if other is not factor]

    def split(self, factor: Factor, groups: Sequence[Array]) -> list["Table"]:
        """A table for each group of the factor's rows."""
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

    def split_by(self, column: Column) -> list[tuple["Table", Any]]:
        """A table for each of the column's values, which stands in its place there; and that value."""
        factor = self.home(column)
        values = factor.columns[column]
        index, firsts = distinct([values], self.meter)
        groups = np.split(index.argsort(kind="stable"), np.bincount(index).cumsum()[:-1])
        self.meter.charge_steps(3 * len(groups))
        found = list(zip(self.split(factor, groups), self.real(column, values.take(firsts)), strict=True))
        for table, value in found:
            table._substitute(column, value)
        return found

    def _substitute(self, column: Column, atom: Any) -> None:
        def put(value: Value) -> Value:
            if type(value) is Items:
                return Items(map(put, value.parts), value.cls)
            return atom if value is column else value

        self.frames = [{name: put(value) for name, value in frame.items()} for frame in self.frames]
        self.heap = {ref: Box(box.kind, tuple(map(put, box.parts))) for ref, box in self.heap.items()}
        self.held = [put(value) for value in self.held]

    def real(self, column: Column, numbers: Array) -> list[Any]:
        """The real values for some of a column's entries."""
        found: list[Any] = numbers.tolist()
        return list(map(self.atoms.values.__getitem__, found)) if column.type is object else found


def product(factors: Sequence[Factor], meter: Meter) -> Factor:
    """Every combination of their rows."""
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
