"""The results of many calls, as columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from oddsmith.engine.calls.shapes import Shape
from oddsmith.engine.chance.outcomes import Array


@dataclass(frozen=True)
class Batch:
    """Results of one shape. Each has a row of every table of inputs, its leaves, and a weight."""

    shape: Shape
    owners: Sequence[Array]
    leaves: Sequence[Array]
    weights: Array

    @property
    def measures(self) -> dict[str, Array]:
        """The leaves of an ending, by their names."""
        return dict(zip(self.shape[1], self.leaves, strict=True))

    def only(self, rows: Array) -> "Batch":
        owners, leaves = [each[rows] for each in self.owners], [each[rows] for each in self.leaves]
        return Batch(self.shape, owners, leaves, self.weights[rows])


def one_per_shape(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Those of the same shape, joined."""
    alike = defaultdict(list)
    for batch in batches:
        alike[batch.shape].append(batch)
    for shape, group in alike.items():
        owners = [np.concatenate(parts) for parts in zip(*[each.owners for each in group], strict=True)]
        leaves = [np.concatenate(parts) for parts in zip(*[each.leaves for each in group], strict=True)]
        yield Batch(shape, owners, leaves, np.concatenate([each.weights for each in group]))
