"""A rule that is written in plain Python, for one cell or for many.

The kernel gives its results as batches. Here they become a table of outcomes or, for a sweep, each cell's
means.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.engine.calls.call import Call, Unscored, within
from oddsmith.engine.calls.cases import Cases, Cells
from oddsmith.engine.calls.choosing import Play
from oddsmith.engine.calls.conditions import restorer
from oddsmith.engine.calls.error_location import with_users_line
from oddsmith.engine.calls.job import Job, misplaced, places_of
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.results import Batch, Results
from oddsmith.engine.calls.sources import NoThrows, Odds, Source
from oddsmith.engine.chance import tails
from oddsmith.engine.chance.budget import AFFORDABLE, Budget, SplitGrid
from oddsmith.engine.chance.means import Means
from oddsmith.engine.chance.outcomes import (
    ALMOST_ONE,
    CUT_OFF,
    EXCLUDED,
    UNRESOLVED,
    VALUE,
    Outcomes,
    Sample,
    absent,
    column,
    visible,
)
from oddsmith.engine.dice.composite import crossed_index, table_of_what_counts, tables_of
from oddsmith.engine.dice.node import BLOCK, TABULATED_BLOCK, Node
from oddsmith.engine.rules.functions import FunctionNode
from oddsmith.engine.rules.kernel import Kernel
from oddsmith.errors import OddsmithError, TooLargeError
from oddsmith.text.language import say


class PlainNode(FunctionNode):
    """The node of a rule in plain Python. With `as_numpy`, its function gets NumPy's numbers."""

    is_callable = True
    as_numpy = False

    def called(self, call: Call) -> Any:
        """Call the function as a part of another rule's call, and return what that gets for its throw."""
        function, given = self.rule.function, dict(self.settings)
        with within(self.rule):
            call.scope = self.entered()
            try:
                given |= self.faces(call.face)
                return self.as_thrown(call, function(**given), given.values())
            except (Exception, Unscored) as error:
                raise with_users_line(function, misplaced(error), given) from None

    def restorer(self) -> Callable[[], None]:
        """A function that makes its arguments as they are now."""
        return restorer(self.settings) if self.holds_objects else lambda: None

    def unthrown_arguments(self) -> tuple[dict[str, Any], tuple[tuple[str, int | None], ...]]:
        """The function's arguments, with nodes for its dice; and where those are."""
        return self.settings | self.dice, places_of(self.dice)

    def _kernel(self, play: Play | None = None, throws_dice: bool = True) -> Kernel:
        fixed = {name: value for name, value in self.plain_settings.items() if not isinstance(value, Cells)}
        dice = self.dice if throws_dice else {}
        job = Job(self.rule.function, self.entered(), self.ending, self.atoms, fixed, dice, play)
        job.vectorised, job.excluded = self.as_numpy, self.excluded(play)
        return self.kernel(job, None if self.is_inner and self.holds_objects else self.given)

    @property
    def plain_settings(self) -> dict[str, Any]:
        return self.settings

    def _cases(self, size: int) -> Cases:
        """The swept settings as cases. With `size` trials of one cell, each is a case."""
        swept = {name: value for name, value in self.settings.items() if isinstance(value, Cells)}
        cases = Cases.of_numbers(
            {name: np.broadcast_to(np.asarray(values), size) for name, values in swept.items()}, size
        )
        return cases._replace(cells=np.arange(size)) if self.rule.aim else cases

    def calls(self, odds: Odds, play: Play | None) -> Results:
        """Every way that the dice can fall in each cell."""
        return self.audited(lambda: self._kernel(play).odds(odds, self._cases(self.cells)))

    def results(self, odds: Odds) -> tuple[Results, list[Batch]]:
        """The same, and its batches as they count for the answer."""
        found = self.calls(odds, self.play)
        combinations = math.prod(float(die.odds(odds.budget).weights.sum()) for die in self.all_dice)
        return found, _as_ways(self.checked(found), combinations)

    def checked(self, found: Results) -> list[Batch]:
        """The batches, unless the rule gave no measure at all."""
        batches = found.as_batches()
        if not visible(names := found.measures()) and UNRESOLVED not in names and EXCLUDED not in names:
            if batches:
                raise OddsmithError(say("{rule} returns no measure", rule=repr(self)))
            raise OddsmithError(say("{rule} never returns", rule=repr(self)))
        return batches

    def work_out(self, budget: Budget) -> Outcomes:
        return tails.followed(self._worked_out, budget, self.rule.name)

    def _worked_out(self, budget: Budget) -> Outcomes:
        found, batches = self.results(Odds(self.scope, budget))
        rows = self.finished(_outcomes(found, batches))
        if self.cells == 1:
            return rows
        _require_the_same_measures(batches, self.cells)
        distinct, owners = Sample.of(rows.columns), np.concatenate([batch.origins for batch in batches])
        budget.spend("combinations", distinct.size * self.cells)
        slots = distinct.index.astype(np.intp) * self.cells + owners
        totals = np.bincount(slots, rows.weights[:, 0], distinct.size * self.cells)
        return Outcomes(distinct.columns, totals.reshape(-1, self.cells), found.lost)

    def means(self, budget: Budget) -> Means:
        """Each cell's means, straight from the batches, since a cell may have outcomes that no other has."""
        if self.cells == 1:
            return Means.of(self.work_out(budget))
        found, batches = self.results(Odds(self.scope, budget))
        if found.lost and tails.unsettled(_outcomes(found, batches), tails.NEGLIGIBLE / self.cells):
            raise SplitGrid.singly(self.cells)
        if any(absent(whole) in found.measures() for whole in set(self._wholes.values())):
            raise SplitGrid.singly(self.cells)
        means = _means(found, batches, self.cells)
        applies = [share * means.counted for share in means.applies.values()]
        if tails.is_too_rare(found.lost, tails.least_of(means.counted, applies)):
            raise SplitGrid.singly(self.cells)
        return means

    @cached_property
    def table(self) -> Sample | None:
        """The result for each combination of its dice, if they are numbers and it throws no others."""
        if (tables := tables_of(self.all_dice)) is None or len(self.dice) != len(self.all_dice):
            return None
        sources = [Source(node, table.columns) for node, table in zip(self.all_dice, tables, strict=True)]
        has_lists = not all(isinstance(die, Node) for die in self.dice.values())
        if has_lists or not all(source.is_a_number for source in sources):
            return None
        faces = np.meshgrid(*[source.columns[VALUE] for source in sources], indexing="ij")
        size = math.prod(source.size for source in sources)
        cases = Cases.of_numbers(
            {name: values.ravel() for name, values in zip(self.dice, faces, strict=True)}, size
        )
        with suppress(TooLargeError):
            found = self.audited(
                lambda: self._kernel(throws_dice=False).odds(NoThrows(self.scope, AFFORDABLE), cases)
            )
            batches = self.checked(found)
            row_of_case = np.argsort(np.concatenate([batch.origins for batch in batches]))
            index = row_of_case.take(crossed_index(tables))
            return table_of_what_counts(self, index, self.finished(_outcomes(found, batches)).columns)
        return None

    def tally(self, trials: int, rng: Generator) -> Outcomes:
        if self.table is not None:
            return Node.tally(self, trials, rng)
        play = partial(PlainPlay, self.scope, rng)
        found = self.audited(lambda: self._kernel(self.play).trials(play(), self._cases(trials)))
        return self.finished(_outcomes(found, self.checked(found))).merged()

    @property
    def block(self) -> int:
        return BLOCK if self.table is None else TABULATED_BLOCK


