"""Rows that calls start from or that a throw picks from, as Python's numbers or as columns."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.engine.chance.outcomes import VALUE, Array, Columns
from oddsmith.engine.dice.node import Node

_MOST_KEPT, _FEW_ROWS = 20_000, 32


class Cells(np.ndarray[Any, Any]):
    """A parameter's value in each of many cells, as against an array that is itself the value."""


class Table:
    """It is made in one form, and gives the other when that is first needed."""

    def __init__(self, columns: Sequence[Array], size: int) -> None:
        self.size = size
        vars(self)["columns"] = columns

    @classmethod
    def of_rows(cls, rows: Sequence[tuple[Any, ...]]) -> "Table":
        """The values in a column are of one type."""
        table = object.__new__(cls)
        table.size, table.rows = len(rows), rows
        return table

    @cached_property
    def columns(self) -> Sequence[Array]:
        return [np.array(values) for values in zip(*self.rows, strict=True)]

    @cached_property
    def rows(self) -> Sequence[tuple[Any, ...]]:
        return list(zip(*[each.tolist() for each in self.columns], strict=True)) or [()] * self.size

    def row(self, pick: int) -> tuple[Any, ...]:
        if self.size <= _FEW_ROWS or "rows" in vars(self):
            return self.rows[pick]
        return tuple([each.item(pick) for each in self.columns])

    @cached_property
    def bounds(self) -> list[int]:
        """Per column of whole numbers, the greatest size of one."""
        return [max(-int(c.min()), int(c.max())) if c.dtype.kind == "i" else 1 for c in self.columns]


class Source(Table):
    """What a throw of `node` can show: with `chances`, or as drawn for some trials."""

    def __init__(self, node: Node, columns: Columns, chances: Array | None = None) -> None:
        flat = [each.ravel() for each in columns.values()]
        super().__init__(
            [c.astype(np.int64, copy=False) if c.dtype.kind in "iu" else c for c in flat], len(flat[0])
        )
        self.node, self.names, self.chances = node, list(columns), chances
        self.is_a_number = self.names == [VALUE] and type(node).face is Node.face
        self.mappings: dict[int, dict[str, Any]] = {}

    def mapping(self, pick: int) -> dict[str, Any]:
        found = dict(zip(self.names, self.row(pick), strict=True))
        if len(self.mappings) < _MOST_KEPT:
            self.mappings[pick] = found
        return found

    @cached_property
    def options(self) -> list[tuple[int, float]]:
        assert self.chances is not None
        return list(enumerate(self.chances.tolist()))
