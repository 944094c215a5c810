"""Many values of one shape, as columns of numbers: the cases that calls start from, and the states.

The *form* of a value is its shape (see `freezing.py`) and the type of each leaf: `int`, `bool`, `float`, or
`object` for an atom that goes by its code. Its form and its *numbers* are its *parts*. The states `(7, "up")`
and `(3, "down")` have one form, and may have the numbers `(7, 0)` and `(3, 1)`.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress, repeat
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from oddsmith.engine.calls.endings import WIDEST, Parts
from oddsmith.engine.calls.freezing import LONG_TUPLE, Atoms, Shape, frozen, thawed
from oddsmith.engine.chance.outcomes import Array

_FEW_ROWS = 300  # so many are likely to be played plainly, which needs rows and not columns
_ROWS_IN_THE_TIME_OF_ONE = 16  # if all are converted together
_WHOLE = {int, bool}


class Cells(np.ndarray[Any, Any]):
    """A parameter's value in each of many cells, as against an array that is itself the value."""


class Form(NamedTuple):
    shape: Shape
    types: tuple[type, ...]


_A_NUMBER = Form(None, (int,))


@lru_cache(maxsize=256)
def _form_of_flat_tuple(types: tuple[type, ...]) -> Form | None:
    """None unless it holds just whole numbers and truth values, as most states do."""
    return Form((tuple, *[None] * len(types)), types) if types and _WHOLE.issuperset(types) else None


def type_of(atom: Any) -> type:
    """The type that a leaf has in a form. A whole number that is too large for NumPy goes by its code."""
    kind = type(atom)
    return kind if kind is bool or (kind is int and -WIDEST < atom < WIDEST) else object


def parts_of(value: Any, atoms: Atoms) -> Parts:
    """A value's form and its numbers. Both are equal just for values that a rule cannot tell apart."""
    if type(value) is int and -WIDEST < value < WIDEST:
        return _A_NUMBER, (value,)
    if type(value) is tuple and len(value) <= LONG_TUPLE:
        form = _form_of_flat_tuple(tuple(map(type, value)))
        if form and min(value) > -WIDEST and max(value) < WIDEST:
            return form, value
    shape, leaves = frozen(value, atoms)
    types, coded, whole = _types_for(tuple(map(type, leaves)))
    if max(map(abs, compress(leaves, whole)), default=0) >= WIDEST:
        types, coded, _ = _types_for(tuple(map(type_of, leaves)))
    for place in coded:
        leaves[place] = atoms.code(leaves[place])
    return Form(shape, types), tuple(leaves)


@lru_cache(maxsize=256)
def _types_for(classes: tuple[type, ...]) -> tuple[tuple[type, ...], list[int], list[bool]]:
    """For leaves of these classes: their types, the places of the objects, and which are whole numbers."""
    types = tuple([kind if kind in _WHOLE else object for kind in classes])
    coded = [place for place, kind in enumerate(types) if kind is object]
    return types, coded, [kind is int for kind in types]


class Rows:
    """Numbers that are given as columns or as rows, and turned into the other when that is first needed."""

    def __init__(self, columns: Sequence[Array], size: int) -> None:
        self.size, self._asked = size, 0
        vars(self)["columns"] = columns

    @classmethod
    def of(cls, rows: Sequence[tuple[Any, ...]]) -> "Rows":
        """From rows, in which the values of a column are of one type."""
        found = object.__new__(cls)
        found.size, found.rows = len(rows), rows
        return found

    @cached_property
    def columns(self) -> Sequence[Array]:
        return [np.array(values) for values in zip(*self.rows, strict=True)]

    @cached_property
    def rows(self) -> Sequence[tuple[Any, ...]]:
        return list(zip(*[values.tolist() for values in self.columns], strict=True)) or [()] * self.size

    def row(self, place: int) -> tuple[Any, ...]:
        """One row. Once many have been asked for, all are converted."""
        if "rows" in vars(self) or self._asked * _ROWS_IN_THE_TIME_OF_ONE >= self.size:
            return self.rows[place]
        self._asked += 1
        return tuple([values.item(place) for values in self.columns])

    def before_each_of(self, others: "Rows") -> "Rows":
        """Every combination of a row of these and one of the others, which vary the more slowly."""
        size = self.size * others.size
        if size <= _FEW_ROWS:
            return Rows.of([ours + theirs for theirs in others.rows for ours in self.rows])
        columns = [np.tile(values, others.size) for values in self.columns]
        return Rows([*columns, *(values.repeat(self.size) for values in others.columns)], size)


class Cases(NamedTuple):
    """The arguments that differ from one call to the next, with a row of numbers for each call.

    `form` is that of a tuple of the arguments, in the order of `names`. Choices in rows of different `cells`
    are kept apart, even if they are alike.
    """

    names: tuple[str, ...]
    form: Form
    numbers: Rows
    cells: Array | None = None

    @classmethod
    def of_numbers(cls, columns: dict[str, Array], size: int) -> "Cases":
        """Cases whose arguments are plain numbers, from a column for each."""
        types = tuple({"b": bool, "f": float}.get(values.dtype.kind, int) for values in columns.values())
        form = Form((tuple, *[None] * len(columns)), types)
        return cls(tuple(columns), form, Rows(list(columns.values()), size))

    @property
    def size(self) -> int:
        return self.numbers.size

    @property
    def are_numbers(self) -> bool:
        """Whether all arguments are numbers or plain tuples of numbers, so that a call costs little."""
        return _places_in_a_row(self.form) is not None

    @property
    def places(self) -> dict[str, int | slice]:
        """Where each argument stands in a row, if they `are_numbers`."""
        return dict(zip(self.names, _places_in_a_row(self.form) or (), strict=True))

    def arguments(self, place: int, atoms: Atoms) -> dict[str, Any]:
        """The real values for the call of this row, by name."""
        if not self.names:
            return {}
        row = self.numbers.row(place)
        if (places := _places_in_a_row(self.form)) is not None:
            return dict(zip(self.names, map(row.__getitem__, places), strict=True))
        return dict(zip(self.names, value_of(self.form, row, atoms), strict=True))

    def shared_arguments(self, first: int = 0) -> Iterator[dict[str, Any]] | None:
        """The `arguments` of the rows from the `first` on, if they are numbers, which calls can share."""
        if (places := _places_in_a_row(self.form)) is None:
            return None
        # One more place makes it a tuple even for one argument, and the names leave that out again.
        values = map(itemgetter(*places, slice(0)), self.numbers.rows[first:])
        return map(dict, map(zip, repeat(self.names), values))


@lru_cache(maxsize=256)
def _places_in_a_row(form: Form) -> list[int | slice] | None:
    """Where each argument stands among the numbers, if all are numbers or plain tuples of numbers."""
    places, start = list[int | slice](), 0
    for shape in form.shape[1:]:
        if shape is None:
            places.append(start)
            start += 1
        elif type(shape) is tuple and shape[0] is tuple and shape.count(None) == len(shape) - 1:
            places.append(slice(start, start := start + len(shape) - 1))
        else:
            return None
    return None if object in form.types else places


def value_of(form: Form, numbers: Sequence[Any], atoms: Atoms) -> Any:
    """The value that has this form and these numbers: the opposite of `parts_of`."""
    if object in form.types:
        pairs = zip(numbers, form.types, strict=True)
        numbers = [atoms.values[number] if kind is object else number for number, kind in pairs]
    return thawed(form.shape, iter(numbers), [])
