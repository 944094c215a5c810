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
from oddsmith.engine.rolls import Roll
from oddsmith.engine.rolls.arguments import whole_number
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text import language
from oddsmith.text.language import say


@final
class Deck:
    """Cards in no order. Make one with `deck`.

    A deck never changes, so it can be part of a process's state. It has a length, can be looped over, and
    answers ``card in cards``.

    Examples
    --------
    >>> from oddsmith import deck
    >>> cards = deck({"gem": 4, "trap": 3, "dust": 5})
    >>> len(cards), "gem" in cards
    (12, True)
    """

    __slots__ = ("_cards", "_counts")

    def __init__(self, cards: Cards) -> None:
        self._cards, self._counts = cards, dict(zip(cards.kinds, cards.copies, strict=True))

    def deal(self, count: int = 1) -> Roll:
        """Deal some cards, which are not put back in between. The deck stays as it is.

        Parameters
        ----------
        count : int, default 1
            How many cards. More than there are is an error.

        Returns
        -------
        Roll
            The hand, with the methods of a pool. A throw gives a tuple of the cards, ascending.

        Examples
        --------
        >>> from oddsmith import deck
        >>> cards = deck({"gem": 4, "trap": 3, "dust": 5})
        >>> round(cards.deal(3).count("trap").exact()["value"].probability(0), 4)
        0.3818
        """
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
        """Draw one card. The deck stays as it is.

        Returns
        -------
        Roll
            A die with the cards as its faces. A throw gives the card itself, and no tuple.

        Examples
        --------
        >>> from oddsmith import deck
        >>> cards = deck({"gem": 4, "trap": 3, "dust": 5})
        >>> (cards.draw() == "trap").exact()["value"].mean
        0.25
        """
        if not len(self):
            raise OddsmithError(say("cannot draw from a deck that is empty"))
        return Roll(_die_of(self._cards))

    def count(self, card: Any) -> int:
        """Count the copies of a card.

        Parameters
        ----------
        card : object
            The card to look for.

        Returns
        -------
        int
            How many the deck has, which may be 0.

        Examples
        --------
        >>> from oddsmith import deck
        >>> cards = deck({"gem": 4, "trap": 3, "dust": 5})
        >>> cards.count("gem")
        4
        """
        return self._counts.get(plain_face(card), 0)

    def without(self, cards: Any) -> "Deck":
        """Take cards out.

        Parameters
        ----------
        cards : card or iterable of cards
            One card, or several such as a hand that was dealt. One that the deck lacks is an error.

        Returns
        -------
        Deck
            A new deck of the cards that are left.

        Examples
        --------
        >>> from oddsmith import deck
        >>> cards = deck({"gem": 4, "trap": 3, "dust": 5})
        >>> cards.without(["gem", "gem", "trap"])
        deck({'dust': 5, 'gem': 2, 'trap': 2})
        """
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
        return Deck(self._cards.with_copies(left.values()))

    def __add__(self, cards: Any) -> "Deck":
        """Shuffle more cards in.

        Parameters
        ----------
        cards : card, iterable of cards, or Deck
            What to add.

        Returns
        -------
        Deck
            A new deck of all the cards.

        Examples
        --------
        >>> from oddsmith import deck
        >>> deck([1, 2]) + [3, 4]
        deck([1, 2, 3, 4])
        """
        return deck([*self, *self._several(cards)])

    def _several(self, cards: Any) -> list[Any]:
        """Return what was given as a list of cards. A tuple is one card if the deck has such a card."""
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
        return type(other) is Deck and (self._cards.kinds, self._counts) == (
            other._cards.kinds,
            other._counts,
        )

    def __hash__(self) -> int:
        return hash(self._cards)

    def __repr__(self) -> str:
        return repr(self._cards)

    def __reduce__(self) -> Any:
        return Deck, (self._cards,)


@lru_cache(maxsize=256)  # a rule draws from the same deck in every call
def _die_of(cards: Cards) -> Node:
    """Make the die whose faces are the cards."""
    faces = [card for card, copies in zip(cards.kinds, cards.copies, strict=True) for _ in range(copies)]
    return listed(faces) if all(type(card) is Symbols for card in cards.kinds) else die_of(faces)


def _copies(card: Any, count: Any) -> Iterator[Any]:
    """Repeat a card, but only so often that a deck past the limit is noticed."""
    count = whole_number(count, lambda: say("the number of {card} in a deck", card=repr(card)))
    return itertools.repeat(card, min(count, MAX_CARDS + 1))


def deck(cards: Iterable[Any] | Mapping[Any, int]) -> Deck:
    """Make a deck of cards.

    Parameters
    ----------
    cards : iterable or mapping
        A list of the cards, or a mapping of each card to how many there are. A card is a number, a word, a
        tuple such as ``(12, "hearts")``, or a mapping of symbols. Keep in it only what the rule looks at.

    Returns
    -------
    Deck
        The cards, in no order.

    Examples
    --------
    >>> from oddsmith import deck
    >>> ranks = deck({rank: 4 for rank in range(1, 14)})
    >>> round(ranks.deal(5).largest_set().exact()["value"].at_least(2), 4)
    0.4929
    """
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
