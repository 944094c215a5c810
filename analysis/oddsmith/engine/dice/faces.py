"""What a face or a card may be: a number, a word, or some symbols. Cards may be anything hashable."""

import operator
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from itertools import chain
from typing import Any

import numpy as np

from oddsmith.engine.chance.budget import MAX_SIDES
from oddsmith.engine.chance.outcomes import Array
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text import language
from oddsmith.text.language import say


class Symbols(Mapping[str, Any]):
    """What a throw of symbol dice gives: a read-only mapping of each symbol to how many there are.

    A symbol that is missing is 0, and one that is 0 is missing. Symbols add up by name.

    Examples
    --------
    >>> shown = Symbols({"hit": 2, "boon": 1}) + {"boon": -1}
    >>> shown, shown["boon"]
    ({'hit': 2}, 0)
    """

    __slots__ = ("amounts",)

    def __init__(self, amounts: Mapping[str, Any]) -> None:
        self.amounts = amounts

    def __getitem__(self, name: str) -> Any:
        return self.amounts.get(name, 0)

    def get(self, name: str, default: Any = 0) -> Any:
        """Return the amount of a symbol, or `default` where that is 0."""
        if type(default) is int and not default:  # an array of amounts has no truth
            return self[name]
        return self[name] or default

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(self[name])

    def __iter__(self) -> Iterator[str]:
        return (name for name, amount in self.amounts.items() if amount)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int | float):
            raise OddsmithError(
                say("symbols are no number. Say which you mean, as in {example}", example=self._example)
            )
        return isinstance(other, Mapping) and all(
            self[name] == other.get(name, 0) for name in [*self.amounts, *other]
        )

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __add__(self, other: Any) -> "Symbols":
        if type(other) is int and not other:  # where `sum` starts
            return self
        if not isinstance(other, Mapping):
            raise OddsmithError(
                say(
                    "symbols add up only with symbols. Say which you mean, as in {example}",
                    example=self._example,
                )
            )
        more = other.amounts if isinstance(other, Symbols) else other
        return Symbols({name: self[name] + more.get(name, 0) for name in {**self.amounts, **more}})

    __radd__ = __add__

    @property
    def _example(self) -> str:
        return f"[{next(iter(self.amounts), 'hit')!r}]"

    def __repr__(self) -> str:
        return repr(dict(self))


_TOLD_BY_EQUALITY = {int, str, Symbols, type(None)}


class DealtCards(tuple[Any, ...]):
    """A hand of cards: a tuple that refuses to be compared with one card, which it could never equal."""

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        is_card = isinstance(other, int | str | Enum | Mapping)
        if isinstance(other, tuple) and other and len(self) == 1 and isinstance(self[0], tuple):
            is_card = not isinstance(other[0], tuple)
        if is_card:
            raise OddsmithError(
                say(
                    "a deal is a tuple of cards, so it never equals the one card {card}. Write "
                    "cards.draw().throw() for one card, or ask whether it is in the hand",
                    card=repr(other),
                )
            )
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def symbols_of(given: Mapping[Any, Any]) -> Symbols:
    """Check a user's mapping of symbols to whole numbers, and return it as `Symbols`."""
    amounts = {}
    for name, amount in (given.amounts if isinstance(given, Symbols) else given).items():
        if not isinstance(name, str) or not name or name[0] == "<":
            raise OddsmithError(say("a symbol's name must be a word, not {name}", name=repr(name)))
        if not isinstance(amount, int | np.integer | np.bool_) or abs(int(amount)) > MAX_SIDES:
            raise OddsmithError(
                say(
                    "'{name}' must be a whole number, up to the limit of {limit}, not {value}",
                    name=name,
                    limit=language.count(MAX_SIDES),
                    value=quoted(amount),
                )
            )
        amounts[name] = int(amount)
    return Symbols(amounts)


