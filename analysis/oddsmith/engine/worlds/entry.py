"""Running a job over a table of worlds: its cases go in as rows, and its results come out as batches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from types import FunctionType
from typing import Any

import numpy as np

from oddsmith.engine.calls.cases import Cases, Form, type_of
from oddsmith.engine.calls.endings import is_ending
from oddsmith.engine.calls.freezing import Shape, thawed
from oddsmith.engine.calls.job import Job, places_of
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.results import Batch, Results
from oddsmith.engine.calls.scoring import Scored
from oddsmith.engine.calls.sources import Odds
from oddsmith.engine.chance.budget import AFFORDABLE
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rolls import running
from oddsmith.engine.worlds.branches import Outcome
from oddsmith.engine.worlds.columns import WorkMeter, distinct, vector_of_numbers
from oddsmith.engine.worlds.deciding import CELL, ORIGIN
from oddsmith.engine.worlds.given_and_score import ConditionAwareEvaluator, scores_in
from oddsmith.engine.worlds.grids import GridAxis, axes_of
from oddsmith.engine.worlds.hazards import Hazards, hazards_of
from oddsmith.engine.worlds.objects import outside
from oddsmith.engine.worlds.rolling import Roller
from oddsmith.engine.worlds.safeguards import Safeguards
from oddsmith.engine.worlds.steps import GiveUp, OrderMatters
from oddsmith.engine.worlds.table import Factor, Flattened, Items, Value, WorldColumn, WorldTable, built

_TYPES = (int, bool, object)


class Worlds:
    """Runs a job over a table, as often as is asked. What its steps have given is remembered in between.

    With `Odds` as the `thrower`, it finds every way that the dice can fall in each case. With `PlainPlay`, it
    plays one trial of each. `spend` is told of the work.
    """

    def __init__(
        self,
        job: Job,
        thrower: Odds | PlainPlay,
        vetted: Sequence[FunctionType],
        spend: Callable[[float, float], None],
    ) -> None:
        self._job, self.thrower = job, thrower
        budget = thrower.budget if isinstance(thrower, Odds) else AFFORDABLE
        self._meter = WorkMeter(job.atoms, isinstance(thrower, Odds), budget, spend)
        hazards = Hazards() if job.is_trusted else hazards_of(vetted)
        self._evaluator = ConditionAwareEvaluator(self._meter, thrower, job.play, Safeguards(job, hazards))
        self._machine = Roller(self._evaluator, job, vetted)
        self._machine.hazards = hazards

    def line_in(self, file: str) -> int:
        """After an error, the last line of that file which was being run; or 0."""
        lines = [running.at[0].line for running in self._machine.stack if running.code.co_filename == file]
        return lines[-1] if lines else 0

    def results(self, cases: Cases) -> Results:
        """Run the function for these cases. It raises `GiveUp` if the table cannot."""
        if self._machine.hazards.ask_for_id:
            raise GiveUp
        try:
            return self._results(cases)
        except OrderMatters:
            self._machine.stop_sorting()
            return self._results(cases)

    def _results(self, cases: Cases) -> Results:
        found, machine = Results(cases.size), self._machine
        machine.choices, machine.stack, machine.lost, machine.excluded = found.choices, [], 0.0, []
        table, arguments = self._start(cases)
        results = machine.entered(table, self._job.function, arguments, places_of(self._job.dice))
        for part, value in results if self._job.is_state else machine.settled(results):
            part.frames[0].pop(CELL, None)
            part.held = [value]
            for alike in _by_names_scored(part):
                (value,) = alike.held
                found.batches += self._states(alike, value) or self._endings(alike, value)
        for part in machine.excluded:
            assert self._job.excluded is not None
            (form, numbers), part.frames = self._job.excluded, [{ORIGIN: part.frames[0][ORIGIN]}]
            origins, weights, _ = _rows(part, [])
            found.batches.append(Batch(form, origins, [np.full(len(weights), n) for n in numbers], weights))
        found.lost = machine.lost + self._evaluator.lost
        return found

    def _start(self, cases: Cases) -> tuple[WorldTable, dict[str, Value]]:
        """A table with a world for each case, and the function's arguments in it."""
        job, size, columns = self._job, cases.size, dict[WorldColumn, Array]()

        def leaf(numbers: Array, kind: type) -> Value:
            if numbers.min() == numbers.max() and kind is not float:
                return job.atoms.values[numbers.item(0)] if kind is object else numbers.item(0)
            vector = vector_of_numbers(numbers, job.atoms)
            columns[column := WorldColumn(object if kind is object else vector.type, vector.bound)] = (
                vector.array
            )
            return column

        own = {} if cases.cells is None else {CELL: leaf(cases.cells, int)}
        leaves = list(map(leaf, cases.numbers.columns, cases.form.types))
        # Trials are the rows of one factor, and a choice needs its case's number in one column.
        may_part = self._meter.is_exact and job.play is None
        own[ORIGIN], factors = _factors(columns, size, may_part)
        is_one_world = size == 1 and not columns and self._meter.is_exact
        table = WorldTable(self._meter, [own], [] if is_one_world else factors)
        arguments = {name: outside(table, value) for name, value in job.fixed.items()}
        varying = cases.names, cases.form.shape, leaves
        for names, shape, parts in [varying, job.copied] if job.copied else [varying]:
            arguments.update(zip(names, built(shape, iter(parts), table.heap, []).parts, strict=True))
        dice = {name: Items(given) if isinstance(given, tuple) else given for name, given in job.dice.items()}
        return table, arguments | dice

    def _endings(self, table: WorldTable, value: Value) -> list[Batch]:
        """Have Python turn each distinct result into its form and numbers, as it would after a plain call."""
        flat = Flattened(table.heap)
        (shape,) = flat.shapes([value])
        found = []
        for part, form, leaves in self._evaluator.taken(
            table, flat, shape, self._finished, self._finished, True
        ):
            types = form[2:] if is_ending(form) else [int if kind is object else kind for kind in form.types]
            origins, weights, arrays = _rows(part, leaves)
            for place, (leaf, kind) in enumerate(zip(leaves, types, strict=True)):
                if type(leaf) is not WorldColumn:
                    arrays[place] = np.full(len(weights), leaf, kind)
                elif leaf.type is object:
                    codes, index = np.unique(arrays[place], return_inverse=True)
                    arrays[place] = np.array(part.real(leaf, codes), kind).take(index)
            found.append(_with_scores(part, Batch(form, origins, arrays, weights)))
        return found

    def _finished(self, shape: Shape, leaves: Sequence[Any]) -> Outcome:
        call: Any = running.get()
        form, numbers = self._job.finish(call, thawed(shape, iter(leaves), []))
        call.forget_looks()  # no step follows that could ask again
        return form, numbers

    def _states(self, table: WorldTable, value: Value) -> list[Batch] | None:
        """The results as they stand in the table, if they are states of a process. Else None."""
        job, flat = self._job, Flattened(table.heap)
        (shape,) = flat.shapes([value])
        coded = {
            column: np.unique(table.factor_of(column).columns[column])
            for column in flat.columns
            if column.type is object
        }
        atoms = [leaf for leaf in flat.leaves if type(leaf) is not WorldColumn]
        atoms += [atom for column, codes in coded.items() for atom in table.real(column, codes)]
        if job.is_state is None or not job.is_state(shape, atoms):
            return None
        origins, weights, arrays = _rows(table, flat.leaves)
        kinds: list[Any] = []  # each leaf's type or, for a column of codes, its place in _TYPES in each row
        for place, leaf in enumerate(flat.leaves):
            if type(leaf) is not WorldColumn:
                kinds.append(kind := type_of(leaf))
                arrays[place] = _the_same(len(weights), job.atoms.code(leaf) if kind is object else leaf)
            elif leaf.type is object:
                kind_by_row, arrays[place] = _numbers_decoded(table, leaf, coded[leaf], arrays[place])
                kinds.append(kind_by_row)
            else:
                kinds.append(leaf.type)
        whole = Batch(None, origins, arrays, weights)
        if not (by_row := [kind for kind in kinds if isinstance(kind, np.ndarray)]):
            return [_with_scores(table, Batch(Form(shape, tuple(kinds)), origins, arrays, weights))]
        index, firsts = distinct(by_row, self._meter)
        found = []
        for group, row in enumerate(firsts.tolist()):
            types = tuple([_TYPES[kind[row]] if isinstance(kind, np.ndarray) else kind for kind in kinds])
            part = whole if len(firsts) == 1 else whole.only((index == group).nonzero()[0])
            leaves = [
                leaf.astype(bool, copy=False) if kind is bool else leaf
                for leaf, kind in zip(part.leaves, types, strict=False)
            ]
            leaves += part.leaves[len(types) :]
            found.append(_with_scores(table, Batch(Form(shape, types), part.origins, leaves, part.weights)))
        return found


