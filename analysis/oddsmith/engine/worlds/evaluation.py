"""Steps that Python itself takes, once for each distinct combination of what they read.

Each time it is given real values, with copies of the lists and objects among them, and what it returns or
changes goes back into the table. A step that throws dice is played again for each way that they can fall.
"""

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from oddsmith.engine.calls.call import Call
from oddsmith.engine.calls.enumeration import Enumeration, estimated_ways
from oddsmith.engine.calls.freezing import Freezer, Shape, thawed
from oddsmith.engine.calls.keys import SIMPLE
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.sources import Odds
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rolls import running
from oddsmith.engine.worlds.branches import BranchTaken, Outcome, branches_of, taken_by_all, taken_by_cases
from oddsmith.engine.worlds.columns import WorkMeter, distinct
from oddsmith.engine.worlds.safeguards import NotByCopies, Safeguards
from oddsmith.engine.worlds.steps import GiveUp
from oddsmith.engine.worlds.table import Flattened, HeapObject, Value, WorldColumn, WorldTable, built

# From the shape and the leaves of a step's operands to its outcome.
Run = Callable[[Shape, Sequence[Any]], Outcome]
_MOST_REMEMBERED = 20_000  # cases of one step
# What it costs to make real copies of a step's operands, and to look one case up.
_LEAVES_PER_CALL, _CALLS_PER_OBJECT, _CALLS_PER_TUPLE, _CALLS_PER_LOOKUP = 8, 2, 0.7, 0.2
_CALLS_BEFORE_AN_ESTIMATE = 2000  # the work on one case of a step
_KNOWN_BY_VALUE = SIMPLE - {float}  # since 0.0 equals -0.0
_AN_ATOM = (None, ())  # the head of a result that is one leaf, where no object has changed


class Throws(BaseException):
    """The step throws a die or asks for a choice, though it was run on the hope that it does not."""


class _NoThrows(Call):
    def draw(self, node: Node) -> Any:
        raise Throws

    def decide(self, question: Any) -> int:
        raise Throws


class _NoChoices(Enumeration):
    def decide(self, question: Any) -> int:
        raise GiveUp


