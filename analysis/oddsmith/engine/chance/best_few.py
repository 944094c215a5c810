"""The sum of those dice or cards that stand in a window of the sorted hand, without listing the hands.

There are two ways, and the cheaper is taken.

By kind, as `draws` explains: the state is how many are drawn, and by how much those in the window exceed the
kind at hand. More of that kind leave this excess as it is. Once the window is full, the rest may be of any
lower kind. This takes cards and middle windows too, and suits a few of many faces.

By threshold, which suits many dice of few faces: let t be the k-th highest of n dice, and j < k the number of
dice above it. The k highest are then those j, which are independent given that they exceed t, and k - j dice
that show t. With a = P(die > t) and e = P(die = t | die ≤ t):

    P(t, j) = C(n, j) aʲ (1 - a)ⁿ⁻ʲ · P(Binomial(n - j, e) ≥ k - j)
"""

import math

import numpy as np

from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.convolution import FLOOR, NOTHING, Spread
from oddsmith.engine.chance.draws import IN_BULK, STEP, Draw, lags_of, padded
from oddsmith.engine.chance.outcomes import Array, column


def highest_of(weights: Array, count: int) -> Array:
    """P(highest = x) = F(x)ⁿ - F(x-1)ⁿ, written so that no two close numbers are subtracted."""
    at_most = np.cumsum(weights, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        chances = (at_most / at_most[-1]) ** count * -np.expm1(count * np.log1p(-weights / at_most))
    return np.asarray(np.nan_to_num(chances))


def window_sum(draw: Draw, scores: Array, start: int, stop: int, budget: Budget) -> Spread:
    """The summed `scores` of the places from `start` to before `stop`, counted from the lowest kind."""
    size, keep = draw.size, stop - start
    if not keep:
        return NOTHING
    if size - start > stop:  # both ways begin at the top, and should soon reach the window
        upside_down = Draw(size, draw.amounts[::-1], draw.cards)
        return window_sum(upside_down, scores[::-1], size - stop, size - start, budget)
    if not draw.cards and keep == size:
        return Spread.of(scores, draw.amounts, budget).times(size, budget)
    if not draw.cards and start == size - 1:
        return Spread.of(scores, highest_of(draw.amounts, size), budget)
    by_kind, by_threshold = window_costs(draw, scores, start, stop, budget)
    budget.spend("operations", min(by_kind, by_threshold))
    if by_threshold < by_kind:
        return _by_threshold(draw.amounts, scores, size, keep, budget)
    if scores[0] > scores[-1]:
        return _by_kind(draw, -scores, size - stop, size - start, budget).negated()
    return _by_kind(draw, scores, size - stop, size - start, budget)


def window_costs(draw: Draw, scores: Array, start: int, stop: int, budget: Budget) -> tuple[float, float]:
    """About the operations by kind and by threshold. A way that is not open costs infinitely many."""
    size, keep, kinds, span = draw.size, stop - start, len(scores), int(np.ptp(scores))
    at_an_end = not draw.cards and (start == 0 or stop == size)
    if at_an_end and keep in (0, 1, size):
        cost = 3 * STEP + 100 * kinds
        return cost, cost
    reach, sums, steps = min(stop, size - start), keep * span + 1, np.diff(scores)
    by_kind = kinds * (STEP + reach * (sums * (reach / IN_BULK + 4) + size))
    if not at_an_end:
        return by_kind, math.inf
    fits = max(reach * max(sums, reach), kinds * size) <= budget.combinations
    is_open = fits and ((steps >= 0).all() or (steps <= 0).all())
    convolutions = (span + 1) ** 2 * (keep - 1) * (keep - 2) / 6
    by_threshold = kinds * (convolutions + keep * (sums + STEP) + 7 * STEP) / 2
    return (by_kind if is_open else math.inf), by_threshold


def _by_kind(draw: Draw, values: Array, start: int, stop: int, budget: Budget) -> Spread:
    """`values` ascend, and places are counted from the highest."""
    size, width, kinds = draw.size, stop - start, len(values)
    heights = (values - values[0]).tolist()
    span = width * heights[-1] + 1
    budget.spend("combinations", max(stop * max(span, stop), kinds * size))
    own, lower = padded(draw.shares(draw.amounts)), draw.shares(np.append(0, draw.amounts.cumsum()[:-1]))
    lags, drawn = lags_of(stop).T, np.arange(stop)[:, None]
    in_window, is_thin = np.maximum(drawn - start, 0), draw.has_thin_tails
    state, sums = (drawn == 0).astype(float), np.zeros(span)
    for kind in reversed(range(kinds)):
        fills = np.convolve(own[kind, 1:-1], lower[kind, : size - stop + 1], "valid")[::-1]
        least, excesses = width * heights[kind], state.shape[1]
        sums[least : least + excesses] += fills @ state
        if kind:
            step, grown = heights[kind] - heights[kind - 1], own[kind].take(lags) @ state
            state = np.zeros((stop, excesses + (width - 1) * step))
            if is_thin:
                grown[grown <= FLOOR] = 0
            state[drawn, in_window * step + np.arange(excesses)] = grown
    return Spread(width * int(values[0]), column(sums), FLOOR if is_thin else 0.0)


def _by_threshold(ways: Array, scores: Array, count: int, keep: int, budget: Budget) -> Spread:
    """The summed scores of the `keep` dice, out of `count`, whose faces stand last in the list."""
    from scipy.special import bdtrc, xlog1py, xlogy

    least = int(scores.min())
    weights = np.zeros(keep * (int(scores.max()) - least) + 1)
    budget.spend("combinations", len(weights))
    above = np.arange(keep)
    log_choose = np.concatenate([[0.0], np.cumsum(np.log((count - above[:-1]) / above[1:]))])
    up_to, lost = np.cumsum(ways), 0.0
    for face in range(len(ways)):
        beyond = (up_to[-1] - up_to[face]) / up_to[-1]
        chances = np.exp(log_choose + xlogy(above, beyond) + xlog1py(count - above, -beyond))
        chances *= bdtrc(keep - above - 1, count - above, ways[face] / up_to[face])
        likely = np.flatnonzero(chances > FLOOR)
        if not len(likely):
            lost = FLOOR
            continue
        # Horner's scheme over j. `sums[i]` is the chance that the kept dice score `low + i`.
        own, low, sums = int(scores[face]), 0, chances[likely[-1:]]
        if likely[-1]:
            gains = np.append(scores[face + 1 :] - own, 0)
            step = np.bincount(gains - gains.min(), np.append(ways[face + 1 :], 0)) / (beyond * up_to[-1])
            for chance in chances[likely[-1] - 1 :: -1]:
                sums, low = np.convolve(sums, step), low + int(gains.min())
                sums[-low] += chance
                sums[sums < FLOOR] = 0
        start = low + keep * (own - least)
        weights[start : start + len(sums)] += sums
    return Spread(keep * least, column(weights), lost)