def _factors(columns: dict[WorldColumn, Array], size: int, may_part: bool) -> tuple[Value, list[Factor]]:
    """The cases' origin, and their columns as factors: one for each axis, if they `may_part` and are a grid.

    The origin is then a tuple that has, for each axis, the index along it and its stride.
    """
    if size == 1:
        return 0, [Factor(columns, np.ones(1), frozenset(columns))]
    names, arrays = list(columns), list(columns.values())
    parts, factors = [], []
    for axis in axes_of(arrays, size) if may_part else [GridAxis(size, 1, list(range(len(arrays))))]:
        rows = slice(0, axis.size * axis.stride, axis.stride)
        parts.append(Items([index := WorldColumn(int, axis.size - 1), axis.stride]))
        own = {index: np.arange(axis.size)}
        own |= {names[place]: arrays[place][rows] for place in axis.along}
        factors.append(Factor(own, np.ones(axis.size), frozenset([index])))
    return Items(parts) if len(parts) > 1 else index, factors


def _the_same(size: int, number: int) -> Array:
    """A column with one number in all its rows, which takes no memory. It cannot be changed."""
    one = np.array(number)
    return np.ndarray((size,), one.dtype, one.tobytes(), strides=(0,))


def _numbers_decoded(
    table: WorldTable, column: WorldColumn, codes: Array, entries: Array
) -> tuple[Array | type, Array]:
    """A column of codes may have whole numbers among its atoms, and in a state those stand as themselves.

    `codes` are the distinct `entries`. Returns each entry's place in `_TYPES`, or `object` if all are such,
    and its number or code.
    """
    types, numbers = [], []
    for code, atom in zip(codes.tolist(), table.real(column, codes), strict=True):
        types.append(_TYPES.index(type_of(atom)))
        numbers.append(code if type_of(atom) is object else atom)
    if set(types) == {_TYPES.index(object)}:
        return object, entries
    index = codes.searchsorted(entries)
    return np.take(types, index), np.array(numbers, np.int64).take(index)


