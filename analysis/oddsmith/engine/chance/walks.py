"""Trials on their way through a chain of one cell, each step drawn from that step's odds.

Trials in the same state are alike, so only their number is kept, and one multinomial draw moves them all.
Where edges have scores, each trial has its own totals, and so goes by itself.
"""

import numpy as np
from numpy.random import Generator

from oddsmith.engine.chance.chains import MAX_STEPS, Chain, Ends
from oddsmith.engine.chance.graph import ABANDONED, Graph
from oddsmith.engine.chance.outcomes import Array, column

_MEAN_STEPS = 20_000


class Walk:
    def __init__(self, graph: Graph) -> None:
        from scipy.sparse import csr_array

        chain, self.endings = graph.chain(np.ones((1, 1))), graph.endings
        self._scored = _ScoredEdges(chain) if chain.scores else None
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

    @property
    def has_scores(self) -> bool:
        return self._scored is not None

    def ends(self, trials: int, rng: Generator) -> Ends:
        """With numbers of trials for chances."""
        states, found, work = len(self._start), [], 0
        going = rng.multinomial(trials, self._start / self._start.sum())
        if self._scored:
            return self._scored.ends(np.arange(states).repeat(going), rng)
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
        endings, steps, counts = np.concatenate(found).T
        return Ends(endings, column(steps), column(counts), np.zeros(1), {})


class _ScoredEdges:
    """A state's edges share the stretch from its number to the next, so one search finds every trial's."""

    def __init__(self, chain: Chain) -> None:
        order, self._states = np.argsort(chain.sources, kind="stable"), len(chain.start)
        sources, chances = chain.sources[order], chain.chances[order, 0]
        self._bounds = (chances / np.bincount(sources, chances)[sources]).cumsum()
        self._firsts = sources.searchsorted(np.arange(self._states + 1))
        self._starts = np.append(0, self._bounds)[self._firsts]
        self._targets, self._names = chain.targets[order], list(chain.scores)
        self._amounts = np.column_stack(list(chain.scores.values()))[order]

    def ends(self, at: Array, rng: Generator) -> Ends:
        """For trials that start `at` those states."""
        trials, work = len(at), 0
        going, endings, steps = np.arange(trials), np.full(trials, ABANDONED), np.zeros(trials, np.int64)
        totals = np.zeros((trials, len(self._names)))
        for taken in range(1, MAX_STEPS + 1):
            work += len(going)
            edges = self._bounds.searchsorted(self._starts[at] + rng.random(len(at)), "right")
            edges = edges.clip(self._firsts[at], self._firsts[at + 1] - 1)
            totals[going] += self._amounts[edges]
            at, steps[going] = self._targets[edges], taken
            has_ended = at >= self._states
            endings[going[has_ended]] = at[has_ended] - self._states
            going, at = going[~has_ended], at[~has_ended]
            if not len(going) or work > _MEAN_STEPS * max(trials, 1000):
                break
        scores = dict(zip(self._names, map(column, totals.T), strict=True))
        return Ends(endings, column(steps), np.ones((trials, 1)), np.zeros(1), scores)
