"""Calling a process's functions: its start, and a step from many states at once."""

import inspect
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from oddsmith.engine.calls import shapes
from oddsmith.engine.calls.call import Call
from oddsmith.engine.calls.choosing import Play
from oddsmith.engine.calls.kernel import Kernel
from oddsmith.engine.calls.luck import Dice, Luck
from oddsmith.engine.calls.plain import Inputs
from oddsmith.engine.calls.results import Results
from oddsmith.engine.calls.shapes import Parts, Shape, is_ending
from oddsmith.engine.calls.tables import Cells, Source, Table
from oddsmith.engine.chance.budget import common
from oddsmith.engine.chance.graph import Leaves
from oddsmith.engine.chance.outcomes import STEPS, UNRESOLVED, VALUE, Array
from oddsmith.engine.rolls import Roll
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.engine.rules.signatures import names_taken_by, signature_of
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say


class Done:
    """What a process returns to end: `Done(survives=True)`, or `Done(3)` for the one measure `value`."""

    __slots__ = ("_measures",)

    def __init__(self, value: Any = None, /, **measures: Any) -> None:
        if STEPS in measures:
            raise OddsmithError(say("a process counts 'steps' itself; call this measure something else"))
        self._measures = measures if value is None else {VALUE: value, **measures}

    def __repr__(self) -> str:
        return f"Done({', '.join(f'{name}={value!r}' for name, value in self._measures.items())})"


def _finish(call: Call, returned: Any) -> Parts:
    if type(returned) is Done:
        found = shapes.ending(call, returned._measures)
    else:
        state = call.value_of(returned) if isinstance(returned, Roll) else returned
        found = shapes.state(state, call.has_stand_ins)
    # A step whose own dice never came to an end does not end either.
    return ((shapes.ENDING, (UNRESOLVED,), int), (call.fate,)) if call.fate else found


class Stepper:
    """With `cases`, the dice among the arguments are not thrown, and each edge says which faces it is for.

    The settings that are `swept` come with each state, in front of its own numbers.
    """

    def __init__(
        self,
        node: RuleNode,
        cases: Sequence[Source] = (),
        play: Play | None = None,
        swept: Sequence[str] = (),
    ) -> None:
        self._play, self._swept = play or node.play, swept
        self._node, self._cases, self.scope = node, cases, node.entered()
        are_numbers = cases and all(each.is_a_number for each in cases) and not node.unthrown_lists
        self._number_dice = list(node.dice) if are_numbers else []
        self._settings = {
            name: common(v) if isinstance(v, Cells) else v
            for name, v in node.settings.items()
            if name not in swept
        }
        self._state_name = next(iter(signature_of(node.rule.function).parameters))
        values = self._settings | {self._state_name: node.rule.start}
        self._kernel = Kernel(
            self.scope, node.rule.function, _finish, values, lists=node.unthrown_lists, play=self._play
        )
        self.measures: dict[str, None] = {}  # in the order in which they were met
        self.lost = 0.0

    def starts(self, luck: Luck, trials: int = 1, swept: Sequence[Array] = ()) -> Results:
        node, start = self._node, self._node.rule.start
        names = names_taken_by(start)
        settings = {name: self._settings[name] for name in names if name in self._settings}

        def arguments(call: Call, inputs: Inputs) -> dict[str, Any]:
            given = {name: v for name, v in zip(self._swept, inputs[0], strict=True) if name in names}
            faces = {name: node.face_of(name, call.face) for name in names if name in node.dice}
            return settings | given | faces

        function = start if inspect.isfunction(start) else lambda: start
        kernel = Kernel(self.scope, function, _finish, settings, play=self._play)
        found = kernel.results(luck, [Table(swept, trials)], arguments)
        if any(is_ending(each.shape) for each in found.as_batches()):
            raise OddsmithError(say("{rule}: start must give a state, not Done(...)", rule=node.rule.name))
        return found

    def _arguments(self, shape: Shape, call: Call, inputs: Inputs) -> dict[str, Any]:
        given = {self._state_name: shapes.rebuilt(shape, inputs[0][len(self._swept) :]), **self._settings}
        if self._swept:
            given.update(zip(self._swept, inputs[0], strict=False))
        if self._number_dice:  # the usual case, which is much quicker so
            for name, row in zip(self._number_dice, inputs[1:], strict=False):
                given[name] = row[0]
            return given
        if self._cases:
            return given | self._node.faces(map(call.face_in, self._cases, inputs[1:]))
        return given | self._node.faces(map(call.face, self._node.all_dice)) if self._node.dice else given

    def step(self, luck: Luck, shape: Shape, states: Table) -> Results:
        found = self._kernel.results(luck, [states, *self._cases], partial(self._arguments, shape))
        self.lost = max(self.lost, found.lost)
        if any(name not in self.measures for names in found.met for name in names):
            self.measures |= dict.fromkeys(found.measures())
        return found

    def one_trial(self, dice: Dice, traps: Mapping[Shape, Container[Leaves]]) -> Iterator[Parts]:
        """The states that it comes through, until it ends or is trapped."""
        ((_, shape, leaves),) = self.starts(dice).rows  # one trial gets one plain call
        while not is_ending(shape) and leaves not in traps.get(shape, ()):
            yield shape, leaves
            shape, leaves = self._kernel.once(dice, [leaves], partial(self._arguments, shape))
