"""The operations that the table does itself, on columns and on the tuples, lists and dicts that hold them.

Each is known to give just what Python gives, or else it returns NOT_BY_COLUMNS and Python is asked.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oddsmith.engine.calls.freezing import MOST_PARTS, ObjectKind
from oddsmith.engine.calls.keys import SIMPLE
from oddsmith.engine.worlds import arithmetic, list_methods, mappings, objects, primitives
from oddsmith.engine.worlds.arithmetic import (
    NOT_BY_COLUMNS,
    Operation,
    added,
    are_numbers,
    arrays_of,
    bound,
    common_type,
    type_in_table,
)
from oddsmith.engine.worlds.mappings import is_mapping
from oddsmith.engine.worlds.objects import SplitBy, class_of
from oddsmith.engine.worlds.steps import GiveUp
from oddsmith.engine.worlds.table import HeapObject, Items, Ref, Value, WorldColumn, WorldTable

_LIST, _DICT = ObjectKind(list), ObjectKind(dict)
_LONGEST_SLICE = 100  # for each length up to this, a table of its own is quicker than Python


def items_of(table: WorldTable, value: Value) -> tuple[Value, ...] | None:
    """The items of a list, or of a tuple that has no methods of its own to give them. None for all else."""
    if type(value) is Ref:
        box = table.heap[value]
        return box.parts if box.kind.cls is list else None
    if type(value) is not Items:
        return None
    cls: Any = value.cls
    is_plain = cls is tuple or all(getattr(cls, name) is getattr(tuple, name) for name in _SEQUENCE_METHODS)
    return value.parts if is_plain and not hasattr(cls, "__reversed__") else None


_SEQUENCE_METHODS = ("__getitem__", "__len__", "__iter__", "__contains__", "count")


def _like(table: WorldTable, model: Value, parts: Sequence[Value]) -> Value:
    """A new list or tuple of these parts, whichever the model is."""
    if len(parts) > MOST_PARTS:
        raise GiveUp
    return table.new(_LIST, parts) if type(model) is Ref else Items(parts)


# Tuples and lists. Dicts are passed on to `mappings.py`.


def _positions(
    table: WorldTable, parts: Sequence[Value], index: WorldColumn, *more: Value
) -> tuple[Any, Any, list[Any]]:
    """For a list of numbers and an index that varies: their factor, the place in each world, and their
    arrays.
    """
    if index.type is not int or common_type([*parts, *more]) is object:
        raise SplitBy(index)
    factor, (places, *arrays) = arrays_of(table, [index, *parts, *more])
    if places.min() < -len(parts) or places.max() >= len(parts):
        raise SplitBy(index)
    return factor, places.astype(np.intp) % len(parts), arrays


def _get_item(table: WorldTable, items: Value, index: Value) -> Value:
    if (parts := items_of(table, items)) is None:
        return mappings.get_item(table, items, index) if is_mapping(table, items) else NOT_BY_COLUMNS
    if type(index) is int:
        return parts[index] if -len(parts) <= index < len(parts) else NOT_BY_COLUMNS
    if type(index) is slice:
        return _like(table, items, parts[index])
    if type(index) is not WorldColumn or not parts:
        return NOT_BY_COLUMNS
    factor, places, arrays = _positions(table, parts, index)
    return added(table, factor, arithmetic.at_places(arrays, places), max(map(bound, parts)))


def _slice(_: WorldTable, *ends: Value) -> Value:
    """A slice. Its ends decide the length of what it takes, so worlds that differ in them go apart."""
    for end in ends:
        if type(end) is WorldColumn and end.type is not object and end.bound <= _LONGEST_SLICE:
            raise SplitBy(end)
    return slice(*ends) if SIMPLE.issuperset(map(type, ends)) else NOT_BY_COLUMNS


def _set_item(table: WorldTable, items: Value, index: Value, value: Value) -> Value:
    if type(items) is not Ref:
        raise GiveUp  # what is not on the heap is one for all worlds
    box = table.heap[items]
    if box.kind.cls is not list:
        return mappings.set_item(table, items, index, value) if is_mapping(table, items) else NOT_BY_COLUMNS
    if type(index) is int and -len(box.parts) <= index < len(box.parts):
        objects.put(table, items, index % len(box.parts), value)
    elif type(index) is WorldColumn and box.parts:
        factor, places, (*arrays, new) = _positions(table, box.parts, index, value)
        size, kind = max(map(bound, (*box.parts, value))), type_in_table(value)
        columns = {WorldColumn(kind, size): np.where(places == at, new, old) for at, old in enumerate(arrays)}
        table.add(factor, columns)
        table.heap[items] = HeapObject(box.kind, tuple(columns))
    else:
        return NOT_BY_COLUMNS
    return None


def _dict_of(table: WorldTable, *parts: Value) -> Value:
    keys = parts[::2]
    is_plain = SIMPLE.issuperset(map(type, keys)) and len(set(keys)) == len(keys)
    return table.new(_DICT, parts) if is_plain else NOT_BY_COLUMNS


def _append(table: WorldTable, items: Value, item: Value) -> Value:
    if type(items) is not Ref or (box := table.heap[items]).kind.cls is not list:
        raise GiveUp
    if len(box.parts) >= MOST_PARTS:
        raise GiveUp
    table.heap[items] = HeapObject(box.kind, (*box.parts, item))
    return None


def _add(table: WorldTable, left: Value, right: Value) -> Value:
    if (cls := class_of(table, left)) in (list, tuple) and cls is class_of(table, right):
        first, second = items_of(table, left), items_of(table, right)
        return NOT_BY_COLUMNS if first is None or second is None else _like(table, left, first + second)
    return arithmetic.add(table, left, right)


def _add_in_place(table: WorldTable, left: Value, right: Value) -> Value:
    if class_of(table, left) is not list:
        return _add(table, left, right)
    if type(left) is not Ref:
        raise GiveUp
    if (more := items_of(table, right)) is None:
        return NOT_BY_COLUMNS
    for item in more:
        _append(table, left, item)
    return left


def _extend(table: WorldTable, items: Value, more: Value) -> Value:
    return NOT_BY_COLUMNS if _add_in_place(table, items, more) is NOT_BY_COLUMNS else None


def _past_item(table: WorldTable, items: Value, index: Value) -> Value:
    """What a loop still needs of its items once it has taken this one, so that worlds can merge.

    A list must stay as it is while it has another name, by which it may be read or changed.
    """
    parts = items_of(table, items)
    if parts is None or type(index) is not int:
        return items
    if type(items) is Ref:
        variables = [value for frame in table.frames for value in frame.values()]
        if items in table.flat([*variables, *parts]).refs:
            return items
    return Items([*parts[:index], 0, *parts[index + 1 :]])


def _of_items(function: Callable[[WorldTable, Value, tuple[Value, ...]], Value]) -> Operation:
    """The operation for a built-in function that is given one list or tuple.

    `function` also gets its items.
    """

    def operation(table: WorldTable, *values: Value) -> Value:
        parts = items_of(table, values[0]) if len(values) == 1 else None
        return NOT_BY_COLUMNS if parts is None else function(table, values[0], parts)

    return operation


def _folded(
    table: WorldTable, combine: Operation, start: Value, parts: Sequence[Value], *more: Value
) -> Value:
    """Combine the parts one after the other, so that those which no variable has any more are forgotten on
    the way.

    `more` are the values that `combine` needs besides.
    """
    so_far = start
    for place, part in enumerate(parts):
        table.held = [so_far, *parts[place:], *more]
        so_far = combine(table, so_far, part)
    return so_far


def _sum(table: WorldTable, _: Value, parts: Sequence[Value]) -> Value:
    is_safe = are_numbers(parts) and sum(map(bound, parts)) < 2**61
    return _folded(table, arithmetic.add, 0, parts) if is_safe else NOT_BY_COLUMNS


def _extreme(combine: Operation) -> Operation:
    def operation(table: WorldTable, *values: Value) -> Value:
        parts = items_of(table, values[0]) if len(values) == 1 else values
        if not parts or common_type(parts) is object:
            return NOT_BY_COLUMNS
        return _folded(table, combine, parts[0], parts[1:])

    return operation


def _quantifier(combine: Operation, start: bool) -> Operation:
    """The operation for `any` or `all`."""

    def function(table: WorldTable, _: Value, parts: Sequence[Value]) -> Value:
        if not are_numbers(parts):
            return NOT_BY_COLUMNS
        return _folded(
            table, lambda _, so_far, part: combine(table, so_far, truth(table, part)), start, parts
        )

    return _of_items(function)


def _matches(table: WorldTable, items: Value, item: Value, combine: Operation, start: Value) -> Value:
    """Compare each of the items with one, and combine the truth values: for `count` and `in`."""
    parts = items_of(table, items)
    if parts is None or not are_numbers((item, *parts)):
        return NOT_BY_COLUMNS

    def with_one_more(_: WorldTable, so_far: Value, part: Value) -> Value:
        is_equal = arithmetic.equal(table, part, item)
        table.held = [table.held[0], *table.held[2:]]
        return combine(table, so_far, is_equal)

    return _folded(table, with_one_more, start, parts, item)


def _is_in(table: WorldTable, item: Value, items: Value) -> Value:
    if is_mapping(table, items):
        return mappings.contains(table, items, item)
    return _matches(table, items, item, arithmetic.either, False)


def _length(table: WorldTable, value: Value) -> Value:
    parts = items_of(table, mappings.keys(table, value) if is_mapping(table, value) else value)
    return NOT_BY_COLUMNS if parts is None else len(parts)


def _fixed_size(table: WorldTable, value: Value) -> Value:
    return None if items_of(table, value) is not None else _length(table, value)


def _require_equal(_: WorldTable, before: Value, now: Value) -> Value:
    return None if before is now else NOT_BY_COLUMNS


def _counted(table: WorldTable, cls: Value, items: Value) -> Value:
    parts = items_of(table, items)
    return mappings.counted(table, cls, parts) if parts else NOT_BY_COLUMNS


def _sorted_list(table: WorldTable, items: Value, reverse: Value = False) -> Value:
    parts = items_of(table, items)
    if not parts or common_type(parts) is not int or type(reverse) is not bool:
        return NOT_BY_COLUMNS
    table.held = [found := table.new(_LIST, parts)]
    list_methods.sort(table, found, reverse)
    return found


def truth(table: WorldTable, value: Value) -> Value:
    kind = type_in_table(value)
    if kind is not object:
        return value if kind is bool else arithmetic.BINARY[operator.ne](table, value, 0)
    if type(value) in SIMPLE:
        return bool(value)
    parts = items_of(table, value)
    return NOT_BY_COLUMNS if parts is None or hasattr(class_of(table, value), "__bool__") else bool(parts)


def _not(table: WorldTable, value: Value) -> Value:
    if type_in_table(value) is not object:
        return arithmetic.equal(table, value, 0)
    return NOT_BY_COLUMNS if (found := truth(table, value)) is NOT_BY_COLUMNS else not found


def _is(table: WorldTable, left: Value, right: Value) -> Value:
    """`left is right`, where that is sure."""
    if type(left) is Items and type(right) is Items:
        raise GiveUp  # equal tuples are one value here, though they may be two objects
    if {type(left), type(right)} & {Ref, Items}:
        return left is right
    if type(left) is not WorldColumn and type(right) is not WorldColumn:
        is_a_sole_word = type(left) is str and table.atoms.sole_words.get(left) is left is right
        return is_a_sole_word or primitives.is_same(left, right)
    if str in (type(left), type(right)):
        raise SplitBy(left if type(left) is WorldColumn else right)
    types = {type_in_table(left), type_in_table(right)}
    if types == {bool}:
        return arithmetic.equal(table, left, right)
    return False if (left is None or right is None) and types != {object} else NOT_BY_COLUMNS


def _unary(operation: Operation) -> Operation:
    return lambda table, *values: operation(table, *values) if len(values) == 1 else NOT_BY_COLUMNS


def _or_the_first(combine: Operation) -> Operation:
    return lambda table, best, item: (
        item if best is primitives.Nothing.NO_ITEM else combine(table, best, item)
    )


def _if_a_number(table: WorldTable, value: Value) -> Value:
    return value if type_in_table(value) is not object else NOT_BY_COLUMNS


_IN_PLACE = ("sub", "mul", "floordiv", "mod", "and", "or", "xor")
BY_COLUMNS: dict[Any, Operation] = {
    **arithmetic.BINARY,
    **{
        getattr(operator, f"__i{name}__"): arithmetic.BINARY[getattr(operator, f"__{name}__")]
        for name in _IN_PLACE
    },
    operator.add: _add,
    operator.iadd: _add_in_place,
    operator.neg: arithmetic.negated,
    operator.index: arithmetic.whole_number,
    operator.not_: _not,
    primitives.is_same: _is,
    operator.getitem: _get_item,
    operator.setitem: _set_item,
    getattr: objects.get_attribute,
    setattr: objects.set_attribute,
    abs: _unary(arithmetic.absolute),
    int: _unary(arithmetic.whole_number),
    bool: _unary(truth),
    type: objects.type_of,
    isinstance: objects.is_instance,
    slice: _slice,
    len: _unary(_length),
    list: _of_items(lambda table, _, parts: table.new(_LIST, parts)),
    tuple: _of_items(lambda _, __, parts: Items(parts)),
    sum: _of_items(_sum),
    sorted: _unary(_sorted_list),
    min: _extreme(arithmetic.lower),
    max: _extreme(arithmetic.higher),
    any: _quantifier(arithmetic.either, False),
    all: _quantifier(arithmetic.both, True),
    primitives.count: lambda table, items, item: _matches(table, items, item, arithmetic.add, 0),
    primitives.is_in: _is_in,
    primitives.tuple_of: lambda _, *parts: Items(parts),
    primitives.list_of: lambda table, *parts: table.new(_LIST, parts),
    primitives.dict_of: _dict_of,
    primitives.append: _append,
    primitives.sort: list_methods.sort,
    list.pop: list_methods.pop,
    list.remove: list_methods.remove,
    list.extend: _extend,
    primitives.sorted_list: _sorted_list,
    primitives.past_item: _past_item,
    primitives.fixed_size: _fixed_size,
    primitives.require_equal: _require_equal,
    primitives.keys: mappings.keys,
    primitives.values: mappings.values,
    primitives.get: mappings.get,
    primitives.counted: _counted,
    primitives.sequence: _of_items(lambda _, items, __: items),
    primitives.reversible: _of_items(lambda _, items, __: items),
    primitives.new_cell: lambda table, *value: table.new(objects.CELL, value),
    primitives.read_cell: objects.read_cell,
    primitives.write_cell: objects.write_cell,
    primitives.summed: arithmetic.add,
    primitives.sum_so_far: _if_a_number,
    primitives.best_so_far: _if_a_number,
    primitives.lower: _or_the_first(arithmetic.lower),
    primitives.higher: _or_the_first(arithmetic.higher),
}
