"""What a sweep needs of a roll: each measure's mean, in each cell."""

from dataclasses import dataclass, field

import numpy as np

from oddsmith.engine.chance.outcomes import (
    CUT_OFF,
    EXCLUDED,
    ROUNDING,
    UNRESOLVED,
    VALUE,
    Array,
    Marginals,
    Outcomes,
    absent,
    magnified_tail,
    share_without,
    unresolved_in,
    visible,
)


def cut_off_in(marginals: Marginals) -> float:
    """Return the probability that was given up at a limit, and so might have gone any way."""
    cut_off = 0.0
    if EXCLUDED in marginals:
        cut_off += float(magnified_tail(marginals[EXCLUDED].lost, share_without(marginals, EXCLUDED)))
    if unresolved_reasons := marginals.get(UNRESOLVED):
        cut_off += float(unresolved_reasons.mean(unresolved_reasons.columns[VALUE] == CUT_OFF)[0])
    return cut_off if cut_off > ROUNDING else 0.0


def _mean_or_nan(cases: Outcomes, values: Array) -> Array:
    """Return the mean in each cell, or NaN in a cell that has no cases."""
    if not len(cases):
        return np.full(1, np.nan)
    if cases.weights[0].all() or (has_cases := cases.weights.any(axis=0)).all():
        return cases.mean(values)
    return np.where(has_cases, Outcomes({}, np.where(has_cases, cases.weights, 1.0)).mean(values), np.nan)


@dataclass(frozen=True)
class Means:
    """A roll's means in each cell. `measures` has, by name, whether each is an event, and its means.

    `unresolved` is the probability that has no end, and `cut_off` the part of it that might have had one.
    Under a condition, `counted` is its chance, and all else is of the cases in which it holds. `applies` has
    the share of those in which a measure is not None. A mean over no cases is NaN. `marginals` are kept if
    they cost nothing more.
    """

    measures: dict[str, tuple[bool, Array]]
    unresolved: Array | float
    cut_off: Array | float
    marginals: Marginals | None = None
    counted: Array | float = 1.0
    applies: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, odds: Outcomes) -> "Means":
        """Take the means from a joint table."""
        columns, cases, measures, applies = odds.columns, odds.without(EXCLUDED), {}, {}

        def share(event: Array) -> Array:
            return np.nan_to_num(_mean_or_nan(cases, event))

        for name in visible(columns):
            values = columns[name]
            measures[name] = values.dtype == bool, _mean_or_nan(cases.without(absent(name)), values)
            if absent(name) in columns:
                applies[name] = share(~columns[absent(name)])
        counted: Array | float = 1.0
        unresolved: Array | float = odds.lost
        cut_off: Array | float = 0.0
        if EXCLUDED in columns:
            counted = odds.mean(~columns[EXCLUDED])
            cut_off = magnified_tail(odds.lost, counted)
            unresolved = np.maximum(odds.lost, cut_off)
        if (reasons := columns.get(UNRESOLVED)) is not None:
            unresolved = np.minimum(unresolved + share(reasons > 0), 1)
            cut_off = cut_off + share(reasons == CUT_OFF)
        return cls(measures, unresolved, cut_off, None, counted, applies)

    @classmethod
    def of_marginals(cls, marginals: Marginals) -> "Means":
        """Take the means of one cell from each measure's own table."""
        measures = {name: cls.of(marginals[name]).measures[VALUE] for name in visible(marginals)}
        may_be_none = [name for name in measures if absent(name) in marginals]
        applies = {name: np.full(1, share_without(marginals, absent(name))) for name in may_be_none}
        counted = share_without(marginals, EXCLUDED)
        return cls(measures, unresolved_in(marginals)[0], cut_off_in(marginals), marginals, counted, applies)