def _means(found: Results, batches: Sequence[Batch], cells: int) -> Means:
    """Each cell's mean of each measure, over the results in which it applies. An origin is here a cell."""
    names = visible(every := found.measures())
    sums = {name: np.zeros(cells) for name in names}
    # Per event, the weight of the cases without it. Exactly 1 means certain, so rounding must not decide.
    misses = {name: np.zeros(cells) for name in names}
    whole, unresolved, cut_off, quantities = np.zeros(cells), np.zeros(cells), np.zeros(cells), set()
    excluded, applying = np.zeros(cells), {name: np.zeros(cells) for name in names if absent(name) in every}
    for batch in batches:
        total, measures = partial(np.bincount, batch.origins, minlength=cells), batch.measures
        share = total(batch.weights)
        if EXCLUDED in measures:
            excluded += share
            continue
        whole += share
        if UNRESOLVED in measures:
            unresolved += total(batch.weights * (measures[UNRESOLVED] > 0))
            cut_off += total(batch.weights * (measures[UNRESOLVED] == CUT_OFF))
        for name in names:
            if absent(name) in measures:
                continue
            if name in applying:
                applying[name] += share
            if (values := measures.get(name)) is None:
                misses[name] += share
                continue
            sums[name] += (part := total(batch.weights * values))
            if values.dtype == bool:
                may_be_certain = (share == part).any()
                misses[name] += total(batch.weights * ~values) if may_be_certain else share - part
            else:
                quantities.add(name)
    means = {}
    for name in names:
        is_event, cases = name not in quantities, applying.get(name, whole)
        mean = sums[name] / np.where(cases > 0, cases, np.nan)
        is_certain = (misses[name] == 0) & (cases > 0)
        means[name] = is_event, np.where(is_certain, 1.0, np.minimum(mean, ALMOST_ONE)) if is_event else mean
    counted = whole / (whole + excluded) if EXCLUDED in every else 1.0
    whole = np.where(whole > 0, whole, np.inf)
    lost = found.lost * (1 + excluded / whole)
    applies = {name: cases / whole for name, cases in applying.items()}
    return Means(means, np.minimum(lost + unresolved / whole, 1), cut_off / whole, None, counted, applies)


def _as_ways(batches: list[Batch], combinations: float) -> list[Batch]:
    """The batches with whole numbers of combinations as weights, if all chances are such.

    Those add up with no rounding.
    """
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
    """Split a grid whose cells have different measures or types.

    A rule that throws this one must get just what its cell would give alone.
    """
    has: dict[tuple[str, type], Any] = {}
    if len({batch.form for batch in batches}) > 1:
        for batch in batches:
            for measure in zip(batch.form[1], batch.form[2:], strict=True):
                has.setdefault(measure, np.zeros(cells, bool))[batch.origins] = True
    if not all(cells_with_it.all() for cells_with_it in has.values()):
        raise SplitGrid(np.unique(list(has.values()), axis=1, return_inverse=True)[1].ravel())
