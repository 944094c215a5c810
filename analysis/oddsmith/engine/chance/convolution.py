"""Sums of independent whole numbers: the distribution of a sum is the convolution of theirs.

n equal terms take about 2 log₂ n convolutions, by repeated squaring. Short operands are multiplied out,
which keeps even the farthest tail accurate. Long ones go through the FFT, accurate to about 1e-16 of the
peak. Tails below either floor are dropped, and counted in `lost`.
"""

from dataclasses import dataclass

import numpy as np

from oddsmith.engine.chance.budget import Budget, SplitGrid
from oddsmith.engine.chance.outcomes import VALUE, Array, Outcomes, column, rescaled

FLOOR = 1e-150  # products of smaller numbers leave the normal floats, and are slow
_FFT_FROM = 4 * 10**8
_FFT_FLOOR = 1e-15
# In arithmetic operations: a convolution of any length, and each number in one that goes through the FFT.
_SET_UP, _PER_NUMBER = 40_000, 100


@dataclass(frozen=True)
class Spread:
    """The weights, per cell, of consecutive whole numbers from `low`."""

    low: int
    weights: Array
    lost: float = 0.0

    @classmethod
    def of(cls, values: Array, weights: Array, budget: Budget, lost: float = 0.0) -> "Spread":
        values, weights = values.astype(np.int64), weights.reshape(len(values), -1)
        low = int(values.min())
        span = int(values.max()) - low + 1
        budget.spend("combinations", span * weights.shape[1])
        if weights.shape[1] == 1:
            return cls(low, column(np.bincount(values - low, weights[:, 0])), lost)
        dense = np.zeros((span, weights.shape[1]))
        np.add.at(dense, values - low, weights)
        return cls(low, dense, lost)

    @classmethod
    def from_odds(cls, odds: Outcomes, budget: Budget) -> "Spread":
        if not odds.shared:
            raise SplitGrid.singly(odds.cells)
        return cls.of(odds.columns[VALUE][:, 0], odds.weights, budget, odds.lost)

    def __len__(self) -> int:
        return len(self.weights)

    def outcomes(self) -> Outcomes:
        return Outcomes({VALUE: column(np.arange(len(self)) + self.low)}, self.weights, self.lost)

    def negated(self) -> "Spread":
        return Spread(1 - self.low - len(self), self.weights[::-1], self.lost)

    def plus(self, other: "Spread", budget: Budget) -> "Spread":
        short, long = sorted((self.weights, other.weights), key=len)
        length, cells = len(short) + len(long) - 1, max(short.shape[1], long.shape[1])
        budget.spend("combinations", length * cells)
        floor = FLOOR
        if cells > 1:
            if len(short) * len(long) * cells > 10**7:
                raise SplitGrid.singly(cells)
            weights = np.zeros((length, cells))
            for shift, row in enumerate(short):
                weights[shift : shift + len(long)] += row * long
        elif len(short) * len(long) < _FFT_FROM:
            weights = column(np.convolve(short[:, 0], long[:, 0]))
        else:
            padded = 1 << (length - 1).bit_length()
            spectrum = np.fft.rfft(short[:, 0], padded) * np.fft.rfft(long[:, 0], padded)
            weights = column(np.fft.irfft(spectrum, padded)[:length])
            weights[weights < _FFT_FLOOR * weights.max()] = 0
            floor = _FFT_FLOOR
        return Spread(self.low + other.low, rescaled(weights), self.lost + other.lost)._trimmed(floor)

    def _trimmed(self, floor: float) -> "Spread":
        matters = self.weights > FLOOR * self.weights.sum(axis=0)
        if matters[0, 0] and matters[-1, 0]:
            return self
        kept = np.flatnonzero(matters.any(axis=1))
        if kept[-1] - kept[0] + 1 == len(self):
            return self
        return Spread(self.low + int(kept[0]), self.weights[kept[0] : kept[-1] + 1], self.lost + floor)

    def cost_of(self, count: int) -> float:
        """About the operations that `times` takes."""
        cost = 0.0
        while count > 1:  # the tails that are dropped leave about 15 widths of one, times the root
            length = len(self) * min(count // 2, 15 * count**0.5)
            products = length**2 / 4 if length**2 < _FFT_FROM else 2 * _PER_NUMBER * length
            cost, count = cost + (1 + count % 2) * (_SET_UP + products), count // 2
        return cost

    def times(self, count: int, budget: Budget) -> "Spread":
        """The sum of `count` independent copies."""
        # Refuse at once what would only outgrow the budget after several long convolutions.
        budget.spend("combinations", (len(self) - 1) * min(count, 4 * count**0.5))
        # The powers of weights that sum to less than 1 would vanish.
        scale = np.minimum(self.weights.sum(axis=0), 1)
        total, power = NOTHING, Spread(self.low, self.weights / scale, self.lost)
        while count:
            if count & 1:
                total = total.plus(power, budget)
            count >>= 1
            if count:
                power = power.plus(power, budget)
        return total


NOTHING = Spread(0, np.ones((1, 1)))


def mixture(parts: list[tuple[float, Spread]], budget: Budget) -> Spread:
    """One of several single-cell spreads, each with the chance given."""
    low = min(spread.low for _, spread in parts)
    span = max(spread.low + len(spread) for _, spread in parts) - low
    budget.spend("combinations", span)
    weights = np.zeros((span, 1))
    for chance, spread in parts:
        start = spread.low - low
        weights[start : start + len(spread)] += spread.weights * (chance / spread.weights.sum())
    return Spread(low, weights, max(spread.lost for _, spread in parts))
