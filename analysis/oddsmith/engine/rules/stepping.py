"""Calling a process's functions: its start, and a step from many states at once."""

import inspect
import itertools
import math
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from oddsmith.engine.calls import shapes
from oddsmith.engine.calls.call import Call
from oddsmith.engine.calls.choosing import Play
from oddsmith.engine.calls.forking import Batch
from oddsmith.engine.calls.kernel import Kernel
from oddsmith.engine.calls.luck import Dice, Luck, Odds
from oddsmith.engine.calls.paths import distinct_rows
from oddsmith.engine.calls.plain import Inputs
from oddsmith.engine.calls.results import Results
from oddsmith.engine.calls.shapes import Parts, Shape, is_ending
from oddsmith.engine.calls.tables import Cells, Source, Table
from oddsmith.engine.chance import randomness
from oddsmith.engine.chance.budget import SplitGrid, common
from oddsmith.engine.chance.graph import Graph, Leaves
from oddsmith.engine.chance.outcomes import STEPS, UNRESOLVED, VALUE, Array
from oddsmith.engine.rolls import Roll
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.engine.rules.guessing import guess_for, of_those
from oddsmith.engine.rules.parameters import signature_of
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


class Done:
    """What a process returns to end: `Done(survives=True)`, or `Done(3)` for the one measure `value`."""

    __slots__ = ("_measures",)

    def __init__(self, value: Any = None, /, **measures: Any) -> None:
        if STEPS in measures:
            raise OddsmithError(say("a process counts 'steps' itself; call this measure something else"))
        self._measures = measures if value is None else {VALUE: value, **measures}

    def __repr__(self) -> str:
        return f"Done({', '.join(f'{name}={value!r}' for name, value in self._measures.items())})"


def _finish(call: Call, returned: Any) -> Parts:
    if type(returned) is Done:
        found = shapes.ending(call, returned._measures)
    else:
        found = shapes.state(
            call.value_of(returned) if isinstance(returned, Roll) else returned, call.has_stand_ins
        )
    # A step whose own dice never came to an end does not end either.
    return ((shapes.ENDING, (UNRESOLVED,), int), (call.fate,)) if call.fate else found


def names_in(shape: Shape) -> Sequence[str] | None:
    return shape[1] if is_ending(shape) else None


