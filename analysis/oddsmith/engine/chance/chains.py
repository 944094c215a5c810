"""Absorbing Markov chains, for a whole grid of cells at once.

With x the probability of each state and M the chances of one step, x ← M x moves all the probability
forward. What reaches an ending at step t is P(that ending, t steps), and what is left when we stop is
unresolved.

If no state can be returned to once it is left, means need no iteration. A state that is left with
chance q holds its visitors for 1/q steps, and passes them on in proportion to its exits.
"""

from dataclasses import dataclass

import numpy as np

from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.outcomes import Array, spans

MAX_STEPS = 200_000


@dataclass(frozen=True)
class Chain:
    """Edges with a chance per cell. Nodes are the states and, after them, the endings."""

    sources: Array
    targets: Array
    chances: Array
    start: Array
    endings: int

    def push_forward(
        self, budget: Budget, give_up_at: int | None = None
    ) -> tuple[Array, Array, Array, Array]:
        """Rows of (ending, steps, chance per cell), and the chance per cell that is left over.

        It stops early once more than rounding has reached the ending `give_up_at`.
        """
        from scipy.sparse import csr_array

        states, cells = len(self.start), self.chances.shape[1]
        budget.spend("combinations", self.chances.size)
        lanes = np.arange(cells)
        places = tuple((nodes[:, None] * cells + lanes).ravel() for nodes in (self.targets, self.sources))
        step = csr_array((self.chances.ravel(), places), ((states + self.endings) * cells, states * cells))
        going = np.repeat(self.start, cells)
        endings, steps, chances, rows, given_up = [], [], [], 0, 0.0
        for taken in range(1, MAX_STEPS + 1):
            moved = step @ going
            going, ended = moved[: states * cells], moved[states * cells :].reshape(-1, cells)
            reached = np.flatnonzero(ended.any(axis=1))
            endings.append(reached)
            steps.append(len(reached))
            chances.append(ended[reached])
            rows += len(reached)
            if give_up_at is not None:
                given_up += ended[give_up_at].max()
            if taken % 4 == 0:
                if going.reshape(states, cells).sum(axis=0).max() < budget.tail or given_up > budget.tail:
                    break
                going[going < 1e-250] = 0  # smaller numbers are slow
                budget.spend("combinations", rows * cells)
                budget.spend("operations", 2 * taken * (step.nnz + len(moved)))
        durations = np.repeat(np.arange(1, len(steps) + 1), steps)
        left = going.reshape(states, cells).sum(axis=0)
        return np.concatenate(endings), durations, np.concatenate(chances), left

    def averaged(self) -> tuple[Array, Array] | None:
        """Per ending and cell, its chance and its mean steps. None if states can be returned to."""
        leaves = self.sources != self.targets
        sources, targets, chances = self.sources[leaves], self.targets[leaves], self.chances[leaves]
        depths = layers(sources, targets, len(self.start) + self.endings)
        if depths is None:
            return None
        order = np.lexsort((targets, depths[targets]))
        sources, targets, chances = sources[order], targets[order], chances[order]
        by_source = np.argsort(sources, kind="stable")
        first_exits = np.searchsorted(sources[by_source], np.arange(len(self.start)))
        leaving = np.add.reduceat(chances[by_source], first_exits)
        stay = 1 / leaving[sources]
        shares = chances * stay
        reach, elapsed = np.zeros((2, len(depths), chances.shape[1]))
        reach[: len(self.start)] = self.start[:, None]
        levels = np.flatnonzero(np.diff(depths[targets], prepend=-1, append=-1))
        is_first = np.diff(targets, prepend=-1) != 0
        for level in map(slice, levels[:-1], levels[1:]):
            firsts = np.flatnonzero(is_first[level])
            nodes, arriving = targets[level][firsts], reach[sources[level]]
            reach[nodes] += np.add.reduceat(arriving * shares[level], firsts)
            on_leaving = elapsed[sources[level]] + arriving * stay[level]
            elapsed[nodes] += np.add.reduceat(on_leaving * shares[level], firsts)
        reach, elapsed = reach[len(self.start) :], elapsed[len(self.start) :]
        return reach, elapsed / np.where(reach > 0, reach, 1)


def nearness(sources: Array, targets: Array, nodes: int, goals: Array) -> Array:
    """For each node, when a search back from the goals finds it. Infinite if it never does."""
    from scipy.sparse import csgraph, csr_array

    # One more node leads back to all the goals.
    ends = np.concatenate([targets, np.full(len(goals), nodes)], dtype=np.int32)
    beginnings = np.concatenate([sources, goals], dtype=np.int32)
    backwards = csr_array((np.ones(len(ends)), (ends, beginnings)), (nodes + 1, nodes + 1))
    order = csgraph.breadth_first_order(backwards, nodes, return_predecessors=False)
    found = np.full(nodes + 1, np.inf)
    found[order] = np.arange(len(order))
    return found[:-1]


def layers(sources: Array, targets: Array, nodes: int) -> Array | None:
    """The longest way to each node. None if some can be returned to."""
    from scipy.sparse import csr_array

    edges = csr_array((np.ones(len(sources), bool), (sources, targets)), (nodes, nodes))
    firsts, onto = edges.indptr, edges.indices
    counts = np.diff(firsts)
    waiting_for, depths, depth = np.bincount(onto, minlength=nodes), np.full(nodes, -1), 0
    ready = np.flatnonzero(waiting_for == 0)
    while len(ready):
        depths[ready], depth = depth, depth + 1
        if len(ready) == 1:  # as all along a long, thin chain
            reached = onto[firsts[ready[0]] : firsts[ready[0] + 1]]
            waiting_for[reached] -= 1
            ready = reached[waiting_for[reached] == 0]
        else:
            reached = onto[spans(firsts[ready], counts[ready])]
            np.subtract.at(waiting_for, reached, 1)
            ready = np.unique(reached[waiting_for[reached] == 0])
    return depths if depths.min() >= 0 else None
