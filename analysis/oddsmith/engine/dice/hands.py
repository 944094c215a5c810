"""Hands: several dice, or some cards, whose faces count one by one.

A *place* is a position in the sorted hand, and a *kind* is a face's index among the different faces.

A hand's row has a column for each place, with the face there or, if faces are no numbers, its kind.
A large hand of few kinds has a column for each kind instead, with how many it holds.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.engine.chance.budget import AFFORDABLE, Budget, SplitGrid
from oddsmith.engine.chance.convolution import FLOOR
from oddsmith.engine.chance.draws import Draw
from oddsmith.engine.chance.face_by_face import Holding
from oddsmith.engine.chance.outcomes import (
    UNRESOLVED,
    VALUE,
    Array,
    Columns,
    Marginals,
    Outcomes,
    Sample,
    column,
    objects,
    visible,
)
from oddsmith.engine.dice.composite import every_throw, lookup_table
from oddsmith.engine.dice.die import Die
from oddsmith.engine.dice.faces import DealtCards, are_numbers, ascending, brief, traits_of
from oddsmith.engine.dice.node import BLOCK, HANDS, NUMBERS, Derived, Node
from oddsmith.engine.dice.pools import checked_count
from oddsmith.engine.dice.reuse import Reused, reused
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say

_MOST_PLACES_ALWAYS_LISTED = 16


@lru_cache(maxsize=64)
def _names(count: int) -> list[str]:
    """Name the hidden columns for so many places or kinds."""
    return [f"<{place}>" for place in range(count)]


def values_of(die: Node, columns: Columns) -> Array:
    """Return the numbers that one die of a pool shows. A roll that is no such die is refused."""
    if UNRESOLVED in columns and columns[UNRESOLVED].any():
        raise OddsmithError(say("{roll} may never end, so it cannot be one of a pool's dice", roll=repr(die)))
    die.require_numbers(columns)
    if VALUE not in columns:
        names = visible(columns)
        raise OddsmithError(
            say(
                "{roll} has the measures {names}. Say which you mean, as in .only({first})",
                roll=repr(die),
                names=", ".join(names),
                first=repr(names[0]),
            )
        )
    return columns[VALUE]


class Hand(Reused):
    """A roll that shows several faces: at most `size`, and at least `fewest`."""

    shows, has_distinct_rows = HANDS, True
    hand_type: type = tuple
    size: int
    has_numbers: bool

    def possible_faces(self, budget: Budget) -> list[Any]:
        """List the different faces, ascending."""
        raise NotImplementedError

    def holding(self, faces: Sequence[Any], budget: Budget) -> Holding:
        """Describe how the hand comes about, for a question that goes through these faces in this order."""
        raise NotImplementedError

    def lost(self, budget: Budget) -> float:
        """Return the chance that the odds of a question about this hand leave out."""
        raise NotImplementedError

    def shown(self, trials: int, rng: Generator) -> tuple[Array, Array]:
        """Draw hands. Return their faces or kinds [trial, place], ascending, and which places hold one."""
        raise NotImplementedError

    @cached_property
    def fewest(self) -> int:
        return self.size

    @cached_property
    def faces(self) -> Sequence[Any]:
        return self.possible_faces(AFFORDABLE)

    @cached_property
    def goes_by_kind(self) -> bool:
        """Whether a row has a column for each kind, and not for each place."""
        return self.size > _MOST_PLACES_ALWAYS_LISTED and len(self.faces) < self.size

    def _columns(self, numbers: Sequence[Array], hands: int) -> Columns:
        found = dict(zip(_names(len(numbers)), map(column, numbers), strict=True))
        return found or {"<empty>": np.zeros((hands, 1), bool)}

    @property
    def batch(self) -> int:
        return min(BLOCK, 16 * BLOCK // max(self.size, 1))

    def hand_of(self, numbers: Iterable[Any]) -> tuple[Any, ...]:
        """Return the faces that a row's numbers stand for."""
        if self.goes_by_kind:
            hand: tuple[Any, ...] = ()
            for face, count in zip(self.faces, numbers, strict=True):
                hand += (face,) * int(count)
            return hand
        if not self.size:
            return ()
        return tuple(numbers if self.has_numbers else map(self.faces.__getitem__, numbers))

    def numbers_by_place(self, columns: Sequence[Array]) -> Sequence[Array]:
        """Turn flat columns into one for each item of a throw; none unless those are plain numbers."""
        if not self.has_numbers or not self.size or not self.shows_its_value:
            return []
        if not self.goes_by_kind:
            return columns
        counts = np.stack(columns, axis=1)
        return list(np.tile(self.faces, len(counts)).repeat(counts.ravel()).reshape(len(counts), -1).T)

    def face(self, row: Mapping[str, Any]) -> Any:
        return self.hand_of(row.values())

    def real_face(self, row: Mapping[str, Any]) -> Any:
        return self.hand_type(self.face(row))

    @staticmethod
    def _whole(table: Outcomes) -> Marginals:
        """Make each whole row one outcome, since a hand's places are no measures."""
        rows = list(zip(*[values[:, 0].tolist() for values in table.columns.values()], strict=True))
        return {VALUE: Outcomes({VALUE: column(objects(rows))}, table.weights, table.lost)}

    def marginals(self, budget: Budget) -> Marginals:
        return self._whole(self.odds(budget))

    def counts(self, trials: int, rng: Generator) -> Marginals:
        return self._whole(self.tally(trials, rng))

    def measure_in(self, row: Mapping[str, Any], name: str) -> Any:
        raise self.is_no_number()

    def is_no_number(self) -> OddsmithError:
        return OddsmithError(
            say(
                "{roll} is a hand of faces, and not one number. Ask for its .sum(), .highest() or the like, "
                "or look at the faces with .throw() inside a rule",
                roll=brief(self),
            )
        )


