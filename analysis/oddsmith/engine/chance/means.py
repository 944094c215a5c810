"""What a sweep needs of a roll: each measure's mean, in each cell."""

from dataclasses import dataclass

import numpy as np

from oddsmith.engine.chance.outcomes import (
    CUT_OFF,
    ROUNDING,
    UNRESOLVED,
    VALUE,
    Array,
    Marginals,
    Outcomes,
    unresolved_in,
    visible,
)


def cut_off_in(marginals: Marginals) -> float:
    """The probability that was given up at a limit. Unlike what never ends, it might have gone any way."""
    if (fates := marginals.get(UNRESOLVED)) is None:
        return 0.0
    cut_off = float(fates.mean(fates.columns[VALUE] == CUT_OFF)[0])
    return cut_off if cut_off > ROUNDING else 0.0


@dataclass(frozen=True)
class Means:
    """Per measure, whether it is an event, and its values. `marginals` are kept if they cost nothing more.

    `unresolved` is the probability that has no end, and `cut_off` the part of it that might have had one.
    """

    measures: dict[str, tuple[bool, Array]]
    unresolved: Array | float
    cut_off: Array | float
    marginals: Marginals | None = None

    @classmethod
    def of(cls, odds: Outcomes) -> "Means":
        measures = {
            name: (odds.columns[name].dtype == bool, odds.mean(odds.columns[name]))
            for name in visible(odds.columns)
        }
        if (fates := odds.columns.get(UNRESOLVED)) is None:
            return cls(measures, odds.lost, 0.0)
        return cls(measures, np.minimum(odds.lost + odds.mean(fates > 0), 1), odds.mean(fates == CUT_OFF))

    @classmethod
    def of_marginals(cls, marginals: Marginals) -> "Means":
        measures = {name: cls.of(marginals[name]).measures[VALUE] for name in visible(marginals)}
        return cls(measures, unresolved_in(marginals)[0], cut_off_in(marginals), marginals)
