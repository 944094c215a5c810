"""Finding the states of a process, and the edges between them."""

import itertools
import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from copy import deepcopy
from functools import partial

import numpy as np

from oddsmith.engine.calls.batches import Batch
from oddsmith.engine.calls.choosing import Play
from oddsmith.engine.calls.luck import Dice, Odds
from oddsmith.engine.calls.results import Results
from oddsmith.engine.calls.shapes import Shape, names_in
from oddsmith.engine.calls.tables import Source, Table
from oddsmith.engine.chance import randomness
from oddsmith.engine.chance.budget import SplitGrid
from oddsmith.engine.chance.graph import Graph, Leaves
from oddsmith.engine.chance.outcomes import Array, distinct_rows, totals_by
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.engine.rules.guessing import guess_for, of_those
from oddsmith.engine.rules.stepping import Stepper
from oddsmith.errors import OddsmithError, TooLargeError
from oddsmith.text.language import count, say

# For how many steps new states may turn up, whichever the method.
MAX_DEPTH = 20_000
_LONGER_IN_SINGLE_FILE = 10  # one new state a step costs little, and is how a long count goes
_LANES_AT_ONCE = 1 << 20
_FAIR_SHARE, _PROBES, _SCOUTS = 1000, 32, 8
_WORK_PER_GUESS, _STEPS_TO_GUESS = 4000, 4
_WORK_PER_GROUP, _WORK_PER_STATE = 8, 0.15


class Endless(TooLargeError):
    """New states turn up for longer than `MAX_DEPTH`."""


def endless(steps: int = 0) -> str:
    return say(
        "it has not ended after the limit of {steps} steps, and keeps finding new states. "
        "Give it a way to end, or keep less in its state",
        steps=count(steps or MAX_DEPTH),
    )