class SimpleHand(Hand):
    """So many draws from one stock. A subclass says what there is to draw from, and draws."""

    def stock(self, budget: Budget) -> tuple[Sequence[Any], Draw, float]:
        """Return the different faces, ascending; how they are drawn; and what their far tails leave out."""
        raise NotImplementedError

    def drawn(self, trials: int, rng: Generator) -> Array:
        """Draw hands, as their faces or kinds [trial, place], ascending."""
        raise NotImplementedError

    def possible_faces(self, budget: Budget) -> list[Any]:
        faces: Any = self.stock(budget)[0]
        return list(faces.tolist() if isinstance(faces, np.ndarray) else faces)

    def holding(self, faces: Sequence[Any], budget: Budget) -> Holding:
        draw = self.stock(budget)[1]
        by_face = dict(zip(self.possible_faces(budget), draw.amounts.tolist(), strict=True))
        asked = [by_face.pop(face, 0) for face in faces]
        return Draw(self.size, np.array([*asked, sum(by_face.values())]), draw.cards)

    def lost(self, budget: Budget) -> float:
        _, draw, lost = self.stock(budget)
        return lost + FLOOR * draw.has_thin_tails

    def shown(self, trials: int, rng: Generator) -> tuple[Array, Array]:
        return self.drawn(trials, rng), np.ones((trials, self.size), bool)

    def work_out(self, budget: Budget) -> Outcomes:
        faces, draw, lost = self.stock(budget)
        numbers, weights = draw.by_kind(budget) if self.goes_by_kind else draw.by_place(budget)
        if self.has_numbers and not self.goes_by_kind:
            values = np.asarray(faces)
            numbers = [values.take(kinds) for kinds in numbers]
        hands = Outcomes(self._columns(numbers, len(weights)), column(weights), lost)
        return hands if weights.all() else replace(hands.only(weights > 0), lost=lost + FLOOR)

    def roll_out(self, trials: int, rng: Generator) -> Sample:
        places = self.drawn(trials, rng)
        if self.goes_by_kind:
            kinds = np.searchsorted(self.faces, places) if self.has_numbers else places
            slots = (kinds + len(self.faces) * np.arange(trials)[:, None]).ravel()
            places = np.bincount(slots, minlength=trials * len(self.faces)).reshape(trials, -1)
        return Sample.of(self._columns(list(np.ascontiguousarray(places.T)), trials))


