"""Trials on their way through a chain of one cell, each step drawn from that step's odds.

Trials in the same state are alike, so only their number is kept, and one multinomial draw moves them all.
"""

import numpy as np
from numpy.random import Generator

from oddsmith.engine.chance.chains import MAX_STEPS
from oddsmith.engine.chance.graph import ABANDONED, Graph
from oddsmith.engine.chance.outcomes import Array

_MEAN_STEPS = 20_000


class Walk:
    def __init__(self, graph: Graph) -> None:
        from scipy.sparse import csr_array

        chain, self.endings = graph.chain(np.ones((1, 1))), graph.endings
        self._start, self._nodes = chain.start, len(chain.start) + chain.endings
        exits = csr_array(
            (chain.chances[:, 0], (chain.sources, chain.targets)), (len(chain.start), self._nodes)
        )
        self._firsts, self._targets = exits.indptr, exits.indices
        self._degrees = np.diff(exits.indptr)
        self._chances = exits.data / np.repeat(exits.sum(axis=1), self._degrees)
        # States go by the power of two above their number of exits, so that little of a table is padding.
        self._sizes = np.frexp(self._degrees - 1)[1]

    def _step(self, going: Array, rng: Generator) -> Array:
        arrived, states = np.zeros(self._nodes), np.flatnonzero(going)
        sizes = self._sizes[states]
        for size in np.flatnonzero(np.bincount(sizes)).tolist():
            alike = states[sizes == size]
            # Padding goes in front, since the last place gets whatever rounding leaves over.
            places = self._firsts[alike + 1, None] - np.arange(self._degrees[alike].max(), 0, -1)
            is_exit = places >= self._firsts[alike, None]
            moved = rng.multinomial(going[alike], self._chances.take(places, mode="clip") * is_exit)
            targets = self._targets.take(places, mode="clip")
            arrived += np.bincount(targets.ravel(), moved.ravel(), self._nodes)
        return arrived.astype(np.int64)

    def ends(self, trials: int, rng: Generator) -> Array:
        """Rows of an ending, the steps taken, and how many trials went so."""
        states, found, work = len(self._start), [], 0
        going = rng.multinomial(trials, self._start / self._start.sum())
        for taken in range(1, MAX_STEPS + 1):
            work += int(going.sum())
            arrived = self._step(going, rng)
            going, ended = arrived[:states], arrived[states:]
            if len(reached := np.flatnonzero(ended)):
                found.append(np.column_stack([reached, np.full(len(reached), taken), ended[reached]]))
            if not going.any() or work > _MEAN_STEPS * max(trials, 1000):
                break
        if going.any():
            found.append(np.array([[ABANDONED, taken, going.sum()]]))
        return np.concatenate(found)
