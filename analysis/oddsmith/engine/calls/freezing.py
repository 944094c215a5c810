"""Values taken apart, so that they can be compared, kept in columns, and made again as often as is needed.

A frozen value is a *shape* and a list of *leaves*. A leaf is an *atom*: a value that is not looked into, such
as a number, a word, or an object from outside the function, which is itself and no copy. The shape says how
the leaves are put together:

    None                      a leaf
    (tuple, shape, ...)       a tuple, or a named tuple by its class
    (ObjectKind, shape, ...)  a list, a dict or another object that can change, where it first occurs
    3                         the fourth of those objects once more, so that two names for one list stay so

`[7, ("up", True)]` has the shape `(Kind(list), None, (tuple, None, None))` and the leaves `7, "up", True`.
"""

import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import is_dataclass
from enum import Enum
from itertools import chain, islice
from types import CellType, FunctionType, MethodType
from typing import Any, NamedTuple, TypeAlias

from oddsmith.engine.calls.keys import (
    BARE_VALUES,
    SIMPLE,
    Identity,
    attributes_of,
    base_of,
    is_immutable,
    is_plain_class,
    key_of,
    slots_of,
)
from oddsmith.engine.decks import Deck
from oddsmith.engine.dice.node import Node, Thrown
from oddsmith.engine.rolls import Roll, node_of, running

Shape: TypeAlias = Any
MOST_PARTS = 1000
LONG_TUPLE = 64  # a longer one is an atom if it can be, since it is a table to look things up in
MAPPINGS = (dict, Counter, OrderedDict, defaultdict, Thrown)
_BARE_VALUE = "<value>"  # the first part of a number or a word that has attributes
# What these hold besides their items. It is their first part.
_EXTRAS: dict[type, str] = {defaultdict: "default_factory", Thrown: "node", deque: "maxlen"}


class Unfreezable(Exception):
    """There is no telling what the value holds, as with a generator or a file."""


class ObjectKind(NamedTuple):
    """The class of an object that can change and, if its parts are attributes, their names."""

    cls: type
    names: tuple[str, ...] = ()


class Atoms:
    """Gives each atom a number, its *code*, so that it can stand in a column.

    `values` has the atoms by their codes. `outside` has the objects that are not copied, by their ids.
    `has_lost_an_order` once a set has been frozen whose copy may not go through its items as it does.
    `sole_words` has the words from outside, and None for a word of which two objects have shared a code.
    """

    def __init__(self) -> None:
        self.sole_words: dict[str, str | None] = {}
        self.values: list[Any] = []
        self.outside: dict[int, Any] = {}
        self.changeable: set[type] = {list}  # the classes that are known to have no atoms
        self.has_lost_an_order = False
        self._codes: dict[Hashable, int] = {}

    def code(self, atom: Any) -> int:
        """The atom's code. It is the same for values that a rule cannot tell apart."""
        kind: Any = type(atom)
        if kind in SIMPLE and kind is not float:
            key: Hashable = kind, atom
        else:
            key = Identity(atom) if id(atom) in self.outside else key_of(atom)
        if (code := self._codes.get(key)) is None:
            code = self._codes[key] = len(self.values)
            self.values.append(atom)
        elif kind is str and atom is not self.values[code]:
            self.sole_words[atom] = None
        return code


