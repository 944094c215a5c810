"""What a function returned, taken apart into a shape and its numbers, so that many can share columns.

The shape of `(3, ("up", True))` is `(tuple, int, (tuple, (ATOM, str, "up"), bool))`, and its leaves are
`(3, True)`. That of a rule's measures is `(ENDING, names, *types)`.
"""

import dataclasses
import math
import numbers
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from oddsmith.engine.calls.call import Call, Unfaithful
from oddsmith.engine.calls.references import ATOMS
from oddsmith.engine.chance.outcomes import UNRESOLVED, VALUE, visible
from oddsmith.engine.dice.deferred import StandIn, pinned
from oddsmith.engine.dice.faces import Symbols, symbols_of
from oddsmith.engine.rolls import Roll
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import count, say

Shape: TypeAlias = Any
Parts: TypeAlias = tuple[Shape, tuple[Any, ...]]
ATOM, ENDING, RECORD = "atom", "ending", "record"
MAX_STATE_BYTES = 4096
_DEEPEST = 100
_WIDEST = 2**62
_WHOLE = {int, bool}


def is_ending(shape: Shape) -> bool:
    return type(shape) is tuple and shape[0] is ENDING


def names_in(shape: Shape) -> Sequence[str] | None:
    return shape[1] if is_ending(shape) else None


def ending(call: Call, returned: Any) -> Parts:
    """A function's result as named numbers. Each word that it returns is an event."""
    if type(returned) is not dict:
        if isinstance(returned, Roll):
            row = call.one_throw(returned)
            returned = {name: row[name] for name in visible(row)} or {VALUE: returned}
        elif isinstance(returned, Symbols):  # those that are 0 are measures, too
            returned = returned.amounts
        elif not isinstance(returned, Mapping):
            returned = {VALUE: returned}
    row = {}
    for name, value in returned.items():
        if type(name) is not str or not name or name[0] == "<":
            raise OddsmithError(say("a measure's name must be a word, not {name}", name=repr(name)))
        if type(value) is bool or (type(value) is int and -_WIDEST < value < _WIDEST):
            row[name] = value
        elif isinstance(value, str):
            row[value.lstrip("<") if name == VALUE else f"{name}_{value}"] = True
        else:
            row[name] = _number(name, call.value_of(value) if isinstance(value, Roll) else value)
    if call.fate:
        row[UNRESOLVED] = call.fate
    return (ENDING, tuple(row), *[each.__class__ for each in row.values()]), tuple(row.values())


def _number(name: str, value: Any) -> Any:
    if isinstance(value, StandIn):
        if value.__class__ is not float or value == value:  # type: ignore[comparison-overlap]
            return value
        value = math.nan
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if value is None:
        raise OddsmithError(say("'{name}' is None; does every branch return something?", name=name))
    if isinstance(value, int) and -_WIDEST < value < _WIDEST:
        return value if type(value) is bool else int(value)
    if not isinstance(value, numbers.Real) or math.isnan(value):
        raise OddsmithError(
            say(
                "'{name}' must be a number, a truth value or a word, not {value}",
                name=name,
                value=quoted(value),
            )
        )
    return float(value)


def state(value: Any, has_stand_ins: bool = False) -> Parts:
    if type(value) is tuple and 0 < len(value) < 64:  # the usual state, quickly
        types = tuple(map(type, value))
        if _WHOLE.issuperset(types) and min(value) > -_WIDEST and max(value) < _WIDEST:
            return (tuple, *types), value
    if value is None:
        raise OddsmithError(say("the step returned None; every branch must return a state or Done(...)"))
    leaves: list[Any] = []
    return _shape(value, leaves, has_stand_ins, 0), tuple(leaves)


def _shape(value: Any, leaves: list[Any], has_stand_ins: bool, depth: int) -> Shape:
    kind: Any = tuple if value.__class__ is tuple else type(value)
    is_number = kind is bool or kind is float or (kind is int and -_WIDEST < value < _WIDEST)
    if is_number or isinstance(value, StandIn):
        leaves.append(value)
        return value.__class__
    if depth > _DEEPEST or sys.getsizeof(value) > MAX_STATE_BYTES:
        raise OddsmithError(
            say("the state keeps growing, past the limit of {limit} bytes", limit=count(MAX_STATE_BYTES))
        )
    if kind is tuple or (isinstance(value, tuple) and hasattr(kind, "_make")):
        return kind, *[_shape(each, leaves, has_stand_ins, depth + 1) for each in value]
    if _is_record(value):
        fields = [_shape(each, leaves, has_stand_ins, depth + 1) for each in vars(value).values()]
        return RECORD, kind, tuple(vars(value)), *fields
    if isinstance(value, Roll):
        raise OddsmithError(
            say(
                "the state holds {roll}, which has not been rolled yet. Write .throw() after it",
                roll=repr(value),
            )
        )
    try:
        hash(value)
    except TypeError:
        raise OddsmithError(
            say("a state must be hashable, such as a number or a tuple, not {value}", value=quoted(value))
        ) from None
    return ATOM, kind, _without_stand_ins(value) if has_stand_ins else value


def _is_record(value: Any) -> bool:
    """A frozen dataclass that is nothing but its fields."""
    options = getattr(type(value), "__dataclass_params__", None)
    if options is None or not (options.frozen and options.eq and hasattr(value, "__dict__")):
        return False
    return [each.name for each in dataclasses.fields(value) if each.compare] == list(vars(value))


def _without_stand_ins(value: Any) -> Any:
    value = pinned(value)
    if value.__class__ in (tuple, frozenset):
        return value.__class__(map(_without_stand_ins, value))
    if isinstance(value, Symbols):
        return symbols_of(value)
    if isinstance(value, ATOMS) or type(value).__module__.startswith("oddsmith.engine"):
        return value
    raise Unfaithful  # there is no telling what it holds


def rebuilt(shape: Shape, leaves: Sequence[Any]) -> Any:
    if type(shape) is tuple and shape[0] is tuple and _WHOLE.issuperset(shape[1:]):
        return tuple(leaves)
    return _rebuilt(shape, iter(leaves))


def _rebuilt(shape: Shape, leaves: Iterator[Any]) -> Any:
    if type(shape) is not tuple:
        return next(leaves)
    if shape[0] is ATOM:
        return shape[2]
    if shape[0] is RECORD:
        record = object.__new__(shape[1])
        vars(record).update(zip(shape[2], [_rebuilt(each, leaves) for each in shape[3:]], strict=True))
        return record
    return tuple.__new__(shape[0], [_rebuilt(each, leaves) for each in shape[1:]])
