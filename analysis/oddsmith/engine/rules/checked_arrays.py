"""Arrays for a vectorised rule, which notice where NumPy would quietly differ from Python.

They refuse three things: a whole number that would wrap around, `True + True`, and a sum or a maximum over
all throws at once. To spare a look at every number, an array carries a bound on their size.
"""

import operator
from typing import Any

import numpy as np

from oddsmith.engine.chance.budget import common
from oddsmith.engine.rolls import running
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say

_LIMIT = 2.0**63
_NUMBERS = (int, np.generic, float, np.ndarray)
_FEW = 32  # Python looks through so many numbers more quickly than NumPy


def _power(base: float, exponent: float) -> float:
    """A bound on a power, which is quick for any exponent."""
    return base ** min(exponent, 64) if base < 2**15 or exponent < 16 else _LIMIT


# How large a result can be from its operands' sizes, and how it is worked out in floats.
_GROWTH: dict[Any, tuple[Any, Any]] = {
    np.add: (operator.add, np.add),
    np.subtract: (operator.add, np.subtract),
    np.multiply: (operator.mul, np.multiply),
    np.square: (lambda size: size * size, np.square),
    np.power: (_power, np.power),
    np.left_shift: (lambda size, shift: size * _power(2, shift), lambda value, shift: value * 2**shift),
}


def _bare(value: Any) -> Any:
    """The value with plain arrays, for NumPy to work on."""
    if (kind := type(value)) is Guarded:
        return value.view(np.ndarray)
    if kind is _Whole:
        return np.int64(value)
    return kind(map(_bare, value)) if kind is list or kind is tuple else value


def guarded(value: Any, size: float | None = None) -> Any:
    """The value with checked arrays. `size` is a bound on its numbers, if one is known."""
    if type(value) in (list, tuple):
        return type(value)(map(guarded, value))
    if not isinstance(value, np.ndarray):
        return _Whole(value) if type(value) is np.int64 else value
    array = np.asarray(value).view(Guarded)
    array.known_size = size
    return array


def _size(value: Any) -> float:
    """A number that is no less than the size of any in the value."""
    if type(value) is Guarded and value.known_size is not None:
        return value.known_size
    if type(value) in (int, _Whole):
        return float(abs(int(value)))
    array = np.asarray(value)
    if array.size <= _FEW:
        return float(max(map(abs, array.ravel().tolist()), default=0))
    return max(-float(array.min()), float(array.max()))


class Guarded(np.ndarray[Any, Any]):
    known_size: float | None = None

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        bare, size = [_bare(operand) for operand in inputs], None
        if target := options.get("out"):
            bare = [
                np.array(operand)
                if operand is not None and np.may_share_memory(operand, target[0])
                else operand
                for operand in bare
            ]
            options["out"] = _bare(target)
            for operand in target:
                if isinstance(operand, Guarded):
                    operand.known_size = None
        result = getattr(ufunc, method)(*bare, **options)
        if method == "__call__" and ufunc in _GROWTH and hasattr(result, "dtype"):
            if result.dtype.kind == "i":
                size = _checked(ufunc, bare if target else inputs, bare, result)
            elif result.dtype == bool and ufunc is np.add and running.get():
                raise OddsmithError(
                    say(
                        "on arrays, True + True is True and not 2. Write 1 * (a) + (b) to count, or | for "
                        "either"
                    )
                )
        if method == "reduce" and ufunc in (np.add, np.maximum, np.minimum):
            _mind_the_axes(inputs[0], result)
        return target[0] if target else guarded(result, size)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        result = function(*_bare(arguments), **{name: _bare(option) for name, option in options.items()})
        if function in (np.sum, np.mean, np.median, np.max, np.min):
            _mind_the_axes(arguments[0], result)
        return guarded(result)

    def __int__(self) -> int:
        """`int(parameter)` in a sweep. The cells are then worked out apart, for each of its values."""
        array = self.view(np.ndarray)
        return int(common(array) if self.ndim == 1 and self.size else array)

    def __setitem__(self, place: Any, value: Any) -> None:
        self.known_size = None
        super().__setitem__(place, value)


def _mind_the_axes(values: Any, result: Any) -> None:
    """Refuse an operation that has made one number of all throws."""
    if np.ndim(values) > 1 and not np.ndim(result) and running.get():
        raise OddsmithError(
            say("this takes all the ways that the dice can fall together, and not one throw. Write a + b")
        )


def _on_one_number(ufunc: np.ufunc) -> Any:
    """The two methods for an operator of `_Whole`."""

    def apply(*operands: Any) -> Any:
        if not all(isinstance(operand, _NUMBERS) for operand in operands):
            return NotImplemented
        return ufunc(
            *[
                np.asarray(operand).view(Guarded) if type(operand) is _Whole else operand
                for operand in operands
            ]
        )

    return apply, lambda second, first: apply(first, second)


class _Whole(np.int64):
    """A parameter that has one value. It is checked as an array is, and serves as an index or in `range`."""

    __add__, __radd__ = _on_one_number(np.add)
    __sub__, __rsub__ = _on_one_number(np.subtract)
    __mul__, __rmul__ = _on_one_number(np.multiply)
    __pow__, __rpow__ = _on_one_number(np.power)
    __lshift__, __rlshift__ = _on_one_number(np.left_shift)

    def __repr__(self) -> str:
        return str(int(self))


def _checked(ufunc: np.ufunc, inputs: Any, bare: list[Any], result: Any) -> float:
    """A bound on the result of an operation on whole numbers. Raises if it has wrapped around."""
    growth, in_floats = _GROWTH[ufunc]
    limit = float(2 ** (8 * result.itemsize - 1) - 1)
    if (size := growth(*map(_size, inputs))) >= limit:
        with np.errstate(over="ignore"):
            size = float(np.abs(in_floats(*[np.asarray(operand, float) for operand in bare])).max(initial=0))
        if size > limit or size >= _LIMIT:
            raise OddsmithError(
                say(
                    "a whole number outgrows the {bits} bits of NumPy's arrays, and would wrap. Write one "
                    "operand as a float, such as 2.0, or leave out vectorized=True",
                    bits=8 * result.itemsize,
                )
            )
    return float(size)
