"""Lane: a stand-in for a Python number, which holds that number in every lane of a path.

It does on arrays only what NumPy does exactly as Python does. For all else it is pinned: the path forks by
its value, and Python does the rest.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from oddsmith.engine.calls.factors import Values
from oddsmith.engine.calls.paths import Path
from oddsmith.engine.dice.deferred import StandIn, pinned
from oddsmith.engine.rolls import Roll

# Up to here, whole numbers neither wrap nor lose digits on their way to a float.
_EXACT = 2**53
_NUMBERS = (int, bool, float)


def _operand(value: Any) -> Any:
    """A lane's `Values`, or else a plain value."""
    if type(value) is not Lane:
        return value
    return value._values if value._values.value is None else value._values.value


def values_of(value: Any) -> Values | None:
    found = _operand(value)
    return found if type(found) is Values else None


def _kind(operand: Any) -> type:
    return operand.kind if type(operand) is Values else type(operand)


def _bound(operand: Any) -> int:
    if type(operand) is Values:
        return operand.bound
    return 1 if type(operand) is float else int(abs(operand))


def _tighten(operand: Any) -> int:
    """A bound is only an estimate. This looks at the numbers themselves."""
    if type(operand) is Values and operand.kind is int:
        operand.bound = operand.path.recall(lambda: int(np.abs(operand.path.current(operand).data).max()))
    return _bound(operand)


def _on_arrays(left: Any, right: Any, growth: Callable[[int, int], int]) -> tuple[Path, int] | None:
    """The path and the result's bound, if NumPy can be trusted with these operands."""
    varying = left if type(left) is Values else right
    if type(varying) is not Values or _kind(left) not in _NUMBERS or _kind(right) not in _NUMBERS:
        return None
    for bound_of in (_bound, _tighten):
        sizes = bound_of(left), bound_of(right)
        if max(sizes) < _EXACT and (bound := growth(*sizes)) < _EXACT:
            return varying.path, bound
    return None


def _by_python(python: Callable[..., Any], left: Any, right: Any) -> Any:
    if isinstance(left, Roll | list) or isinstance(right, Roll | list):
        return NotImplemented  # they know what to do with a number
    return python(pinned(left), pinned(right))


def _arithmetic(python: Any, ufunc: np.ufunc, growth: Any, divides: bool = False, floats: bool = True) -> Any:
    def apply(first: Any, second: Any) -> Any:
        if divides and type(second) in (Lane, *_NUMBERS) and type(first) in (Lane, *_NUMBERS) and second == 0:
            return python(pinned(first), pinned(second))  # which raises
        left, right = _operand(first), _operand(second)
        is_float = python is operator.truediv or float in (_kind(left), _kind(right))
        found = _on_arrays(left, right, min if is_float else growth)
        if found is None:
            return _by_python(python, first, second)
        path, bound = found
        if not is_float:
            return Lane(path.compute(int, bound, partial(ufunc, dtype=int), left, right))
        if floats and path.takes_floats:
            return Lane(path.compute(float, 1, partial(ufunc, dtype=float), left, right))
        return _by_python(python, first, second)

    return apply, lambda second, first: apply(first, second)


def _comparison(python: Any, ufunc: np.ufunc) -> Any:
    def apply(first: Any, second: Any) -> Any:
        left, right = _operand(first), _operand(second)
        if found := _on_arrays(left, right, min):
            return Lane(found[0].compute(bool, 1, ufunc, left, right))
        if type(second) in (str, tuple, type(None)):  # no number equals these, and none is ordered with them
            return python(first.__class__(), second)
        return _by_python(python, first, second)

    return apply


def _bitwise(python: Any, ufunc: np.ufunc) -> Any:
    def apply(first: Any, second: Any) -> Any:
        left, right = _operand(first), _operand(second)
        kinds = {_kind(left), _kind(right)}
        if float in kinds or not (found := _on_arrays(left, right, lambda a, b: 2 * max(a, b) + 1)):
            return _by_python(python, first, second)
        return Lane(found[0].compute(bool if kinds == {bool} else int, found[1], ufunc, left, right))

    return apply, lambda second, first: apply(first, second)


def _pinning(python: Any) -> Any:
    return lambda *operands: python(*map(pinned, operands))


def _both_ways(python: Any) -> Any:
    return lambda a, b: _by_python(python, a, b), lambda b, a: _by_python(python, a, b)


def _rounding(python: Any, ufunc: np.ufunc) -> Any:
    def apply(lane: "Lane", *digits: Any) -> Any:
        if (values := values_of(lane)) is None or digits:
            return python(pinned(lane), *map(pinned, digits))
        if values.kind is not float:
            return +lane
        size = values.path.recall(lambda: float(np.abs(values.path.current(values).data).max()))
        if not size < _EXACT - 1:
            return python(pinned(lane))
        return Lane(values.path.compute(int, int(size) + 1, lambda x: ufunc(x).astype(np.int64), values))

    return apply


def _signed(python: Any, ufunc: np.ufunc) -> Any:
    def apply(lane: "Lane") -> Any:
        if (values := values_of(lane)) is None or values.bound >= _EXACT:
            return python(pinned(lane))
        kind = float if values.kind is float else int
        return Lane(values.path.compute(kind, values.bound, partial(ufunc, dtype=kind), values))

    return apply


