"""Lookups for many items at once: arrays that grow, numbers for distinct rows, and a map from pairs."""

from collections import defaultdict
from collections.abc import Callable
from itertools import count, islice
from typing import Any

import numpy as np

from oddsmith.engine.chance.outcomes import Array, distinct_rows

MISSING = -1
MOST_CELLS = 1 << 21  # of a PairIndex that is a plain table
_FEW_ROWS = 1000  # up to so many, a dict numbers rows more quickly than sorting does


def at(array: Array, places: Array) -> Array:
    """Returns `array.flat[places]` for places that are in range. Clipping is quicker than checking."""
    found: Array = array.take(places, mode="clip")
    return found


def indexes_of(truths: Any) -> Array:
    """Returns the indexes at which a flat array is true, with less overhead than `np.flatnonzero`."""
    found: Array = truths.nonzero()[0]
    return found


def has_gaps(found: Array) -> bool:
    """Tells whether any of these numbers is MISSING. For a short array, `argmin` is quicker than `min`."""
    return bool(len(found)) and bool(found[found.argmin()] == MISSING)


class Growing:
    """An array that can be appended to. `array` has what was added so far, in rows of `shape`."""

    def __init__(self, dtype: Any, *shape: int) -> None:
        self._room: Array = np.empty((16, *shape), dtype)
        self.array = self._room[:0]

    def __len__(self) -> int:
        return len(self.array)

    def add(self, more: Any) -> None:
        size, end = len(self.array), len(self.array) + len(more)
        if end > len(self._room):
            self._room = np.empty((end + end // 2, *self._room.shape[1:]), self._room.dtype)
            self._room[:size] = self.array
        self._room[size:end] = more
        self.array = self._room[:end]


def row_keys(rows: Array) -> list[bytes]:
    """Returns each row's bytes, to serve as a key of a dict."""
    if not rows.shape[1]:
        return [b""] * len(rows)
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()  # type: ignore[no-any-return]


class RowNumbers:
    """Numbers distinct rows of whole numbers from 0, as it meets them. `rows[n]` is the row with number n."""

    def __init__(self, width: int) -> None:
        self._numbers: dict[bytes, int] = defaultdict(count().__next__)  # a new key gets the next number
        self._rows = Growing(np.int64, width)

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def rows(self) -> Array:
        return self._rows.array

    def number(self, rows: Array) -> Array:
        """Returns the number of each row. A new row gets the next one."""
        if len(rows) > _FEW_ROWS and rows.shape[1]:  # many are alike, and the dict is slow
            which, some = distinct_rows(list(rows.T))
            return np.asarray(self._number(rows[some]).take(which))
        return self._number(rows)

    def _number(self, rows: Array) -> Array:
        numbers, known, rows = self._numbers, len(self._numbers), rows.astype(np.int64, copy=False)
        keys = row_keys(rows)
        found = np.fromiter(map(numbers.__getitem__, keys), np.intp, len(keys))
        if len(numbers) > known:
            new = b"".join(list(islice(reversed(numbers), len(numbers) - known))[::-1])
            self._rows.add(np.frombuffer(new, np.int64).reshape(len(numbers) - known, rows.shape[1]))
        return found


def runs(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Lays ranges end to end. Returns which range each item is of, and the items.

    >>> runs(np.array([10, 20]), np.array([2, 3]))
    (array([0, 0, 1, 1, 1]), array([10, 11, 20, 21, 22]))
    """
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths).take(owners)


def _enough(has: int, wanted: int) -> int:
    """Returns a size with room for `wanted`: the one that it `has`, or a power of two."""
    return has if wanted <= has else max(16, 1 << (wanted - 1).bit_length())


class PairIndex:
    """A map from pairs of small whole numbers to whole numbers. What was not put in is MISSING.

    It is a plain table while that is small, and sorted keys after. Its methods take the pairs as an array
    `first`, and an array or a single number `second`.
    """

    def __init__(self) -> None:
        self._table: Array | None = np.full((32, 1), MISSING, np.intp)
        self._keys = self._values = np.zeros(0, np.intp)

    def fit(self, height: int, width: int) -> None:
        """Makes room for pairs below these two numbers. Call it before such pairs are used."""
        if (old := self._table) is None or (height <= old.shape[0] and width <= old.shape[1]):
            return
        # An odd width, since rows that are a power of two apart crowd each other out of the cache.
        shape = _enough(old.shape[0], height), _enough(old.shape[1], width) | 1
        if shape[0] * shape[1] <= MOST_CELLS:
            self._table = np.full(shape, MISSING, np.intp)
            self._table[: old.shape[0], : old.shape[1]] = old
        else:
            first, second = np.nonzero(old != MISSING)
            self._table = None
            self._keys = np.append(self._key(first, second), np.iinfo(np.intp).max)
            self._values = np.append(old[first, second], MISSING)

    def _key(self, first: Array, second: Any) -> Array:
        """Returns one number for each pair: its cell in the table, or its sorted key."""
        if self._table is None:
            return np.asarray(first.astype(np.intp) << 32 | second)
        if self._table.shape[1] == 1:
            return first
        key: Array = first * self._table.shape[1]
        key += second
        return key

    def get(self, first: Array, second: Any) -> Array:
        key = self._key(first, second)
        if self._table is not None:
            return at(self._table, key)
        places = self._keys.searchsorted(key)
        return np.where(self._keys.take(places) == key, self._values.take(places), MISSING)

    def lookup(self, first: Array, second: Any, find: Callable[[Array], Array]) -> Array:
        """As `get`, but works out the pairs that are missing.

        `find` is given one index for each distinct missing pair, and returns the values for those.
        """
        found = self.get(first, second)
        if has_gaps(found):
            places = indexes_of(found == MISSING)
            first, second = first[places], second if isinstance(second, int) else second[places]
            gaps = self.gaps(first, second, found[places])
            self.put(first[gaps], second if isinstance(second, int) else second[gaps], find(places[gaps]))
            found[places] = self.get(first, second)
        return found

    def put(self, first: Array, second: Any, values: Array) -> None:
        """Stores values for pairs. A pair that is put twice must have the same value."""
        key = self._key(first, second)
        if self._table is not None:
            self._table.put(key, values)
            return
        key, once = np.unique(key, return_index=True)
        places = self._keys.searchsorted(key)
        new = self._keys.take(places) != key
        self._keys = np.insert(self._keys, places[new], key[new])
        self._values = np.insert(self._values, places[new], values[once[new]])

    def gaps(self, first: Array, second: Any, found: Array) -> Array:
        """Returns the first index of each distinct pair that `get` has `found` to be missing."""
        places = indexes_of(found == MISSING)
        key = self._key(first, second).take(places)
        if self._table is None:
            return np.asarray(places[np.unique(key, return_index=True)[1]])
        self._table.put(key[::-1], places[::-1])  # of equal keys the first is left standing, with no sorting
        places = places[self._table.take(key) == places]
        self._table.put(key, MISSING)
        return np.asarray(places)
