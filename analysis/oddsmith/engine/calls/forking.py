"""Calling a function once for a whole path, with stand-ins for its numbers."""

import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from oddsmith.engine.calls.batches import Batch
from oddsmith.engine.calls.call import Call, Interrupt, Negligible, Row, Unfaithful
from oddsmith.engine.calls.choosing import Question
from oddsmith.engine.calls.factors import Values, flat_weights
from oddsmith.engine.calls.lanes import WITHOUT_FORKS, Lane, LaneHand, values_of
from oddsmith.engine.calls.luck import Dice, Odds
from oddsmith.engine.calls.paths import Path
from oddsmith.engine.calls.plain import MOST_ROLLS, NEGLIGIBLE, Arguments, Finish
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.calls.tables import Source
from oddsmith.engine.chance.outcomes import UNRESOLVED, distinct_rows, spans
from oddsmith.engine.dice.deferred import Deferred, pinned
from oddsmith.engine.dice.node import Node


def without_needless_forks(references: References) -> Any:
    """A copy of the function, and of the helpers beside it, in which `max` and its like do not fork."""
    function: Any = references.helpers[0]
    if references.names.isdisjoint(WITHOUT_FORKS):
        return function
    namespace = function.__globals__ | {"__builtins__": function.__builtins__ | WITHOUT_FORKS}

    def copied(each: FunctionType) -> FunctionType:
        copy = FunctionType(each.__code__, namespace, each.__name__, each.__defaults__, each.__closure__)
        copy.__kwdefaults__, copy.__dict__ = each.__kwdefaults__, each.__dict__
        return copy

    for each in references.helpers:
        if each.__globals__ is function.__globals__ and namespace.get(each.__name__) is each:
            namespace[each.__name__] = copied(each)
    return copied(function)


def takes_floats(references: References) -> bool:
    """From Python 3.12, `sum` makes up for rounding in real floats, and would not in stand-ins."""
    return sys.version_info < (3, 12) or "sum" not in references.names


class ForkingCall(Call):
    has_stand_ins = True

    def __init__(self, scope: Surroundings, path: Path, ask: Callable[[Question], int] | None = None) -> None:
        super().__init__(scope)
        self._ask = ask
        self._path, self._place = path, path.inputs
        self.opening = 0  # how many throws went into the arguments

    def _read(self, place: int) -> list[Any]:
        table = self._path.tables[place]
        if table.size == 1:
            return list(table.row(0))
        read = [Lane(self._path.read(place, column)) for column in range(len(table.columns))]
        if self._path.takes_floats:
            return read
        return [pinned(each) if isinstance(each, float) else each for each in read]

    def row(self, node: Node) -> tuple[Node, Row]:
        path = self._path
        if isinstance(node, Deferred):
            varying = [values_of(each) for each in node.stand_ins()]
            if not any(varying) or not path.recall(self._throw_by_case, node, varying):
                node = node.pinned
        if self._place == len(path.tables):
            self._throw(node)
        source = path.tables[self._place]
        assert isinstance(source, Source)
        row = dict(zip(source.names, self._read(self._place), strict=True))
        self._place += 1
        if UNRESOLVED in row:
            row[UNRESOLVED] = pinned(row[UNRESOLVED])
            self.fate = max(self.fate, row[UNRESOLVED])
        return source.node, row

    def shown(self, node: Node, row: Row) -> Any:
        face = node.face(row)
        return LaneHand(face) if type(face) is tuple and face and type(face[0]) is Lane else face

    def decide(self, question: Question) -> int:
        assert self._ask is not None
        self._path.recall(self._before_a_throw)
        option: int = self._path.recall(self._ask, question)
        self._place += 1
        return option

    def _before_a_throw(self) -> None:
        path = self._path
        if len(path.tables) > MOST_ROLLS:
            raise Unfaithful  # a plain call will say so
        if isinstance(path.luck, Odds):
            if len(path.tables) > 8 and path.weight() < NEGLIGIBLE:
                raise Negligible
            path.merge()

    def _throw(self, node: Node) -> None:
        path = self._path
        self._before_a_throw()
        try:
            if isinstance(path.luck, Odds):
                source = path.luck.source(node)
                path.add_factor(source, source.chances)
            else:
                source, picks = path.luck.sample(node, path.homes[0].size)
                path.add(source, path.homes[0], picks)
        except Exception as error:
            raise Interrupt(error) from None

    def _throw_by_case(self, roll: Deferred, varying: list[Values | None]) -> bool:
        """Throw a roll whose numbers differ between the lanes, or say that this cannot be done at once."""
        path = self._path
        self._before_a_throw()
        axes, columns = path.flat([each for each in varying if each])
        case_of, one_each = distinct_rows(columns)
        found = iter(columns)
        cases = [
            next(found).take(one_each) if values else np.full(len(one_each), pinned(each))
            for each, values in zip(roll.stand_ins(), varying, strict=True)
        ]
        try:
            if isinstance(path.luck, Dice):
                source, picks = path.luck.per_case(roll, cases, case_of)
                path.add(source, path.homes[0], picks)
                return True
            if (outcomes := path.luck.per_case(roll, cases)) is None:
                return False
            source, counts = outcomes
            lengths = counts.take(case_of)
            path.luck.budget.spend("combinations", int(lengths.sum()))
        except Exception as error:
            raise Interrupt(error) from None
        # Each lane becomes one for each outcome of its case.
        rows = np.repeat(np.arange(len(case_of)), lengths)
        picks = spans((np.cumsum(counts) - counts).take(case_of), lengths)
        assert source.chances is not None
        weights = flat_weights(axes).take(rows) * source.chances.take(picks)
        path.add(source, path.keep(axes, rows, weights), picks)
        return True

    def run(self, function: Any, arguments: Arguments, finish: Finish) -> Batch:
        """The results of the lanes that are left on the path when the function returns."""
        path = self._path
        given = arguments(self, [self._read(place) for place in range(path.inputs)])
        self.opening = self._place - path.inputs
        shape, leaves = finish(self, function(**given))
        varying = [values_of(each) for each in leaves]
        axes, columns = path.flat([each for each in varying if each], path.homes[: path.inputs])
        weights, found = flat_weights(axes, path.weight(without=axes)), iter(columns)
        owners = [path.origins(axes), *(path.flat_picks(axes, place) for place in range(1, path.inputs))]
        numbers = [
            next(found) if values else np.full(len(weights), pinned(leaf))
            for leaf, values in zip(leaves, varying, strict=True)
        ]
        return Batch(shape, owners, numbers, weights)
