"""What Python's syntax does, as functions that a step can call. Each takes and gives real values."""

import itertools
import math
from collections import deque
from collections.abc import KeysView, Mapping, Sequence
from enum import Enum, EnumType
from types import CellType, FunctionType
from typing import Any

from oddsmith.engine.calls.freezing import MAPPINGS
from oddsmith.engine.calls.keys import is_immutable
from oddsmith.engine.decks import Deck
from oddsmith.engine.dice.faces import Symbols
from oddsmith.engine.worlds.steps import GiveUp

_MOST_ITEMS = 100_000
SHARED_NUMBERS = range(-5, 257)  # Python has just one object for each
_SEQUENCES = (list, tuple, range, str)
# Changing one of these during a loop over it is an error, or has no effect on the loop.
_SETTLED = (
    *MAPPINGS, set, frozenset, deque, KeysView, Deck, Symbols, EnumType, itertools.product,
    itertools.combinations, itertools.combinations_with_replacement, itertools.permutations,
)  # fmt: skip


class Nothing(Enum):
    UNBOUND = "a variable that has no value yet"
    NO_ITEM = "the highest or lowest of no items so far"


def tuple_of(*items: Any) -> tuple[Any, ...]:
    return items


def list_of(*items: Any) -> list[Any]:
    return list(items)


def dict_of(*keys_and_values: Any) -> dict[Any, Any]:
    return dict(zip(keys_and_values[::2], keys_and_values[1::2], strict=True))


def append(items: list[Any], item: Any) -> None:
    items.append(item)


def sort(items: list[Any], reverse: Any = False) -> None:
    items.sort(reverse=reverse)


def sorted_list(items: Any, reverse: Any) -> list[Any]:
    return sorted(items, reverse=reverse)


def past_item(items: Any, index: int) -> Any:
    """A loop has taken this item, and will not look at it again. Only a table can gain by knowing that."""
    return items


def count(items: Any, item: Any) -> Any:
    return items.count(item)


def is_in(item: Any, items: Any) -> bool:
    return item in items


def is_same(left: Any, right: Any) -> bool:
    """`left is right`. Equal words or large numbers are one value in a table, and may be two in Python."""
    kind = type(left)
    is_doubtful = kind in (str, float) or (kind is int and left not in SHARED_NUMBERS)
    if is_doubtful and kind is type(right) and (left is right or left == right):
        raise GiveUp
    return left is right


def same(value: Any) -> Any:
    return value


def called(method: str | None, names: Sequence[str], owner: Any, *arguments: Any) -> Any:
    """Make a call step in Python. `names` are those of `Invoke`."""
    values: list[Any] = []
    named: dict[str, Any] = {}
    for name, argument in zip(names, arguments, strict=True):
        if name in ("", "*"):
            values += argument if name else [argument]
        else:
            named = dict(**named, **(argument if name == "**" else {name: argument}))
    return (getattr(owner, method) if method else owner)(*values, **named)


def unpacked(items: Any, names: int, starred: int | None) -> tuple[Any, ...]:
    if starred is None:
        found = tuple(itertools.islice(items, names + 1))
        if len(found) != names:
            raise GiveUp  # plain play tells of the error
        return found
    found, after = tuple(items), names - starred - 1
    if len(found) < names - 1:
        raise GiveUp
    return *found[:starred], list(found[starred : len(found) - after]), *found[len(found) - after :]


def _goes_as_one_of(bases: tuple[type, ...], items: Any, *methods: str) -> bool:
    """Whether the items' class has no such methods of its own, but those of one of the bases."""
    cls = type(items)
    return cls in bases or any(
        all(getattr(cls, name, None) is getattr(base, name, None) for name in methods) for base in bases
    )


def sequence(items: Any) -> Any:
    """Something that a loop can go through by index, to meet just what it would meet in `items`."""
    if isinstance(items, _SEQUENCES):
        if _goes_as_one_of(_SEQUENCES, items, "__iter__", "__len__", "__getitem__"):
            return items
    elif (
        isinstance(items, _SETTLED)
        and len(found := tuple(itertools.islice(items, _MOST_ITEMS))) < _MOST_ITEMS
    ):
        return found
    iter(items)  # which raises what Python would
    raise GiveUp  # a generator may look at things that the loop changes


def reversible(items: Any) -> Any:
    reversed(items)
    if not _goes_as_one_of((*_SEQUENCES, *MAPPINGS, deque), items, "__reversed__"):
        raise GiveUp
    return sequence(items)


def fixed_size(items: Any) -> int | None:
    """The size of what may not grow or shrink during a loop over it. None for all else."""
    return len(items) if isinstance(items, dict | set | deque) else None


def require_equal(before: int | None, now: int | None) -> None:
    if before != now:
        give_up()


def give_up() -> None:
    raise GiveUp  # plain play tells of the error


def keys(items: Any) -> tuple[Any, ...]:
    """The keys by which a loop over `items.items()` or `items.values()` can look its values up."""
    is_a_dict = _goes_as_one_of(MAPPINGS, items, "__iter__", "__getitem__", "items", "values")
    if not is_a_dict and not _goes_as_one_of((Mapping,), items, "items", "values"):
        raise GiveUp
    return tuple(items)


def values(items: Any) -> tuple[Any, ...]:
    return tuple(items.values())


def get(items: Any, *key_and_default: Any) -> Any:
    return items.get(*key_and_default)


def counted(counter_class: Any, items: Any) -> Any:
    return counter_class(items)


def inherited(cls: type, instance_class: type, name: str) -> FunctionType:
    """The function that `super().name` stands for in a method of `cls`."""
    if cls not in instance_class.__mro__:  # as in a class method
        raise GiveUp
    bases = instance_class.__mro__[instance_class.__mro__.index(cls) + 1 :]
    found = next((vars(base)[name] for base in bases if name in vars(base)), None)
    if type(found) is not FunctionType:
        raise GiveUp
    return found


def new_cell(*value: Any) -> CellType:
    return CellType(*value)


def read_cell(cell: CellType) -> Any:
    return cell.cell_contents


def write_cell(cell: CellType, value: Any) -> None:
    cell.cell_contents = value


def summed(total: Any, item: Any) -> Any:
    """One more item of `sum`. Python may add floats with more care than `+`, so those that round are kept."""
    if not is_immutable(item):  # in a list, it may yet change before Python adds it
        raise GiveUp
    if type(total) is _Terms:
        return _Terms((*total, item))
    found = total + item
    if isinstance(found, float) and not (math.isfinite(found) and math.fsum((total, item, -found)) == 0):
        return _Terms((total, item))
    return found


class _Terms(tuple[Any, ...]):
    __slots__ = ()


def sum_so_far(total: Any) -> Any:
    return sum(total) if type(total) is _Terms else total


def higher(best: Any, item: Any) -> Any:
    return item if best is Nothing.NO_ITEM else max(best, item)


def lower(best: Any, item: Any) -> Any:
    return item if best is Nothing.NO_ITEM else min(best, item)


def best_so_far(best: Any) -> Any:
    return max(()) if best is Nothing.NO_ITEM else best  # with no item, Python's own error


def exhausted() -> None:
    raise StopIteration
