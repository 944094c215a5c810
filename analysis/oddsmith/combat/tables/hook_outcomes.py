"""The outcomes of a hook for some cases, as they come from calling it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddsmith.engine.chance.outcomes import Array


@dataclass(frozen=True)
class HookOutcomes:
    """Outcomes of a hook, one for each row of its arrays. Equal ones are not merged yet.

    `cases` says which case each is of. `changes` has a column for each of `places`, with what is added to the
    code there. `results` has what the hook returned, and `weights` a chance or a number of trials. An outcome
    is `blind` if the call looked at no operand but the first. `read` has the places that any call has read.
    """

    cases: Array
    places: list[int]
    changes: Array
    results: Array
    blind: Array
    weights: Array
    read: set[int]

    def of_cases(self, wanted: Array, cases: int) -> "HookOutcomes":
        """Returns the outcomes of the `wanted` ones among so many cases, numbered anew in that order."""
        numbers = np.full(cases, -1)
        numbers[wanted] = np.arange(len(wanted))
        owners = numbers.take(self.cases)
        rows = (owners >= 0).nonzero()[0]
        arrays = self.changes, self.results, self.blind, self.weights
        changes, results, blind, weights = (array.take(rows, axis=0) for array in arrays)
        return HookOutcomes(owners.take(rows), self.places, changes, results, blind, weights, self.read)


def joined(parts: Sequence[HookOutcomes]) -> HookOutcomes:
    """Returns the outcomes of all parts together. The parts may change different places."""
    if len(parts) == 1:
        return parts[0]
    places = sorted({place for part in parts for place in part.places})
    changes = np.zeros((sum(len(part.cases) for part in parts), len(places)), np.int64)
    start = 0
    for part in parts:
        columns = [places.index(place) for place in part.places]
        changes[start : start + len(part.cases), columns] = part.changes
        start += len(part.cases)
    return HookOutcomes(
        cases=np.concatenate([part.cases for part in parts]),
        places=places,
        changes=changes,
        results=np.concatenate([part.results for part in parts]),
        blind=np.concatenate([part.blind for part in parts]),
        weights=np.concatenate([part.weights for part in parts]),
        read=set().union(*(part.read for part in parts)),
    )
