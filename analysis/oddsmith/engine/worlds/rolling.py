"""`throw()` in a table of worlds: of a die, and of a rule that a function throws.

Python makes the roll. The faces of a die are then joined to the worlds (`throwing.py`). A rule with source is
stepped into as a helper is, but under its own readings and constants.
"""

import operator
from collections.abc import Hashable, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from oddsmith.engine.calls.call import Look, active, within
from oddsmith.engine.calls.error_location import is_ours
from oddsmith.engine.calls.job import Job
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rolls import Roll, node_of, running
from oddsmith.engine.worlds import primitives, thresholds
from oddsmith.engine.worlds.arithmetic import type_in_table
from oddsmith.engine.worlds.callees import Callee, callee_of
from oddsmith.engine.worlds.calling import KEPT, Caller
from oddsmith.engine.worlds.deciding import join_origins
from oddsmith.engine.worlds.evaluation import Evaluator
from oddsmith.engine.worlds.machine import Returns
from oddsmith.engine.worlds.merging import merged_tables
from oddsmith.engine.worlds.objects import class_of
from oddsmith.engine.worlds.steps import GiveUp, Key, Step
from oddsmith.engine.worlds.table import Items, Ref, Value, WorldColumn, WorldTable
from oddsmith.engine.worlds.throwing import TableThrower

Dice = Sequence[tuple[str, int | None]]  # the parameters that are to be thrown, each with its place in a list


class _Inner(NamedTuple):
    """What the throws of a rule have in common that can be stepped into together."""

    rule: Any
    scope: Any
    names: tuple[str, ...]
    dice: Dice