class Freezer:
    """Takes values apart, and collects their `leaves`. The `known` objects have the first numbers."""

    def __init__(self, atoms: Atoms, known: Sequence[Any] = ()) -> None:
        self.leaves: list[Any] = []
        self._atoms, self._outside, self._changeable = atoms, atoms.outside, atoms.changeable
        self._objects = {id(found): (number, found) for number, found in enumerate(known)}

    @property
    def objects(self) -> list[Any]:
        """The objects met that can change, in the order of their numbers."""
        return [found for _, found in self._objects.values()]

    def shape(self, value: Any) -> Shape:
        """The value's shape. Its leaves are added to `leaves`."""
        kind = type(value)
        if kind in SIMPLE or id(value) in self._outside:
            self.leaves.append(value)
            return None
        if known := self._objects.get(id(value)):
            return known[0]
        if kind not in self._changeable:
            if self._is_atom(value):
                self.leaves.append(value)
                return None
            if kind is not Roll and is_plain_class(kind):
                self._changeable.add(kind)
        if isinstance(value, tuple):
            if getattr(value, "__dict__", None):
                raise Unfreezable
            return self._shape_of_parts(kind, value)
        self._objects[id(value)] = len(self._objects), value
        return self.contents(value)

    def contents(self, value: Any) -> Shape:
        """The shape of an object that can change, whether or not it has been met before."""
        if type(value) is FunctionType:
            self._outside[id(value.__globals__)] = value.__globals__
        elif type(value) is set and not self._atoms.has_lost_an_order:
            self._atoms.has_lost_an_order = _differs_from_its_copy(value)
        return self._shape_of_parts(*_taken_apart(value))

    def _shape_of_parts(self, head: Any, parts: Sequence[Any]) -> Shape:
        if len(parts) > MOST_PARTS:
            raise Unfreezable
        if SIMPLE.issuperset(map(type, parts)):
            self.leaves += parts
            return (head,) + (None,) * len(parts)
        shapes = [head]
        for part in parts:
            if type(part) in SIMPLE:
                self.leaves.append(part)
                shapes.append(None)
            else:
                shapes.append(self.shape(part))
        return tuple(shapes)

    def _is_atom(self, value: Any) -> bool:
        """Whether the value can be kept as it is, since nothing can change it."""
        if isinstance(value, tuple):
            return len(value) > LONG_TUPLE and is_immutable(value)
        if type(value) is frozenset:
            return is_immutable(value)
        if type(value) is Roll:
            if node_of(value).holds_objects:
                raise Unfreezable
            call = running.get()
            return call is None or value._owner is not call.token  # one of this call remembers its use
        if type(value) is Deck and not all(map(self._is_lasting, value._cards.kinds)):
            raise Unfreezable  # its cards would not be the same objects as their copies
        if type(value) is FunctionType:
            defaults = (*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values())
            return "<locals>" not in value.__qualname__ or is_immutable((value, *defaults))
        if is_dataclass(value) and not isinstance(value, type | Enum):
            return False  # though it be frozen: its numbers are better off in columns
        return isinstance(value, Node) or is_immutable(value)

    def _is_lasting(self, card: Any) -> bool:
        return type(card) in SIMPLE or id(card) in self._outside or is_immutable(card)


def _differs_from_its_copy(items: set[Any]) -> bool:
    """Whether a set of numbers has another order than one that is filled anew, or room for another.

    The order of words is left out, since it is another in each run of Python anyway.
    """
    copy = set(listed := list(items))
    differs = list(copy) != listed or sys.getsizeof(copy) != sys.getsizeof(items)
    return differs and all(map(_is_numeric, listed))


def _is_numeric(value: Any) -> bool:
    return all(map(_is_numeric, value)) if isinstance(value, tuple) else isinstance(value, int | float)


def _taken_apart(value: Any) -> tuple[ObjectKind, Sequence[Any]]:
    """An object's kind, and the parts from which `_fill` or `thawed` can make it again."""
    cls = type(value)
    extras = [getattr(value, _EXTRAS[cls])] if cls in _EXTRAS else []
    if cls in (list, set, deque):
        return ObjectKind(cls), [*extras, *value]
    if cls in MAPPINGS and not getattr(value, "__dict__", None):
        return ObjectKind(cls), [*extras, *chain.from_iterable(value.items())]
    if cls is Roll:
        return ObjectKind(cls), [node_of(value), tuple(value._operands), value._use]
    if cls is CellType:
        return ObjectKind(cls), [value.cell_contents] if value != CellType() else []
    if cls is MethodType:
        return ObjectKind(cls), [value.__func__, value.__self__]
    if cls is FunctionType and not vars(value) and value.__name__ == value.__code__.co_name:
        return ObjectKind(cls), [
            value.__code__, value.__globals__, value.__closure__, value.__defaults__, value.__kwdefaults__
        ]  # fmt: skip
    if not (is_plain_class(cls) or base_of(cls)) or hasattr(cls, "__del__") or cls is object:
        raise Unfreezable
    attributes = attributes_of(value)
    if not is_plain_class(cls) and (base := base_of(cls)):
        attributes = {_BARE_VALUE: BARE_VALUES[base](value), **attributes}
    return ObjectKind(cls, tuple(attributes)), list(attributes.values())


