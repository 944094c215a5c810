"""Flaws in the shape of one line of numbers. Each function gives places in the line.

`noise` is how far off each value can credibly be. A flaw must hold even at those extremes.
"""

from itertools import pairwise

import numpy as np

from oddsmith.engine.chance.outcomes import Array

CLIFF = 3
_ROUNDING, _JUST = 1e-11, 1 - 1e-6
# A simulated plateau must be this many times flatter than the step that leads onto it.
_SHARP_EDGE = 4


def runs(flags: Array) -> list[tuple[int, int]]:
    """The first and last place of each run of true flags."""
    padded = [False, *flags.tolist(), False]  # lines are short, and so lists are quicker than arrays
    edges = [place for place, (before, after) in enumerate(pairwise(padded)) if before != after]
    return [(first, end - 1) for first, end in zip(edges[::2], edges[1::2], strict=True)]


def steps_of(values: Array, noise: Array) -> tuple[Array, Array]:
    """Each step, and its doubt. A step to or from infinity is all doubt."""
    finite = np.isfinite(values)
    values = np.where(finite, values, 0.0)
    doubt = np.hypot(noise[1:], noise[:-1]) + _ROUNDING * np.maximum(np.abs(values[1:]), np.abs(values[:-1]))
    return values[1:] - values[:-1], np.where(finite[1:] & finite[:-1], doubt, np.inf)


def dead_zones(values: Array, noise: Array, fewest_moves: int = 1) -> list[tuple[int, int]]:
    """Stretches of two or more steps without movement, in a line that moves elsewhere."""
    steps, doubt = steps_of(values, noise)
    moves = np.abs(steps) > doubt
    if moves.sum() < fewest_moves:
        return []
    zones = []
    for first, last in runs(~moves & np.isfinite(doubt)):
        zone = slice(first, last + 2)
        band = np.ptp(values[zone]) + noise[zone].max()
        edges = [abs(steps[at]) - doubt[at] for at in (first - 1, last + 1) if 0 <= at < len(steps)]
        # An exact curve that merely flattens out below rounding has no sharp edge either.
        if last > first and max(edges) > max(_SHARP_EDGE * band, 1e-7 * np.abs(values[zone]).max()):
            zones.append((first, last + 1))
    return zones


def clear_steps(values: Array, noise: Array) -> Array:
    """Each step, or 0 where it is in doubt."""
    steps, doubt = steps_of(values, noise)
    return np.where(np.abs(steps) > doubt, steps, 0.0)


def reversal(values: Array, noise: Array, trend: int = 0) -> tuple[int, int] | None:
    """The stretch that goes furthest against the `trend`, or else the way that the line mostly goes."""
    clear = clear_steps(values, noise)
    trend = trend or np.sign(np.sign(clear).sum()) or np.sign(clear.sum()) or 1
    if not (clear * trend < 0).any():
        return None
    first, last = max(runs(clear * trend < 0), key=lambda run: abs(clear[run[0] : run[1] + 1].sum()))
    return first, last + 1


def cliff(xs: Array, values: Array, noise: Array, alone_counts: bool) -> int | None:
    """The step that is several times steeper than its neighbours, and than the line's usual step.

    `alone_counts` says whether that may be the only step that moves at all.
    """
    steps, doubt = steps_of(values, noise)
    if len(steps) < 3:
        return None
    least, most = ((np.abs(steps) + sign * doubt) / (xs[1:] - xs[:-1]) for sign in (-1, 1))
    neighbours = np.maximum(np.append(most[1:], 0), np.append(0, most[:-1]))
    if not ((least > 0) & (least >= _JUST * CLIFF * neighbours)).any():
        return None
    for at in np.argsort(-least)[:3].tolist():
        others = np.delete(most, at)[np.delete(least, at) > 0]
        if least[at] <= 0 or (not len(others) and not alone_counts):
            break
        bar = neighbours[at]
        if at in (0, len(steps) - 1):  # the end of a smooth curve is steep too, but it gets there gradually
            beside, next_but_one = least[[1, 2] if at == 0 else [-2, -3]]
            if next_but_one > 0:
                bar *= max(1, bar / next_but_one)
            elif beside > 0:
                continue
        if least[at] >= _JUST * CLIFF * max(bar, np.median(others) if len(others) else 0):
            return int(at)
    return None
