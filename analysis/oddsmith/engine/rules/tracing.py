"""Single throws that keep what the dice inside a rule showed, which a sample of the rule forgets."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from oddsmith.engine.calls.luck import Dice, Options
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.calls.tables import Source
from oddsmith.engine.chance.outcomes import AGAIN, Columns
from oddsmith.engine.dice.composite import Composite
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rules.plain_rules import PlainNode

_MOST_ATTEMPTS = 100
_DEEPEST = 20


class Throw(NamedTuple):
    """`within` are the throws that it is made of, where it has rules in it."""

    node: Node
    face: Any
    within: list["Throw"]


class TracedDice(Dice):
    """For one trial. Its throws are in `thrown`."""

    def __init__(self, scope: Surroundings, rng: Generator, depth: int = 0) -> None:
        super().__init__(scope, rng)
        self.thrown: list[Throw] = []
        self._depth = depth

    def split(self, node: Node, amount: float) -> tuple[Source, Options]:
        node = self.scope.adopted(node)
        return Source(node, self._throw(node)), [(0, 1)]

    def _throw(self, node: Node) -> Columns:
        scope = node.scope if isinstance(node, PlainNode) else self.scope
        inner = TracedDice(scope, self.rng, self._depth + 1)
        row = inner._opened(node) if node.rules and self._depth < _DEEPEST else None
        if row is None:
            drawn = node.sample(1, self.rng)
            row, inner.thrown = {name: each[drawn.index] for name, each in drawn.columns.items()}, []
        self.thrown.append(Throw(node, node.faces_in(row)[0], inner.thrown))
        return row

    def _opened(self, node: Node) -> Columns | None:
        """A row from the node's own throws. None for one that is thrown whole, such as a process."""
        if isinstance(node, PlainNode) and node.play is None:
            (batch,) = node.results(self, 1)[1]
            return {name: np.reshape(values, (1, 1)) for name, values in batch.measures.items()}
        if not isinstance(node, Composite):
            return None
        for _ in range(_MOST_ATTEMPTS):
            row = node.evaluate([self._throw(part) for part in node.parts], (1,))
            if not np.any(row.pop(AGAIN, False)):
                return row
        return None


class TracedPlay(PlainPlay):
    """Plain play that keeps the throws of its latest call in `thrown`."""

    def __init__(self, scope: Surroundings, rng: Generator) -> None:
        super().__init__(scope, rng)

    def begin(self) -> None:
        super().begin()
        self.dice = dice = TracedDice(self.scope, self.dice.rng)
        self.thrown = dice.thrown
