"""Absorbing Markov chains, for a whole grid of cells at once.

With x the probability of each state and M the chances of one step, x ← M x moves all the probability
forward. What reaches an ending at step t is P(that ending, t steps), and what is left when we stop is
unresolved.

If no state can be returned to once it is left, means need no iteration. A state that is left with
chance q holds its visitors for 1/q steps, and passes them on in proportion to its exits.

An edge may have a score r. The mean total needs no states of its own: with y each state's probability times
the mean total of those who are there, a step is y ← M y + (M ∘ r) x.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.outcomes import Array, spans

MAX_STEPS = 200_000


class Ends(NamedTuple):
    """Rows of an ending, its steps, its chance per cell and its scores; and the chance `left` over."""

    endings: Array
    steps: Array
    chances: Array
    left: Array
    scores: Mapping[str, Array]

    def only(self, rows: Array) -> "Ends":
        scores = {name: totals[rows] for name, totals in self.scores.items()}
        return Ends(self.endings[rows], self.steps[rows], self.chances[rows], self.left, scores)


@dataclass(frozen=True)
class Chain:
    """Edges with a chance per cell, and with scores. Nodes are the states and, after them, the endings."""

    sources: Array
    targets: Array
    chances: Array
    start: Array
    endings: int
    scores: Mapping[str, Array] = field(default_factory=dict)

    def push_forward(self, budget: Budget, give_up_at: int | None = None) -> Ends:
        """A row for each ending and number of steps, with the mean of each score there.

        It stops early once more than rounding has reached the ending `give_up_at`.
        """
        from scipy.sparse import csr_array

        states, cells = len(self.start), self.chances.shape[1]
        budget.spend("combinations", self.chances.size)
        lanes = np.arange(cells)
        places = tuple((nodes[:, None] * cells + lanes).ravel() for nodes in (self.targets, self.sources))

        def matrix(entries: Array) -> Any:
            return csr_array((entries.ravel(), places), ((states + self.endings) * cells, states * cells))

        step, going = matrix(self.chances), np.repeat(self.start, cells)
        gains = {name: matrix(self.chances * amounts[:, None]) for name, amounts in self.scores.items()}
        carried, means = dict.fromkeys(gains, 0 * going), {name: list[Array]() for name in gains}
        endings, steps, chances, rows, given_up = [], [], [], 0, 0.0
        for taken in range(1, MAX_STEPS + 1):
            moved = step @ going
            sums = {name: step @ carried[name] + gain @ going for name, gain in gains.items()}
            going, ended = moved[: states * cells], moved[states * cells :].reshape(-1, cells)
            reached = np.flatnonzero(ended.any(axis=1))
            endings.append(reached)
            steps.append(len(reached))
            chances.append(ended[reached])
            for name, values in sums.items():
                carried[name], banked = values[: states * cells], values[states * cells :].reshape(-1, cells)
                means[name].append(mean_of(banked[reached], ended[reached]))
            rows += len(reached)
            if give_up_at is not None:
                given_up += ended[give_up_at].max()
            if taken % 4 == 0:
                if going.reshape(states, cells).sum(axis=0).max() < budget.tail or given_up > budget.tail:
                    break
                going[going < 1e-250] = 0  # smaller numbers are slow
                budget.spend("combinations", rows * cells)
                budget.spend("operations", 2 * taken * (step.nnz + len(moved)) * (1 + 2 * len(gains)))
        durations = np.repeat(np.arange(1, len(steps) + 1), steps)
        left = going.reshape(states, cells).sum(axis=0)
        scores = {name: np.concatenate(parts) for name, parts in means.items()}
        return Ends(np.concatenate(endings), durations[:, None], np.concatenate(chances), left, scores)

    def averaged(self) -> Ends | None:
        """A row for each ending, with its mean steps and scores. None if states can be returned to."""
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
        # What a visitor gains in a state and on the edge that leaves it: steps first, and then each score.
        gains = [stay]
        for amounts in self.scores.values():
            staying = np.zeros((len(self.start), chances.shape[1]))
            np.add.at(staying, self.sources[~leaves], self.chances[~leaves] * amounts[~leaves, None])
            gains.append(staying[sources] * stay + amounts[leaves][order, None])
        reach, *sums = np.zeros((1 + len(gains), len(depths), chances.shape[1]))
        reach[: len(self.start)] = self.start[:, None]
        levels = np.flatnonzero(np.diff(depths[targets], prepend=-1, append=-1))
        is_first = np.diff(targets, prepend=-1) != 0
        for level in map(slice, levels[:-1], levels[1:]):
            firsts = np.flatnonzero(is_first[level])
            nodes, arriving = targets[level][firsts], reach[sources[level]]
            reach[nodes] += np.add.reduceat(arriving * shares[level], firsts)
            for so_far, gain in zip(sums, gains, strict=True):
                on_leaving = so_far[sources[level]] + arriving * gain[level]
                so_far[nodes] += np.add.reduceat(on_leaving * shares[level], firsts)
        rows = np.flatnonzero(reach[len(self.start) :].any(axis=1))
        nodes = len(self.start) + rows
        steps, *means = (mean_of(so_far[nodes], reach[nodes]) for so_far in sums)
        return Ends(rows, steps, reach[nodes], np.zeros(1), dict(zip(self.scores, means, strict=True)))


def mean_of(sums: Array, chances: Array) -> Array:
    """From a quantity times its chance. It is 0 where there is no chance."""
    return np.asarray(sums / np.where(chances > 0, chances, 1))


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
