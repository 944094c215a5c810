"""Plain play: Python calls a function with real values, and each `throw()` gives a real face.

This is what a rule means. It is also how a rule is simulated where no quicker way is known to hold, and what
the quicker ways are audited against.
"""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.engine.calls.call import (
    MOST_THROWS,
    THROWN,
    Call,
    Excluded,
    Interrupt,
    Unscored,
    active,
    too_many_throws,
)
from oddsmith.engine.calls.error_location import with_users_line
from oddsmith.engine.calls.job import misplaced
from oddsmith.engine.calls.sources import Source, Unfinished
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.chance.outcomes import Array, Outcomes, Sample, stacked
from oddsmith.engine.dice.die import Die
from oddsmith.engine.dice.node import Node, portions
from oddsmith.engine.rolls import Roll, running

_FIRST_BATCH, _LARGEST_BATCH, _MOST_STREAMS = 16, 4096, 10_000


class PlainPlay(Call):
    """Answers throws with random faces. `throws` counts those of the latest call."""

    def __init__(self, scope: Surroundings, rng: Generator) -> None:
        self.rng = rng
        # NumPy throws a thousand dice as quickly as one, so each node's faces are thrown ahead.
        self._streams: dict[Hashable, list[Any]] = {}
        self._drawn: dict[Hashable, int] = {}
        self._dice: dict[Node, list[Any]] = {}  # the same streams, for dice whose throws nobody looks on at
        super().__init__(scope)

    def begin(self) -> None:
        super().begin()
        self.throws = 0

    def call(self, function: Callable[..., Any], /, *values: Any, **named: Any) -> Any:
        """Call a function, and return its result.

        A roll that it returns is thrown, and an error gets the user's line.
        """
        self.begin()
        token = running.set(self)
        try:
            returned = self.unless_broken_off(function(*values, **named))
            return self.value_of(returned) if isinstance(returned, Roll) else returned
        except Interrupt as interrupt:
            raise interrupt.error from None
        except (Exception, Excluded, Unscored) as error:
            arguments = dict(zip(function.__code__.co_varnames, values, strict=False))
            raise with_users_line(function, misplaced(error), arguments | named) from None
        finally:
            running.reset(token)

    def throw(self, roll: Roll) -> Any:
        """Nearly all throws are of a plain die that was made for the purpose, so those go the short way."""
        stream = self._dice.get(roll._node)
        if not stream or roll._owner is not self.token or roll._use or roll._operands or self.vectorised:
            return super().throw(roll)
        roll._use = THROWN
        self.throws += 1
        if self.throws > MOST_THROWS:
            raise too_many_throws()
        return stream.pop()

    def draw(self, node: Node) -> Any:
        self.throws += 1
        if self.throws > MOST_THROWS:
            raise too_many_throws()
        if node.rules:
            node = self.scope.adopted(node)
        face = (self._streams.get(node.key) or self._new_stream(node)).pop()
        if type(face) is Unfinished:
            self.unresolved_reason = max(self.unresolved_reason, face.unresolved_reason)
            return face.face
        return face

    def _called_once(self, node: Node) -> Any:
        throws = self.throws
        try:
            return super()._called_once(node)
        except Excluded:
            self.throws = throws  # or a rare condition would be taken for an endless loop
            raise

    def _new_stream(self, node: Node) -> list[Any]:
        """Throw the node ahead, about as often again as it has been thrown so far."""
        if len(self._streams) > _MOST_STREAMS:
            self._streams, self._drawn, self._dice = {}, {}, {}
        drawn = self._drawn.get(node.key, 0)
        # A rule that calls itself must be thrown barely more often than is needed, or it would never end.
        is_sparing = node.holds_objects or any(rule in active.get() for rule in node.rules)
        wanted = max(drawn // 8, 1) if is_sparing else max(drawn, self.first_batch(node))
        size = min(wanted, _LARGEST_BATCH)
        try:
            source, picks = self.sample(node, size)
        except Exception as error:
            raise Interrupt(error) from None
        stream = self._streams[node.key] = source.faces(picks)
        self._drawn[node.key] = drawn + size
        if type(node) is Die and type(self).draw is PlainPlay.draw:
            self._dice[node] = stream
        return stream

    def first_batch(self, node: Node) -> int:
        """How often the node is thrown ahead at first."""
        return _FIRST_BATCH

    def sample(self, node: Node, trials: int) -> tuple[Source, Array]:
        """Throw the node so many times. Returns the distinct faces, and for each throw the row of its own."""
        samples = [node.sample(size, self.rng) for size in portions(trials, node.batch)]
        drawn = samples[0] if len(samples) == 1 else _joined(samples)
        return Source(node, drawn.columns), drawn.index


def _joined(samples: list[Sample]) -> Sample:
    starts = np.cumsum([0, *(sample.size for sample in samples)])
    index = np.concatenate([sample.index + start for sample, start in zip(samples, starts, strict=False)])
    rows = stacked([Outcomes(sample.columns, np.ones((sample.size, 1))) for sample in samples])
    return Sample(index, rows.columns)
