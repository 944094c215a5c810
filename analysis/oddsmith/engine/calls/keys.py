"""Keys by which a result is remembered. They go by what a value holds, and never by how it prints."""

import dataclasses
from collections import deque
from collections.abc import Callable, Hashable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from oddsmith.engine.decks import Deck
from oddsmith.engine.dice.faces import Symbols
from oddsmith.engine.dice.node import Node, Word
from oddsmith.engine.rolls import Roll, node_of

# The types that most values have. None of them can change, or holds anything that can.
SIMPLE = frozenset({int, bool, float, str, type(None)})
_NUMBERS_AND_WORDS = frozenset({int, str})  # no two of different types are equal
_EQUAL_BY_VALUE = (int, str, bytes, Fraction, Deck, type(None))
_EQUAL_BY_SPELLING = (float, complex, Decimal, range)  # 0.0 equals -0.0, and one empty range another
# What a class may derive from to give a number or a word attributes, and how to get the bare value back.
BARE_VALUES: dict[type, Callable[[Any], Any]] = {int: int.__int__, float: float.__float__, str: str.__str__}
_IS_BUILT_IN = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE, which no class statement sets
_ONE_OF_A_KIND = (type, Enum, ModuleType, CodeType)


class Identity:
    """A key that is equal only for the same object. It keeps that alive, so that no other can take its id."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return type(other) is Identity and other.value is self.value


def key_of(value: Any, within: tuple[int, ...] = ()) -> Hashable:
    """A key that is equal for values that a rule cannot tell apart, as they are now.

    `within` has the ids of the objects that hold this one, and guards against circles.
    """
    kind: Any = type(value)
    if kind in (tuple, frozenset) and _NUMBERS_AND_WORDS.issuperset(map(type, value)):
        return kind, tuple(value)
    if kind is Roll:
        return kind, node_of(value).key
    if kind is Deck:
        return kind, value._cards
    if kind is Word:
        return kind, str(value), value.node.key
    if isinstance(value, _ONE_OF_A_KIND):
        return Identity(value)
    if isinstance(value, _EQUAL_BY_VALUE) and not kind.__dictoffset__:
        return kind, value
    if kind in _EQUAL_BY_SPELLING:
        return kind, repr(value)
    if isinstance(value, Node):
        return Node, value.key
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return kind, value.dtype.str, value.shape, value.tobytes()
    if id(value) in within:
        return within.index(id(value))
    if (parts := _parts_of(value)) is None:
        return object()  # there is no telling what it holds, so it equals nothing
    keys = tuple([key_of(part, (*within, id(value))) for part in parts])
    return kind, Identity(value) if has_identity(kind) else None, keys


def has_identity(kind: Any) -> bool:
    """Whether each instance is equal only to itself, so that no copy would do for it."""
    return kind.__eq__ is object.__eq__


def _parts_of(value: Any) -> list[Any] | None:
    """All that an object holds, or None if there is no telling."""
    if isinstance(value, Symbols):
        return list(value.amounts.items())
    if isinstance(value, slice):
        return [value.start, value.stop, value.step]
    if isinstance(value, FunctionType):
        return [*(value.__closure__ or ())]
    if isinstance(value, CellType):
        return [value.cell_contents] if value != CellType() else []
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, BuiltinFunctionType):
        return [value.__name__, value.__self__]
    attributes = list(attributes_of(value).items())
    if base := base_of(type(value)):
        return [BARE_VALUES[base](value), *attributes]
    if isinstance(value, dict):
        return [getattr(value, "default_factory", None), *value.items(), *attributes]
    if isinstance(value, tuple | list | set | frozenset | deque):
        return [getattr(value, "maxlen", None), *value, *attributes]
    return attributes if is_plain_class(type(value)) else None


def is_plain_class(kind: Any) -> bool:
    """Whether its instances are nothing but their attributes, as those of a class statement usually are."""
    if kind.__flags__ & _IS_BUILT_IN:  # some, such as iterators, have no `__new__` of their own to show it
        return kind is object or kind is SimpleNamespace
    return kind.__new__ is object.__new__


def base_of(kind: type) -> type | None:
    """`int`, `float` or `str`, if the class derives from one."""
    return next((base for base in BARE_VALUES if issubclass(kind, base)), None)


@lru_cache(maxsize=256)
def slots_of(kind: type) -> list[str]:
    """The names of the attributes that its instances keep outside their dict."""
    members = (member for base in kind.__mro__ if "__slots__" in vars(base) for member in vars(base).items())
    return [name for name, member in members if type(member) is MemberDescriptorType]


def attributes_of(value: Any) -> dict[str, Any]:
    """An object's attributes, slots included, read past any hooks of its class."""
    found = dict(object.__getattribute__(value, "__dict__")) if type(value).__dictoffset__ else {}
    kind: Any = type(value)
    for name in slots_of(kind):
        try:
            found[name] = object.__getattribute__(value, name)
        except AttributeError:  # not set yet
            continue
    return found


def is_immutable(value: Any) -> bool:
    """Whether nothing that a rule does can change it."""
    if type(value) in (tuple, frozenset) and SIMPLE.issuperset(map(type, value)):
        return True
    if type(value) in SIMPLE or isinstance(value, (*_ONE_OF_A_KIND, Word, np.generic)):
        return True
    if isinstance(value, (*_EQUAL_BY_VALUE, *_EQUAL_BY_SPELLING)):
        return not type(value).__dictoffset__  # a user's subclass may have attributes
    if isinstance(value, Roll):
        return not node_of(value).holds_objects
    if isinstance(value, Symbols | slice):
        return True
    if isinstance(value, tuple | frozenset):
        return all(map(is_immutable, value))
    if isinstance(value, FunctionType):
        return not value.__closure__
    if isinstance(value, BuiltinFunctionType):
        return is_immutable(value.__self__)
    is_frozen = dataclasses.is_dataclass(value) and value.__dataclass_params__.frozen  # type: ignore[union-attr]
    return (
        is_frozen and not has_identity(type(value)) and all(map(is_immutable, attributes_of(value).values()))
    )
