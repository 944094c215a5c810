"""One call of a rule's function: what it is told when it asks for a throw, and the slips it may make."""

import collections
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import numpy as np

from oddsmith.engine.calls.blame import at_line
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.calls.tables import Source
from oddsmith.engine.chance.outcomes import UNRESOLVED, VALUE
from oddsmith.engine.dice.deferred import Deferred, pinned
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rolls import Roll, family_of, made_in_a_rule, node_of
from oddsmith.text.language import Worded, phrase, translated

Row = Mapping[str, Any]
# A function's code, and the instruction in it.
Spot = tuple[CodeType, int]
_LIBRARIES = (
    str(Path(__file__).parents[1]),
    *(str(Path(each.__file__ or "").parent) for each in (np, collections)),
)


class Interrupt(BaseException):
    """Carries an error of the engine's past the function's own handlers."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Negligible(BaseException):
    """The call has gone where there is next to no probability, and may never end."""


class Unfaithful(BaseException):
    """Stand-ins cannot do this just as numbers would."""


def _spot(depth: int) -> Spot:
    """Where the user's code is, at least `depth` frames up."""
    frame: FrameType = sys._getframe(depth + 1)
    while frame.f_back and frame.f_code.co_filename.startswith(_LIBRARIES):
        frame = frame.f_back
    return frame.f_code, frame.f_lasti


def _line(spot: Spot) -> int:
    code, offset = spot
    lines = (line for start, end, line in code.co_lines() if start <= offset < end)
    return next(lines, None) or code.co_firstlineno


class Call:
    """A subclass says in `row` what a node shows. `begin` readies it for another call."""

    vectorised = False
    has_stand_ins = False
    play: Any = None  # how `choose` is answered, if the rule has an aim

    def __init__(self, scope: Surroundings) -> None:
        self.scope = scope
        self.begin()

    def begin(self) -> None:
        self.fate = 0
        self._thrown: list[tuple[Roll, CodeType, int]] = []
        self._looked_at: dict[int, tuple[Roll, Row, dict[str, set[Spot]]]] = {}
        # By id: the roll objects that went into what was looked at, and into what was thrown.
        self._in_looks: dict[int, tuple[Roll, Spot]] = {}
        self._in_throws: dict[int, tuple[Roll, Spot]] = {}

    @property
    def can_pause(self) -> bool:
        """Whether it has thrown something, and has nothing to remember but the function's variables."""
        return bool(self._thrown) and not self._looked_at and not self.fate

    def row(self, node: Node) -> tuple[Node, Row]:
        """Throw the node. With the row comes the node that it belongs to, with all its numbers known."""
        raise NotImplementedError

    def decide(self, question: Any) -> int:
        """The option that this call goes on with, while best play is being worked out."""
        raise NotImplementedError

    def face(self, node: Node) -> Any:
        return self.shown(*self.row(node))

    def shown(self, node: Node, row: Row) -> Any:
        return node.face(row)

    def face_in(self, source: Source, values: Sequence[Any]) -> Any:
        """The face of a die that is not thrown, since it is among the inputs."""
        row = dict(zip(source.names, values, strict=True))
        if UNRESOLVED in row:
            self.fate = max(self.fate, pinned(row[UNRESOLVED]))
        return self.shown(source.node, row)

    def throw(self, roll: Roll) -> Any:
        frame = sys._getframe(2)
        self._thrown.append((roll, frame.f_code, frame.f_lasti))
        if self._in_looks:
            self._check_unused(roll, self._in_looks, _spot(2))
        return self.shown(*self.row(node_of(roll)))

    def look(self, roll: Roll, measure: str) -> Any:
        spot = _spot(2)
        row = self.one_throw(roll, spot)
        asked = self._looked_at[id(roll)][2].setdefault(measure, set())
        # A die made outside the rule is asked twice for two throws, far more often than for one.
        if spot in asked or (asked and not made_in_a_rule(roll) and measure == VALUE):
            self.caution(
                phrase(
                    "[{measure}] of one roll is the same throw, however often it is asked for. Write "
                    ".throw() to throw anew each time, or keep the one throw in a variable.",
                    measure=repr(measure),
                ),
                spot,
            )
        asked.add(spot)
        return self._measure(roll, row, measure)

    def one_throw(self, roll: Roll, spot: Spot | None = None) -> Row:
        """The throw that this roll object has in this call. A roll that is returned has no `spot`."""
        if id(roll) not in self._looked_at:
            for earlier, code, offset in self._thrown:
                for each in family_of(earlier):
                    self._in_throws.setdefault(id(each), (each, (code, offset)))
            self._thrown.clear()
            self._check_unused(roll, self._in_throws, spot)
            self._check_unused(roll, self._in_looks, spot)
            if spot:
                self._in_looks |= {id(each): (each, spot) for each in family_of(roll)}
            self._looked_at[id(roll)] = roll, self.row(node_of(roll))[1], {}
        return self._looked_at[id(roll)][1]

    def value_of(self, returned: Roll) -> Any:
        return self._measure(returned, self.one_throw(returned), VALUE)

    @staticmethod
    def _measure(roll: Roll, row: Row, measure: str) -> Any:
        if measure in row:
            return row[measure]
        node = node_of(roll)
        return (node.pinned if isinstance(node, Deferred) else node).measure_in(row, measure)

    def _check_unused(self, roll: Roll, used: Mapping[int, tuple[Roll, Spot]], now: Spot | None) -> None:
        if not used:
            return
        before = next((used[id(each)][1] for each in family_of(roll) if id(each) in used), None)
        if before is None:
            return
        if now and _line(now) != _line(before):
            advice = phrase(
                "a roll is looked at and then used again in line {line}, which is another throw. Throw it "
                "once and use the number, as in x = d(20).throw(); or write .throw() both times.",
                line=_line(now),
            )
        else:
            advice = phrase(
                "a roll is looked at and then used again, which is another throw. Throw it once and use the "
                "number, as in x = d(20).throw(); or write .throw() both times."
            )
        self.caution(advice, before)

    def caution(self, advice: str, spot: Spot | None = None) -> None:
        spot = spot or _spot(1)
        caution(self.scope, spot[0].co_filename, _line(spot), advice)


def caution(scope: Surroundings, file: str, line: int, advice: str) -> None:
    scope.usage.cautions[Worded(partial(_caution_at, file, line, advice))] = None


def _caution_at(file: str, line: int, advice: str) -> str:
    return at_line(file, line, translated(advice).removesuffix(".") + ".")
