"""One number, or one sum of symbols, from a hand. None of them lists the hands while it has a quicker way."""

import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.engine.chance import patterns
from oddsmith.engine.chance.best_few import highest_of, window_sum
from oddsmith.engine.chance.budget import MAX_SIDES, Budget, SplitGrid
from oddsmith.engine.chance.convolution import FLOOR, Spread
from oddsmith.engine.chance.draws import Draw
from oddsmith.engine.chance.lattices import dealt
from oddsmith.engine.chance.outcomes import VALUE, Array, Columns, Outcomes, Sample, column
from oddsmith.engine.dice.adding import Adder
from oddsmith.engine.dice.composite import lookup_table
from oddsmith.engine.dice.faces import Symbols, ascending, brief, plain_face, whole_numbers
from oddsmith.engine.dice.hands import Deal, DicePool, Hand, values_of
from oddsmith.engine.dice.node import NUMBERS, SYMBOLS, Derived, Node
from oddsmith.engine.dice.symbols import SymbolPool, SymbolRoll, symbol_columns, symbol_pool
from oddsmith.engine.dice.words import Shows
from oddsmith.errors import OddsmithError, TooLargeError, quoted
from oddsmith.text import language
from oddsmith.text.language import say


class Summary(Derived):
    """A subclass works it out, and finds it in given hands. `call` is how it was asked for."""

    source: Hand

    def __init__(self, hand: Hand, call: str) -> None:
        self.source, self.call = hand, call

    def weighed(self, faces: Any, draw: Draw, budget: Budget) -> tuple[Array, Array]:
        """Its values, ascending, and their weights."""
        raise NotImplementedError

    def of(self, places: Array) -> Array:
        """Its value for each row of places."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{self.source!r}{self.call}"

    @cached_property
    def key(self) -> Hashable:
        return self.source.key, self.call

    def work_out(self, budget: Budget) -> Outcomes:
        if not self.source.size:
            return Outcomes({VALUE: column(0)}, np.ones((1, 1)))
        faces, draw, lost = self.source.stock(budget)
        try:
            values, weights = self.weighed(faces, draw, budget)
        except TooLargeError:  # a few dice with very many faces, or with faces far apart
            kinds, weights = draw.by_place(budget)
            places = np.stack(kinds, axis=1)
            values = self.of(np.take(faces, places) if self.source.has_numbers else places)
        if draw.has_thin_tails:
            lost += FLOOR
        return Outcomes({VALUE: column(values)}, column(weights), lost)

    def _columns(self, places: Array) -> Columns:
        return {VALUE: column(self.of(places) if self.source.size else np.zeros(len(places), np.int64))}

    def roll_out(self, trials: int, rng: Generator) -> Sample:
        return Sample.of(self._columns(self.source.drawn(trials, rng)))

    @cached_property
    def table(self) -> Sample | None:
        if (table := self.source.table) is None:
            return None
        return lookup_table(table.index, self._columns(np.hstack(list(table.columns.values()))))

    @property
    def batch(self) -> int:
        return self.source.batch


class Window(Summary):
    """The sum of the places from `start` to before `stop`."""

    def __init__(self, hand: Hand, start: int, stop: int, call: str) -> None:
        super().__init__(hand, call)
        self.start, self.stop = start, stop

    def weighed(self, faces: Any, draw: Draw, budget: Budget) -> tuple[Array, Array]:
        values = whole_numbers(faces, self.source)
        if (self.start, self.stop) == (0, 1) and not draw.cards:  # however far apart the faces lie
            return values, highest_of(draw.amounts[::-1], draw.size)[::-1]
        sums = window_sum(draw, values, self.start, self.stop, budget)
        return np.arange(len(sums)) + sums.low, sums.weights

    def of(self, places: Array) -> Array:
        return np.asarray(whole_numbers(places[:, self.start : self.stop], self.source).sum(axis=1))


def _longest_stretch(goes_on: Array, counts: Array) -> Array:
    """Per row, the most places that count among neighbours of which each goes on from the one before."""
    now, best = np.ones(len(goes_on), np.int64), np.ones(len(goes_on), np.int64)
    for stays, adds in zip(goes_on.T, counts.T, strict=True):
        now = np.where(stays, now + adds, 1)
        np.maximum(best, now, out=best)
    return best


class LargestSet(Summary):
    def weighed(self, faces: Any, draw: Draw, budget: Budget) -> tuple[Array, Array]:
        return patterns.largest_set(draw, budget)

    def of(self, places: Array) -> Array:
        alike = places[:, 1:] == places[:, :-1]
        return _longest_stretch(alike, alike)


class LongestRun(Summary):
    def weighed(self, faces: Any, draw: Draw, budget: Budget) -> tuple[Array, Array]:
        return patterns.longest_run(draw, whole_numbers(faces, self.source), budget)

    def of(self, places: Array) -> Array:
        steps = np.diff(whole_numbers(places, self.source))
        return _longest_stretch(steps <= 1, steps == 1)


class CardsCounted(Summary):
    def __init__(self, hand: Deal, wanted: Sequence[Hashable], call: str) -> None:
        super().__init__(hand, call)
        cards = set(wanted)
        self.kinds = np.flatnonzero([card in cards for card in hand.cards.kinds])

    def weighed(self, faces: Any, draw: Draw, budget: Budget) -> tuple[Array, Array]:
        wanted = draw.amounts[self.kinds].sum()
        ours, others = draw.shares(np.array([wanted, draw.amounts.sum() - wanted]))
        return np.arange(draw.size + 1), ours * others[::-1]

    def of(self, places: Array) -> Array:
        wanted = np.take(self.source.faces, self.kinds) if self.source.has_numbers else self.kinds
        return np.asarray(np.isin(places, wanted).sum(axis=1))


class SymbolsDealt(SymbolRoll, Summary):
    def __init__(self, hand: Deal) -> None:
        Summary.__init__(self, hand, ".sum()")
        self.columns = symbol_columns(hand.faces)
        self.names = list(self.columns)

    def work_out(self, budget: Budget) -> Outcomes:
        return dealt(self.source.stock(budget)[1], self.columns, budget)

    def _columns(self, places: Array) -> Columns:
        return {name: column(each.take(places).sum(axis=1)) for name, each in self.columns.items()}


class Repeated(Derived):
    """The sum or the highest of a pool's dice, which may have other odds in each cell of a grid.

    `source` is what one die counts for, and `call` how this was asked for.
    """

    def __init__(self, hand: DicePool, source: Node, highest: bool, call: str) -> None:
        self.hand, self.source, self.highest, self.call = hand, source, highest, call

    def __repr__(self) -> str:
        return f"{self.hand!r}{self.call}"

    def _values(self, columns: Columns) -> Array:
        return whole_numbers(values_of(self.source, columns), self.hand)

    def work_out(self, budget: Budget) -> Outcomes:
        odds, count = self.source.odds(budget), self.hand.size
        if not odds.shared:
            raise SplitGrid.singly(odds.cells)
        values = Outcomes({VALUE: self._values(odds.columns)}, odds.weights, odds.lost)
        if not self.highest:
            return Spread.from_odds(values, budget).times(count, budget).outcomes()
        values = values if len(odds.columns) == 1 else values.merged()
        return Outcomes(values.columns, highest_of(values.weights, count), odds.lost * count)

    @cached_property
    def _adder(self) -> Adder:
        combine = np.maximum if self.highest else np.add
        return Adder(self.source, lambda sample: self._values(sample.columns)[:, 0], combine)

    def roll_out(self, trials: int, rng: Generator) -> Sample:
        return Sample.of({VALUE: column(self._adder.draw(self.hand.size, trials, rng))})

    @property
    def batch(self) -> int:
        return self.source.batch

    @cached_property
    def key(self) -> Hashable:
        return self.hand.size, self.highest, self.source.key


def _hand(node: Node, call: str) -> Hand:
    if not isinstance(node, Hand):
        raise OddsmithError(
            say(
                "{call} needs a pool or a deal, such as pool(5, d(10)), and not {roll}",
                call=call,
                roll=brief(node),
            )
        )
    return node


def _of_numbers(node: Node, call: str) -> Hand:
    hand = _hand(node, call)
    if not hand.has_numbers:
        odd = next(face for face in reversed(hand.faces) if type(face) is not int)
        advice = (
            say("Add up symbols with .sum(), or look at them with .throw()")
            if isinstance(odd, Symbols)
            else say("Count faces with .count(...), or look at them with .throw()")
        )
        raise OddsmithError(
            say(
                "{call} needs whole numbers, but {roll} has {face}. {advice}",
                call=call,
                roll=brief(hand),
                face=repr(odd),
                advice=advice,
            )
        )
    return hand


def sum_of(node: Node) -> Node:
    if isinstance(node, Window | Repeated):
        return node  # the highest few are a sum already
    if isinstance(node, DicePool) and isinstance(die := node.source, SymbolRoll):
        if isinstance(die, SymbolPool):
            return symbol_pool(node.size * die.count, die.die, die.again)
        return symbol_pool(node.size, die, None)
    if isinstance(node, Deal) and node.cards.kinds and all(isinstance(each, Symbols) for each in node.faces):
        return SymbolsDealt(node)
    hand = _of_numbers(node, ".sum()")
    if isinstance(hand, DicePool):
        return Repeated(hand, hand.source, False, ".sum()")
    return Window(hand, 0, hand.size, ".sum()")


def kept(node: Node, count: int, end: str) -> Node:
    """The sum of the "highest" or "lowest" few: of a hand, or of those that were kept before."""
    call = f".{end}({count})"
    if isinstance(node, Window):
        hand, start, stop, call = node.source, node.start, node.stop, node.call + call
    elif isinstance(node, Repeated) and node.source is node.hand.source:
        hand, stop, call = node.hand, node.hand.size, node.call + call
        start = stop - 1 if node.highest else 0
    else:
        hand = _of_numbers(node, call)
        start, stop = 0, hand.size
    if end == "highest":
        start = max(start, stop - count)
    else:
        stop = min(stop, start + count)
    if isinstance(hand, DicePool) and start < stop == hand.size and start in (0, stop - 1):
        return Repeated(hand, hand.source, start > 0, call)
    return Window(hand, start, stop, call)


def count_of(node: Node, faces: Any) -> Node:
    hand = _hand(node, ".count(...)")
    if callable(faces):
        if hand.rules:
            raise OddsmithError(say(".count(...) takes no function where the dice are rules; list the faces"))
        wanted = [face for face in hand.faces if faces(face)]
    else:
        is_one = isinstance(faces, str | Mapping) or not isinstance(faces, Iterable)
        if is_one or (isinstance(faces, tuple) and not hand.has_numbers and plain_face(faces) in hand.faces):
            faces = [faces]
        wanted = ascending({plain_face(face) for face in itertools.islice(faces, MAX_SIDES + 1)})
        if len(wanted) > MAX_SIDES:
            raise OddsmithError(
                say(".count(...) is limited to {limit} faces", limit=language.count(MAX_SIDES))
            )
    call = f".count({wanted[0] if len(wanted) == 1 else wanted!r})"
    if isinstance(hand, Deal):
        return CardsCounted(hand, wanted, call)
    assert isinstance(hand, DicePool)
    kind: Any = {NUMBERS: (int, float), SYMBOLS: Symbols}.get(hand.source.shows, (str, int, Enum, tuple))
    if strangers := [face for face in wanted if not isinstance(face, kind)]:
        problem = say("{roll} has no face like {value}", roll=brief(hand.source), value=quoted(strangers[0]))
        advice = say("To count a symbol, use .sum()")
        raise OddsmithError(f"{problem}. {advice}" if hand.source.shows == SYMBOLS else problem)
    return Repeated(hand, Shows(hand.source, wanted, f"{hand.source!r} in {wanted}"), False, call)


def largest_set_of(node: Node) -> Node:
    return LargestSet(_hand(node, ".largest_set()"), ".largest_set()")


def longest_run_of(node: Node) -> Node:
    return LongestRun(_of_numbers(node, ".longest_run()"), ".longest_run()")
