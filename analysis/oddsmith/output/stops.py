"""The stops of a slider, on a page or in a notebook."""

from collections.abc import Iterable
from typing import Any

import numpy as np


def is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def python_values(values: Iterable[Any]) -> list[Any]:
    return [each.item() if isinstance(each, np.generic) else each for each in values]


def with_stop(values: Iterable[Any], stop: Any) -> list[Any]:
    """A number that is not among the values goes to its place in their order, and a word in front."""
    stops = python_values(values)
    if stop in stops:
        return stops
    if not all(map(is_number, [stop, *stops])):
        return [stop, *stops]
    falling = len(stops) > 1 and stops == sorted(stops, reverse=True)
    return sorted([stop, *stops], reverse=falling)
