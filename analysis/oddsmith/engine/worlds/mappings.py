"""Dicts and Counters in a table of worlds, whose keys may differ from one world to the next.

A mapping's parts are its keys and values in turns, and a defaultdict has its factory before those. After
`tally[d(6).throw()] += 1`, the keys are columns. Looking one up then compares it with each of them, and
storing one splits the worlds into those that have it and those that get one more item.

As in `operations.py`, each function gives just what Python gives, or else NOT_BY_COLUMNS.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddsmith.engine.calls.freezing import MAPPINGS, ObjectKind
from oddsmith.engine.calls.keys import SIMPLE
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.worlds.arithmetic import NOT_BY_COLUMNS, added, arrays_of, bound, common_type
from oddsmith.engine.worlds.objects import MISSING, SplitBy, put
from oddsmith.engine.worlds.table import Factor, HeapObject, Items, Ref, Value, WorldColumn, WorldTable

_MOST_KEYS = 64  # that are compared in every world


def is_mapping(table: WorldTable, value: Value) -> bool:
    return type(value) is Ref and table.heap[value].kind.cls in MAPPINGS


def keys_among(parts: Sequence[Value]) -> Sequence[Value]:
    """The keys among a mapping's parts."""
    return parts[len(parts) % 2 :: 2]


def _values_among(parts: Sequence[Value]) -> Sequence[Value]:
    return parts[len(parts) % 2 + 1 :: 2]


def keys(table: WorldTable, mapping: Value) -> Value:
    return Items(keys_among(table.heap[mapping].parts)) if is_mapping(table, mapping) else NOT_BY_COLUMNS


def values(table: WorldTable, mapping: Value) -> Value:
    return Items(_values_among(table.heap[mapping].parts)) if is_mapping(table, mapping) else NOT_BY_COLUMNS


def _place_of(parts: Sequence[Value], key: Value) -> int | None:
    """Where the key's value is among the parts in all worlds, or their number if none has the key.

    None if that may differ between worlds.
    """
    first, own_keys = len(parts) % 2, keys_among(parts)
    if type(key) is WorldColumn and (same := [place for place, own in enumerate(own_keys) if own is key]):
        return first + 2 * same[0] + 1  # the very same column, as in a loop over the mapping
    if not SIMPLE.issuperset(map(type, (key, *own_keys))):
        return None
    return first + 2 * own_keys.index(key) + 1 if key in own_keys else len(parts)


def _is_word(table: WorldTable, key: Value) -> bool:
    if type(key) is not WorldColumn or key.type is not object:
        return type(key) is str
    codes = np.bincount(table.factor_of(key).columns[key]).nonzero()[0]
    return all(type(atom) is str for atom in table.real(key, codes))


def _search(
    table: WorldTable, parts: Sequence[Value], key: Value, numbers: Sequence[Value]
) -> tuple[Factor, Array, list[Any]] | None:
    """Compare the key with the mapping's own in each world. None unless all are whole numbers, or all words.

    Returns the factor, whether it matches (own keys by worlds), and the arrays of the `numbers`.
    """
    every_key = [key, *keys_among(parts)]
    if len(every_key) > _MOST_KEYS or (numbers and common_type(numbers) is object):
        return None
    if common_type(every_key) is not int:
        if not all(_is_word(table, word) for word in every_key):
            return None
        every_key = [word if type(word) is WorldColumn else table.atoms.code(word) for word in every_key]
    factor, arrays = arrays_of(table, [*every_key, *numbers])
    matches = np.empty((len(every_key) - 1, len(factor.weights)), bool)
    for place, own in enumerate(arrays[1 : len(every_key)]):
        matches[place] = own == arrays[0]
    return factor, matches, arrays[len(every_key) :]


def _has_columns(parts: Sequence[Value]) -> bool:
    """Whether a mapping differs between worlds. If not, Python looks up the few distinct keys sooner."""
    return WorldColumn in map(type, parts)


def contains(table: WorldTable, mapping: Ref, key: Value) -> Value:
    """`key in mapping`."""
    parts = table.heap[mapping].parts
    if (place := _place_of(parts, key)) is not None:
        return place < len(parts)
    if not _has_columns(parts) or (found := _search(table, parts, key, [])) is None:
        return NOT_BY_COLUMNS
    factor, matches, _ = found
    return added(table, factor, np.logical_or.reduce(matches))


def get(table: WorldTable, mapping: Value, key: Value, default: Value = None) -> Value:
    """`mapping.get(key, default)`. If the default is MISSING, every world must have the key."""
    parts = table.heap[mapping].parts
    if (place := _place_of(parts, key)) is not None:
        return parts[place] if place < len(parts) else NOT_BY_COLUMNS if default is MISSING else default
    numbers = [*_values_among(parts), *([] if default is MISSING else [default])]
    if not _has_columns(parts) or (found := _search(table, parts, key, numbers)) is None:
        return NOT_BY_COLUMNS
    factor, matches, arrays = found
    if default is MISSING and not matches.any(axis=0).all():
        return NOT_BY_COLUMNS
    chosen = arrays[-1]
    for is_match, value in zip(matches, arrays, strict=False):
        chosen = np.where(is_match, value, chosen)
    return added(table, factor, chosen, max(map(bound, numbers)))


