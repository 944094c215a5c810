"""Running a function round by round, so that calls which meet again at the head of a loop go on as one."""

import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from oddsmith.engine.calls import shapes
from oddsmith.engine.calls.batches import Batch, one_per_shape
from oddsmith.engine.calls.call import Call
from oddsmith.engine.calls.kernel import Kernel
from oddsmith.engine.calls.loops import PAUSE, Loop, Resumable
from oddsmith.engine.calls.luck import Luck, Odds
from oddsmith.engine.calls.plain import MOST_ROLLS, Arguments, Inputs, too_many_rolls
from oddsmith.engine.calls.references import ATOMS
from oddsmith.engine.calls.results import Results
from oddsmith.engine.calls.shapes import Parts, Shape
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.calls.tables import Table
from oddsmith.engine.chance.outcomes import distinct_rows
from oddsmith.engine.dice.deferred import Deferred, StandIn
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rolls import Roll, node_of

_MOST_VALUES = 200
_TAIL = 1e-18
_CALL_COST = 10  # taking the variables apart and putting them back is most of it
_WORK_PER_GROUP, _WORK_PER_ROW = 20, 0.02


class _CannotKeep(Exception):
    """A variable holds something that could not be put back just as it is."""


@dataclass(frozen=True)
class _KeptRoll:
    key: Hashable
    node: Node = field(compare=False)


def _frozen(value: Any, seen: list[int]) -> Any:
    """As nested tuples, each led by the name of its type."""
    seen.append(id(value))
    kind = type(value)
    if len(seen) > _MOST_VALUES or (kind is int and value.bit_length() > 62):
        raise _CannotKeep
    if kind in (list, dict, set) and seen.count(id(value)) > 1:  # two names for it would become two objects
        raise _CannotKeep
    if kind in (tuple, list, set, dict):
        items = value.items() if kind is dict else value
        if kind is set and len(value) > 1:  # its order depends on its history
            raise _CannotKeep
        return kind.__name__, *[_frozen(each, seen) for each in items]
    if kind is Roll and not isinstance(node := node_of(value), Deferred):
        return _KeptRoll(node.key, node)
    if isinstance(value, (StandIn, *ATOMS)) and sys.getsizeof(value) < shapes.MAX_STATE_BYTES:
        return value
    raise _CannotKeep


def _thawed(value: Any) -> Any:
    if type(value) is not tuple:
        return Roll(value.node) if type(value) is _KeptRoll else value
    kind: Any = {"tuple": tuple, "list": list, "set": set, "dict": dict}[value[0]]
    return kind(map(_thawed, value[1:]))


class Pause:
    """What the rewritten function asks. It goes on from `state`, and leaves the next one there."""

    def __init__(
        self, call: Call, loops: Sequence[Loop], fixed: Mapping[str, Any], state: Any = None
    ) -> None:
        self._call, self._loops, self._fixed = call, loops, fixed
        site, items, variables = state or (-1, None, ("dict",))
        self.site, self._items, self.saved = int(site), _thawed(items), _thawed(variables)
        self.is_paused, self.state = False, state

    def _pauses(self, site: int, frame: FrameType, items: Any) -> bool:
        if not self._call.can_pause:
            return False
        held, seen = frame.f_locals, [id(each) for each in self._fixed.values()]
        needed = [name for name in self._loops[site].needs if name in held]
        # An argument that is still the object given needs no keeping. Whether a number is, is mere chance.
        variables = {
            name: held[name]
            for name in needed
            if isinstance(held[name], ATOMS) or held[name] is not self._fixed.get(name)
        }
        try:
            self.state = str(site), _frozen(items, seen), _frozen(variables, seen)
        except _CannotKeep:
            return False
        self.is_paused = True
        return True

    def goes_on(self, site: int) -> bool:
        return not self._pauses(site, sys._getframe(1), None)

    def items(self, site: int, items: Any) -> Iterator[Any]:
        items, frame = self._items if site == self.site else items, sys._getframe(1)
        is_steady_list = type(items) is list and self._loops[site].keeps_its_items
        if type(items) not in (range, tuple, str) and not is_steady_list:
            yield from items
            return
        for place, item in enumerate(items):
            if self._pauses(site, frame, items[place:]):
                return
            yield item


def _finish(call: Call, returned: Any) -> Parts:
    if type(returned) is Pause:
        return shapes.state(returned.state, call.has_stand_ins)
    return shapes.ending(call, returned)


class Rounds:
    """It takes the place of a `Kernel`. `fixed` are the arguments that are the same in all calls."""

    def __init__(
        self, scope: Surroundings, function: Any, resumable: Resumable, fixed: Mapping[str, Any]
    ) -> None:
        self._function, self._loops, self._fixed = function, resumable.loops, fixed
        rewritten = FunctionType(
            resumable.code, function.__globals__, function.__name__, None, function.__closure__
        )
        self._kernel = Kernel(scope, rewritten, _finish, fixed, call_cost=_CALL_COST)
        code = function.__code__
        self._unset = dict.fromkeys(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])

    def _resuming(self, shape: Shape, call: Call, inputs: Inputs) -> dict[str, Any]:
        pause = Pause(call, self._loops, self._fixed, shapes.rebuilt(shape, inputs[0]))
        saved = {name: pause.saved[name] for name in self._unset if name in pause.saved}
        return {**self._unset, **self._fixed, **saved, PAUSE: pause}

    def results(self, luck: Luck, cells: Table, arguments: Arguments) -> Results:
        def beginning(call: Call, inputs: Inputs) -> dict[str, Any]:
            return arguments(call, inputs) | {PAUSE: Pause(call, self._loops, self._fixed)}

        found = Results()
        batches = self._taken(found, self._kernel.results(luck, [cells], beginning))
        for _ in range(MOST_ROLLS):
            found.batches += [each for each in batches if shapes.is_ending(each.shape)]
            paused = [each for each in batches if not shapes.is_ending(each.shape)]
            left = sum(float(each.weights.sum()) for each in paused)
            if left < _TAIL:
                found.lost += left
                return found
            batches = [each for alike in one_per_shape(paused) for each in self._round(luck, alike, found)]
        raise too_many_rolls(self._function)

    @staticmethod
    def _taken(found: Results, more: Results) -> list[Batch]:
        found.lost = max(found.lost, more.lost)
        if names := tuple(more.measures()):
            found.met[names].append(partial(list, [len(found.met)]))
        return more.as_batches()

    def _round(self, luck: Luck, paused: Batch, found: Results) -> list[Batch]:
        """The next round of calls that have paused in the same shape."""
        (owners,), weights = paused.owners, paused.weights
        if isinstance(luck, Odds):
            luck.budget.spend("combinations", len(weights))
            luck.spend(_WORK_PER_GROUP + _WORK_PER_ROW * len(weights))
            codes, rows = distinct_rows([owners, *paused.leaves])
            weights = np.bincount(codes, weights)
        else:  # a row for every trial
            rows = np.repeat(np.arange(len(weights)), weights.astype(np.intp))
            weights = np.ones(len(rows))
        states, owners = Table([each.take(rows) for each in paused.leaves], len(rows)), owners.take(rows)
        more = self._kernel.results(luck, [states], partial(self._resuming, paused.shape))
        batches = []
        for batch in self._taken(found, more):
            (origins,) = batch.owners
            shares = batch.weights * weights.take(origins)
            batches.append(Batch(batch.shape, [owners.take(origins)], batch.leaves, shares))
        return batches
