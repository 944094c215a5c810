"""Finding the states of a process, and the edges between them.

The search is breadth first. All the states that wait are stepped from in one call of the kernel, and what
they lead to waits next. There may be no end to the states, so the caller asks for some more at a time, and
sees whether those left out still matter.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np

from oddsmith.engine.calls.cases import Form, Rows
from oddsmith.engine.calls.choosing import Choices, Play
from oddsmith.engine.calls.endings import names_in
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.results import Batch, Results, one_per_form
from oddsmith.engine.calls.sources import Odds, Source
from oddsmith.engine.chance import randomness
from oddsmith.engine.chance.graph import Graph, Leaves
from oddsmith.engine.chance.outcomes import Array, distinct_rows
from oddsmith.engine.rules import countdowns
from oddsmith.engine.rules.functions import FunctionNode
from oddsmith.engine.rules.stepping import Stepper
from oddsmith.engine.worlds import thresholds
from oddsmith.errors import TooLargeError
from oddsmith.text.language import count, say

# For how many steps new states may turn up, whichever the method.
MAX_DEPTH = 20_000
_LONGER_IN_SINGLE_FILE = 10  # one new state a step costs little, and is how a long count goes
_EDGES_AT_ONCE = 1 << 20
_STATES_TO_FORESEE_FROM = 1000  # so many tell what the others will cost
_STATES_TO_GUESS_FROM, _STEPS_TO_GUESS_WITHIN = 2000, 50  # the most, since each attempt looks at all states
_PROBES = 32  # states that are tried before a refusal
_SCOUTS = 8  # trials that look for an end
_WORK_PER_GROUP, _WORK_PER_STATE = 8, 0.15  # in plain calls


class Endless(TooLargeError):
    """New states turn up for longer than `MAX_DEPTH`."""


def endless(steps: int = 0) -> str:
    """The message for a process that finds new states for too long."""
    return say(
        "it has not ended after the limit of {steps} steps, and keeps finding new states. "
        "Give it a way to end, or keep less in its state",
        steps=count(steps or MAX_DEPTH),
    )


def is_endless(node: FunctionNode, traps: Mapping[Any, Container[Leaves]], may_circle: bool) -> bool:
    """Whether two of a few trials neither end nor are trapped within `MAX_DEPTH`.

    If they `may_circle`, only those count that still find new states in the second half of their way.
    """
    stepper, lost = Stepper(node), 0
    play = PlainPlay(stepper.scope, randomness.generator(0, "scouts", 0))
    for _ in range(_SCOUTS):
        way = list(itertools.islice(stepper.one_trial(play, traps), MAX_DEPTH + 1))
        only_circles = may_circle and set(way[: MAX_DEPTH // 2]).issuperset(way)
        if len(way) > MAX_DEPTH and not only_circles:
            lost += 1
        if lost == 2:
            return True
    return False


def ends_within(node: FunctionNode, steps: int) -> bool:
    """Whether a few trials all end within so many steps."""
    stepper = Stepper(node)
    play = PlainPlay(stepper.scope, randomness.generator(0, "scouts", 0))
    ways = (itertools.islice(stepper.one_trial(play, {}), steps) for _ in range(4 * _SCOUTS))
    return all(len(list(way)) < steps for way in ways)


class Explorer(Stepper):
    """Fills a graph with the states that a process can come to. `depth` counts the steps from the start."""

    def __init__(
        self,
        node: FunctionNode,
        cases: Sequence[Source] = (),
        play: Play | None = None,
        swept: Sequence[str] = (),
    ) -> None:
        super().__init__(node, cases, play, swept)
        self._edges_per_state, self._guesses_left = 1.0, 0 if cases or self._play else thresholds.GUESSES
        self.depth = self._reached_by_then = 0  # the steps taken, and the states that so many lead to

    def is_in_single_file(self, graph: Graph) -> bool:
        """Whether each step has found at most one new state."""
        return graph.states <= self.depth + 1

    def graph(self, odds: Odds) -> Graph:
        """A graph with the first states, and nothing explored."""
        graph = Graph()
        for batch in self.starts(odds).as_batches():
            graph.starts += zip(numbered(graph, batch).tolist(), batch.weights.tolist(), strict=True)
        return graph

    def explore(self, graph: Graph, odds: Odds, most_edges: float, most_steps: float = math.inf) -> None:
        """Go on until the graph is complete, or has so many edges or steps. Raises if the budget is spent."""
        while not graph.complete and graph.size < most_edges and self.depth < most_steps:
            first, edges, work = graph.explored, graph.size, odds.work
            if first >= self._reached_by_then:
                self.depth, self._reached_by_then = self.depth + 1, graph.states
                most = MAX_DEPTH * (_LONGER_IN_SINGLE_FILE if self.is_in_single_file(graph) else 1)
                if self.depth > most:
                    raise Endless(endless(most))
            last = min(graph.states, first + max(1, int(_EDGES_AT_ONCE / self._edges_per_state)))
            for shape, numbers in _by_shape(graph, range(first, last)).items():
                odds.spend(_WORK_PER_GROUP + _WORK_PER_STATE * len(numbers))
                self._explore(graph, odds, shape, numbers)
            graph.explored, done = last, last - first
            self._edges_per_state = max(1, graph.size / last, (graph.size - edges) / done)
            odds.budget.spend("transitions", graph.size)
            if done >= _STATES_TO_FORESEE_FROM:
                self._foresee(graph, odds, (odds.work - work) / done, (graph.size - edges) / done)
            elif self._guesses_left and self._kernel.has_used_a_table and not graph.complete:
                self._run_ahead(graph, odds, odds.work - work)

    def _run_ahead(self, graph: Graph, odds: Odds, work_per_step: float) -> None:
        """Explore all that the waiting states count down to, unless that is more work than step by step."""
        form: Any = graph.shapes[0]
        is_small = graph.states <= _STATES_TO_GUESS_FROM and graph.shapes.count(form) == graph.states
        explored, waiting = graph.leaves[: graph.explored], graph.leaves[graph.explored :]
        if not is_small or not (guess := countdowns.guess_from(explored, waiting, form.types, self.depth)):
            self._guesses_left *= is_small and self.depth < _STEPS_TO_GUESS_WITHIN
            return
        left, size, self._guesses_left = self._guesses_left - 1, len(guess.states), 0
        if not countdowns.may_be_guessed(self._node.references or self._node.rule.references):
            return
        found = self._kernel.tried(
            odds, self._cases(form, Rows.of(guess.states)), guess.steps * work_per_step
        )
        if found is None:
            return
        among, batches = Graph(), found.as_batches()
        among.numbers(form, guess.states, None)
        targets = [numbered(among, batch.with_scores_apart()) for batch in batches]
        kept, steps = countdowns.reached(batches, targets, len(waiting), size)
        states = [guess.states[place] for place in kept]
        found.batches, found.choices = countdowns.of_those(batches, kept, size), Choices(len(kept))
        found = self._noted(self._kernel.confirmed(odds, self._cases(form, Rows.of(states)), found))
        self.record(graph, found, graph.numbers(form, states, None))
        graph.explored += len(kept)
        self.depth, self._guesses_left = self.depth + 1 + steps, left if steps else 0
        odds.spend(_WORK_PER_STATE * len(kept))
        odds.budget.spend("transitions", graph.size)

    def _foresee(self, graph: Graph, odds: Odds, work_per_state: float, edges_per_state: float) -> None:
        """Refuse now, if the states that wait would break the budget. A few of them are tried to be sure."""
        waiting, budget = range(graph.explored, graph.states), odds.budget
        work_fits = odds.work + work_per_state * len(waiting) <= budget.calls
        if work_fits and graph.size + edges_per_state * len(waiting) <= budget.transitions:
            return
        probes, work, edges = waiting[:: 1 + len(waiting) // _PROBES], odds.work, 0
        for shape, numbers in _by_shape(graph, probes).items():
            odds.spend(_WORK_PER_GROUP)
            states = Rows.of([graph.leaves[number] for number in numbers])
            edges += sum(len(batch.weights) for batch in self.step(odds, shape, states).as_batches())
        odds.spend(0, len(waiting) * min(work_per_state, (odds.work - work) / len(probes)))
        budget.spend("transitions", graph.size + len(waiting) * min(edges_per_state, edges / len(probes)))

    def _explore(self, graph: Graph, odds: Odds, shape: Form, numbers: list[int]) -> None:
        """Step from states of one form. If that is too large for one table, take them in eighths."""
        try:
            found = self.step(odds, shape, Rows.of([graph.leaves[number] for number in numbers]))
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
        cases_each, edges, latest, known = self.cases, [], None, dict[Leaves, int]()
        for (origin, form, leaves), chance in found.rows.items():
            if form is not latest:
                latest, known = form, graph.numbers_in(form)
            if (target := known.get(leaves)) is None:
                (target,) = graph.numbers(form, [leaves], names_in(form))
            edges.append((numbers[origin // cases_each], origin % cases_each, target, chance))
        graph.add_single_edges(edges)
        for batch in one_per_form(found.batches):
            if self.cases > 1:
                states, cases = np.divmod(batch.origins, self.cases)
            else:
                states, cases = batch.origins, np.zeros(len(batch.origins), np.int32)
            graph.add_edges(
                np.take(numbers, states), cases, numbered(graph, batch), batch.weights, batch.scores
            )


def _by_shape(graph: Graph, numbers: range) -> dict[Any, list[int]]:
    groups = defaultdict(list)
    for number in numbers:
        groups[graph.shapes[number]].append(number)
    return groups


def numbered(graph: Graph, batch: Batch) -> Array:
    """The graph's number for each result. Only the distinct ones become Python's tuples."""
    names, size = names_in(batch.form), len(batch.weights)
    if not batch.leaves:
        return np.full(size, graph.numbers(batch.form, [()], names)[0])
    if size < 100:
        rows = zip(*[leaf.tolist() for leaf in batch.leaves], strict=True)
        return np.array(graph.numbers(batch.form, rows, names))
    codes, examples = distinct_rows(batch.leaves)
    rows = zip(*[leaf.take(examples).tolist() for leaf in batch.leaves], strict=True)
    return np.array(graph.numbers(batch.form, rows, names)).take(codes)
