"""What calling a hook for some cases has found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddsmith.engine.chance.outcomes import Array


@dataclass(frozen=True)
class Found:
    """Outcomes, not yet merged: of which case, how it changes the codes at `places`, and its result.

    It is `blind` if it never looked at the second operand.
    """

    cases: Array
    places: list[int]
    changes: Array
    results: Array
    blind: Array
    weights: Array
    read: set[int]


def joined(parts: Sequence[Found]) -> Found:
    places = sorted({place for part in parts for place in part.places})
    changes, start = np.zeros((sum(len(part.cases) for part in parts), len(places)), np.int64), 0
    for part in parts:
        changes[start : start + len(part.cases), [places.index(place) for place in part.places]] = (
            part.changes
        )
        start += len(part.cases)
    cases, results, blind, weights = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("cases", "results", "blind", "weights")
    )
    return Found(cases, places, changes, results, blind, weights, set().union(*(part.read for part in parts)))
