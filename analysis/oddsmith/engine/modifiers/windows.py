"""The total of those dice that stand in a slice of the sorted pool, for dice of several kinds.

The faces are visited in order. Of the r dice of a kind that show none of the faces so far, a binomial
number show the next one. They take the next places in the sorted pool, so it is known how many of them are
in the slice. The state is how many dice of each kind are left, and the visit ends with the slice.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.convolution import NOTHING, Spread
from oddsmith.engine.chance.outcomes import Array, column

# A branch with less chance than this is not followed. Even a billion of them are less than rounding.
NEGLIGIBLE = 1e-26
# What one round of a Python loop over small arrays costs, in arithmetic operations.
LOOP = 6000


@dataclass(frozen=True, eq=False)
class Lot:
    """One die as far as it is known: the faces that it may show, their scores, and their chances."""

    faces: Array
    scores: Array
    chances: Array

    @classmethod
    def of(cls, faces: Array, weights: Array) -> "Lot":
        possible = weights > 0
        faces = faces[possible].astype(np.int64)
        return cls(faces, faces, weights[possible] / weights.sum())

    def given(self, chosen: Array) -> "Lot":
        return Lot(self.faces[chosen], self.scores[chosen], self.chances[chosen] / self.chances[chosen].sum())


@lru_cache(maxsize=4096)
def binomial(count: int, chance: float) -> list[tuple[int, float]]:
    """Each number of hits that is not negligible, with its chance."""
    if not count or not 0 < chance < 1:
        return [(count if chance > 0 else 0, 1.0)]
    hits = np.arange(count + 1)
    ways = np.append(0, np.cumsum(np.log((count - hits[:-1]) / hits[1:])))
    chances = np.exp(ways + hits * math.log(chance) + (count - hits) * math.log1p(-chance))
    return [(int(each), float(chances[each])) for each in np.flatnonzero(chances > NEGLIGIBLE)]


@lru_cache(maxsize=4096)
def _capped(count: int, chance: float, enough: int) -> list[tuple[int, float]]:
    """The binomial, with `enough` hits and more as one case."""
    few = [each for each in binomial(count, chance) if each[0] < enough]
    many = binomial(count, chance)[len(few) :]
    return [*few, (enough, sum(share for _, share in many))] if many else few


def window_work(kinds: Sequence[tuple[Lot, int]], start: int, stop: int) -> float:
    """About the operations that `window_total` takes."""
    places = min(stop, sum(count for _, count in kinds) - start)
    widths = [min(count, places, 10 * count**0.5) + 1 for _, count in kinds]
    states = min(math.prod(widths), math.comb(places + len(kinds), len(kinds)))
    span = (stop - start) * max((float(np.ptp(lot.scores)) for lot, _ in kinds), default=0)
    rounds = sum(len(lot.faces) * width for (lot, _), width in zip(kinds, widths, strict=True))
    return rounds * (min(states, 10**30) * (LOOP + span) + 8 * LOOP)


class _Totals:
    """A growing sum of weights over consecutive totals."""

    def __init__(self, low: int) -> None:
        self.low, self.weights = low, np.zeros(0)

    def add(self, low: int, weights: Array, budget: Budget) -> None:
        start, stop = min(low, self.low), max(low + len(weights), self.low + len(self.weights))
        if stop - start > len(self.weights):
            budget.spend("combinations", stop - start)
            grown = np.zeros(stop - start)
            grown[self.low - start : self.low - start + len(self.weights)] = self.weights
            self.low, self.weights = start, grown
        self.weights[low - self.low : low - self.low + len(weights)] += weights


def window_total(
    kinds: Sequence[tuple[Lot, int]],
    start: int,
    stop: int,
    worth: Callable[[int, int], Spread] | None,
    budget: Budget,
) -> Spread:
    """`worth(face, score)` is what a kept die comes to, if that is not simply its score."""
    if start == stop:
        return NOTHING
    size, direction = sum(count for _, count in kinds), 1
    if size - start < stop:  # from the top, the visit ends sooner
        start, stop, direction = size - stop, size - start, -1

    @cache
    def several(face: int, score: int, count: int) -> tuple[int, Array]:
        assert worth is not None
        spread = worth(face, score).times(count, budget)
        return spread.low, spread.weights[:, 0] / spread.weights.sum()

    done = None
    states = {tuple(count for _, count in kinds): (0, np.ones(1))}
    for _, kind, face, score, chance in _visits(kinds, direction):
        after: dict[tuple[int, ...], _Totals] = {}
        for left, (low, weights) in states.items():
            placed = size - sum(left)
            for showing, share in _capped(left[kind], chance, stop - placed):
                kept = max(0, min(placed + showing, stop) - max(placed, start))
                gain, grown = kept * score, weights * share
                if worth and kept:
                    gain, spread = several(face, score, kept)
                    grown = np.convolve(grown, spread)
                if placed + showing >= stop:
                    totals = done = done or _Totals(low + gain)
                else:
                    rest = (*left[:kind], left[kind] - showing, *left[kind + 1 :])
                    totals = after.get(rest) or after.setdefault(rest, _Totals(low + gain))
                totals.add(low + gain, grown, budget)
        states = {left: (each.low, each.weights) for left, each in after.items()}
    assert done is not None
    return Spread(done.low, column(done.weights))


def _visits(kinds: Sequence[tuple[Lot, int]], direction: int) -> list[tuple[int, int, int, int, float]]:
    """In order, each face of each kind with its chance, given that no earlier face shows."""
    visits = []
    for kind, (lot, _) in enumerate(kinds):
        order = np.argsort(direction * lot.faces, kind="stable")
        chances = lot.chances[order] / np.cumsum(lot.chances[order][::-1])[::-1]
        rows = zip(lot.faces[order].tolist(), lot.scores[order].tolist(), chances.tolist(), strict=True)
        visits += [(direction * face, kind, face, score, chance) for face, score, chance in rows]
    return sorted(visits, key=lambda visit: visit[0])