class Evaluator:
    """Has Python take a step, and remembers its outcomes by what it read.

    A step is first tried without dice. `thrower` answers the throws of one that has any. `scope` and `play`
    are those of the rule that is running.
    """

    def __init__(
        self, meter: WorkMeter, thrower: Odds | PlainPlay, play: Any, safeguards: Safeguards
    ) -> None:
        self._safeguards = safeguards
        self.meter, self.thrower, self.scope, self.play = meter, thrower, thrower.scope, play
        self._quiet = _NoThrows(thrower.scope)
        self._throwing: Call = _NoChoices(thrower) if isinstance(thrower, Odds) else thrower
        self._quiet.outside = self._throwing.outside = safeguards.outside
        self._throwers: set[Hashable] = set()
        self._remembered: dict[Hashable, tuple[Any, dict[Hashable, Any]]] = {}

    @property
    def lost(self) -> float:
        """The probability of the far tails that were left out."""
        return getattr(self._throwing, "lost", 0.0)

    def computed(
        self, table: WorldTable, operation: Any, may_throw: bool = True
    ) -> list[tuple[WorldTable, Value]]:
        """Work out `operation(*table.held)`, and put what it changed back into the table.

        Unless it `may_throw`, a throw raises `Throws` and changes nothing.
        """
        flat = Flattened(table.heap)
        shape = (tuple, *flat.shapes(table.held))
        may_change = bool(flat.refs) or any(cls.__dictoffset__ for cls in flat.tuples)
        run = partial(self._called, operation, may_change)
        try:
            self._safeguards.check_operands(table, flat, operation, has_steps=not may_throw)
            branches = self.taken(table, flat, shape, run, operation, may_throw)
        except NotByCopies:
            raise (GiveUp if may_throw else Throws) from None
        finally:
            self._safeguards.require_no_change()
        found = []
        for part, (result, changes), leaves in branches:
            refs, rest = list(flat.refs), iter(leaves)
            value = built(result, rest, part.heap, refs)
            for ref, (kind, *shapes) in zip(flat.refs, changes, strict=False):
                changed = HeapObject(kind, tuple([built(inner, rest, part.heap, refs) for inner in shapes]))
                if kind.cls is set:
                    self._safeguards.note_change(part, part.heap[ref], changed)
                part.heap[ref] = changed
            found.append((part, value))
        return found

    def _called(self, operation: Any, may_change: bool, shape: Shape, leaves: Sequence[Any]) -> Outcome:
        """Call the operation on real copies of its operands, and freeze what comes of it.

        The outcome's head is the shape of the result and, if any object was changed, the new shape of each.
        """
        objects: list[Any] = []
        operands = thawed(shape, iter(leaves), objects)
        result = operation(*operands)
        if not may_change and type(result) in SIMPLE:
            self._safeguards.check_case(())
            return _AN_ATOM, (result,)
        try:
            freezer = Freezer(self.meter.atoms)
            is_unchanged = not may_change or (
                freezer.shape(operands) == shape
                and all(map(operator.is_, freezer.leaves, leaves))
                and all(map(operator.is_, freezer.objects, objects))
            )
            freezer = Freezer(self.meter.atoms, objects)
            head = freezer.shape(result), () if is_unchanged else tuple(map(freezer.contents, objects))
        except RecursionError:
            raise GiveUp from None
        self._safeguards.check_case(freezer.objects[len(objects) :])
        return head, freezer.leaves

    def taken(
        self, table: WorldTable, flat: Flattened, shape: Shape, run: Run, step: Hashable, may_throw: bool
    ) -> list[BranchTaken]:
        """Have `run` take the flattened values in each world, and return a table for each branch.

        `step` is the key by which its outcomes are remembered.
        """
        self.meter.charge_steps(2)
        if step not in self._throwers:
            try:
                return self._taken(table, flat, shape, run, step, self._quiet)
            except Throws:
                self._throwers.add(step)
        if not may_throw:
            raise Throws
        return self._taken(table, flat, shape, run, step, self._throwing)

    def _taken(
        self, table: WorldTable, flat: Flattened, shape: Shape, run: Run, step: Hashable, call: Call
    ) -> list[BranchTaken]:
        """As `taken`, with `call` to answer the throws."""
        columns, is_random = flat.columns, call is self.thrower
        copying = len(flat.leaves) / _LEAVES_PER_CALL + _CALLS_PER_OBJECT * len(flat.refs)
        copying += _CALLS_PER_TUPLE * len(flat.tuples)
        if isinstance(call, Enumeration):  # it charges for each call, and the copies are made anew for each
            run, copying = partial(self._charged, run, copying), 0
        work = 1 + copying
        if not columns and not is_random:
            ways = self._ways(
                [flat.leaves], partial(run, shape), self._memory(step, shape, flat, call), [()], call
            )
            if call is self._quiet:
                ((head, leaves), _), *_ = ways[0]
                return [BranchTaken(table, head, list(leaves))]
            return taken_by_all(table, branches_of(ways, table.atoms, are_sure=False))
        factor = table.together(columns) if columns else table.factors[0]
        if is_random:  # each trial has dice of its own
            index = firsts = np.arange(len(factor.weights))
        else:
            index, firsts = distinct([factor.columns[column] for column in columns], self.meter)
        is_remembered = len(firsts) <= _MOST_REMEMBERED and not is_random
        memory = self._memory(step, shape, flat, call) if is_remembered else None
        known = len(memory or ())
        self.meter.spend(_CALLS_PER_LOOKUP * len(firsts), work * (len(firsts) - known))
        numbers = {column: factor.columns[column].take(firsts) for column in columns}
        real = {column: table.real(column, values) for column, values in numbers.items()}
        rows = zip(
            *[real[leaf] if type(leaf) is WorldColumn else repeat(leaf, len(firsts)) for leaf in flat.leaves],
            strict=True,
        )
        keys: Iterable[Hashable] = repeat(None)
        if is_remembered:
            keys = zip(*[values.tolist() for values in numbers.values()], strict=True)
        ways = self._ways(
            rows if flat.leaves else [()] * len(firsts), partial(run, shape), memory, keys, call
        )
        self.meter.spend(work * (len(firsts) if memory is None else len(memory) - known), 0)
        is_sure = call is self._quiet or is_random
        return taken_by_cases(table, factor, index, len(firsts), branches_of(ways, table.atoms, is_sure))

    def _charged(self, run: Run, work: float, shape: Shape, leaves: Sequence[Any]) -> Outcome:
        self.meter.spend(work, 0)
        return run(shape, leaves)

    def _memory(self, step: Hashable, shape: Shape, flat: Flattened, call: Call) -> dict[Hashable, Any]:
        """The step's outcomes so far, by the entries of its columns.

        There is one such dict for each set of its other operands.
        """
        places = {column: place for place, column in enumerate(flat.columns)}
        leaves: list[Any] = []
        for leaf in flat.leaves:
            if type(leaf) is WorldColumn:
                leaves.append((places[leaf], leaf.type))
            else:
                leaves.append((type(leaf), leaf if type(leaf) in _KNOWN_BY_VALUE else id(leaf)))
        key: Any = step, shape, id(self.scope), self.play, id(call), *leaves
        if key not in self._remembered or len(self._remembered[key][1]) > 5 * _MOST_REMEMBERED:
            self._remembered[key] = flat.leaves, {}  # the leaves are kept, so that their ids stay theirs
        return self._remembered[key][1]

    def _ways(
        self,
        rows: Iterable[Sequence[Any]],
        run: Callable[[Sequence[Any]], Outcome],
        memory: dict[Hashable, Any] | None,
        keys: Iterable[Hashable],
        call: Call,
    ) -> list[Sequence[tuple[Outcome, float]]]:
        """For each row of leaves, its outcomes and their chances.

        `keys` are the rows' keys in the `memory`.
        """

        def checked(row: Sequence[Any]) -> Outcome:
            try:
                outcome: Outcome = call.unless_broken_off(run(row))
            except Exception:  # which may come of a throw that it broke off with a bare `except:`
                call.unless_broken_off(None)
                raise
            if call.unresolved_reason or call.has_looked_outside:  # neither has a place in a world
                raise GiveUp
            return outcome

        found = []
        call.scope, call.play = self.scope, self.play
        token = running.set(call)
        try:
            for row, key in zip(rows, keys, strict=False):
                if memory is None or (ways := memory.get(key)) is None:
                    if isinstance(call, Enumeration):
                        ways = self._every_way(call, partial(checked, row))
                    else:
                        call.begin()
                        ways = ((checked(row), 1.0),)
                    if memory is not None:
                        memory[key] = ways
                found.append(ways)
        finally:
            running.reset(token)
        return found

    def _every_way(self, call: Enumeration, play: Callable[[], Outcome]) -> list[tuple[Outcome, float]]:
        """Play one case of a step for each way that its dice can fall. Far too many are refused early."""
        found, estimate_at = [], call.odds.work + _CALLS_BEFORE_AN_ESTIMATE
        for way in call.ways(play):
            found.append(way)
            if call.odds.work > estimate_at:
                scout, estimate_at = _NoChoices(call.odds), math.inf
                scout.scope, scout.play = self.scope, self.play
                token = running.set(scout)
                try:
                    ways = estimated_ways(scout, lambda _: play())
                finally:
                    running.reset(token)
                self.meter.spend(0, ways / 4)  # the estimate may be too high
        return found