def plain_face(given: Any) -> Hashable:
    """Return a face or a card in a form that can be kept, and so is hashable."""
    if type(given) is str or type(given) is int:
        return given
    if isinstance(given, Mapping):
        return symbols_of(given)
    if isinstance(given, tuple):
        parts = [plain_face(part) for part in given]
        is_plain = all(map(operator.is_, parts, given)) and not isinstance(given, DealtCards)
        return given if is_plain else getattr(given, "_make", tuple)(parts)
    try:
        hash(given)
    except TypeError:
        raise OddsmithError(
            say(
                "a card is a number, a word, a tuple or a mapping of symbols, not {value}",
                value=quoted(given),
            )
        ) from None
    return given.item() if isinstance(given, np.generic) else given  # type: ignore[no-any-return]


def _sort_key(face: Any) -> tuple[int, Any]:
    if isinstance(face, int | float):
        return 0, face
    if isinstance(face, str):
        return 1, face
    if isinstance(face, Symbols):
        return 2, sorted(face.items())
    if isinstance(face, tuple):
        return 3, [_sort_key(part) for part in face]
    return 4, face


def ascending(faces: Iterable[Any]) -> list[Any]:
    """Sort faces: numbers first, then words by the alphabet. What has no order goes by its `repr`."""
    found = list(faces)
    try:
        return sorted(found, key=_sort_key)
    except TypeError:
        return sorted(found, key=lambda face: "" if " at 0x" in repr(face) else repr(face))


def traits_of(faces: Sequence[Any]) -> tuple[Hashable, ...]:
    """Return for each face what `==` may overlook in it. Empty if it overlooks nothing, as is usual.

    It overlooks that one is `True` and another 1, the class of a named tuple, and any field that a card's own
    `__eq__` leaves out.
    """
    types = set(map(type, faces))
    if types == {tuple}:
        types = set(map(type, chain.from_iterable(faces)))
    return () if types <= _TOLD_BY_EQUALITY else tuple(map(_traits, faces))


def _traits(face: Any) -> Hashable:
    kind: Any = type(face)
    if kind in _TOLD_BY_EQUALITY or isinstance(face, Enum) or kind.__eq__ is object.__eq__:
        return (kind,)
    if isinstance(face, tuple):
        return kind, *map(_traits, face)
    if isinstance(face, str):
        return str
    names = getattr(face, "__dict__", None) or getattr(face, "__slots__", ())
    values = [getattr(face, name, None) for name in names]
    shown = [value for value in values if isinstance(value, int | float | str | Enum)]
    return kind, *shown, *map(type, values)


def counted(faces: Sequence[Any]) -> tuple[tuple[Any, ...], tuple[int, ...]]:
    """Return the different faces in ascending order, and how often each occurs.

    Faces that are equal and yet differ are refused, since the first would be thrown in place of the others.
    """
    counts, firsts = Counter(faces), dict[Any, tuple[Any, Hashable]]()
    for face, traits in zip(faces, traits_of(faces) if len(counts) < len(faces) else (), strict=False):
        first, its_traits = firsts.setdefault(face, (face, traits))
        if its_traits != traits:
            raise OddsmithError(
                say(
                    "{first} and {second} differ, but are equal for ==, so they cannot be told apart as "
                    "faces or cards. Let == compare all that they have, or write them as tuples such as "
                    "(7, 'hearts')",
                    first=brief(first),
                    second=brief(face),
                )
            )
    order = ascending(counts)
    return tuple(order), tuple([counts[face] for face in order])


def are_numbers(faces: Iterable[Any]) -> bool:
    """Tell whether all faces are plain integers, small enough for any sum of them to fit 64 bits."""
    return all(type(face) is int and abs(face) < 2**40 for face in faces)


def whole_numbers(faces: Any, source: object) -> Array:
    """Return faces as integers to be added up, or refuse in the name of their `source`."""
    values = np.asarray(faces)
    if values.dtype.kind == "f" and not (np.isfinite(values).all() and (values == values.round()).all()):
        raise OddsmithError(
            say("{roll} has faces that are no whole numbers. Look at them with .throw()", roll=brief(source))
        )
    return values.astype(np.int64, copy=False)


def brief(roll: object) -> str:
    """Describe a roll for a heading or a message, without the middle of a long list of faces."""
    text = repr(roll)
    if len(text) <= 120:
        return text
    start, end = text[:60].rpartition(" ")[0], text[-50:].partition(" ")[2]  # whole words only
    return f"{start} ... {end}"
