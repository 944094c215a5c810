"""Noticing that a function changed something outside itself, and undoing it."""

import operator
from types import CellType
from typing import Any

import numpy as np

from oddsmith.engine.calls.bytecode import Mention
from oddsmith.engine.calls.references import References, contents


def _items(store: Any) -> list[Any]:
    if isinstance(store, np.ndarray):
        return [store.copy()]
    return [*store, *store.values()] if isinstance(store, dict) else list(store)


def _same(store: Any, items: list[Any]) -> bool:
    if isinstance(store, np.ndarray):
        return bool(store.tobytes() == items[0].tobytes())
    now = _items(store)
    return len(now) == len(items) and all(map(operator.is_, now, items))


def _value(holder: Any, name: str) -> Any:
    if isinstance(holder, CellType):
        return contents(holder)
    return (holder if isinstance(holder, dict) else vars(holder)).get(name)


class Snapshot:
    def __init__(self, references: References) -> None:
        self._stores = [(store, mention, _items(store)) for store, mention in references.stores]
        self._variables = [(holder, at, _value(holder, at.name)) for holder, at in references.variables]

    def changed(self) -> Mention | None:
        """Where the function first names something that is no longer as it was."""
        for store, mention, items in self._stores:
            if not _same(store, items):
                return mention
        for holder, mention, value in self._variables:
            if _value(holder, mention.name) is not value:
                return mention
        return None

    def restore(self) -> None:
        for store, _, items in self._stores:
            if not _same(store, items):
                _refill(store, items)
        for holder, mention, value in self._variables:
            if _value(holder, mention.name) is value:
                continue
            if isinstance(holder, dict):
                holder[mention.name] = value
            else:
                setattr(holder, "cell_contents" if isinstance(holder, CellType) else mention.name, value)


def _refill(store: Any, items: list[Any]) -> None:
    if isinstance(store, np.ndarray):
        store[...] = items[0]
        return
    store.clear()
    if isinstance(store, dict):
        for key, value in zip(items, items[len(items) // 2 :], strict=False):
            store[key] = value
    else:
        (store.update if isinstance(store, set) else store.extend)(items)
