"""Absorbing Markov chains, and pushing probability forward through them.

A *chain* has states, which lead on by chance, and *endings*, which do not. With x the probability of each
state and M the chances of one step, x ← M x moves all the probability forward. What reaches an ending at step
t is P(that ending, t steps), and what is *left* when we stop is unresolved.

`follow` is that loop. It decides when to stop and gathers what has ended, whatever is being moved: the
probability in every cell of a grid (`Chain.push_forward`), that of each total scored so far (`totals`), or
simulated trials (`walks`).

An edge may have a *score* r. The mean total needs no states of its own: with y each state's probability times
the mean total of those who are there, a step is y ← M y + (M ∘ r) x.

If no state can be returned to once it is left, means need no steps at all, however long the process takes
(`Chain.averaged`). A state that is left with chance q holds its visitors for 1/q steps, and passes them on in
proportion to its exits.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.outcomes import Array, column, spans

MAX_STEPS = 200_000
_STEPS_BETWEEN_CHECKS = 4
_FEW_OWNERS = 16  # for so few, a product of matrices adds rows up far more quickly
_FEW_EDGES = 5000  # Python goes through so many more quickly than NumPy does layer by layer
_SLOW_BELOW = 1e-250  # arithmetic with smaller chances leaves the normal floats


class Ends(NamedTuple):
    """How a chain ends. A row has an ending's number, its steps, its chance in each cell, and its scores.

    `left` is the chance, in each cell, that has not ended.
    """

    endings: Array
    steps: Array
    chances: Array
    left: Array
    scores: Mapping[str, Array]

    def only(self, rows: Array) -> "Ends":
        scores = {name: totals[rows] for name, totals in self.scores.items()}
        return Ends(self.endings[rows], self.steps[rows], self.chances[rows], self.left, scores)


class Arrivals(NamedTuple):
    """What one step brings to the endings, as rows of `Ends`. `scores` has an array for each score.

    `left` is what has not ended, in each cell. `is_moving` is false once that is not worth another step.
    """

    endings: Array
    chances: Array
    scores: Sequence[Array]
    left: Array
    is_moving: bool


def follow(
    steps: Iterator[Arrivals], scored: Sequence[str], give_up_at: int | None = None, tolerated: float = 0.0
) -> Ends:
    """Take steps for as long as anything moves, up to `MAX_STEPS`, and gather what has ended.

    It stops early once more than the chance `tolerated` has reached the ending `give_up_at`.
    """
    taken, given_up = [], 0.0
    for arrivals in itertools.islice(steps, MAX_STEPS):
        taken.append((arrivals.endings, arrivals.chances, arrivals.scores))
        if give_up_at is not None and len(arrivals.endings):
            given_up += arrivals.chances[arrivals.endings == give_up_at].sum(axis=0).max()
        if not arrivals.is_moving or given_up > tolerated:
            break
    endings, chances, scores = zip(*taken, strict=True)
    durations = np.repeat(np.arange(1, len(taken) + 1), list(map(len, endings)))
    totals = dict(zip(scored, map(np.concatenate, zip(*scores, strict=True)), strict=True))
    return Ends(np.concatenate(endings), column(durations), np.concatenate(chances), arrivals.left, totals)


@dataclass(frozen=True)
class Chain:
    """A list of edges, each with a source, a target, a case, its share of that case, and its scores.

    `case_chances[case, cell]` is the chance of a case, so only that differs between the cells of a grid.
    Nodes are numbered with the states first and then the `endings`. `start` is the chance of each state.
    """

    sources: Array
    targets: Array
    cases: Array
    shares: Array
    case_chances: Array
    start: Array
    endings: int
    scores: Mapping[str, Array] = field(default_factory=dict)

    @cached_property
    def chances(self) -> Array:
        """The chance of each edge in each cell."""
        return np.asarray(self.case_chances.take(self.cases, axis=0) * column(self.shares))

    def _per_state(self, amounts: Array) -> Array:
        """Return for each state and cell the mean of what its edges amount to."""
        states, cases = len(self.start), len(self.case_chances)
        slots = self.sources.astype(np.intp) * cases + self.cases
        by_case = np.bincount(slots, self.shares * amounts, states * cases).reshape(states, cases)
        return np.asarray(by_case @ self.case_chances)

    def push_forward(self, budget: Budget, give_up_at: int | None = None) -> Ends:
        """Return a row for each ending and number of steps, with the mean of each score there.

        It stops early once more than the budget's tail has reached the ending `give_up_at`.
        """
        return follow(self._steps(budget), list(self.scores), give_up_at, budget.tail)

    def _steps(self, budget: Budget) -> Iterator[Arrivals]:
        """Move the probability of all cells at once. A vector has an entry for each node and cell."""
        from scipy.sparse import csr_array

        states, cells = len(self.start), self.chances.shape[1]
        budget.spend("combinations", self.chances.size)
        entries = [
            (nodes[:, None] * cells + np.arange(cells)).ravel() for nodes in (self.targets, self.sources)
        ]
        size = states * cells
        shape = size + self.endings * cells, size
        step = csr_array((self.chances.ravel(), entries), shape)  # M
        gains = [
            csr_array(((self.chances * column(amounts)).ravel(), entries), shape)
            for amounts in self.scores.values()
        ]
        going, rows = np.repeat(self.start, cells), 0  # x
        carried = [np.zeros(size) for _ in gains]  # y
        for taken in itertools.count(1):
            moved = step @ going
            sums = [step @ so_far + gain @ going for so_far, gain in zip(carried, gains, strict=True)]
            going, carried = moved[:size], [values[:size] for values in sums]
            ended = moved[size:].reshape(-1, cells)
            reached = ended.any(axis=1).nonzero()[0]
            chances = ended[reached]
            means = [mean_of(values[size:].reshape(-1, cells)[reached], chances) for values in sums]
            left = going.reshape(states, cells).sum(axis=0)
            is_checked = taken % _STEPS_BETWEEN_CHECKS == 0
            yield Arrivals(reached, chances, means, left, not is_checked or left.max() >= budget.tail)
            rows += len(reached)
            if is_checked:
                going[going < _SLOW_BELOW] = 0
                budget.spend("combinations", rows * cells)
                budget.spend("operations", 2 * taken * (step.nnz + len(moved)) * (1 + 2 * len(gains)))

    def averaged(self) -> Ends | None:
        """Return a row for each ending, with its mean steps and scores. None if states can be returned to."""
        states, cells = len(self.start), self.case_chances.shape[1]
        is_loop = self.sources == self.targets
        exits = (~is_loop).nonzero()[0]
        depths = layers(self.sources[exits], self.targets[exits], states + self.endings)
        if depths is None:
            return None
        # The nodes get rows in the order of their depths, so that those of a layer lie together.
        order = depths.argsort(kind="stable")
        row_of = order.argsort()
        # A node's totals are the chance to come there, and that times the mean steps and scores until it is
        # left, all multiplied by how long it holds a visitor. An edge's share of them is then its chance.
        stay, gains = np.ones((len(order), 1, cells)), np.zeros((len(order), 1 + len(self.scores), cells))
        stay[row_of[:states], 0] = gains[row_of[:states], 0] = held = 1 / self._per_state(~is_loop)
        for place, amounts in enumerate(self.scores.values(), 1):
            gains[row_of[:states], place] = self._per_state(amounts * is_loop) * held
        totals = np.zeros((len(order), 2 + len(self.scores), cells))
        totals[row_of[:states], 0] = column(self.start)
        exits = exits[row_of[self.targets[exits]].argsort(kind="stable")]
        sources, targets = row_of[self.sources[exits]], row_of[self.targets[exits]]
        cases, shares = self.cases[exits], self.shares[exits]
        scored = np.array([amounts[exits] for amounts in self.scores.values()]).T[..., None]
        rows = depths[order].searchsorted(np.arange(depths[order[-1]] + 2))
        bounds = zip(rows.tolist(), targets.searchsorted(rows).tolist(), strict=True)
        for (low, first), (high, last) in itertools.pairwise(bounds):
            layer, edges = totals[low:high], slice(first, last)
            if low:
                moving = totals.take(sources[edges], axis=0)
                moving *= self.case_chances.take(cases[edges], axis=0)[:, None]
                if self.scores:
                    moving[:, 2:] += moving[:, :1] * scored[edges]
                layer += _sums_by(targets[edges], np.arange(low, high), moving, shares[edges])
            layer *= stay[low:high]
            layer[:, 1:] += layer[:, :1] * gains[low:high]
        endings = totals[row_of[states:], 0].any(axis=1).nonzero()[0]
        reach, *sums = totals[row_of[states + endings]].swapaxes(0, 1)
        steps, *means = (mean_of(so_far, reach) for so_far in sums)
        return Ends(endings, steps, reach, np.zeros(1), dict(zip(self.scores, means, strict=True)))


def _sums_by(owners: Array, distinct: Array, rows: Array, factors: Array) -> Array:
    """Add up the rows of each of the `distinct` owners, each times its factor. Owners ascend."""
    if len(distinct) > _FEW_OWNERS:
        return np.add.reduceat(rows * factors[:, None, None], owners.searchsorted(distinct))
    sums: Array = np.where(owners == distinct[:, None], factors, 0.0).dot(rows.reshape(len(rows), -1))
    return sums.reshape(len(distinct), *rows.shape[1:])


def mean_of(sums: Array, chances: Array) -> Array:
    """Divide a quantity times its chance by that chance. The result is 0 where there is no chance."""
    return np.asarray(sums / np.where(chances > 0, chances, 1))


def nearness(sources: Array, targets: Array, nodes: int, goals: Array) -> Array:
    """Number the nodes in the order in which a search back from the goals finds them.

    A node that cannot reach any goal gets infinity.
    """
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
    """Return the length of the longest path to each node, or None if some nodes can be returned to."""
    if len(sources) <= _FEW_EDGES:
        return _layers_of_few(sources.tolist(), targets.tolist(), nodes)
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


def _layers_of_few(sources: list[int], targets: list[int], nodes: int) -> Array | None:
    onto: list[list[int]] = [[] for _ in range(nodes)]
    waiting_for, depths = [0] * nodes, [0] * nodes
    for source, target in zip(sources, targets, strict=True):
        onto[source].append(target)
        waiting_for[target] += 1
    ready = [node for node in range(nodes) if not waiting_for[node]]
    for node in ready:  # in the order of their depths, so the last way into a node is the longest
        for target in onto[node]:
            waiting_for[target] -= 1
            if not waiting_for[target]:
                depths[target] = depths[node] + 1
                ready.append(target)
    return np.array(depths) if len(ready) == nodes else None
