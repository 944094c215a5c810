"""Following a mean until its own tail is negligible.

Where there is no last step, the last 1e-14 or so of the probability is left out. That is nothing to a chance.
But a prize may grow as quickly as its chance shrinks, and then much of its mean lies in that rest. So where
the rarest outcomes that were found are large enough to matter, the work is done again with a smaller rest. If
they matter however far one goes, and the rarer ones add no less than the others, the mean is infinite.

Under a rare condition, too, the rest is no longer nothing: it is to be held against the cases that count.
The same goes for a measure that is None in all but rare cases.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from oddsmith.engine.chance.budget import Budget, SplitGrid
from oddsmith.engine.chance.counting import counting, share_that_counts
from oddsmith.engine.chance.outcomes import (
    EXCLUDED,
    ROUNDING,
    UNRESOLVED,
    Array,
    Outcomes,
    absent,
    column,
    totals_by,
    visible,
)
from oddsmith.errors import OddsmithError, TooLargeError
from oddsmith.text.language import say

_DEEPER_TAILS = (1e-40, 1e-230)
# As shares of the mean size, or of 1: what is left out as a rule, and what may be if there is no other way.
NEGLIGIBLE, _TOLERABLE = 1e-10, 1e-7
_LEEWAY = 100  # for a measure that mostly does not apply, whose mean then still has ten digits
_RARE = 1e4  # times the probability that was left out


def deep_enough(work: Callable[[Budget], Outcomes], budget: Budget) -> tuple[Outcomes, Budget]:
    """Run `work` until its tail is nothing to the cases that count. Return its outcomes and budget."""
    odds, usual = work(budget), budget.tail
    while is_too_rare(odds.lost, share := least_share(odds)):
        if odds.cells > 1:
            raise SplitGrid.singly(odds.cells)
        wanted = [usual * share] if share else _DEEPER_TAILS
        tails = [tail for tail in wanted if _DEEPER_TAILS[-1] <= tail < budget.tail / 2]
        if not tails:
            break
        deeper = replace(budget, tail=tails[0])
        try:
            odds, budget = work(deeper), deeper
        except TooLargeError:
            break
    return odds, budget


def least_share(odds: Outcomes) -> float:
    """Return the least share of the cases that any mean is taken over, as the tail is held against it."""
    counted = odds.without(EXCLUDED)
    may_be_none = (
        [name for name in visible(odds.columns) if absent(name) in odds.columns] if odds.lost else []
    )
    total = odds.weights.sum(axis=0)
    applies = [counted.without(absent(name)).weights.sum(axis=0) / total for name in may_be_none]
    return least_of(share_that_counts(odds), applies)


def least_of(counted: Array | float, applies: Iterable[Array]) -> float:
    """Do as `least_share`, given the share that counts and those in which each measure is not None."""
    return float(min([np.min(counted), *(_LEEWAY * np.min(share) for share in applies)]))


def is_too_rare(lost: float, share: float) -> bool:
    """Tell whether a tail that was `lost` as rounding is more than that, where only a `share` counts."""
    return ROUNDING * share < lost <= ROUNDING


def followed(work: Callable[[Budget], Outcomes], budget: Budget, rule: str) -> Outcomes:
    """Run `work` until its tail is so short that all means are right, or known to be infinite.

    A mean that does neither is refused in the name of the `rule`.
    """
    first, budget = deep_enough(work, budget)
    odds = first
    if not unsettled(odds, NEGLIGIBLE):
        return odds
    if odds.cells > 1:
        raise SplitGrid.singly(odds.cells)
    for tail in (tail for tail in _DEEPER_TAILS if tail < budget.tail):
        try:
            odds = work(replace(budget, tail=tail))
        except TooLargeError:
            break
        if not unsettled(odds, NEGLIGIBLE):
            return odds
    if not (names := unsettled(odds, _TOLERABLE)):
        return odds
    odds = counting(odds)
    for name in names:
        values, chances = odds.columns[name][:, 0].astype(float), odds.probabilities[:, 0]
        signs = [sign for sign in (1, -1) if _diverges(np.maximum(sign * values, 0), chances, odds.lost)]
        if len(signs) != 1:
            raise OddsmithError(
                say(
                    "{rule}: the mean of '{name}' has not settled, however rare the cases that are followed. "
                    "Give it a cap, as in min({name}, 1000)",
                    rule=rule,
                    name=name,
                )
            )
        first = _with_outcome(first, name, signs[0] * math.inf)
    return first


def unsettled(odds: Outcomes, share: float) -> list[str]:
    """Name the measures to whose mean the rest adds more than `share`, if it is like the rarest outcomes."""
    if not odds.lost or not share_that_counts(odds).all():
        return []
    if (odds := counting(odds)).lost > ROUNDING or UNRESOLVED in odds.columns:
        return []
    found = []
    for name in visible(odds.columns):
        sizes = np.abs(odds.columns[name].astype(float))
        mean = np.maximum(odds.mean(sizes), 1)
        if np.isinf(mean).any() or odds.lost * sizes.max() <= share * mean.max():
            continue
        if odds.cells == 1:  # a jackpot that is not rare has no tail
            distinct, _, rarities = _by_size(sizes[:, 0], odds.probabilities[:, 0])
            if odds.lost * distinct[rarities < _RARE * odds.lost].max(initial=0) <= share * mean[0]:
                continue
        if odds.columns[name].dtype != bool:
            found.append(name)
    return found


def _by_size(sizes: Array, chances: Array) -> tuple[Array, Array, Array]:
    """Return the distinct sizes, the largest first; the chance of each; and that of it or a larger one."""
    distinct, totals = totals_by(sizes, chances)
    return distinct[::-1], totals[::-1], totals[::-1].cumsum()


def _diverges(sizes: Array, chances: Array, lost: float) -> bool:
    """Tell whether the last third of the way into the tail adds as much to the mean as the middle third."""
    distinct, totals, rarities = _by_size(sizes, chances)
    depths, parts = np.log(rarities) / math.log(lost), distinct * totals
    middle, last = (parts[(depths > low) & (depths <= low + 0.3)] for low in (0.3, 0.6))
    if not middle.any() or not last.any():
        return False
    has_as_many = len(last) >= 0.7 * len(middle)
    return bool(last.sum() >= 0.999 * middle.sum() or (has_as_many and last.mean() >= 0.999 * middle.mean()))


def _with_outcome(odds: Outcomes, name: str, value: float) -> Outcomes:
    """Add a row that stands for the rest. Its other measures are those of the largest outcome."""
    largest = int((np.abs(odds.columns[name]) * (odds.without(EXCLUDED).weights > 0)).argmax())
    columns = {other: np.vstack([values, values[largest]]) for other, values in odds.columns.items()}
    columns[name] = column(np.append(odds.columns[name], value))
    return Outcomes(columns, column(np.append(odds.weights, odds.lost * odds.weights.sum())), odds.lost)