def is_endless(node: RuleNode, traps: Mapping[Shape, Container[Leaves]], may_circle: bool) -> bool:
    """Whether two of a few trials neither end nor are trapped within `MAX_DEPTH`.

    If they `may_circle`, only those count that still find new states in the second half of their way.
    """
    stepper, lost = Stepper(node), 0
    dice = Dice(stepper.scope, randomness.generator(0, "scouts", 0))
    for _ in range(_SCOUTS):
        way = list(itertools.islice(stepper.one_trial(dice, traps), MAX_DEPTH + 1))
        if len(way) > MAX_DEPTH and not (may_circle and set(way[: MAX_DEPTH // 2]).issuperset(way)):
            lost += 1
        if lost == 2:
            return True
    return False


class Explorer(Stepper):
    def __init__(
        self,
        node: RuleNode,
        cases: Sequence[Source] = (),
        play: Play | None = None,
        swept: Sequence[str] = (),
    ) -> None:
        super().__init__(node, cases, play, swept)
        self._lanes_per_state = 1.0
        self._guesses = not cases and not node.rule.builds_on and not (self._play and self._play.solved)
        self.counts_down = False  # whether the last states were found by a guess
        self.depth = self._reached_by_then = 0  # the steps taken, and the states that so many lead to

    def is_in_single_file(self, graph: Graph) -> bool:
        return graph.states <= self.depth + 1

    def graph(self, odds: Odds) -> Graph:
        """With the first states, and nothing explored."""
        graph = Graph()
        for batch in self.starts(odds).as_batches():
            graph.starts += zip(numbered(graph, batch).tolist(), batch.weights.tolist(), strict=True)
        return graph

    def explore(self, graph: Graph, odds: Odds, most_edges: float, most_steps: float = math.inf) -> None:
        """Breadth first, so that each call has as many states as there are to be had."""
        while not graph.complete and graph.size < most_edges and self.depth < most_steps:
            self.counts_down = self._guesses and graph.explored > 0 and self._guessed(graph, odds)
            if self.counts_down:
                continue
            first, edges, work = graph.explored, graph.size, odds.work
            if first >= self._reached_by_then:
                self.depth, self._reached_by_then = self.depth + 1, graph.states
                most = MAX_DEPTH * (_LONGER_IN_SINGLE_FILE if self.is_in_single_file(graph) else 1)
                if self.depth > most:
                    raise Endless(endless(most))
            last = min(graph.states, first + max(1, int(_LANES_AT_ONCE / self._lanes_per_state)))
            for shape, numbers in _by_shape(graph, range(first, last)).items():
                odds.spend(_WORK_PER_GROUP + _WORK_PER_STATE * len(numbers))
                self._explore(graph, odds, shape, numbers)
            graph.explored, done = last, last - first
            self._lanes_per_state = max(self._lanes_per_state, (graph.size - edges) / done)
            odds.budget.spend("transitions", graph.size)
            if done >= _FAIR_SHARE:
                self._foresee(graph, odds, (odds.work - work) / done, (graph.size - edges) / done)

    def _guessed(self, graph: Graph, odds: Odds) -> bool:
        """Explore by a guess. It is the last one if the states that cannot be reached might leave a trace."""
        if not self._kernel.is_harmless or (guess := guess_for(graph)) is None:
            self._guesses = self.depth < _STEPS_TO_GUESS
            return False
        self._guesses, trial = False, Odds(self.scope, odds.budget.with_calls(_WORK_PER_GUESS))
        before, called = deepcopy(self.scope.usage), len(self.scope.run.called)
        try:
            found = self._kernel.results(trial, [guess.states], partial(self._arguments, guess.shape))
        except (OddsmithError, SplitGrid):
            found = None
        if self.scope.usage != before or len(self.scope.run.called) > called:
            vars(self.scope.usage).update(vars(before))
            self.scope.run.nodes.clear()  # their rules must say again what they read
            self.scope.run.made.clear()
            return False
        if found is None or found.lost > self.lost or len(found.met) > 1:
            return False
        batches = found.as_batches()
        reached = guess.reached(batches)
        numbers = np.full(guess.states.size, -1)
        numbers[reached] = graph.numbers(guess.shape, map(guess.states.row, reached.tolist()), None)
        kept = Results()
        kept.batches, graph.explored = of_those(batches, numbers >= graph.explored), graph.states
        self.record(graph, kept, numbers.tolist())
        self.measures |= {name: None for each in kept.batches for name in names_in(each.shape) or ()}
        self._guesses = 8 * len(reached) > guess.states.size
        odds.spend(_WORK_PER_STATE * len(reached))
        odds.budget.spend("transitions", graph.size)
        return True

    def _foresee(self, graph: Graph, odds: Odds, work_each: float, edges_each: float) -> None:
        """Refuse now, if the states that wait would break the budget. A few of them are tried to be sure."""
        waiting, budget = range(graph.explored, graph.states), odds.budget
        work_fits = odds.work + work_each * len(waiting) <= budget.calls
        if work_fits and graph.size + edges_each * len(waiting) <= budget.transitions:
            return
        probes, work, edges = waiting[:: 1 + len(waiting) // _PROBES], odds.work, 0
        for shape, numbers in _by_shape(graph, probes).items():
            odds.spend(_WORK_PER_GROUP)
            states = Table.of_rows([graph.leaves[each] for each in numbers])
            edges += sum(len(each.weights) for each in self.step(odds, shape, states).as_batches())
        odds.spend(0, len(waiting) * min(work_each, (odds.work - work) / len(probes)))
        budget.spend("transitions", graph.size + len(waiting) * min(edges_each, edges / len(probes)))

    def _explore(self, graph: Graph, odds: Odds, shape: Shape, numbers: list[int]) -> None:
        try:
            found = self.step(odds, shape, Table.of_rows([graph.leaves[each] for each in numbers]))
        except TooLargeError:
            if len(numbers) == 1 or odds.is_spent:
                raise
            few = math.ceil(len(numbers) / 8)
            for start in range(0, len(numbers), few):
                self._explore(graph, odds, shape, numbers[start : start + few])
            return
        self.record(graph, found, numbers)

    def record(self, graph: Graph, found: Results, numbers: list[int]) -> None:
        """Add the edges of a step from those states."""
        sizes = [each.size for each in self._cases]
        case_of = dict(zip(itertools.product(*map(range, sizes)), itertools.count())) if found.rows else {}
        for (picks, result, leaves), chance in found.rows.items():
            if (target := graph.find(result, leaves)) is None:
                (target,) = graph.numbers(result, [leaves], names_in(result))
            graph.add_edge(numbers[picks[0]], case_of[picks[1:]], target, chance)
        if not found.batches:
            return
        sources = np.array(numbers)
        for batch in found.batches:
            owners, targets, chances = batch.owners[0], numbered(graph, batch), batch.weights
            if sizes:
                cases = np.ravel_multi_index(tuple(batch.owners[1:]), sizes)
            else:
                if len(owners) > 1000 and int(np.ptp(targets)) * len(numbers) < len(owners) // 2:
                    owners, targets, chances = _summed(owners, targets, chances)
                cases = np.zeros(len(owners), np.int32)
            graph.add_edges(sources.take(owners), cases, targets, chances)


def _by_shape(graph: Graph, numbers: range) -> dict[Shape, list[int]]:
    groups = defaultdict(list)
    for number in numbers:
        groups[graph.shapes[number]].append(number)
    return groups


def numbered(graph: Graph, batch: Batch) -> Array:
    """The graph's number for each result. Only the distinct ones become Python's tuples."""
    names, size = names_in(batch.shape), len(batch.weights)
    if not batch.leaves:
        return np.full(size, graph.numbers(batch.shape, [()], names)[0])
    if size < 100:
        rows = zip(*[each.tolist() for each in batch.leaves], strict=True)
        return np.array(graph.numbers(batch.shape, rows, names))
    codes, one_each = distinct_rows(batch.leaves)
    rows = zip(*[each.take(one_each).tolist() for each in batch.leaves], strict=True)
    return np.array(graph.numbers(batch.shape, rows, names)).take(codes)


def _summed(sources: Array, targets: Array, chances: Array) -> tuple[Array, Array, Array]:
    """Edges between the same two nodes as one."""
    low, span = int(targets.min()), int(np.ptp(targets)) + 1
    pairs, totals = totals_by(sources * span + (targets - low), chances)
    sources, targets = np.divmod(pairs, span)
    return sources, targets + low, totals
