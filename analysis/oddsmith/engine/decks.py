"""Deck: cards that are dealt without being put back."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, final

from oddsmith.engine.chance.budget import MAX_CARDS
from oddsmith.engine.dice.custom import die_of, listed
from oddsmith.engine.dice.faces import Symbols, counted, plain_face
from oddsmith.engine.dice.hands import Cards, Deal
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rolls import Roll, whole_number
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text import language
from oddsmith.text.language import say


@final
class Deck:
    """Cards in no order. A deck never changes, so it can be part of a process's state."""

    __slots__ = ("_cards", "_counts")

    def __init__(self, cards: Cards) -> None:
        self._cards, self._counts = cards, dict(zip(cards.kinds, cards.copies, strict=True))

    def deal(self, count: int = 1) -> Roll:
        """A roll whose outcome is a tuple of `count` cards, ascending. The deck stays as it is."""
        count = whole_number(count, lambda: say("the number of cards to deal"))
        if count > len(self):
            raise OddsmithError(
                say(
                    "cannot deal {count} from a deck that has only {cards}",
                    count=language.count(count),
                    cards=language.count(len(self)),
                )
            )
        return Roll(Deal(count, self._cards))

    def draw(self) -> Roll:
        """A roll whose outcome is one card, as itself. The deck stays as it is."""
        if not len(self):
            raise OddsmithError(say("cannot draw from a deck that is empty"))
        return Roll(_die_of(self._cards, *map(type, self._cards.kinds)))

    def count(self, card: Any) -> int:
        """How many there are of this card."""
        return self._counts.get(plain_face(card), 0)

    def without(self, cards: Any) -> "Deck":
        """The deck that is left when these cards, or this one, are taken out."""
        left = self._counts.copy()
        for card in self._several(cards):
            if card not in left:
                raise OddsmithError(say("cannot take out {card}: the deck has no such card", card=repr(card)))
            if not left[card]:
                raise OddsmithError(
                    say(
                        "cannot take out {card}: the deck has only {copies} of that card",
                        card=repr(card),
                        copies=self._counts[card],
                    )
                )
            left[card] -= 1
        kinds = tuple([card for card, count in left.items() if count])
        return Deck(Cards(kinds, tuple(filter(None, left.values()))))

    def __add__(self, cards: Any) -> "Deck":
        """The deck with these cards, or another deck, shuffled in."""
        return deck([*self, *self._several(cards)])

    def _several(self, cards: Any) -> list[Any]:
        if isinstance(cards, Roll):
            raise OddsmithError(
                say("{roll} has not been dealt yet. Write .throw() after it", roll=repr(cards))
            )
        is_one = isinstance(cards, str | Mapping) or not isinstance(cards, Iterable)
        if is_one or (isinstance(cards, tuple) and cards in self):
            cards = [cards]
        return [plain_face(card) for card in itertools.islice(cards, MAX_CARDS + 1)]

    def __len__(self) -> int:
        return sum(self._cards.copies)

    def __iter__(self) -> Iterator[Any]:
        return Counter(self._counts).elements()

    def __contains__(self, card: object) -> bool:
        return self.count(card) > 0

    def __eq__(self, other: object) -> bool:
        return type(other) is Deck and self._cards == other._cards

    def __hash__(self) -> int:
        return hash(self._cards)

    def __repr__(self) -> str:
        return repr(self._cards)

    def __reduce__(self) -> Any:
        return Deck, (self._cards,)


@lru_cache(maxsize=256)  # a rule draws from the same deck in every call
def _die_of(cards: Cards, *types: type) -> Node:
    faces = [card for card, copies in zip(cards.kinds, cards.copies, strict=True) for _ in range(copies)]
    return listed(faces) if all(kind is Symbols for kind in types) else die_of(faces)


def _copies(card: Any, count: Any) -> Iterator[Any]:
    count = whole_number(count, lambda: say("the number of {card} in a deck", card=repr(card)))
    return itertools.repeat(card, min(count, MAX_CARDS + 1))


def deck(cards: Iterable[Any] | Mapping[Any, int]) -> Deck:
    """A deck from a list of cards, or from a mapping of each card to how many there are."""
    if isinstance(cards, str | Symbols | Roll) or not isinstance(cards, Iterable):
        raise OddsmithError(
            say(
                "a deck takes a list of cards, or a mapping of card to count, not {value}",
                value=quoted(cards),
            )
        )
    if isinstance(cards, Mapping):
        cards = itertools.chain.from_iterable(itertools.starmap(_copies, cards.items()))
    found = [plain_face(card) for card in itertools.islice(cards, MAX_CARDS + 1)]
    if len(found) > MAX_CARDS:
        raise OddsmithError(say("a deck is limited to {limit} cards", limit=language.count(MAX_CARDS)))
    return Deck(Cards(*counted(found)))
