"""What the calls of a function returned, and in which order plain calls would have met it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from oddsmith.engine.calls.batches import Batch
from oddsmith.engine.calls.choosing import Choices, Decided
from oddsmith.engine.calls.shapes import Shape
from oddsmith.engine.calls.tables import Table


class Results:
    """Those of plain calls are in `rows`: by the rows of inputs, the shape and the leaves, their weight."""

    def __init__(self, inputs: int = 1) -> None:
        self.choices = Choices(inputs)
        self.rows: defaultdict[tuple[tuple[int, ...], Shape, tuple[Any, ...]], float] = defaultdict(float)
        self.batches: list[Batch] = []
        self.lost = 0.0
        # For each list of measures: how early, in the order of plain calls, it was met.
        self.met: defaultdict[tuple[str, ...], list[Callable[[], list[int]]]] = defaultdict(list)

    def as_batches(self) -> list[Batch]:
        by_shape = defaultdict(list)
        for (owners, shape, leaves), weight in self.rows.items():
            by_shape[shape].append((weight, *owners, *leaves))
            inputs = len(owners)
        found = []
        for shape, rows in by_shape.items():
            weights, *columns = map(np.array, zip(*rows, strict=True))
            found.append(Batch(shape, columns[:inputs], columns[inputs:], weights))
        return self.batches + found

    def measures(self) -> list[str]:
        """In the order in which plain calls meet them, since the first is the headline."""
        lists = list(self.met)
        if len(lists) > 1:
            lists.sort(key=lambda names: min(each() for each in self.met[names]))
        return list(dict.fromkeys(name for names in lists for name in names))


def rank(picks: Iterable[int], upwards: int) -> list[int]:
    """How early plain calls meet these rows: the first few count `upwards`, and the others down."""
    return [pick if place < upwards else -pick for place, pick in enumerate(picks)]


def in_order(table: Table, picks: Any) -> Any:
    """Options are met upwards, where throws are met downwards."""
    return -(picks % table.count) if type(table) is Decided else picks


def first_lane(tables: list[Table], homes: list[Any], picks: list[Any], upwards: int) -> list[int]:
    """The `rank` of the lane of a path that plain calls would have met first."""
    picks = list(map(in_order, tables, picks))
    rows: dict[Any, Any] = {home: slice(None) for home in homes}
    found = []
    for place, (home, each) in enumerate(zip(homes, picks, strict=True)):
        left = np.arange(len(each))[rows[home]]
        found.append(int(each[left].min() if place < upwards else each[left].max()))
        rows[home] = left[each[left] == found[-1]]
    return rank(found, upwards)