def _by_names_scored(table: WorldTable) -> list[WorldTable]:
    """Tables in each of which all worlds have scored the same measures."""
    for name in scores_in(table)[::2]:
        if type(name) is WorldColumn:
            return [alike for part, _ in table.split_by(name) for alike in _by_names_scored(part)]
    return [table]


def _with_scores(table: WorldTable, batch: Batch) -> Batch:
    """The batch, with the names of the scores in its form.

    Its leaves are from `_rows`, and end with the amounts.
    """
    names = tuple(scores_in(table)[::2])
    return replace(batch, form=Scored(batch.form, names)) if names else batch


def _rows(table: WorldTable, leaves: Sequence[Value]) -> tuple[Array, Array, list[Any]]:
    """The table multiplied out: each row's origin and weight, and an array for each leaf that is a column.

    After those arrays come the amounts that were scored.
    """
    origin, amounts = table.frames[0][ORIGIN], scores_in(table)[1::2]
    strides = [axis.parts for axis in origin.parts] if type(origin) is Items else [(origin, 1)]
    live = {
        leaf for leaf in (*(index for index, _ in strides), *leaves, *amounts) if type(leaf) is WorldColumn
    }
    table.forget_dead_factors(live)
    factor = table.multiplied(table.factors, live) if table.factors else Factor({}, np.ones(1))
    origins = np.zeros(len(factor.weights), np.int64)
    for index, stride in strides:
        origins += stride * (factor.columns[index] if type(index) is WorldColumn else index)
    arrays = [factor.columns[leaf] if type(leaf) is WorldColumn else None for leaf in leaves]
    for amount in amounts:
        if type(amount) is WorldColumn:  # floats go by their codes
            codes, which = np.unique(factor.columns[amount], return_inverse=True)
            arrays.append(np.array(table.real(amount, codes), float).take(which))
        else:
            arrays.append(np.full(len(origins), amount))
    return origins, factor.weights * table.weight, arrays