def frozen(value: Any, atoms: Atoms) -> tuple[Shape, list[Any]]:
    """A value's shape and its leaves. Raises `Unfreezable` if it cannot be taken apart."""
    freezer = Freezer(atoms)
    try:
        return freezer.shape(value), freezer.leaves
    except RecursionError:
        raise Unfreezable from None


def thawed(shape: Shape, leaves: Iterator[Any], objects: list[Any]) -> Any:
    """Make a frozen value again. The objects that can change are new ones, and are added to `objects`."""
    if shape is None:
        return next(leaves)
    if type(shape) is int:
        if objects[shape] is None:  # a function that its own closure holds
            raise Unfreezable
        return objects[shape]
    head = shape[0]
    if type(head) is not ObjectKind:
        return tuple.__new__(head, _parts(shape, leaves, objects))
    cls, number = head.cls, len(objects)
    if cls is FunctionType or cls is MethodType:  # these cannot be made first and filled later
        objects.append(None)
        parts = _parts(shape, leaves, objects)
        objects[number] = MethodType(*parts) if cls is MethodType else _function(*parts)
    elif head.names and head.names[0] == _BARE_VALUE:
        objects.append(type(bare := next(leaves)).__new__(cls, bare))
        _fill(objects[number], ObjectKind(cls, head.names[1:]), _parts(shape[1:], leaves, objects))
    else:
        objects.append(cls.__new__(cls))  # type: ignore[call-overload]
        _fill(objects[number], head, _parts(shape, leaves, objects))
    return objects[number]


def _parts(shape: Shape, leaves: Iterator[Any], objects: list[Any]) -> list[Any]:
    size = len(shape) - 1
    if shape.count(None) == size:
        return list(islice(leaves, size))
    return [next(leaves) if part is None else thawed(part, leaves, objects) for part in shape[1:]]


def _function(code: Any, namespace: dict[str, Any], closure: Any, defaults: Any, keywords: Any) -> Any:
    function = FunctionType(code, namespace, None, defaults, closure)
    function.__kwdefaults__ = keywords
    return function


def _fill(empty: Any, kind: ObjectKind, parts: list[Any]) -> None:
    """Give a new object its parts. It is made first, since a part may refer back to it."""
    cls = kind.cls
    if cls is list:
        empty += parts
    elif kind.names:
        attributes = dict(zip(kind.names, parts, strict=True))
        for name in slots_of(cls):
            if name in attributes:
                object.__setattr__(empty, name, attributes.pop(name))
        if attributes:  # past any descriptor, which has had its say already
            object.__getattribute__(empty, "__dict__").update(attributes)
    elif cls in MAPPINGS:
        if cls in _EXTRAS:
            setattr(empty, _EXTRAS[cls], parts.pop(0))
        for key, part in zip(parts[::2], parts[1::2], strict=True):
            empty[key] = part
    elif cls is Roll:
        Roll.__init__(empty, *parts[:2])
        empty._use = parts[2]
    elif cls is set:
        empty.update(parts)
    elif cls is deque:
        deque.__init__(empty, parts[1:], parts[0])
    elif cls is CellType and parts:
        empty.cell_contents = parts[0]
