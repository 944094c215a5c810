"""A path: all the calls, or lanes, that have gone the same way through a function so far.

The lanes are never listed. They are the product of independent factors, at first one for each table of
inputs and each throw, and a value has one array axis for each factor that it depends on. Where a condition
holds in some lanes only, the factors that it depends on become one, cut down to those lanes. The other
lanes wait as a path of their own, on which the function is called again from the start.

Before a throw, lanes are merged that agree in every value which the function still holds. So a sum of
twenty dice has a lane for each sum, and not for each combination. A simulation has one factor: its trials.
"""

import itertools
import math
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from oddsmith.engine.calls.call import Interrupt
from oddsmith.engine.calls.factors import Axes, Factor, Values, along, flat_weights, ordered, size_of, spread
from oddsmith.engine.calls.luck import Luck, Odds
from oddsmith.engine.calls.tables import Table
from oddsmith.engine.chance.outcomes import Array, distinct_rows, ranked
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say

_WORTH_MERGING = 512
# What NumPy's work costs, in plain calls.
_PER_OPERATION, _PER_ELEMENT, _PER_FORK = 0.5, 1 / 1500, 4
_KINDS = {"b": bool, "i": int, "f": float}


class LookedBack(BaseException):
    """After a choice, rows of a factor that it set aside are told apart: into these `ways`, if few."""

    def __init__(self, factor: Factor, ways: Sequence[Array] = ()) -> None:
        self.factor, self.ways = factor, ways


def _kept_too_long() -> OddsmithError:
    return OddsmithError(say("a number from an earlier call is used; a rule must keep nothing between calls"))


