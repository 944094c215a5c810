"""A rule that repeats from a state until it is done."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.engine.calls.cases import Rows
from oddsmith.engine.calls.endings import is_ending, names_in
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.results import Batch, one_per_form
from oddsmith.engine.calls.sources import Odds, Source
from oddsmith.engine.chance import tails
from oddsmith.engine.chance.budget import AFFORDABLE, Budget, SplitGrid
from oddsmith.engine.chance.graph import ABANDONED, ENDLESS, Graph, Leaves, counted, ending_columns
from oddsmith.engine.chance.outcomes import AVERAGED, CUT_OFF, ROUNDING, UNRESOLVED, Array, Outcomes, column
from oddsmith.engine.chance.walks import Walk
from oddsmith.engine.dice.composite import product_of
from oddsmith.engine.dice.node import BLOCK, TABULATED_BLOCK, Node
from oddsmith.engine.rules.exploring import (
    MAX_DEPTH,
    Endless,
    Explorer,
    endless,
    ends_within,
    is_endless,
    numbered,
)
from oddsmith.engine.rules.functions import FunctionNode
from oddsmith.engine.rules.signatures import names_taken_by
from oddsmith.engine.rules.stepping import Stepper
from oddsmith.errors import OddsmithError, TooLargeError

_FIRST_EDGES, _FIRST_STEPS = 10_000, 250
# What finding all the states may cost before a simulation goes without them: about 100,000 trials' worth.
SURVEY = replace(AFFORDABLE, calls=100_000, transitions=500_000)

_LOOK_OPERATIONS, _LOOK_EDGES = 5 * 10**8, 10**6


class ProcessNode(FunctionNode):
    has_steps = True

    def work_out(self, budget: Budget) -> Outcomes:
        return self._followed(budget, means_only=False)

    def odds_for_means(self, budget: Budget) -> Outcomes:
        return self._followed(budget, means_only=True)

    def _followed(self, budget: Budget, means_only: bool) -> Outcomes:
        def work(budget: Budget) -> Outcomes:
            return self.audited(partial(self.outcomes, budget, means_only))

        return tails.followed(work, budget, self.rule.name)

    @property
    def dice_of_a_call(self) -> Collection[str]:
        return self.dice.keys() - names_taken_by(self.rule.start)

    def outcomes(self, budget: Budget, means_only: bool) -> Outcomes:
        dice, chances, cases = [die.odds(budget) for die in self.all_dice], np.ones((1, 1)), []
        if any(die.cells > 1 for die in dice):  # cells that differ in their dice's odds alone share a graph
            for die in dice:
                _require_one_structure(die)
            cases = [Source(node, die.columns) for node, die in zip(self.all_dice, dice, strict=True)]
            if not all(case.is_a_number for case in cases) or not all(
                isinstance(die, Node) for die in self.dice.values()
            ):
                raise SplitGrid.singly(max(die.cells for die in dice))
            chances = product_of([die.probabilities for die in dice])
        explorer, odds = Explorer(self, cases), Odds(self.scope, budget)
        graph, most_edges, most_steps = explorer.graph(odds), _FIRST_EDGES, _FIRST_STEPS
        # The states may be endless in number, so look at more only while it matters.
        while True:
            refusal, is_first_look = None, most_steps == _FIRST_STEPS
            try:
                explorer.explore(graph, odds, most_edges, most_steps)
            except TooLargeError as error:
                refusal = error
            budget.spend("combinations", graph.size * chances.shape[1] if cases else 0)
            is_small = graph.size < budget.transitions and most_edges < _LOOK_EDGES
            if graph.complete or ((is_small or not refusal) and (graph.can_end or graph.trapped().any())):
                found = endings_of(graph, chances, budget, means_only, explorer.measures)
                if found is not None:
                    return replace(found, lost=found.lost + explorer.lost + sum(die.lost for die in dice))
            if refusal:
                raise refusal
            is_suspect = is_first_look and not graph.can_end and not explorer.is_in_single_file(graph)
            if is_suspect and is_endless(self, _traps_in(graph), may_circle=True):
                raise Endless(endless())
            most_edges, most_steps = max(most_edges, 8 * graph.size), 16 * most_steps

    @cached_property
    def _survey(self) -> tuple[Graph | None, list[str]]:
        """The first states and the measures, as far as they are cheap to find: enough to see traps."""

        def survey() -> tuple[Graph | None, list[str]]:
            explorer, odds, graph = Explorer(self), Odds(self.scope, SURVEY), None
            with suppress(TooLargeError):
                graph = explorer.graph(odds)
                explorer.explore(graph, odds, SURVEY.transitions, _FIRST_STEPS)
                # Where trials end long before the states do, they are quicker played.
                if explorer.depth >= _FIRST_STEPS and not ends_within(self, _FIRST_STEPS // 2):
                    explorer.explore(graph, odds, SURVEY.transitions)
            return graph, list(explorer.measures)

        return self.audited(survey)

    @cached_property
    def _walk(self) -> Walk | None:
        graph = self._survey[0]
        return Walk(graph) if graph and graph.complete else None

    def tally(self, trials: int, rng: Generator) -> Outcomes:
        if self._walk is not None:
            _, measures = self._survey
            return counted(self._walk.endings, self._walk.ends(trials, rng), measures)
        if self._is_endless:
            raise OddsmithError(f"{self.rule.name}: {endless()}")
        return self.audited(partial(self._play, trials, rng))

    @cached_property
    def _is_endless(self) -> bool:
        """A few trials go first, since a whole block would take too long to show it."""
        return is_endless(self, self._traps, may_circle=False)

    @cached_property
    def _traps(self) -> dict[Any, set[Leaves]]:
        graph = self._survey[0]
        return _traps_in(graph) if graph else {}

    def _play(self, trials: int, rng: Generator) -> Outcomes:
        """Without a graph: the function is called for the trials still going, with their own dice."""
        stepper, dice, graph = Stepper(self), PlainPlay(self.scope, rng), Graph()
        ended: Counter[tuple[int, int]] = Counter()
        batches = stepper.starts(dice, trials).as_batches()
        for taken in range(MAX_DEPTH + 1):
            if (
                not stepper.takes_shortcuts and not self._traps
            ):  # also where the table was given up on the way
                return self._played_through(stepper, dice, trials)
            going = []
            for batch in batches:
                if is_ending(batch.form):
                    counts = np.bincount(~numbered(graph, batch), batch.weights)
                    for ending in np.flatnonzero(counts).tolist():
                        ended[ending, taken] += int(counts[ending])
                else:
                    going.append(batch)
            batches = []
            for batch in one_per_form(going):
                shape, states = batch.form, _row_per_trial(batch)
                if traps := self._traps.get(shape):
                    free = [row for row in states.rows if row not in traps]
                    ended[ENDLESS, taken] += states.size - len(free)
                    states = Rows.of(free)
                if taken == MAX_DEPTH:
                    ended[ABANDONED, taken] += states.size
                elif states.size:
                    batches += stepper.step(dice, shape, states).as_batches()
            if not batches:
                break
        rows = np.array([(*key, many) for key, many in ended.items() if many])
        return counted(graph.endings, rows, stepper.measures)

    def _played_through(self, stepper: Stepper, play: PlainPlay, trials: int) -> Outcomes:
        found, graph = stepper.played_through(play, trials, MAX_DEPTH), Graph()
        rows = []
        for (steps, form, numbers), many in found.rows.items():
            is_unfinished = names_in(form) == (UNRESOLVED,)
            fate = ABANDONED if numbers == (CUT_OFF,) else ENDLESS
            rows.append(
                (
                    fate if is_unfinished else ~graph.numbers(form, [numbers], names_in(form))[0],
                    steps,
                    int(many),
                )
            )
        return counted(graph.endings, np.array(rows), [*self._survey[1], *found.measures()])

    @property
    def block(self) -> int:
        return BLOCK if self._walk is None else TABULATED_BLOCK


def _traps_in(graph: Graph) -> dict[Any, set[Leaves]]:
    traps = defaultdict(set)
    for number in np.flatnonzero(graph.trapped()).tolist():
        traps[graph.shapes[number]].add(graph.leaves[number])
    return traps


def _row_per_trial(batch: Batch) -> Rows:
    counts = batch.weights.astype(np.intp)
    trials = int(counts.sum())
    if trials == len(counts):
        return Rows(batch.leaves, trials)
    return Rows([np.repeat(each, counts) for each in batch.leaves], trials)


def _require_one_structure(die: Outcomes) -> None:
    """Cells share a graph only if the same faces are possible in all of them."""
    if not die.shared:
        raise SplitGrid.singly(die.cells)
    if not die.weights.all():
        possible = np.packbits(die.weights > 0, axis=0).T.copy()
        raise SplitGrid(np.unique(possible.view(f"V{possible.shape[1]}").ravel(), return_inverse=True)[1])


def endings_of(
    graph: Graph, chances: Array, budget: Budget, means_only: bool, measures: Iterable[str]
) -> Outcomes | None:
    """The process's outcomes, or None if too much probability reaches unexplored states."""
    chain = graph.chain(chances)
    if means_only and graph.complete and (averaged := chain.averaged()) is not None:
        weights, steps = averaged
        rows = np.flatnonzero(weights.any(axis=1))
        columns = ending_columns(graph.endings, rows, steps[rows], measures)
        return Outcomes(columns | {AVERAGED: np.ones((len(rows), 1), bool)}, weights[rows])
    if graph.complete:
        rows, steps, weights, left = chain.push_forward(budget)
    else:  # this may well be for nothing, so it must be quick
        try:
            quick = replace(budget, operations=_LOOK_OPERATIONS)
            rows, steps, weights, left = chain.push_forward(quick, ABANDONED)
        except TooLargeError:
            return None
    left = left + weights[rows == ABANDONED].sum(axis=0)
    rows, steps, weights = (each[rows != ABANDONED] for each in (rows, steps, weights))
    if left.max() < (ROUNDING if graph.complete else 4 * budget.tail):
        columns = ending_columns(graph.endings, rows, column(steps), measures)
        return Outcomes(columns, weights, float(left.max()))
    if not graph.complete:
        return None
    if len(left) > 1:
        raise SplitGrid.singly(len(left))
    columns = ending_columns(graph.endings, np.append(rows, ABANDONED), column(np.append(steps, 0)), measures)
    return Outcomes(columns, np.vstack([weights, left]))