class Lane(StandIn):
    __slots__ = ("_values",)

    def __init__(self, values: Values) -> None:
        self._values = values

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # so that `isinstance` sees the number
        return self._values.kind

    def __pinned__(self) -> Any:
        if (values := self._values).value is None:
            values.value = values.path.recall(values.path.one_value, values)
        return values.value

    def __bool__(self) -> bool:
        if (values := self._values).value is not None:
            return bool(values.value)
        answer: bool = values.path.recall(values.path.truth, values)
        if values.kind is bool or (values.kind is int and not answer):
            values.value = values.kind(answer)
        return answer

    def __getattr__(self, name: str) -> Any:
        getattr(self._values.kind, name)  # a name that the number lacks is no reason to fork
        return getattr(pinned(self), name)

    def __int__(self) -> int:
        return int(pinned(math.trunc(self)))

    def __pow__(self, exponent: Any, modulus: Any = None) -> Any:
        if modulus is None and type(exponent) is int and 1 < exponent <= 4 and self._values.kind is int:
            return reduce(operator.mul, [self] * exponent)
        return pow(pinned(self), pinned(exponent), pinned(modulus))

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> Any:
        return other // self, other % self

    __add__, __radd__ = _arithmetic(operator.add, np.add, operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub, np.subtract, operator.add)
    __mul__, __rmul__ = _arithmetic(operator.mul, np.multiply, operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv, np.true_divide, min, divides=True)
    __floordiv__, __rfloordiv__ = _arithmetic(
        operator.floordiv, np.floor_divide, lambda a, _: a, divides=True, floats=False
    )
    __mod__, __rmod__ = _arithmetic(operator.mod, np.remainder, lambda _, b: b, divides=True, floats=False)
    __and__, __rand__ = _bitwise(operator.and_, np.bitwise_and)
    __or__, __ror__ = _bitwise(operator.or_, np.bitwise_or)
    __xor__, __rxor__ = _bitwise(operator.xor, np.bitwise_xor)
    __lshift__, __rlshift__ = _both_ways(operator.lshift)
    __rshift__, __rrshift__ = _both_ways(operator.rshift)
    __rpow__ = _both_ways(operator.pow)[1]
    __lt__, __le__ = _comparison(operator.lt, np.less), _comparison(operator.le, np.less_equal)
    __gt__, __ge__ = _comparison(operator.gt, np.greater), _comparison(operator.ge, np.greater_equal)
    __eq__, __ne__ = _comparison(operator.eq, np.equal), _comparison(operator.ne, np.not_equal)
    __neg__, __pos__ = _signed(operator.neg, np.negative), _signed(operator.pos, np.positive)
    __abs__ = _signed(abs, np.absolute)
    __floor__, __ceil__ = _rounding(math.floor, np.floor), _rounding(math.ceil, np.ceil)
    __trunc__, __round__ = _rounding(math.trunc, np.trunc), _rounding(round, np.rint)
    __hash__, __index__, __float__ = _pinning(hash), _pinning(operator.index), _pinning(float)
    __repr__, __str__, __format__ = _pinning(repr), _pinning(str), _pinning(format)
    __invert__ = _pinning(operator.invert)


class LaneHand(tuple[Any, ...]):
    """A hand of stand-ins. A plain tuple would fork at every face that it counts or looks for."""

    __slots__ = ()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return tuple

    def count(self, face: Any) -> Any:
        if type(face) in (Lane, *_NUMBERS):
            return sum([each == face for each in self])
        return super().count(face)

    def __contains__(self, face: Any) -> bool:
        return bool(self.count(face))


# Built-in functions that would fork for nothing. These give the same on whole numbers, without forking.


def _are_whole(items: Any) -> bool:
    operands = [_operand(each) for each in items]
    return any(type(each) is Values for each in operands) and all(
        _kind(each) is int and _bound(each) < _EXACT for each in operands
    )


def _pairwise(python: Any, ufunc: np.ufunc, first: Any, second: Any) -> Any:
    left, right = _operand(first), _operand(second)
    found = _on_arrays(left, right, max)
    return Lane(found[0].compute(int, found[1], ufunc, left, right)) if found else python(left, right)


def _extreme(python: Any, ufunc: np.ufunc) -> Any:
    def choose(*items: Any, **options: Any) -> Any:
        if options or not items:
            return python(*items, **options)
        if len(items) > 1 or type(items[0]) in (list, tuple):
            items = items if len(items) > 1 else items[0]
            return reduce(partial(_pairwise, python, ufunc), items) if _are_whole(items) else python(items)
        # One at a time, so that throws which are done with can be forgotten.
        rest = iter(items[0])
        try:
            best = next(rest)
        except StopIteration:
            return python(())
        for item in rest:
            best = _pairwise(python, ufunc, best, item) if _are_whole((best, item)) else python(best, item)
            del item
        return best

    return choose


def _sorted(given: Any, /, **options: Any) -> list[Any]:
    items = list(given)
    if set(options) - {"reverse"} or len(items) > 12 or not _are_whole(items):
        return sorted(items, **options)
    for last in range(1, len(items)):
        for place in range(last, 0, -1):
            pair = items[place - 1 : place + 1]
            items[place - 1] = _pairwise(min, np.minimum, *pair)
            items[place] = _pairwise(max, np.maximum, *pair)
    return items[::-1] if options.get("reverse") else items


def _any_or_all(python: Any, combine: Any) -> Any:
    def decide(items: Any, /) -> Any:
        if items.__class__ in (list, tuple) and all(type(each) in (Lane, *_NUMBERS) for each in items):
            return reduce(combine, [each != 0 for each in items], python(()))
        return python(items)

    return decide


WITHOUT_FORKS = {
    "max": _extreme(max, np.maximum),
    "min": _extreme(min, np.minimum),
    "sorted": _sorted,
    "any": _any_or_all(any, operator.or_),
    "all": _any_or_all(all, operator.and_),
}