class DicePool(Derived, SimpleHand):
    """A hand of `size` throws of any roll, its `source`."""

    def __init__(self, size: Any, die: Node) -> None:
        self.size, self.source, self.has_numbers = checked_count(size), die, die.shows == NUMBERS
        self.shows_its_value = die.shows_its_value
        if die.shows == HANDS:
            raise OddsmithError(say("a pool is made of dice, but {roll} is a hand already", roll=brief(die)))

    def __repr__(self) -> str:
        return f"pool({self.size}, {self.source!r})"

    @cached_property
    def key(self) -> Hashable:
        return HANDS, self.size, self.source.key

    @cached_property
    def goes_by_kind(self) -> bool:
        # The faces of any other roll may be too many to be known.
        is_listed = isinstance(self.source, Die) or not self.has_numbers
        return self.size > _MOST_PLACES_ALWAYS_LISTED and is_listed and len(self.faces) < self.size

    def stock(self, budget: Budget) -> tuple[Any, Draw, float]:
        odds = self.source.odds(budget)
        if odds.cells > 1:
            raise SplitGrid.singly(odds.cells)
        if self.has_numbers:
            if list(odds.columns) != [VALUE]:
                values = values_of(self.source, odds.columns)
                odds = Outcomes({VALUE: values}, odds.weights, odds.lost).merged()
            faces: Any = odds.columns[VALUE][:, 0]
            ways = odds.weights[:, 0]
        else:
            by_face = dict(zip(self.source.faces_in(odds.columns), odds.weights[:, 0], strict=True))
            faces = ascending(by_face)
            ways = np.array([by_face[face] for face in faces])
        return faces, Draw(self.size, ways, cards=False), odds.lost * self.size

    def real_face(self, row: Mapping[str, Any]) -> Any:
        hand = self.face(row)
        if self.has_numbers and not self.source.shows_its_value:
            return tuple([self.source.real_face({VALUE: number}) for number in hand])
        return hand

    @cached_property
    def _chances(self) -> Array:
        ways = self.stock(AFFORDABLE)[1].amounts
        return np.asarray(ways / ways.sum())

    def drawn(self, trials: int, rng: Generator) -> Array:
        if not self.size:
            return np.zeros((trials, 0), np.int64)
        if not self.has_numbers:
            return np.sort(rng.choice(len(self._chances), (trials, self.size), p=self._chances))
        sample = self.source.sample(trials * self.size, rng)
        return np.sort(values_of(self.source, sample.columns).take(sample.index).reshape(trials, self.size))

    @property
    def batch(self) -> int:
        most = self.source.batch * (1 if self.source.table is None else 16)
        return max(1, min(super().batch, most // max(self.size, 1)))

    @cached_property
    def table(self) -> Sample | None:
        if not self.has_numbers or (throws := every_throw(self.source, self.size)) is None:
            return None
        assert self.source.table is not None
        places = np.sort(values_of(self.source, self.source.table.columns).take(throws), axis=0)
        hands = Sample.of(self._columns(list(places), places.shape[1]))
        return lookup_table(np.sort(hands.index), hands.columns)


@reused
def dice_pool(size: int, die: Node) -> DicePool:
    return DicePool(size, die)


class Cards:
    """The different cards in ascending order, and how many there are of each.

    Their `traits` keep them apart from other cards that are equal to them, and yet differ.
    """

    __slots__ = ("_hash", "copies", "kinds", "traits")

    def __init__(
        self, kinds: tuple[Any, ...], copies: tuple[int, ...], traits: tuple[Hashable, ...] | None = None
    ) -> None:
        self.kinds, self.copies, self._hash = kinds, copies, hash((kinds, copies))
        self.traits = traits_of(kinds) if traits is None else traits

    def with_copies(self, copies: Collection[int]) -> "Cards":
        """Return the same cards in other numbers, without those of which none is left."""
        kinds, traits = (tuple(compress(every, copies)) for every in (self.kinds, self.traits))
        return Cards(kinds, tuple(filter(None, copies)), traits)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if type(other) is not Cards or self._hash != other._hash:
            return False
        return self.kinds == other.kinds and self.copies == other.copies and self.traits == other.traits

    def __reduce__(self) -> Any:
        return Cards, (self.kinds, self.copies)  # a word's hash is another in each process

    def __repr__(self) -> str:
        if set(self.copies) <= {1}:
            return f"deck({list(self.kinds)})"
        if any(isinstance(card, Mapping) for card in self.kinds):
            runs = (f"[{card}] * {count}" for card, count in zip(self.kinds, self.copies, strict=True))
            return f"deck({' + '.join(runs)})"
        return f"deck({dict(zip(self.kinds, self.copies, strict=True))})"


class Deal(SimpleHand):
    """A hand of `size` cards, which are not put back."""

    hand_type = DealtCards

    def __init__(self, size: int, cards: Cards) -> None:
        self.size, self.cards, self.has_numbers = size, cards, are_numbers(cards.kinds)

    def __repr__(self) -> str:
        return f"{self.cards!r}.deal({self.size})"

    @cached_property
    def key(self) -> Hashable:
        return self.size, self.cards

    def stock(self, budget: Budget) -> tuple[Sequence[Any], Draw, float]:
        # An empty deck still deals the empty hand.
        return self.cards.kinds or (0,), Draw(self.size, np.array(self.cards.copies or (1,)), cards=True), 0.0

    def drawn(self, trials: int, rng: Generator) -> Array:
        faces, draw, _ = self.stock(AFFORDABLE)
        counts = rng.multivariate_hypergeometric(draw.amounts, self.size, trials, method="count")
        kinds = np.tile(faces if self.has_numbers else np.arange(len(faces)), trials)
        return kinds.repeat(counts.ravel()).reshape(trials, self.size)

    @property
    def batch(self) -> int:
        return min(super().batch, 16 * BLOCK // max(len(self.cards.kinds), 1))
