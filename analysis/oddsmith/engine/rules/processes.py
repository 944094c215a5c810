"""A rule that repeats from a state until it is done.

A process is a Markov chain. For exact odds its states are found (`exploring.py`), and probability is pushed
along the edges until next to none is left. A simulation walks the same graph, if that is small. If not, it
calls the step for the trials that are still going.

A *trap* is a state from which no ending can be reached. What comes there is said never to end.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.engine.calls.cases import Rows
from oddsmith.engine.calls.endings import is_ending, names_in
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.results import Batch, Results, one_per_form
from oddsmith.engine.calls.sources import Odds, Source
from oddsmith.engine.chance import tails
from oddsmith.engine.chance.budget import AFFORDABLE, Budget, SplitGrid
from oddsmith.engine.chance.chains import Ends
from oddsmith.engine.chance.graph import (
    ABANDONED,
    ENDLESS,
    Graph,
    Leaves,
    as_averaged,
    counted,
    ending_columns,
)
from oddsmith.engine.chance.outcomes import (
    CUT_OFF,
    ROUNDING,
    STEPS,
    UNRESOLVED,
    Array,
    Marginals,
    Outcomes,
    column,
    stacked,
)
from oddsmith.engine.chance.totals import pushed_with_totals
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
from oddsmith.engine.worlds import thresholds
from oddsmith.engine.worlds.batched_throws import work_out_together
from oddsmith.errors import OddsmithError, TooLargeError

_FIRST_EDGES, _FIRST_STEPS = 10_000, 250  # how far the states are explored before a first look at the odds
# What finding all the states may cost before a simulation goes without them: about 100,000 trials' worth.
SURVEY = replace(AFFORDABLE, calls=100_000, transitions=500_000)

_LOOK_OPERATIONS, _LOOK_EDGES = 5 * 10**8, 10**6  # the most for a look at a graph that is not complete
_ENDING = "<ending>"


class _TooManyTotals(TooLargeError):
    """Several scores have too many combinations of totals to be followed together."""


class ProcessNode(FunctionNode):
    """The node of a process."""

    has_steps = True
    only_score: str | None = None  # if it is set, the distribution of the other scores is not followed

    def marginals(self, budget: Budget) -> Marginals:
        """Each measure's own odds.

        Where several scores have too many totals together, each may yet have few enough.
        """
        with suppress(_TooManyTotals):
            return super().marginals(budget)
        found: Marginals = {}
        for name in self.scored:
            twin = copy(self)
            twin.only_score = name
            marginals = twin.cases(budget).marginals()
            # In the others' tables, a measure that `Done` adds to has only that part.
            found |= {key: table for key, table in marginals.items() if key == name or key not in found}
        return {name: found[name] for name in sorted(found, key=lambda name: name == STEPS)}

    def work_out(self, budget: Budget) -> Outcomes:
        return self._followed(budget, means_only=False)

    def odds_for_means(self, budget: Budget) -> Outcomes:
        return self._followed(budget, means_only=True)

    def _followed(self, budget: Budget, means_only: bool) -> Outcomes:
        """The outcomes, followed as far as the tails of their means matter."""

        def work(budget: Budget) -> Outcomes:
            return self.finished(self.audited(partial(self.outcomes, budget, means_only)))

        return tails.followed(work, budget, self.rule.name)

    @property
    def dice_of_a_call(self) -> Collection[str]:
        return self.dice.keys() - names_taken_by(self.rule.start)

    def outcomes(self, budget: Budget, means_only: bool) -> Outcomes:
        """The endings with their chances.

        With `means_only`, steps and scores may be means for each ending.
        """
        work_out_together(self.all_dice, budget, in_a_grid=True)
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
                found = endings_of(graph, chances, budget, means_only, explorer.measures, self.only_score)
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
        """The graph to walk for a simulation, or None if it is too large."""
        graph = self._survey[0]
        return Walk(graph) if graph and graph.complete else None

    def tally(self, trials: int, rng: Generator) -> Outcomes:
        if self._walk is not None:
            _, measures = self._survey
            return self.walked(self._walk, trials, rng, measures)
        if self._is_endless:
            raise OddsmithError(f"{self.rule.name}: {endless()}")
        return self.finished(self.audited(partial(self._play, trials, rng)))

    def walked(self, walk: Walk, trials: int, rng: Generator, measures: Iterable[str]) -> Outcomes:
        found = self.finished(counted(walk.endings, walk.ends(trials, rng), measures))
        return found.merged() if walk.has_scores else found

    @cached_property
    def _is_endless(self) -> bool:
        """Whether a few trials find new states without end. A whole block would take too long to show it."""
        return is_endless(self, self._traps, may_circle=False)

    @cached_property
    def _traps(self) -> dict[Any, set[Leaves]]:
        graph = self._survey[0]
        return _traps_in(graph) if graph else {}

    def _play(self, trials: int, rng: Generator) -> Outcomes:
        """Simulate without a graph: step by step, for all trials that are still going.

        A batch's scores are here the totals of its trials so far.
        """
        stepper, dice, graph = Stepper(self), PlainPlay(self.scope, rng), Graph()
        ended: list[Outcomes] = []
        batches = stepper.starts(dice, trials).as_batches()
        for taken in range(MAX_DEPTH + 1):
            # Also where the table was given up on the way.
            if not stepper.takes_shortcuts and not self._traps:
                return self._played_through(stepper, dice, trials)
            ended += [
                _ended(batch, ~numbered(graph, batch), taken) for batch in batches if is_ending(batch.form)
            ]
            going, batches = [batch for batch in batches if not is_ending(batch.form)], []
            # So few trials would be stepped plainly anyway, and are quicker with their states kept whole.
            are_few = sum(batch.weights.sum() for batch in going) <= thresholds.FEW_TRIALS
            for batch in map(_row_per_trial, one_per_form(going)):
                if are_few and taken and not self._traps:
                    found = stepper.played_on(dice, batch, range(taken, MAX_DEPTH))
                    stepper.measures |= dict.fromkeys(found.measures())
                    ended += self._played_to_the_end(graph, found)
                    continue
                if traps := self._traps.get(batch.form):
                    is_trapped = np.array(
                        [row in traps for row in Rows(batch.leaves, len(batch.weights)).rows]
                    )
                    ended += [_ended(batch.only(is_trapped), ENDLESS, taken)] if is_trapped.any() else []
                    batch = batch.only(~is_trapped)
                if len(batch.weights) and taken == MAX_DEPTH:
                    ended.append(_ended(batch, ABANDONED, taken))
                elif len(batch.weights):
                    found = stepper.step(dice, batch.form, Rows(batch.leaves, len(batch.weights)))
                    batches += [_with_totals(after, batch.scores) for after in found.as_batches()]
            if not batches:
                break
        return _counted(graph, ended, stepper.measures)

    def _played_through(self, stepper: Stepper, play: PlainPlay, trials: int) -> Outcomes:
        """Simulate one trial after the other, by plain play."""
        found, graph = stepper.played_through(play, trials, MAX_DEPTH), Graph()
        return _counted(graph, self._played_to_the_end(graph, found), [*self._survey[1], *found.measures()])

    def _played_to_the_end(self, graph: Graph, found: Results) -> list[Outcomes]:
        """Count the results of trials whose origins are their steps. Their endings are added to the graph."""
        ended = []
        for batch in map(Batch.with_scores_apart, found.as_batches()):
            self.scored.update(dict.fromkeys(batch.scores))
            if names_in(batch.form) == (UNRESOLVED,):
                endings = np.where(batch.leaves[0] == CUT_OFF, ABANDONED, ENDLESS)
            else:
                endings = ~numbered(graph, batch)
            ended.append(_ended(batch, endings, batch.origins))
        return ended

    @property
    def block(self) -> int:
        return BLOCK if self._walk is None or self._walk.has_scores else TABULATED_BLOCK


def _with_totals(batch: Batch, so_far: Mapping[str, Array]) -> Batch:
    """The results of a step, with what their trials had scored before it added in."""
    totals = {name: before[batch.origins] + batch.scores.get(name, 0) for name, before in so_far.items()}
    return replace(batch, scores={**totals, **batch.scores, **totals}) if totals else batch


def _ended(batch: Batch, endings: Array | int, steps: Array | int) -> Outcomes:
    """Count the trials of a batch that have come to those endings after so many steps."""
    columns = {_ENDING: endings, STEPS: steps, **batch.scores}
    differing = {name: column(values) for name, values in columns.items() if np.ndim(values)}
    found = Outcomes(
        differing or {STEPS: column(batch.weights * 0).astype(int)}, column(batch.weights)
    ).merged()
    same = {name: np.full((len(found), 1), value) for name, value in columns.items() if not np.ndim(value)}
    return Outcomes(found.columns | same, found.weights)


def _counted(graph: Graph, ended: Sequence[Outcomes], measures: Iterable[str]) -> Outcomes:
    trials = stacked(ended)
    scores = dict(trials.columns)
    endings, steps = scores.pop(_ENDING)[:, 0], scores.pop(STEPS)
    return counted(graph.endings, Ends(endings, steps, trials.weights, np.zeros(1), scores), measures)


def _traps_in(graph: Graph) -> dict[Any, set[Leaves]]:
    traps = defaultdict(set)
    for number in np.flatnonzero(graph.trapped()).tolist():
        traps[graph.shapes[number]].add(graph.leaves[number])
    return traps


def _row_per_trial(batch: Batch) -> Batch:
    """The batch with a row for each trial, so that each gets dice of its own."""
    counts = batch.weights.astype(np.intp)
    if (trials := int(counts.sum())) == len(counts):
        return batch
    return replace(batch.only(np.arange(len(counts)).repeat(counts)), weights=np.ones(trials))


def _require_one_structure(die: Outcomes) -> None:
    """Split a grid unless the same faces are possible in all its cells, since only those can
    share a graph.
    """
    if not die.shared:
        raise SplitGrid.singly(die.cells)
    if not die.weights.all():
        possible = np.packbits(die.weights > 0, axis=0).T.copy()
        raise SplitGrid(np.unique(possible.view(f"V{possible.shape[1]}").ravel(), return_inverse=True)[1])


def endings_of(
    graph: Graph,
    chances: Array,
    budget: Budget,
    means_only: bool,
    measures: Iterable[str],
    only_score: str | None,
) -> Outcomes | None:
    """The process's outcomes, or None if too much probability reaches unexplored states.

    `chances` has a row for each combination of its dice's faces, and a column for each cell.
    """
    chain = graph.chain(chances)
    if only_score:
        chain = replace(
            chain, scores={name: amounts for name, amounts in chain.scores.items() if name == only_score}
        )

    def outcomes(ends: Ends, is_averaged: bool, lost: float = 0.0) -> Outcomes:
        columns = ending_columns(graph.endings, ends.endings, ends.steps, measures, ends.scores)
        return Outcomes(as_averaged(columns, ends.scores) if is_averaged else columns, ends.chances, lost)

    ends = chain.averaged() if means_only and graph.complete else None
    if ends and ABANDONED not in ends.endings:
        return outcomes(ends, is_averaged=True)
    is_averaged, push_forward = means_only and bool(chain.scores), chain.push_forward
    if chain.scores and not means_only:
        if chances.shape[1] > 1:
            raise SplitGrid.singly(chances.shape[1])
        push_forward = partial(pushed_with_totals, chain)
    if graph.complete:
        try:
            ends = push_forward(budget)
        except TooLargeError as error:
            raise (
                _TooManyTotals(*error.args) if len(chain.scores) > 1 and not means_only else error
            ) from None
    else:  # this may well be for nothing, so it must be quick
        try:
            ends = push_forward(replace(budget, operations=_LOOK_OPERATIONS), ABANDONED)
        except TooLargeError:
            return None
    left = ends.left + ends.chances[ends.endings == ABANDONED].sum(axis=0)
    ends = ends.only(ends.endings != ABANDONED)
    if left.max() < (ROUNDING if graph.complete else 4 * budget.tail):
        return outcomes(ends, is_averaged, float(left.max()))
    if not graph.complete:
        return None
    if len(left) > 1:
        raise SplitGrid.singly(len(left))
    scores = {name: np.vstack([totals, [0]]) for name, totals in ends.scores.items()}
    steps, weights = np.vstack([ends.steps, [0]]), np.vstack([ends.chances, left])
    return outcomes(Ends(np.append(ends.endings, ABANDONED), steps, weights, left, scores), is_averaged)
