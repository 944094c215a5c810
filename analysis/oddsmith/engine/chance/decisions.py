"""A graph with choices in it, as it is found and as a matrix.

A *place* is a state or a situation in which someone chooses. A *move* is a row of chances of where play goes
next: a state has one, and a situation has one for each option. States come first among both.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.engine.chance.graph import ABANDONED, Graph
from oddsmith.engine.chance.outcomes import Array, spans


@dataclass(frozen=True)
class Decisions:
    """`moves` has a column for each place and then each ending. A place has `counts` moves."""

    moves: Any
    counts: Array
    opposed: Array
    states: int

    @property
    def places(self) -> int:
        return len(self.counts)

    @cached_property
    def firsts(self) -> Array:
        return np.asarray(np.cumsum(self.counts) - self.counts)

    @cached_property
    def owners(self) -> Array:
        return np.repeat(np.arange(self.places, dtype=np.int32), self.counts)

    def bound_to(self, places: Array, options: Array) -> "Decisions":
        """The same, where those places have only the one option."""
        is_kept, counts = np.ones(len(self.owners), bool), self.counts.copy()
        is_kept[spans(self.firsts[places], counts[places])] = False
        is_kept[self.firsts[places] + options], counts[places] = True, 1
        return Decisions(self.moves[is_kept], counts, self.opposed, self.states)

    def played(self, picks: Array, graph: Graph) -> Graph:
        """What is left to chance when each place makes the move picked, starting from place 0.

        It has the other states, as far as they are reached.
        """
        from scipy.sparse import csgraph

        places, stops, moves = self.places, self.states, self.moves[picks]
        reached = np.sort(csgraph.breadth_first_order(moves[:, :places], 0, return_predecessors=False))
        kept = reached[reached < stops]
        columns = np.concatenate([kept[1:], np.arange(places, moves.shape[1])])
        step, passing = moves[kept][:, columns], moves[kept][:, stops:places]
        while passing.nnz:  # the situations within one step lead to each other only forwards
            onwards = passing @ moves[stops:]
            step, passing = step + onwards[:, columns], onwards[:, stops:places]
        start = step[:1]
        starts = list(zip(start.indices.tolist(), start.data.tolist(), strict=True))
        return Graph.of(len(kept) - 1, graph.endings, starts, step[1:])


class ChoiceGraph(Graph):
    """An edge whose source is below 0 starts from the complement of an option's number.

    One whose case is `TO_SITUATION` has a situation's number as its target.
    """

    TO_SITUATION = 1

    def __init__(self) -> None:
        super().__init__()
        self.situations = self.options = 0
        self._counts: list[Array] = []
        self._opposed: list[Array] = []

    def add_situations(self, counts: Array, opposed: Array) -> None:
        self._counts.append(counts)
        self._opposed.append(opposed)
        self.situations += len(counts)
        self.options += int(counts.sum())

    @property
    def counts(self) -> Array:
        """Each situation's number of options."""
        return np.concatenate([np.zeros(0, np.intp), *self._counts])

    def decisions(self) -> Decisions:
        """States that were not explored lead to ABANDONED."""
        from scipy.sparse import csr_array

        sources, cases, targets, chances = self.edges()
        states, places = self.states, self.states + self.situations
        rows = np.where(sources < 0, states + ~sources, sources)
        columns = np.where(targets < 0, places + ~targets, targets + states * cases)
        shape = states + self.options, places + len(self.endings)
        moves = csr_array((chances, (rows, columns)), shape)
        if len(empty := np.flatnonzero(np.diff(moves.indptr) == 0)):
            ends = np.full(len(empty), places + ABANDONED)
            moves = moves + csr_array((np.ones(len(empty)), (empty, ends)), shape)
        counts = np.concatenate([np.ones(states, np.intp), self.counts])
        return Decisions(moves, counts, np.concatenate([np.zeros(states, bool), *self._opposed]), states)
