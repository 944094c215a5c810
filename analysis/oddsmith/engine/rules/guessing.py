"""Taking many steps of a process at once, where its state counts down, as armies and life points do.

One step finds only a few new states, and a call for few costs as much as one for thousands. So the step is
taken from all states below those that wait, and only the results of those that can be reached are kept.
"""

import numpy as np

from oddsmith.engine.calls.batches import Batch
from oddsmith.engine.calls.shapes import Shape
from oddsmith.engine.calls.tables import Table
from oddsmith.engine.chance.chains import nearness
from oddsmith.engine.chance.graph import Graph
from oddsmith.engine.chance.outcomes import Array

_MOST_WAITING, _FEWEST, _MOST = 256, 48, 4096


class Guess:
    """All states of one shape whose numbers lie between `lows` and `highs`."""

    def __init__(self, shape: Shape, kinds: list[type], waiting: Array, lows: Array, highs: Array) -> None:
        self.shape, self._waiting, self._lows, self._highs = shape, waiting, lows, highs
        self._sizes = (highs - lows + 1).tolist()
        columns = np.indices(self._sizes).reshape(len(lows), -1) + lows[:, None]
        self.states = Table([c.astype(kind) for c, kind in zip(columns, kinds, strict=True)], len(columns[0]))

    def _places(self, numbers: Array) -> Array:
        return np.asarray(np.ravel_multi_index(tuple((numbers - self._lows).T), self._sizes))

    def reached(self, batches: list[Batch]) -> Array:
        """The states that those who wait come to, themselves included, the nearest first."""
        sources, targets = [np.zeros(0, int)], [np.zeros(0, int)]
        for batch in (each for each in batches if each.shape == self.shape):
            numbers = np.column_stack(batch.leaves)
            is_inside = ((numbers >= self._lows) & (numbers <= self._highs)).all(axis=1)
            sources.append(batch.owners[0][is_inside])
            targets.append(self._places(numbers[is_inside]))
        edges = np.concatenate(targets), np.concatenate(sources)  # turned round, for a search forwards
        order = nearness(*edges, self.states.size, self._places(self._waiting))
        return np.argsort(order)[: np.isfinite(order).sum()]


def guess_for(graph: Graph) -> Guess | None:
    """None unless few states wait, and they are whole numbers that have fallen since the start.

    No number is guessed above those seen, or below 1, where a rule is least likely to expect it.
    """
    shape, first = graph.shapes[0], graph.leaves[0]
    kinds = [type(each) for each in first]
    if graph.states - graph.explored > _MOST_WAITING or not kinds or float in kinds:
        return None
    if any(each != shape for each in graph.shapes[graph.explored :]):
        return None
    start, waiting = np.array(first, np.int64), np.array(graph.leaves[graph.explored :], np.int64)
    lows, highs = waiting.min(axis=0), waiting.max(axis=0)
    falls = lows < start
    if not falls.any() or (highs > np.maximum(start, 1)).any():
        return None
    lows, highs = np.minimum(lows, start), np.where(falls, highs, np.maximum(highs, start))
    for reach in _MOST >> np.arange(_MOST.bit_length() - 2):
        lowest = np.where(falls, np.maximum(lows - reach, np.minimum(lows, 1)), lows)
        if (size := np.prod(highs - lowest + 1.0)) <= _MOST:
            return Guess(shape, kinds, waiting, lowest, highs) if size >= _FEWEST else None
    return None


def of_those(batches: list[Batch], is_kept: Array) -> list[Batch]:
    """The results of the states that are kept."""
    kept = (batch.only(np.flatnonzero(is_kept[batch.owners[0]])) for batch in batches)
    return [batch for batch in kept if len(batch.weights)]