class Stepper:
    """With `cases`, the dice among the arguments are not thrown, and each edge says which faces it is for.

    The settings that are `swept` come with each state, in front of its own numbers.
    """

    def __init__(
        self,
        node: RuleNode,
        cases: Sequence[Source] = (),
        play: Play | None = None,
        swept: Sequence[str] = (),
    ) -> None:
        self._play, self._swept = play or node.play, swept
        self._node, self._cases, self.scope = node, cases, node.entered()
        are_numbers = cases and all(each.is_a_number for each in cases) and not node.unthrown_lists
        self._number_dice = list(node.dice) if are_numbers else []
        self._settings = {
            name: common(v) if isinstance(v, Cells) else v
            for name, v in node.settings.items()
            if name not in swept
        }
        self._state_name = next(iter(signature_of(node.rule.function).parameters))
        values = self._settings | {self._state_name: node.rule.start}
        self._kernel = Kernel(
            self.scope, node.rule.function, _finish, values, False, node.unthrown_lists, self._play
        )
        self._lanes_per_state = 1.0
        self._guesses = not cases and not node.rule.builds_on and not (self._play and self._play.solved)
        self.counts_down = False  # whether the last states were found by a guess
        self.depth = self._reached_by_then = 0  # the steps taken, and the states that so many lead to
        self.measures: dict[str, None] = {}  # in the order in which they were met
        self.lost = 0.0

    def starts(self, luck: Luck, trials: int = 1, swept: Sequence[Array] = ()) -> Results:
        node, start = self._node, self._node.rule.start
        names = list(signature_of(start).parameters) if inspect.isfunction(start) else []
        settings = {name: self._settings[name] for name in names if name in self._settings}

        def arguments(call: Call, inputs: Inputs) -> dict[str, Any]:
            given = {name: v for name, v in zip(self._swept, inputs[0], strict=True) if name in names}
            return (
                settings
                | given
                | {name: node.face_of(name, call.face) for name in names if name in node.dice}
            )

        function = start if inspect.isfunction(start) else lambda: start
        found = Kernel(self.scope, function, _finish, settings, play=self._play).results(
            luck, [Table(swept, trials)], arguments
        )
        if any(is_ending(each.shape) for each in found.as_batches()):
            raise OddsmithError(say("{rule}: start must give a state, not Done(...)", rule=node.rule.name))
        return found

    def _arguments(self, shape: Shape, call: Call, inputs: Inputs) -> dict[str, Any]:
        given = {self._state_name: shapes.rebuilt(shape, inputs[0][len(self._swept) :]), **self._settings}
        if self._swept:
            given.update(zip(self._swept, inputs[0], strict=False))
        if self._number_dice:  # the usual case, which is much quicker so
            for name, row in zip(self._number_dice, inputs[1:], strict=False):
                given[name] = row[0]
            return given
        if self._cases:
            return given | self._node.faces(map(call.face_in, self._cases, inputs[1:]))
        return given | self._node.faces(map(call.face, self._node.all_dice)) if self._node.dice else given

    def step(self, luck: Luck, shape: Shape, states: Table) -> Results:
        found = self._kernel.results(luck, [states, *self._cases], partial(self._arguments, shape))
        self.lost = max(self.lost, found.lost)
        if any(name not in self.measures for names in found.met for name in names):
            self.measures |= dict.fromkeys(found.measures())
        return found

    def is_endless(self, traps: Mapping[Shape, Container[Leaves]], may_circle: bool) -> bool:
        """Whether two of a few trials neither end nor are trapped within `MAX_DEPTH`.

        If they `may_circle`, only those count that still find new states in the second half of their way.
        """
        dice, lost = Dice(self.scope, randomness.generator(0, "scouts", 0)), 0
        for _ in range(_SCOUTS):
            way = list(itertools.islice(self._way(dice, traps), MAX_DEPTH + 1))
            if len(way) > MAX_DEPTH:
                lost += not may_circle or not set(way[: MAX_DEPTH // 2]).issuperset(way)
            if lost == 2:
                return True
        return False

    def _way(self, dice: Dice, traps: Mapping[Shape, Container[Leaves]]) -> Iterator[Parts]:
        ((_, shape, leaves),) = self.starts(dice).rows  # one trial gets one plain call
        while not is_ending(shape) and leaves not in traps.get(shape, ()):
            yield shape, leaves
            shape, leaves = self._kernel.once(dice, [leaves], partial(self._arguments, shape))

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
        reached = guess.reached(batches := found.as_batches())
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
        if (
            odds.work + work_each * len(waiting) <= budget.calls
            and graph.size + edges_each * len(waiting) <= budget.transitions
        ):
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
            for start in range(0, len(numbers), few := -(-len(numbers) // 8)):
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
        sources = np.array(numbers) if found.batches else None
        for batch in found.batches:
            assert sources is not None
            owners, targets, chances = batch.owners[0], numbered(graph, batch), batch.weights
            cases = (
                np.ravel_multi_index(tuple(batch.owners[1:]), sizes)
                if sizes
                else np.zeros(len(owners), np.int32)
            )
            if not sizes and len(owners) > 1000 and int(np.ptp(targets)) * len(numbers) < len(owners) // 2:
                owners, targets, chances = _summed(owners, targets, chances)
                cases = cases[: len(owners)]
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
        return np.array(
            graph.numbers(batch.shape, zip(*[c.tolist() for c in batch.leaves], strict=True), names)
        )
    codes, one_each = distinct_rows(batch.leaves)
    rows = zip(*[each.take(one_each).tolist() for each in batch.leaves], strict=True)
    return np.array(graph.numbers(batch.shape, rows, names)).take(codes)


def _summed(sources: Array, targets: Array, chances: Array) -> tuple[Array, Array, Array]:
    """Edges between the same two nodes as one."""
    low, span = int(targets.min()), int(np.ptp(targets)) + 1
    totals = np.bincount(sources * span + (targets - low), chances)
    sources, targets = np.divmod(kept := np.flatnonzero(totals), span)
    return sources, targets + low, totals[kept]
