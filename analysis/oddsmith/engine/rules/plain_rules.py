"""A rule that is written in plain Python, for one cell or for many."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.engine.calls.batches import Batch
from oddsmith.engine.calls.bytecode import findings_in
from oddsmith.engine.calls.call import Call
from oddsmith.engine.calls.choosing import Play
from oddsmith.engine.calls.kernel import Kernel
from oddsmith.engine.calls.luck import Dice, Luck, NoThrows, Odds
from oddsmith.engine.calls.pauses import Rounds
from oddsmith.engine.calls.plain import Inputs
from oddsmith.engine.calls.results import Results
from oddsmith.engine.calls.shapes import ending
from oddsmith.engine.calls.tables import Cells, Source, Table
from oddsmith.engine.chance.budget import AFFORDABLE, Budget, SplitGrid
from oddsmith.engine.chance.means import Means
from oddsmith.engine.chance.outcomes import (
    ALMOST_ONE,
    CUT_OFF,
    UNRESOLVED,
    VALUE,
    Outcomes,
    Sample,
    column,
    visible,
)
from oddsmith.engine.dice.composite import crossed_index, lookup_table, tables_of
from oddsmith.engine.dice.node import BLOCK, TABULATED_BLOCK, Node
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.errors import OddsmithError, TooLargeError
from oddsmith.text.language import say

_FEW_PATHS = 3000  # in plain calls' worth of work


class PlainNode(RuleNode):
    takes_arrays = True
    as_numpy = False

    def _kernel(self, play: Play | None = None) -> Kernel:
        calls_rules = self.cells > 1 and bool(self.rule.builds_on)
        scope, function, lists = self.entered(), self.rule.function, self.unthrown_lists
        return Kernel(scope, function, ending, self._fixed, self.as_numpy, lists, play, calls_rules)

    @cached_property
    def _fixed(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if name not in self._per_cell}

    @cached_property
    def _per_cell(self) -> list[str]:
        return [name for name, value in self.settings.items() if isinstance(value, Cells)]

    def _arguments(self, call: Call, inputs: Inputs) -> dict[str, Any]:
        given = self.settings | dict(zip(self._per_cell, inputs[0], strict=True))
        return given | self.faces(map(call.face, self.all_dice)) if self.dice else given

    def calls(self, luck: Luck, play: Play | None, trials: int = 0) -> Results:
        """A function with a loop is run round by round, unless its paths are few anyway."""
        columns = [np.broadcast_to(np.asarray(self.settings[name]), self.cells) for name in self._per_cell]
        cells = Table(columns, trials or self.cells)
        code = self.rule.function.__code__
        asks_its_dice = self.unthrown_lists and VALUE in code.co_consts
        may_go_by_rounds = (
            play is None and not self.as_numpy and not asks_its_dice and findings_in(code).has_loop
        )
        if may_go_by_rounds and isinstance(luck, Odds):
            with suppress(TooLargeError):
                few = Odds(self.scope, luck.budget, _FEW_PATHS)
                return self._kernel().results(few, [cells], self._arguments)
        if not may_go_by_rounds or not self.rule.resumable:
            return self._kernel(play).results(luck, [cells], self._arguments)
        rounds = Rounds(self.entered(), self.rule.function, self.rule.resumable, self._fixed)
        return rounds.results(luck, cells, self._arguments)

    def results(self, luck: Luck, trials: int = 0) -> tuple[Results, list[Batch]]:
        found = self.calls(luck, self.play, trials)
        batches = self.checked(found)
        if isinstance(luck, Odds):
            combinations = math.prod(float(die.odds(luck.budget).weights.sum()) for die in self.all_dice)
            batches = _as_ways(batches, combinations)
        return found, batches

    def checked(self, found: Results) -> list[Batch]:
        batches = found.as_batches()
        if not visible(found.measures()) and not any(UNRESOLVED in each.shape[1] for each in batches):
            if batches:
                raise OddsmithError(say("{rule} returns no measure", rule=repr(self)))
            raise OddsmithError(say("{rule} never returns", rule=repr(self)))
        return batches

    def work_out(self, budget: Budget) -> Outcomes:
        found, batches = self.results(Odds(self.scope, budget))
        rows = _outcomes(found, batches)
        if self.cells == 1:
            return rows
        _require_the_same_measures(batches, self.cells)
        distinct, owners = Sample.of(rows.columns), np.concatenate([each.owners[0] for each in batches])
        budget.spend("combinations", distinct.size * self.cells)
        slots = distinct.index.astype(np.intp) * self.cells + owners
        totals = np.bincount(slots, rows.weights[:, 0], distinct.size * self.cells)
        return Outcomes(distinct.columns, totals.reshape(-1, self.cells), found.lost)

    def means(self, budget: Budget) -> Means:
        """Straight from the batches, since each cell may have outcomes that no other has."""
        found, batches = self.results(Odds(self.scope, budget))
        names = found.measures()
        sums = {name: np.zeros(self.cells) for name in names}
        # Per event, the weight of the cases without it. Exactly 1 means certain, so rounding must not decide.
        misses = {name: np.zeros(self.cells) for name in names}
        whole, cut_off, quantities = np.zeros(self.cells), False, set()
        for batch in batches:
            owners, measures = batch.owners[0], batch.measures
            share = np.bincount(owners, batch.weights, self.cells)
            whole += share
            if UNRESOLVED in measures:
                cut_off |= bool((measures[UNRESOLVED] == CUT_OFF).any())
                measures[UNRESOLVED] = measures[UNRESOLVED] > 0
            for name in names:
                if (values := measures.get(name)) is None:
                    misses[name] += share
                    continue
                part = np.bincount(owners, batch.weights * values, self.cells)
                sums[name] += part
                if values.dtype == bool:
                    misses[name] += share - part
                else:
                    quantities.add(name)
        means = {}
        for name in names:
            is_event, mean = name not in quantities, sums[name] / whole
            if is_event:
                mean = np.where(misses[name] > 0, np.minimum(mean, ALMOST_ONE), 1.0)
            means[name] = is_event, mean
        unresolved = means.pop(UNRESOLVED, (True, 0.0))[1]
        return Means(means, np.minimum(found.lost + unresolved, 1), cut_off)

    @cached_property
    def table(self) -> Sample | None:
        """The result for each combination of its dice, if it throws no others."""
        if (tables := tables_of(self.all_dice)) is None:
            return None
        sources = [Source(node, table.columns) for node, table in zip(self.all_dice, tables, strict=True)]

        def arguments(call: Call, inputs: Inputs) -> dict[str, Any]:
            return self.settings | self.faces(map(call.face_in, sources, inputs))

        with suppress(TooLargeError):
            inputs: list[Table] = [*sources] or [Table([], 1)]
            found = self._kernel().results(
                NoThrows(self.scope, AFFORDABLE), inputs, arguments if sources else self._arguments
            )
            batches, sizes = self.checked(found), [each.size for each in inputs]
            places = np.concatenate([np.ravel_multi_index(tuple(each.owners), sizes) for each in batches])
            index = np.argsort(places).take(crossed_index(tables))
            return lookup_table(index, _outcomes(found, batches).columns)
        return None

    def tally(self, trials: int, rng: Generator) -> Outcomes:
        if self.table is not None:
            return Node.tally(self, trials, rng)
        return _outcomes(*self.results(Dice(self.scope, rng), trials)).merged()

    @property
    def block(self) -> int:
        return BLOCK if self.table is None else TABULATED_BLOCK


def _as_ways(batches: list[Batch], combinations: float) -> list[Batch]:
    """Where the chances are whole numbers of combinations, those: they add up with no rounding at all."""
    if not 1 < combinations < 2**40:
        return batches
    found = []
    for batch in batches:
        scaled = batch.weights * combinations
        ways = np.rint(scaled)
        if (np.abs(scaled - ways) > 1e-14 * ways).any():
            return batches
        found.append(replace(batch, weights=ways))
    return found


def _outcomes(found: Results, batches: Sequence[Batch]) -> Outcomes:
    """A row for each result. A measure that a batch lacks is 0 there."""
    tables, columns = [(batch.measures, len(batch.weights)) for batch in batches], {}
    for name in found.measures():
        parts = [measures[name] if name in measures else np.zeros(size, bool) for measures, size in tables]
        columns[name] = column(np.concatenate(parts))
    return Outcomes(columns, column(np.concatenate([batch.weights for batch in batches])), found.lost)


def _require_the_same_measures(batches: Sequence[Batch], cells: int) -> None:
    """A rule that throws this one must get just the measures, and the types, that its cell has alone."""
    has: dict[tuple[str, type], Any] = {}
    if len({batch.shape for batch in batches}) > 1:
        for batch in batches:
            for measure in zip(batch.shape[1], batch.shape[2:], strict=True):
                has.setdefault(measure, np.zeros(cells, bool))[batch.owners[0]] = True
    if not all(each.all() for each in has.values()):
        raise SplitGrid(np.unique(list(has.values()), axis=1, return_inverse=True)[1].ravel())
