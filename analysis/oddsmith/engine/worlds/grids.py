"""Seeing that some cases are a grid, so that each of its axes can be a factor of the table.

The cells of a sweep are all combinations of a few values for each parameter. As long as a rule has not read
the foe's LP, its worlds then need not be repeated for each of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from oddsmith.engine.chance.outcomes import Array


class GridAxis(NamedTuple):
    """`size` values of the columns that are `along` it. The cases step to its next value every `stride`."""

    size: int
    stride: int
    along: list[int]


def axes_of(columns: Sequence[Array], size: int) -> list[GridAxis]:
    """The axes of cases that are given as columns, none of them constant. Cases that are no grid have one.

    >>> import numpy as np
    >>> axes_of([np.array([1, 1, 1, 2, 2, 2]), np.array([7, 8, 9, 7, 8, 9])], 6)
    [GridAxis(size=3, stride=1, along=[1]), GridAxis(size=2, stride=3, along=[0])]
    """
    axes, stride, left = [], 1, dict(enumerate(columns))
    while axis := _fastest(left, size):
        length, along = axis
        axes.append(GridAxis(length, stride, along))
        left = {place: values[::length] for place, values in left.items() if place not in along}
        size, stride = size // length, stride * length
    return [*axes, GridAxis(size, stride, list(left))]


def _fastest(columns: dict[int, Array], size: int) -> tuple[int, list[int]] | None:
    """The length and the columns of an axis that runs through its values while all other columns stay."""
    along = [place for place, values in columns.items() if values[0] != values[1]]
    if not 0 < len(along) < len(columns):
        return None
    length = min(
        int((values != values[0]).argmax()) for place, values in columns.items() if place not in along
    )
    if length < 2 or size % length:
        return None
    for place, values in columns.items():
        runs = values.reshape(-1, length)
        if (runs != (runs[0] if place in along else runs[:, :1])).any():
            return None
    return length, along
