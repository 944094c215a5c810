"""Calling a process's functions: its start, and a step from many states at once."""

import inspect
import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from oddsmith.engine.calls import shapes
from oddsmith.engine.calls.call import Call
from oddsmith.engine.calls.choosing import Play
from oddsmith.engine.calls.forking import Batch
from oddsmith.engine.calls.kernel import Kernel, Results
from oddsmith.engine.calls.luck import Luck, Odds
from oddsmith.engine.calls.paths import distinct_rows
from oddsmith.engine.calls.plain import Inputs
from oddsmith.engine.calls.shapes import Parts, Shape, is_ending
from oddsmith.engine.calls.tables import Cells, Source, Table
from oddsmith.engine.chance.budget import common
from oddsmith.engine.chance.graph import Graph
from oddsmith.engine.chance.outcomes import STEPS, UNRESOLVED, VALUE, Array
from oddsmith.engine.rolls import Roll
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.engine.rules.parameters import signature_of
from oddsmith.errors import OddsmithError, TooLargeError
from oddsmith.text.language import say

_LANES_AT_ONCE = 1 << 20
_WORK_PER_GROUP, _WORK_PER_STATE = 8, 0.15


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

    def graph(self, odds: Odds) -> Graph:
        """With the first states, and nothing explored."""
        graph = Graph()
        for batch in self.starts(odds).as_batches():
            graph.starts += zip(numbered(graph, batch).tolist(), batch.weights.tolist(), strict=True)
        return graph

    def explore(self, graph: Graph, odds: Odds, most_edges: float) -> None:
        """Breadth first, so that each call has as many states as there are to be had."""
        while not graph.complete and graph.size < most_edges:
            first = graph.explored
            last = min(graph.states, first + max(1, int(_LANES_AT_ONCE / self._lanes_per_state)))
            groups, edges = defaultdict(list), graph.size
            for number in range(first, last):
                groups[graph.shapes[number]].append(number)
            for shape, numbers in groups.items():
                self._explore(graph, odds, shape, numbers)
            graph.explored = last
            odds.spend(_WORK_PER_GROUP * len(groups) + _WORK_PER_STATE * (last - first))
            self._lanes_per_state = max(self._lanes_per_state, (graph.size - edges) / (last - first))
            odds.budget.spend("transitions", graph.size)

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