class Path:
    def __init__(self, luck: Luck, waiting: list["Path"], inputs: int, takes_floats: bool) -> None:
        self.luck, self.waiting, self.inputs, self.takes_floats = luck, waiting, inputs, takes_floats
        # For each table of inputs and then each throw: the table, its factor, and its row in each of that's.
        self.tables: list[Table] = []
        self.homes: list[Factor] = []
        self.picks: list[Array] = []
        self.answers: list[Any] = []
        self._asked = 0
        self._moved: dict[Factor, tuple[Factor, Array]] = {}
        self._alive: list[weakref.ref[Values]] = []
        self.is_over = self.has_merged = False
        # For choices, as asking.py tells: the place of the last one, and the factors that they set aside.
        self.origin = self.splits = 0
        self.aside: dict[Factor, Any] = {}
        self.taken_in: tuple[int, ...] = ()

    def copy(self) -> "Path":
        """The same lanes, for a call that retraces the way here."""
        other = Path(self.luck, self.waiting, self.inputs, self.takes_floats)
        other.tables, other.homes, other.picks = self.tables.copy(), self.homes.copy(), self.picks.copy()
        other.answers, other.aside, other.taken_in = self.answers.copy(), self.aside, self.taken_in
        other.origin, other.splits = self.origin, self.splits
        return other

    def origins(self, axes: Axes) -> Array:
        """What each lane starts from: a row of the first table, or an option of the last choice."""
        self._require_in_play(axes)
        picks = self.flat_picks(axes, self.origin)
        return picks + self.tables[self.origin].first if self.origin else picks  # type: ignore[attr-defined]

    def _require_in_play(self, axes: Axes, ways: Sequence[Array] = ()) -> None:
        for factor in self.aside:
            if factor in axes:
                raise LookedBack(factor, ways if len(axes) == 1 else ())

    def add(self, table: Table, home: Factor, picks: Array) -> None:
        self.tables.append(table)
        self.homes.append(home)
        self.picks.append(picks)

    def add_factor(self, table: Table, weights: Array | None = None) -> None:
        self.add(table, Factor(len(self.tables), table.size, weights), np.arange(table.size))

    @property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(self.homes))

    @property
    def lanes(self) -> float:
        return math.prod([float(each.size) for each in self.factors])

    def weight(self, without: Sequence[Factor] = ()) -> float:
        others = (each for each in self.factors if each not in without and each not in self.aside)
        return math.prod(
            [each.size if each.weights is None else float(each.weights.sum()) for each in others]
        )

    # Values.

    def _new(self, kind: type, bound: int) -> Values:
        if self.is_over:
            raise _kept_too_long()
        values = Values(self, kind, bound)
        self._alive.append(weakref.ref(values))
        return values

    def read(self, place: int, column: int) -> Values:
        table = self.tables[place]
        values = self._new(_KINDS[table.columns[column].dtype.kind], table.bounds[column])
        values.column = place, column
        return values

    def compute(self, kind: type, bound: int, function: Callable[..., Any], *operands: Any) -> Values:
        values = self._new(kind, bound)
        values.pending = function, operands
        if self._asked == len(self.answers):  # while retracing, most values are dropped before they matter
            self._work_out(values)
        return values

    def _work_out(self, values: Values) -> None:
        (function, operands), values.pending = values.pending, None
        varying = [self.current(each) for each in operands if type(each) is Values]
        axes = varying[0].axes
        if len(varying) > 1 and varying[1].axes != axes:
            axes = ordered([*axes, *varying[1].axes])
            self._afford(size_of(axes))
        values.axes = axes
        values.data = function(*[along(axes, each) if type(each) is Values else each for each in operands])
        self._spend(_PER_OPERATION + _PER_ELEMENT * values.data.size)

    def current(self, values: Values) -> Values:
        """The values, for the lanes that the path has now."""
        if values.data is None or (values.column and values.axes[0] in self._moved):
            assert values.column is not None
            place, column = values.column
            values.axes = (self.homes[place],)
            values.data = self.tables[place].columns[column].take(self.picks[place])
        elif len(values.axes) == 1:
            while moved := self._moved.get(values.axes[0]):
                values.axes, values.data = (moved[0],), values.data.take(moved[1])
        elif any(each in self._moved for each in values.axes):
            followed = [self._followed(each) for each in values.axes]
            axes = ordered([factor for factor, _ in followed])
            self._afford(size_of(axes))
            index = [
                rows.reshape([-1 if each is factor else 1 for each in axes]) for factor, rows in followed
            ]
            values.axes, values.data = axes, values.data[tuple(index)]
        return values

    def _followed(self, factor: Factor) -> tuple[Factor, Array]:
        """What a factor has become, and its own row in each of that one's."""
        rows = np.arange(factor.size)
        while moved := self._moved.get(factor):
            factor, rows = moved[0], rows.take(moved[1])
        return factor, rows

    def flat(self, several: Sequence[Values], more: Sequence[Factor] = ()) -> tuple[Axes, list[Array]]:
        """Each one's value in every combination of the factors that any of them depends on, and of `more`."""
        several = [self.current(each) for each in several]
        axes = ordered([*more, *(factor for each in several for factor in each.axes)])
        size = size_of(axes)
        self._afford(size)
        self._spend(len(several) * (_PER_OPERATION + _PER_ELEMENT * size))
        return axes, [spread(axes, along(axes, each)) for each in several]

    def flat_picks(self, axes: Axes, place: int) -> Array:
        shape = [-1 if each is self.homes[place] else 1 for each in axes]
        return spread(axes, self.picks[place].reshape(shape))

    def _afford(self, lanes: int) -> None:
        if isinstance(self.luck, Odds) and lanes > self.luck.budget.combinations:
            try:
                self.luck.budget.spend("combinations", lanes)
            except OddsmithError as error:
                raise Interrupt(error) from None

    def _spend(self, work: float) -> None:
        try:
            self.luck.spend(work)
        except OddsmithError as error:
            raise Interrupt(error) from None

    # Questions, whose answers are the same in all lanes because the others are sent away.

    def recall(self, question: Callable[..., Any], *about: Any) -> Any:
        """The answer that it had when this path split off, or else a new one."""
        if self.is_over:
            raise _kept_too_long()
        if self._asked == len(self.answers):
            self.answers.append(question(*about))
            self._asked += 1
            return self.answers[-1]
        self._asked += 1
        if self._asked == len(self.answers):
            for values in self.still_held():
                if values.pending:
                    self._work_out(values)
        return self.answers[self._asked - 1]

    def still_held(self) -> Iterator[Values]:
        self._alive = [each for each in self._alive if each() is not None]
        return (values for each in self._alive if (values := each()) is not None and values.value is None)

    def truth(self, values: Values) -> bool:
        data = self.current(values).data
        count = int(np.count_nonzero(data))
        if count in (0, data.size):
            return count > 0
        is_true = (data if values.kind is bool else data != 0).ravel()
        most = bool(2 * count >= data.size)
        staying, leaving = (is_true == most).nonzero()[0], (is_true != most).nonzero()[0]
        self._fork(values.axes, [(most, staying), (not most, leaving)])
        return most

    def one_value(self, values: Values) -> Any:
        data = self.current(values).data.ravel()
        keys = data.view(np.int64) if values.kind is float else data  # which tells 0.0 from -0.0
        if (keys == keys[0]).all():
            return data.item(0)
        ranks, distinct = ranked(keys)
        order = np.argsort(ranks.astype(np.min_scalar_type(len(distinct))), kind="stable")
        counts = np.bincount(ranks)
        groups = np.split(order, np.cumsum(counts[counts > 0])[:-1])
        groups.insert(0, groups.pop(int(counts[counts > 0].argmax())))  # as in `truth`, the most lanes go on
        self._fork(values.axes, [(data.item(rows[0]), rows) for rows in groups])
        return data.item(groups[0][0])

    def _fork(self, axes: Axes, ways: Sequence[tuple[Any, Array]]) -> None:
        """Go on with the first answer and its lanes, and leave the others waiting."""
        self._spend(_PER_FORK * len(ways))
        if self.aside:
            self._require_in_play(axes, [rows for _, rows in ways])
        for answer, rows in reversed(ways[1:]):
            other = self.copy()
            other.answers.append(answer)
            other.keep(axes, rows)
            self.waiting.append(other)
        self.keep(axes, ways[0][1])

    def keep(self, axes: Axes, rows: Array, weights: Array | None = None) -> Factor:
        """Make one factor of some combinations of several. They keep their weights, unless given others."""
        self._require_in_play(axes)
        indexes = np.unravel_index(rows, [each.size for each in axes]) if len(axes) > 1 else (rows,)
        if weights is None:
            shares = [
                f.weights.take(index) for f, index in zip(axes, indexes, strict=True) if f.weights is not None
            ]
            weights = math.prod(shares[1:], start=shares[0]) if shares else None
        factor = Factor(axes[-1].first, len(rows), weights)
        moved = {each: (factor, index) for each, index in zip(axes, indexes, strict=True)}
        for place, home in enumerate(self.homes):
            if home in moved:
                self.homes[place], self.picks[place] = factor, self.picks[place].take(moved[home][1])
        if self._alive:
            self._moved |= moved
        self._spend(_PER_ELEMENT * len(rows) * len(self.homes))
        return factor

    def merge(self) -> None:
        """Of lanes that the function can no longer tell apart, keep one, with the weight of them all."""
        if self.lanes < _WORTH_MERGING:
            return
        held = list(self.still_held())
        in_hand = {each.column[0] for each in held if each.column}
        for factors, members in self._linked(held):
            if factors <= self.aside.keys():
                continue
            places = [place for place, home in enumerate(self.homes) if home in factors]
            size = size_of(factors)
            owners = [place for place in places if place < self.inputs or place == self.origin]
            has_forgotten = any(place not in owners and place not in in_hand for place in places)
            if has_forgotten and _WORTH_MERGING // 8 <= size <= self.luck.budget.combinations:  # type: ignore[union-attr]
                self._merge(members, owners)

    def _linked(self, held: list[Values]) -> list[tuple[set[Factor], list[Values]]]:
        """The values in groups that have no factor in common, each with its factors."""
        groups: list[tuple[set[Factor], list[Values]]] = []
        for values in held:
            own = {self.homes[values.column[0]]} if values.column else set(self.current(values).axes)
            factors, members, apart = set(own), [values], []
            for theirs, others in groups:
                if theirs & own:
                    factors |= theirs
                    members += others
                else:
                    apart.append((theirs, others))
            groups = [*apart, (factors, members)]
        return groups

    def _merge(self, members: list[Values], inputs: list[int]) -> None:
        telling = [each for each in members if not (each.column and each.column[0] in inputs)]
        axes, columns = self.flat(telling, [self.homes[place] for place in inputs])
        columns += [self.flat_picks(axes, place) for place in inputs]
        if not columns:
            return
        codes, last = distinct_rows(columns)
        if len(last) < 0.8 * len(codes):
            self.has_merged = True
            self.keep(axes, last, np.bincount(codes, flat_weights(axes)))

    def each_lane(self) -> Iterator[tuple[list[int], float]]:
        """Each lane's row in every table, with its weight."""
        factors = sorted(self.factors, key=lambda each: each.first)
        picks = [
            (factors.index(home), rows.tolist()) for home, rows in zip(self.homes, self.picks, strict=True)
        ]
        weights = [[1.0] * each.size if each.weights is None else each.weights.tolist() for each in factors]
        for lane in itertools.product(*[range(each.size) for each in factors]):
            yield [rows[lane[at]] for at, rows in picks], math.prod(map(list.__getitem__, weights, lane))
