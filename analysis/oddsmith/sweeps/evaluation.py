"""Filling a grid with numbers: exactly and as arrays where that is affordable, else by simulation.

Exact cells are worked out in *batches*: cells that differ in plain numbers alone, which one run of the rule
serves together. A batch that cannot go together, or is too large, is split until it can. Only a single cell
that is too large is simulated.
"""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Protocol, cast

import numpy as np

from oddsmith import progress
from oddsmith.engine.chance.budget import Budget, SplitGrid, split_up
from oddsmith.engine.chance.intervals import chance_intervals, mean_interval
from oddsmith.engine.chance.means import Means, cut_off_in
from oddsmith.engine.chance.outcomes import (
    EXCLUDED,
    ROUNDING,
    VALUE,
    Array,
    Marginals,
    absent,
    share_without,
    unresolved_in,
    visible,
)
from oddsmith.engine.dice.usage import Usage
from oddsmith.engine.results.conditions import Given
from oddsmith.engine.results.result import Result, warn
from oddsmith.engine.rules.array_rules import ArrayNode
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.engine.rules.ruleset import Scope
from oddsmith.engine.running.conditioning import marginals_of, means_of, measures_to_ask
from oddsmith.engine.running.obtaining import condition_text, never_holds, result_of
from oddsmith.engine.running.simulation import Effort, simulate
from oddsmith.errors import RuleWarning, TooLargeError, UnresolvedWarning
from oddsmith.sweeps.grid import Grid
from oddsmith.text.spelling import unknown

# Enough to repay a batch's set-up, and few enough for its arrays to stay small.
# A plain function's calls for one batch must also fit the budget.
_BATCH = 8192  # cells
_TASKS_TO_SHARE_OUT = 64  # among workers, so that all stay busy


class _SharesTables(Protocol):
    """A rule whose cells all use the same tables, as a fight's do. An audit may end the trust in them."""

    @property
    def is_trusted(self) -> bool: ...
    def audit(self, nodes: Iterable[RuleNode]) -> None: ...


def _exact(
    grid: Grid,
    batches: list[Array],
    scope: Scope,
    budget: Budget,
    given: Given | None,
    must: bool,
    keep: bool,
) -> tuple[list[tuple[Array, Means | None]], Usage]:
    """Works out batches of cells, and returns the means of each group of cells, and the readings used.

    A cell that is too large gets None, or raises the error if it `must` be exact. With `keep`, the means come
    with their whole distributions.
    """
    found: list[tuple[Array, Means | None]] = []
    waiting = batches[::-1]
    while waiting:
        cells = waiting.pop()
        try:
            node = grid.node_for(cells, scope)
            if keep:
                found.append((cells, Means.of_marginals(marginals_of(node, given, budget))))
            else:
                found.append((cells, means_of(node, given, budget)))
        except (SplitGrid, TooLargeError) as error:
            if len(cells) > 1:
                waiting += split_up(cells, error)
            elif must:
                raise TooLargeError(f"{grid.rule.name}: {error}") from None
            else:
                found.append((cells, None))
    return found, scope.run.usage


def _grouped(batches: Iterator[Array], cells: int) -> Iterator[list[Array]]:
    """Gathers batches into lists, each of which has at least so many cells but for the last."""
    group: list[Array] = []
    for batch in batches:
        group.append(batch)
        if sum(map(len, group)) >= cells:
            yield group
            group = []
    if group:
        yield group


