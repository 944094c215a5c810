"""The states that a process can reach, and the chances of going from one to the next.

A `Graph` grows as the process is explored. Its *edges* lead to states or to *endings*, which are the measures
of a finished game. `Graph.chain` turns what is known so far into a Markov chain, in which states that cannot
end lead to the ending ENDLESS, and those that were not explored to ABANDONED.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from oddsmith.engine.chance.chains import Chain, Ends, nearness
from oddsmith.engine.chance.outcomes import (
    AVERAGED,
    CUT_OFF,
    EXCLUDED,
    NEVER_ENDS,
    STEPS,
    UNRESOLVED,
    Array,
    Columns,
    Outcomes,
    absent,
    column,
    columns_from,
    height,
    rows_of,
)
from oddsmith.engine.chance.totals import tidied

# An ending is its measures' names and values. Every graph has these two first.
Ending = tuple[tuple[str, Any], ...]
ENDLESS, ABANDONED = 0, 1
UNFINISHED: list[Ending] = [((UNRESOLVED, NEVER_ENDS),), ((UNRESOLVED, CUT_OFF),)]
Leaves = tuple[Any, ...]
_NEAR = 6  # steps from a way out


def ending_columns(
    endings: Sequence[Ending], rows: Array, steps: Array, order: Iterable[str], scores: Mapping[str, Array]
) -> Columns:
    """Make the columns for some `rows` of the endings, with their steps and scores.

    The measures in `order` come first. What did not end has 0 in every measure, and endless steps.
    """
    found = columns_from([dict(ending) for ending in endings])
    columns = {name: found[name][rows] for name in dict.fromkeys([*order, *found]) if name in found}
    unresolved_reasons = columns.pop(UNRESOLVED)
    for name, totals in scores.items():
        is_void = (unresolved_reasons > 0) | columns.get(EXCLUDED, False) | columns.get(absent(name), False)
        columns[name] = columns.get(name, 0) + np.where(is_void, 0, totals)
    if not unresolved_reasons.any():
        return columns | {STEPS: steps}
    return columns | {
        STEPS: np.where(column(rows) <= ABANDONED, math.inf, steps),
        UNRESOLVED: unresolved_reasons,
    }


def as_averaged(columns: Columns, scores: Iterable[str]) -> Columns:
    """Mark the columns to say that their steps and those scores are means over several cases."""
    marks = [AVERAGED, *(AVERAGED + name for name in scores)]
    return columns | dict.fromkeys(marks, np.ones((height(columns), 1), bool))


def averaged_in(columns: Columns) -> list[str]:
    """Name the measures that `as_averaged` has marked."""
    return [name.removeprefix(AVERAGED) or STEPS for name in columns if name.startswith(AVERAGED)]


def counted(endings: Sequence[Ending], trials: Ends, order: Iterable[str]) -> Outcomes:
    """Make a table from ends whose chances are numbers of trials."""
    columns = ending_columns(endings, trials.endings, trials.steps, order, tidied(trials.scores))
    return Outcomes(columns, trials.chances.astype(float))


class Graph:
    """States and edges. States are numbered as they are found, and explored in that order.

    A state or an ending is a *shape* and a tuple of the numbers in it, its *leaves*. An edge has a source, a
    case, a target and a chance, and may have scores. Its *case* is the throw of the rule's own dice that it
    needs, whose chance may differ from cell to cell. A target below 0 is the complement of an ending's
    number.
    """

    def __init__(self) -> None:
        self.shapes: list[Hashable] = []
        self.leaves: list[Leaves] = []
        self.endings = UNFINISHED.copy()
        self.starts: list[tuple[int, float]] = []
        self.explored = self.size = 0
        self._numbers: dict[Hashable, dict[Leaves, int]] = {}
        self._edges: list[tuple[Array, ...]] = []
        self._loose_edges: list[tuple[int, int, int, float]] = []
        self._scores: dict[str, list[tuple[int, Array]]] = {}  # a first edge, and the amounts from there on

    @staticmethod
    def of(
        states: int,
        endings: list[Ending],
        starts: list[tuple[int, float]],
        edges: Any,
        leads_to: Array | None = None,
        scores: Mapping[str, Array] | None = None,
    ) -> "Graph":
        """Make a complete graph from a sparse matrix with a column for each state and then each ending.

        It may have further columns. Then each column `leads_to` one of those first ones, with its `scores`.
        """
        graph, edges = Graph(), edges.tocoo()
        graph.shapes, graph.leaves, graph.explored = [None] * states, [()] * states, states
        graph.endings, graph.starts = endings, starts
        nodes = edges.col if leads_to is None else leads_to[edges.col]
        targets = np.where(nodes < states, nodes, ~(nodes - states))
        graph.add_edges(
            edges.row, np.zeros(len(targets)), targets, edges.data, rows_of(dict(scores or {}), edges.col)
        )
        return graph

    @property
    def states(self) -> int:
        return len(self.leaves)

    @property
    def can_end(self) -> bool:
        """Whether any ending has been found."""
        return len(self.endings) > len(UNFINISHED)

    @property
    def complete(self) -> bool:
        return self.explored == self.states

    def numbers(self, shape: Hashable, rows: Iterable[Leaves], names: Sequence[str] | None) -> list[int]:
        """Number states or, if their leaves have `names`, endings. New ones are added."""
        known, found = self.numbers_in(shape), []
        for leaves in rows:
            if (number := known.get(leaves)) is None:
                if names is None:
                    number = known[leaves] = len(self.leaves)
                    self.shapes.append(shape)
                    self.leaves.append(leaves)
                else:
                    number = known[leaves] = ~len(self.endings)
                    self.endings.append(tuple(zip(names, leaves, strict=True)))
            found.append(number)
        return found

    def numbers_in(self, shape: Hashable) -> dict[Leaves, int]:
        """Return the numbers of this shape's states or endings by their leaves, as a dict that grows."""
        return self._numbers.setdefault(shape, {})

    def add_single_edges(self, edges: Sequence[tuple[int, int, int, float]]) -> None:
        self._loose_edges += edges
        self.size += len(edges)

    def add_edges(
        self,
        sources: Array,
        cases: Array,
        targets: Array,
        chances: Array,
        scores: Mapping[str, Array] | None = None,
    ) -> None:
        for name, amounts in (scores or {}).items():
            self._scores.setdefault(name, []).append((self.size - len(self._loose_edges), amounts))
        self._edges.append((*(numbers.astype(np.int32) for numbers in (sources, cases, targets)), chances))
        self.size += len(sources)

    def edges(self) -> tuple[Array, ...]:
        """Return the sources, cases, targets and chances of all edges."""
        if loose := self._loose_edges:
            self._loose_edges, self.size = [], self.size - len(loose)
            sources, cases, targets, chances = map(np.array, zip(*loose, strict=True))
            self.add_edges(sources, cases, targets, chances)
        if len(self._edges) != 1:
            no_numbers = np.zeros(0, np.int32)
            none = no_numbers, no_numbers, no_numbers, np.zeros(0)
            self._edges = [tuple(map(np.concatenate, zip(none, *self._edges, strict=True)))]
        return self._edges[0]

    @property
    def scored(self) -> list[str]:
        """The measures that some edge scores."""
        return list(self._scores)

    def amounts(self, name: str) -> Array:
        """Return what each of the `edges` scores of that measure."""
        found = np.zeros(self.size)
        for first, amounts in self._scores[name]:
            found[first : first + len(amounts)] = amounts
        return found

    def _explored_edges(self) -> tuple[Array, ...]:
        """Return the edges and their amounts, but not of states that were explored only half-way."""
        edges = (*self.edges(), *map(self.amounts, self._scores))
        return edges if self.complete else tuple(field[edges[0] < self.explored] for field in edges)

    def trapped(self) -> Array:
        """Tell for each state whether it can reach neither an ending nor a state that is unexplored."""
        sources, _, targets, *_ = self._explored_edges()
        out = self.explored  # one node for all the ways out
        targets = np.where((targets < 0) | (targets > out), out, targets)
        trapped, has_way_out = np.zeros(self.states, bool), np.arange(out + 1) == out
        for _ in range(_NEAR):  # which mostly spares a search, and the import that it needs
            has_way_out[sources[has_way_out.take(targets)]] = True
            if has_way_out.all():
                return trapped
        trapped[:out] = np.isinf(nearness(sources, targets, out + 1, np.array([out])))[:out]
        return trapped

    def chain(self, case_chances: Array) -> Chain:
        """Make the chain, given `case_chances[case, cell]`.

        Trapped states lead straight to ENDLESS, and unexplored ones to ABANDONED.
        """
        count, trapped, edges = self.states, self.trapped(), self._explored_edges()
        if trapped.any():
            edges = tuple(field[~trapped[edges[0]]] for field in edges)
        sources, cases, targets, chances, *amounts = edges
        dead_ends = np.flatnonzero(trapped | (np.arange(count) >= self.explored))
        unresolved_reasons = np.where(trapped[dead_ends], ENDLESS, ABANDONED)
        sources = np.concatenate([sources, dead_ends])
        targets = np.concatenate(
            [np.where(targets < 0, count + ~targets, targets), count + unresolved_reasons]
        )
        if len(dead_ends):  # their edges have a case of their own, which is certain
            cases = np.append(cases, np.full(len(dead_ends), len(case_chances)))
            chances = np.append(chances, np.ones(len(dead_ends)))
            case_chances = np.vstack([case_chances, np.ones(case_chances.shape[1])])
        start = np.zeros(count)
        for number, chance in self.starts:
            start[number] += chance
        nothing = np.zeros(len(dead_ends))
        scores = {
            name: np.append(values, nothing) for name, values in zip(self._scores, amounts, strict=True)
        }
        return Chain(sources, targets, cases, chances, case_chances, start, len(self.endings), scores)
