"""Noticing that a function changed something outside itself, and undoing it."""

import operator
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, starmap
from types import CellType
from typing import Any

import numpy as np

from oddsmith.engine.calls.keys import attributes_of, key_of, slots_of
from oddsmith.engine.calls.references import Mention, References, contents

_MISSING = object()
_SEQUENCES = (list, set, deque)


def _named_parts(store: Any) -> Any:
    """A dict itself, or the attributes of a class or another object."""
    if isinstance(store, type):  # Python keeps caches of its own under special names
        return {name: value for name, value in vars(store).items() if not name.endswith("_")}
    return store if isinstance(store, dict) else attributes_of(store)


def _items(store: Any) -> list[Any]:
    """A shallow copy of a store, as a list.

    That of a dict or an object has all its names, and then their values.
    """
    if isinstance(store, np.ndarray):
        return [store.copy()]
    if isinstance(store, _SEQUENCES):
        return list(store)
    parts = _named_parts(store)
    return [*parts, *parts.values()]


def _same(store: Any, items: list[Any]) -> bool:
    if isinstance(store, np.ndarray):
        return bool(store.tobytes() == items[0].tobytes())
    now = _items(store)
    is_same = _is_like if isinstance(store, type) else operator.is_
    return len(now) == len(items) and all(map(is_same, now, items))


def _is_like(now: Any, before: Any) -> bool:
    """Whether a class's member is unchanged.

    Each time that a class is unpickled, its members are replaced by copies.
    """
    return now is before or hasattr(type(now), "__get__") or key_of(now) == key_of(before)


def _value(holder: Any, name: str) -> Any:
    return contents(holder) if isinstance(holder, CellType) else holder.get(name, _MISSING)


def _own_dict(store: Any) -> Any:
    return vars(store) if isinstance(store, type) else object.__getattribute__(store, "__dict__")


class _Glance:
    """Compares many stores and variables with how they are now, with few calls of Python's.

    It may take a class's own caches for a change, and so can only tell that there is none.
    """

    def __init__(
        self, stores: Sequence[tuple[Any, Mention, list[Any]]], variables: Sequence[tuple[Any, str]]
    ) -> None:
        self._views: list[Collection[Any]] = []
        self._others = []
        for store, _, items in stores:
            kind: Any = type(store)
            if isinstance(store, _SEQUENCES):
                self._views.append(store)
            elif isinstance(store, dict | type) or (kind.__dictoffset__ and not slots_of(kind)):
                parts = store if isinstance(store, dict) else _own_dict(store)
                self._views += [parts.values(), parts.keys()] if parts is store else [parts.values()]
            else:
                self._others.append((store, items))
        self._cells = [holder for holder, _ in variables if isinstance(holder, CellType)]
        self._namespaces = [holder for holder, _ in variables if not isinstance(holder, CellType)]
        self._names = [name for holder, name in variables if not isinstance(holder, CellType)]
        self._sizes, self._filled = list(map(len, self._views)), list(filter(None, self._views))
        self._values = list(self._now())

    def _now(self) -> Iterator[Any]:
        return chain(*self._filled, map(dict.get, self._namespaces, self._names), map(contents, self._cells))

    def sees_no_change(self) -> bool:
        return (
            list(map(len, self._views)) == self._sizes
            and all(map(operator.is_, self._now(), self._values))
            and all(starmap(_same, self._others))
        )


class Snapshot:
    """How all that a function refers to is at one moment.

    The copies are shallow, since every object within is a store too.
    """

    def __init__(self, references: References) -> None:
        self._stores = [(store, mention, _items(store)) for store, mention in references.stores]
        self._variables = [(holder, at, _value(holder, at.name)) for holder, at in references.variables]
        self.has_caches = bool(references.caches)  # whose contents it cannot see
        self._glance: _Glance | None = None

    @property
    def size(self) -> int:
        """How many values it holds."""
        return len(self._variables) + sum(len(items) for _, _, items in self._stores)

    def is_intact(self) -> bool:
        """Whether nothing has changed. This is quick when it is asked again and again."""
        if self._glance and self._glance.sees_no_change():
            return True
        if self.changed():
            return False
        self._glance = _Glance(self._stores, [(holder, at.name) for holder, at, _ in self._variables])
        return True

    def changes(self) -> Iterator[tuple[Any, Mention]]:
        """Each object that is no longer as it was, and where the function first names it."""
        for store, mention, items in self._stores:
            if not _same(store, items):
                yield store, mention
        for holder, mention, value in self._variables:
            if _value(holder, mention.name) is not value:
                yield holder, mention

    def changed(self) -> Mention | None:
        """Where the function names the first thing that has changed, if anything has."""
        return next((mention for _, mention in self.changes()), None)

    def changes_seen_by(self, others: Sequence[References]) -> list[tuple[Any, Mention]]:
        """Those of the changes that functions with these references can see."""
        return [
            (holder, at)
            for holder, at in self.changes()
            if any(at.name in other.names or id(holder) in other.objects for other in others)
        ]

    def has_only_grown(self, store: Any) -> bool:
        """Whether it is a dict that has all its items still, as one that remembers results has."""
        before = next((items for known, _, items in self._stores if known is store), None)
        if before is None or not isinstance(store, dict):
            return False
        kept = len(before) // 2
        now = [*islice(store, kept), *islice(store.values(), kept)]
        return len(now) == len(before) and all(map(operator.is_, now, before))

    def restore(self) -> None:
        """Make everything as it was."""
        for store, _, items in self._stores:
            if not _same(store, items):
                _refill(store, items)
        for holder, mention, value in self._variables:
            if _value(holder, mention.name) is value:
                continue
            if isinstance(holder, CellType):
                holder.cell_contents = value
            elif value is _MISSING:
                del holder[mention.name]
            else:
                holder[mention.name] = value


def _refill(store: Any, items: list[Any]) -> None:
    """Put the copy from `_items` back into the store."""
    if isinstance(store, np.ndarray):
        store[...] = items[0]
        return
    if isinstance(store, _SEQUENCES):
        store.clear()
        (store.update if isinstance(store, set) else store.extend)(items)
        return
    half = len(items) // 2
    before = dict(zip(items[:half], items[half:], strict=True))
    if isinstance(store, dict):
        store.clear()
        for key, value in before.items():
            store[key] = value
        return
    base, now = type if isinstance(store, type) else object, _named_parts(store)
    for name in now.keys() - before.keys():
        base.__delattr__(store, name)
    for name, value in before.items():
        if now.get(name, _MISSING) is not value:
            base.__setattr__(store, name, value)