def get_item(table: WorldTable, mapping: Ref, key: Value) -> Value:
    """`mapping[key]`. For a missing key a Counter gives 0, and a `defaultdict(int)` also stores that."""
    kind, parts = table.heap[mapping]
    if kind.cls is defaultdict and parts[0] is int:
        so_far = get(table, mapping, key, 0)
        if so_far is NOT_BY_COLUMNS or set_item(table, mapping, key, so_far) is NOT_BY_COLUMNS:
            return NOT_BY_COLUMNS
        return so_far
    return get(table, mapping, key, 0 if kind.cls is Counter else MISSING)


def set_item(table: WorldTable, mapping: Ref, key: Value, value: Value) -> Value:
    """`mapping[key] = value`."""
    kind, parts = table.heap[mapping]
    if (place := _place_of(parts, key)) is None:
        numbers = [*_values_among(parts), value]
        if (found := _search(table, parts, key, numbers)) is None:
            return NOT_BY_COLUMNS
        factor, matches, (*arrays, new) = found
        has_key = np.logical_or.reduce(matches)
        if has_key.all():
            changed = [np.where(is_match, new, old) for is_match, old in zip(matches, arrays, strict=True)]
            _refill(table, mapping, keys_among(parts), _columns(table, factor, changed, numbers))
            return None
        if has_key.any():
            raise SplitBy(added(table, factor, has_key))
        place = len(parts)
    if place == len(parts):
        table.heap[mapping] = HeapObject(kind, (*parts, key, value))
    else:
        put(table, mapping, place, value)
    return None


def counted(table: WorldTable, cls: Value, items: Sequence[Value]) -> Value:
    """`Counter(items)`, for whole numbers. Its keys are in the order in which they first occur."""
    if cls is not Counter or common_type(items) is not int or not _has_columns(items):
        return NOT_BY_COLUMNS
    factor, arrays = arrays_of(table, items)
    table.meter.charge(len(factor.weights), len(items) ** 2 / 4)
    faces = np.stack(np.broadcast_arrays(*arrays))  # items by worlds
    is_first = np.stack([(faces[:place] != face).all(axis=0) for place, face in enumerate(faces)])
    sizes = is_first.sum(axis=0)
    if sizes.min() < sizes.max():
        raise SplitBy(added(table, factor, sizes, len(items)))
    own_keys = faces.T[is_first.T].reshape(len(sizes), -1).T.copy()
    counts = [(faces == key).sum(axis=0, dtype=np.int16) for key in own_keys]
    key_columns = _columns(table, factor, own_keys, items)
    count_columns = _columns(table, table.factor_of(key_columns[0]), counts, [len(items)])
    _refill(table, counter := table.new(ObjectKind(Counter), ()), key_columns, count_columns)
    return counter


def is_tally(table: WorldTable, value: Value) -> bool:
    """Whether it is a mapping of several whole numbers to whole numbers."""
    parts = table.heap[value].parts if is_mapping(table, value) else ()
    return len(parts) >= 4 and common_type(parts[len(parts) % 2 :]) is int


def starts_as_a_tally(table: WorldTable, value: Value) -> bool:
    """Whether its first items are those of a tally, which may have been sorted before it got the others."""
    parts = table.heap[value].parts if is_mapping(table, value) else ()
    return len(parts) >= 4 and common_type(parts[len(parts) % 2 :][:4]) is int


def sort_by_keys(table: WorldTable, tally: Ref) -> None:
    """Put a tally's items in the order of their keys, so that the order of filling it is forgotten."""
    parts = table.heap[tally].parts
    own_keys, amounts = keys_among(parts), _values_among(parts)
    if not _has_columns(own_keys):
        order = sorted(range(len(own_keys)), key=own_keys.__getitem__)
        _refill(table, tally, [own_keys[at] for at in order], [amounts[at] for at in order])
        return
    factor, arrays = arrays_of(table, [*own_keys, *amounts])
    by_key, by_amount = np.split(np.stack(np.broadcast_arrays(*arrays)), 2)
    if (by_key[:-1] < by_key[1:]).all():
        return
    table.meter.charge(len(factor.weights), 3 * len(arrays))
    places = by_key.argsort(axis=0)
    own_keys = _columns(table, factor, np.take_along_axis(by_key, places, 0), own_keys)
    factor = table.factor_of(own_keys[0])
    _refill(
        table, tally, own_keys, _columns(table, factor, np.take_along_axis(by_amount, places, 0), amounts)
    )


def _columns(table: WorldTable, factor: Factor, arrays: Any, like: Sequence[Value]) -> list[WorldColumn]:
    """Add the arrays to the factor. Their entries are all taken from the values that they are `like`."""
    kind, size = common_type(like), max(map(bound, like))
    columns = {WorldColumn(kind, size): array for array in arrays}
    table.add(factor, columns)
    return list(columns)


def _refill(table: WorldTable, mapping: Ref, own_keys: Sequence[Value], amounts: Sequence[Value]) -> None:
    """Give the mapping these items in place of its own."""
    kind, parts = table.heap[mapping]
    items = [part for item in zip(own_keys, amounts, strict=True) for part in item]
    table.heap[mapping] = HeapObject(kind, (*parts[: len(parts) % 2], *items))