class Roller(Caller):
    """A machine that can also throw dice and rules."""

    def __init__(self, evaluator: Evaluator, job: Job, vetted: Sequence[FunctionType]) -> None:
        super().__init__(evaluator, job, vetted)
        self._thrower = TableThrower(evaluator)
        self._inner: dict[Hashable, _Inner] = {}
        self._nodes_of_rules: dict[Any, Node] = {}

    def _has_program(self, function: FunctionType) -> bool:
        return self.program(Callee(function.__code__, function.__globals__, (), (), {})) is not None

    def computed(self, table: WorldTable, operation: Any) -> Returns:
        """As for any machine; but a look at a roll is told where in the user's code it stands."""
        if operation is operator.getitem and class_of(table, table.held[0]) is Roll:
            code, _, (step,) = self.stack[-1]
            operation = self._operation(_looked_at, code.co_filename, step.line, id(step))
        return super().computed(table, operation)

    def settled(self, results: Returns) -> Returns:
        """The results, with a throw in place of each roll that was returned.

        A roll that has been used already is left to Python to judge.
        """
        found: Returns = []
        for table, value in results:
            if not _is_unused_roll(table, value):
                found.append((table, value))
            else:
                table.held = [value]
                found += self.throw(table, primitives.same, Step())
        return found

    def throw(self, table: WorldTable, operation: Any, step: Step) -> Returns:
        """Throw the roll that the operation gives for what the table holds."""
        # For a strategy a choice keeps all variables, so options come to the same only some steps later.
        is_described = self.evaluator.play and self.evaluator.play.described
        if (
            is_described
            and len(table.factors) == 1
            and len(table.factors[0].weights) > thresholds.MANY_WORLDS
        ):
            join_origins(table, self.choices)
        uses = step.after.get(step.target or "", ())
        keys = sorted((use.key for use in uses if type(use) is Key), key=repr)
        found: Returns = []
        for part, value in self.evaluator.computed(table, self._operation(self._picked, operation)):
            if type(value) is not Items:
                found += self._thrower.thrown(part, value, tuple(keys) if len(keys) == len(uses) else None)
            elif len(value.parts) == 1:
                found.append((part, value.parts[0]))
            else:
                part.held = value.parts
                parts = (
                    part.split_by(value.parts[0]) if type(value.parts[0]) is WorldColumn else [(part, None)]
                )
                found += [result for one, _ in parts for result in self._rule_called(one)]
        return found

    def _picked(self, operation: Any, *values: Any) -> Any:
        """Make the roll in Python, and say how it is to be thrown. The answer is one of three:

        - a node, whose odds the table joins to its worlds
        - `(face,)`, where Python has had to throw it
        - `(inner, node, *arguments)`, for a rule that is to be stepped into
        """
        roll, call = operation(*values), running.get()
        if type(roll) is not Roll:
            return (roll.throw(),)
        call.note_throw(roll)  # type: ignore[union-attr]
        node: Any = node_of(roll)
        if not node.rules:
            return node
        node = node.under(self.evaluator.scope)
        function = node.rule.function if node.is_callable else None
        is_known = function in self._vetted or (function and is_ours(function))
        if function and is_known and not node.may_exclude and self._has_program(function):
            arguments, dice = node.unthrown_arguments()
            scope = node.entered()
            key = node.rule, scope.ruleset.key, dice
            inner = self._inner.setdefault(key, _Inner(node.rule, scope, tuple(arguments), dice))
            self.meter.atoms.outside[id(inner)] = inner
            if node.holds_objects:  # it has copies of them, and serves only to tell what the rule can return
                node = self._nodes_of_rules.setdefault(node.rule, node)
                self.meter.atoms.outside[id(node)] = node
            return inner, node, *arguments.values()
        is_called = node.holds_objects or (function and node.may_exclude and node.rule in active.get())
        return (call.face(node),) if is_called else self.evaluator.scope.adopted(node)  # type: ignore[union-attr]

    def _rule_called(self, table: WorldTable) -> Returns:
        """Step into the inner rule that `_picked` has left in the table, under that rule's own scope."""
        inner, node, *values = table.held
        table.frames[-1][KEPT] = Items([node, *(value for value in values if type(value) is Ref)])
        evaluator = self.evaluator
        outer = evaluator.scope, evaluator.play, self._is_within_a_rule
        evaluator.scope, evaluator.play, self._is_within_a_rule = inner.scope, None, True
        try:
            with within(inner.rule):
                results = self.entered(
                    table, inner.rule.function, dict(zip(inner.names, values, strict=True)), inner.dice
                )
            found: Returns = []
            for part, value in self.settled(results):
                part.held = [value, *part.frames[-1].pop(KEPT).parts]
                is_a_number = type_in_table(value) is not object
                found += [(part, value)] if is_a_number else evaluator.computed(part, _as_thrown)
        finally:
            evaluator.scope, evaluator.play, self._is_within_a_rule = outer
        return found

    def entered(
        self, table: WorldTable, function: FunctionType, arguments: dict[str, Value], dice: Dice
    ) -> Returns:
        """Call a rule's function. Those of its arguments that are `dice` hold nodes, and are thrown first."""
        table.frames.append(arguments)
        tables = [table]
        for name, place in dice:
            tables = [part for table in tables for part in self._with_face(table, name, place)]
        found: Returns = []
        for part in merged_tables(tables):
            callee = callee_of(part, function)
            program = callee and self.program(callee)
            variables = callee and callee.bound(part, [], part.frames.pop())
            if not callee or not program or variables is None:
                raise GiveUp
            found += self.stepped_into(part, callee, program, variables)
        return found

    def _with_face(self, table: WorldTable, name: str, place: int | None) -> list[WorldTable]:
        """Throw the node that is the parameter `name`, or has this place in it, and put its face there."""
        given = table.frames[-1][name]
        results = self._thrower.thrown(table, given if place is None else given.parts[place])
        for part, face in results:
            variables = part.frames[-1]
            if place is None:
                variables[name] = face
            else:
                dice = variables[name].parts
                variables[name] = Items([*dice[:place], face, *dice[place + 1 :]])
            part.held = ()
        return [part for part, _ in results]


def _is_unused_roll(table: WorldTable, value: Value) -> bool:
    """Whether it is a roll, of which no part has been thrown or looked at."""
    if class_of(table, value) is not Roll:
        return False
    for ref in table.flat([value]).refs:
        kind, parts = table.heap[ref]
        if kind.cls is not Roll or parts[2] is not None:  # its node, its operands and its use
            return False
    return True


def _looked_at(file: str, line: int, step: int, roll: Roll, measure: Any) -> Any:
    """`roll[measure]`. A call refuses two looks from one place, and would take this function for it."""
    value = roll[measure]
    if type(look := roll._use) is Look:
        if (place := (measure, file, line, step)) in look.asked:
            raise GiveUp  # plain play tells of the slip
        roll._use = look._replace(asked=(*look.asked[:-1], place))
    return value


def _as_thrown(returned: Any, node: Any, *arguments: Any) -> Any:
    return node.as_thrown(running.get(), returned, arguments)
