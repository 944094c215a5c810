"""The independent factors whose product is a path's lanes, and numbers that vary with them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from oddsmith.engine.chance.outcomes import Array


class Factor:
    """`weights` is None where each row counts 1. `first` is the first table that it picks from."""

    __slots__ = ("first", "size", "weights")

    def __init__(self, first: int, size: int, weights: Array | None) -> None:
        self.first, self.size, self.weights = first, size, weights


Axes = tuple[Factor, ...]


def ordered(factors: Iterable[Factor]) -> Axes:
    """The inputs go last, since they are the longest axis, and NumPy is quickest along the last."""
    return tuple(sorted(set(factors), key=lambda each: -each.first))


def size_of(factors: Iterable[Factor]) -> int:
    return math.prod([each.size for each in factors])


class Values:
    """A number in each lane. `bound` is no less than the size of any, if they are whole."""

    __slots__ = ("__weakref__", "axes", "bound", "column", "data", "kind", "path", "pending", "value")

    def __init__(self, path: Any, kind: type, bound: int) -> None:
        self.path, self.kind, self.bound = path, kind, bound
        self.value: Any = None  # once it is known to be the same in all lanes
        self.axes: Axes = ()
        self.data: Any = None
        self.column: tuple[int, int] | None = None  # if it comes straight from a table
        self.pending: Any = None  # how to work it out, while the path is being retraced


def along(axes: Axes, values: Values) -> Any:
    """Its numbers, with an array axis for each of these factors."""
    if values.axes == axes:
        return values.data
    return values.data.reshape([each.size if each in values.axes else 1 for each in axes])


def spread(axes: Axes, data: Array) -> Array:
    """A number for every combination of the factors, along one axis."""
    if len(axes) == 1:
        return data
    whole = np.empty([each.size for each in axes], data.dtype)
    whole[...] = data
    return whole.ravel()


def flat_weights(axes: Axes, scale: float = 1.0) -> Array:
    weights = np.full(1, scale)
    for each in axes:
        if each.weights is None:
            weights = weights.repeat(each.size)
        else:
            weights = np.outer(weights, each.weights).ravel()
    return weights