class Evaluation:
    """A sweep's numbers, as arrays with one entry for each cell. Making one does the work.

    values      for each measure, its means. A measure that a cell lacks is 0 there.
    trials      all the trials that were played; 0 for an exact cell
    unresolved  the probability that was not followed to an end
    counted     the share of the cases that count, under a condition
    applies     for a measure that can be None, the share of those cases in which it is not

    Where no case is left, a measure is NaN. With `keep`, the cells are worked out one at a time, and `result`
    has their whole distributions.
    """

    def __init__(
        self,
        grid: Grid,
        effort: Effort,
        wanted: Sequence[str] | None,
        keep: bool = False,
        scope: Scope | None = None,
    ) -> None:
        self._scope = scope or Scope()
        self.grid, self.effort, self._wanted, self._keep = grid, effort, wanted, keep
        rule = grid.rule
        audited = cast(_SharesTables, rule) if grid.size > 1 and getattr(rule, "is_trusted", False) else None
        self._fill()
        if audited:
            audited.audit(map(grid.node, dict.fromkeys([grid.size - 1, grid.size // 2])))
            if not audited.is_trusted:  # then no cell may stay that came from the tables
                self._fill()
        if effort.given and self._askable:
            effort.given.check(self._askable, rule.name)
        for name in wanted or ():
            if name not in self.values:
                self.require_measures()
                raise unknown("measure", name, self.values, grid.rule.name)
        self.measures = list(dict.fromkeys(wanted or self.values))
        self.readings = grid.readings(self.usage)
        for caution in self.usage.cautions:
            warn(caution, RuleWarning)

    def _fill(self) -> None:
        """Works out every cell from the start, exactly where possible and by simulation elsewhere."""
        size = self.grid.size
        self.values: dict[str, Array] = {}
        self.is_event: dict[str, bool] = {}
        self.intervals: dict[str, Array] = {}
        self.trials = np.zeros(size, np.int64)
        self.unresolved = np.zeros(size)
        self._cut_off = np.zeros(size)  # the part of `unresolved` that might have ended
        self.counted = np.ones(size)
        self.applies: dict[str, Array] = {}
        self._askable: dict[str, None] = {}  # the names that a condition can use
        self.usage = Usage()
        self._kept: dict[int, Marginals] = {}
        pending = np.arange(size) if self.effort.method == "simulate" else self._work_out()
        if len(pending):
            self._simulate(pending)
        if np.isnan(self.grid.rule.node_type.lacking_measure):
            for name, values in self.values.items():
                if np.isnan(values).any():
                    self._applies(name)[np.isnan(values)] = 0
        self._cut_off[self._cut_off <= ROUNDING] = 0
        self.cut_off = bool(self._cut_off.any())
        self.is_conditional = bool(self.effort.given or self.counted.min() < 1)
        if self.is_conditional:
            for values in self.values.values():
                values[self.counted == 0] = np.nan

    @property
    def condition(self) -> str:
        """The rule's own conditions and that from outside, as one text."""
        return condition_text(self.grid.node(0), self.effort.given)

    @property
    def condition_chance(self) -> Array:
        """How likely the condition is in each cell, without cases that were cut off before it was known."""
        return self.counted * (1 - self._cut_off) if self.effort.given else self.counted

    def trials_of(self, name: str) -> Array:
        """Returns for each cell the trials that this measure's figure comes from."""
        if not self.is_conditional and name not in self.applies:
            return self.trials
        return np.rint(self.trials * self.counted * self.applies.get(name, 1)).astype(np.int64)

    @property
    def cells_that_count(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.counted)))

    def require_measures(self) -> None:
        """Refuses a rule whose own condition never held, since it has returned no measure at all."""
        if not self.values:
            self.require_a_case()

    def require_a_case(self, cell: int | None = None) -> None:
        """Raises an error if no case counts in that cell, or without one, in any cell."""
        if not self.counted[cell].any():
            raise never_holds(self.grid.node(cell or 0), self.effort.given, int(self.trials[cell or 0]))

    def _note_measures(self, cell: int, names: Iterable[str], marginals: Marginals | None) -> None:
        """Collects the names that a condition may use, to check its own against once all are known."""
        if self.effort.given:
            found = names if marginals is None else measures_to_ask(self.grid.node(cell), marginals)
            self._askable |= dict.fromkeys(visible(found))

    def _applies(self, name: str) -> Array:
        if name not in self.applies:
            self.applies[name] = np.ones(self.grid.size)
        return self.applies[name]

    def _column(self, name: str, is_event: bool) -> Array:
        """Returns a measure's array, made at its first use. It is an event only if it is one in all cells."""
        if name not in self.values:
            self.values[name] = np.full(self.grid.size, self.grid.rule.node_type.lacking_measure)
        self.is_event[name] = self.is_event.get(name, True) and bool(is_event)
        return self.values[name]

    def _work_out(self) -> Array:
        """Stores the exact cells, and returns the numbers of those that are too large."""
        grid, effort, too_large, done = self.grid, self.effort, [], 0
        must, takes_arrays = effort.method == "exact", grid.rule.node_type is ArrayNode
        task = partial(
            _exact,
            grid,
            scope=self._scope,
            budget=effort.budget,
            given=effort.given,
            must=must,
            keep=self._keep,
        )
        with effort.workers() as workers:
            # Array rules finish a million cells before a worker has started.
            workers.parallel &= not takes_arrays and grid.size > 1
            size = _BATCH
            if self._keep:
                size = 1
            elif workers.parallel:
                size = max(1, min(size, grid.size // _TASKS_TO_SHARE_OUT))
            tasks = (
                (None, partial(progress.as_part, partial(task, group), done / grid.size, 1 / grid.size))
                for group in _grouped(grid.batches(size), size if workers.parallel else 1)
            )
            for _, (results, usage) in workers.run(tasks):
                self.usage.add(usage)
                for cells, means in results:
                    if means is None:
                        too_large.append(cells[0])
                    else:
                        self._store(cells, means)
                    done += len(cells)
                progress.announce("Working out", done / grid.size)
        return np.array(too_large, np.intp)

    def _store(self, numbers: Array, means: Means) -> None:
        first, is_a_run = int(numbers[0]), numbers[-1] - numbers[0] + 1 == len(numbers)
        cells = slice(first, first + len(numbers)) if is_a_run else numbers  # a slice is far quicker
        for name, (is_event, values) in means.measures.items():
            self._column(name, is_event)[cells] = values
        for name, share in means.applies.items():
            self._applies(name)[cells] = share
        self._note_measures(first, means.measures, means.marginals)
        self.counted[cells] = means.counted
        self.unresolved[cells] = means.unresolved
        self._cut_off[cells] = np.minimum(means.cut_off, means.unresolved)
        if self._keep and means.marginals is not None:
            self._kept[first] = means.marginals

    def _simulate(self, cells: Array) -> None:
        """Simulates these cells, and stores their means and intervals."""
        simulations = simulate(map(self.grid.node, cells), len(cells), self.effort, self._wanted)
        for cell, simulation in zip(cells, simulations, strict=True):
            counts = simulation.counts
            self.usage.add(simulation.usage)
            self._note_measures(cell, counts, counts)
            for name in visible(counts):
                mean, low, high = mean_interval(counts[name])
                self._column(name, counts[name].columns[VALUE].dtype == bool)[cell] = mean
                if name not in self.intervals:
                    self.intervals[name] = np.full((2, self.grid.size), np.nan)
                self.intervals[name][:, cell] = low, high
                if absent(name) in counts:
                    self._applies(name)[cell] = share_without(counts, absent(name))
            self.trials[cell], self.counted[cell] = simulation.trials, share_without(counts, EXCLUDED)
            if self._keep:
                self._kept[int(cell)] = counts
            self.unresolved[cell], self._cut_off[cell] = unresolved_in(counts)[0], cut_off_in(counts)

    def result(self, cell: int) -> Result:
        """Returns one cell's whole distributions, if they were kept. No case that counts is an error."""
        node, trials = self.grid.node(cell), int(self.trials[cell])
        node.entered()
        with warnings.catch_warnings(action="ignore", category=UnresolvedWarning):  # our callers print notes
            return result_of(
                node, self._kept[cell], node.usage(), trials, self.effort.seed, self.effort.given
            )

    def bounds(self, name: str) -> tuple[Array, Array]:
        """Returns both ends of each cell's interval. That of a chance reaches up over what was cut off."""
        low, high = self._intervals(name)
        if not (self.cut_off and self.is_event[name]):
            return low, high
        values, trials = self.values[name], self.trials_of(name)
        is_simulated = trials > 0
        most = np.minimum(values + self._cut_off, 1)
        most[is_simulated] = chance_intervals(most[is_simulated], trials[is_simulated])[1]
        return low, np.maximum(high, most)

    def _intervals(self, name: str) -> tuple[Array, Array]:
        """Returns the intervals of sampling alone. An exact cell has its value twice."""
        values = self.values[name]
        if not self.trials.any():
            return values, values
        low, high = self.intervals.get(name, np.full((2, len(values)), np.nan))
        # A measure that no simulated trial reported was never seen, and gets the bound for that.
        trials = self.trials_of(name)
        unseen = np.isnan(high) & (trials > 0)
        low, high = np.where(np.isnan(low), values, low), np.where(np.isnan(high), values, high)
        high[unseen] = chance_intervals(values[unseen], trials[unseen])[1]
        return low, high
