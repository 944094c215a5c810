"""Calls in a table of worlds: of helpers, methods and classes, and of `choose`, `given` and `score`.

A function with source is *stepped into*: its steps are taken in the caller's own table, in a further frame.
Python calls it instead where it throws nothing and there are few cases, and where it cannot be lowered.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from oddsmith.engine.calls.call import DEEPEST, deeper, no_condition_here
from oddsmith.engine.calls.choosing import Choices, choose
from oddsmith.engine.calls.conditions import given
from oddsmith.engine.calls.freezing import ObjectKind, Unfreezable
from oddsmith.engine.calls.job import Job
from oddsmith.engine.calls.keys import is_plain_class
from oddsmith.engine.calls.references import is_users
from oddsmith.engine.calls.scoring import no_score_here, score
from oddsmith.engine.calls.watching import bits_of, unwatched
from oddsmith.engine.rolls import Roll
from oddsmith.engine.worlds import primitives, thresholds
from oddsmith.engine.worlds.branches import Branch, taken_by_all
from oddsmith.engine.worlds.callees import Callee, callee_of, spread
from oddsmith.engine.worlds.columns import Vector, distinct
from oddsmith.engine.worlds.deciding import ORIGIN, decided
from oddsmith.engine.worlds.evaluation import Evaluator, Throws
from oddsmith.engine.worlds.given_and_score import scored, split_by_condition
from oddsmith.engine.worlds.hazards import Hazards
from oddsmith.engine.worlds.lowering import program_for
from oddsmith.engine.worlds.machine import Machine, Returns
from oddsmith.engine.worlds.objects import MISSING, class_of, member_of
from oddsmith.engine.worlds.operations import items_of
from oddsmith.engine.worlds.steps import CompiledPart, Compute, GiveUp, Invoke, Program
from oddsmith.engine.worlds.table import Flattened, Items, Ref, Value, WorldColumn, WorldTable, built

KEPT = "<kept>"  # the variable for what a caller needs again after a call
# The operations for methods that the table may do itself, by the class, the name, and the arguments' names.
_METHODS_BY_COLUMNS: dict[tuple[type | None, str | None, tuple[str, ...]], Any] = {
    (list, "append", ("",)): primitives.append,
    (list, "extend", ("",)): list.extend,
    (list, "pop", ()): list.pop,
    (list, "pop", ("",)): list.pop,
    (list, "remove", ("",)): list.remove,
    (list, "sort", ()): primitives.sort,
    (list, "sort", ("reverse",)): primitives.sort,
    **{
        (cls, "get", names): primitives.get
        for cls in (dict, Counter, defaultdict)
        for names in (("",), ("", ""))
    },
}


class Caller(Machine):
    """A machine that can also call functions. `Roller` adds throws.

    `vetted` are the functions that are being watched for changes outside themselves. Only such a rule may be
    stepped into. `excluded` collects the worlds in which a condition of the job has failed, and `choices` the
    situations in which the player was asked.
    """

    def __init__(self, evaluator: Evaluator, job: Job, vetted: Sequence[FunctionType]) -> None:
        super().__init__(evaluator)
        self.choices, self.excluded = Choices(1), list[WorldTable]()
        self.hazards = Hazards()
        self._job, self._is_within_a_rule = job, False
        self._vetted = set(vetted)
        self._programs: dict[tuple[CodeType, int], Program | None] = {}
        self._throwers: set[CodeType] = set()
        self._operations: dict[Hashable, Any] = {}
        self._recursions: dict[Hashable, tuple[float, float, list[Branch]]] = {}

    def program(self, callee: Callee) -> Program | None:
        """The callee's steps, or None if it must be left to Python."""
        if (key := (callee.code, id(callee.namespace))) not in self._programs:
            is_described = bool(self.evaluator.play and self.evaluator.play.described)
            self._programs[key] = program_for(
                callee.code, callee.namespace, is_described, self.hazards.hide_effects
            )
        return self._programs[key]

    def _operation(self, function: Any, *details: Any) -> Any:
        """`partial(function, *details)`, but always the same object, since outcomes are remembered by
        operation.
        """
        return self._operations.setdefault((function, *details), partial(function, *details))

    def call(self, table: WorldTable, step: Invoke) -> Returns:
        """Take a call step.

        The table holds the function, or the owner of the method, and then the arguments.
        """
        owner, method = table.held[0], step.method
        cls = class_of(table, owner)
        if method == "throw" and not step.names and cls in (Roll, None):
            return self.throw(table, primitives.same, step)
        is_on_the_heap = type(owner) is Ref
        if method in self.hazards.may_replace and is_on_the_heap and method in table.heap[owner].kind.names:
            raise GiveUp  # Python looks it up before it works out the arguments
        if is_on_the_heap and (operation := _METHODS_BY_COLUMNS.get((cls, method, step.names))):
            return self.computed(table, operation)
        if method == "count" and step.names == ("",) and items_of(table, owner) is not None:
            return self.computed(table, primitives.count)
        plainly = self._operation(primitives.called, method, step.names)
        if cls is None:  # there are several functions, or several objects
            try:
                return self.evaluator.computed(table, plainly, may_throw=False)
            except Throws:
                return [result for part, _ in table.split_by(owner) for result in self.call(part, step)]
        function, first = self._method(table, owner, method) if method else (owner, [])
        arguments = spread(table, step.names, table.held[1:])
        if arguments is None or function is MISSING:
            return self.evaluator.computed(table, plainly)
        values, named = arguments
        if function is choose and self.evaluator.play and self.evaluator.play.solved:
            return decided(self, table, values, named, self.choices)
        if function is given and len(values) == 1 and not named:
            return self._given(table, values[0])
        if function is score and named and not values:
            self._require_the_jobs_own(table)
            if not self._job.has_scores:
                raise no_score_here()
            return scored(self, table, named)
        return self._called(table, function, [*first, *values], named, plainly)

    def _given(self, table: WorldTable, condition: Value) -> Returns:
        """Take the step `given(condition)`, which sets aside the worlds in which it fails."""
        self._require_the_jobs_own(table)
        holding, failing = split_by_condition(self, table, condition)
        if failing and not self._job.excluded:
            raise no_condition_here(self._job.play is not None)
        self.excluded += failing
        return [(part, None) for part in holding]

    def _require_the_jobs_own(self, table: WorldTable) -> None:
        """Give up unless `given` or `score` belongs to the job's own function and its helpers.

        An inner rule's condition is its own affair, and a recursion that is remembered has no origins.
        """
        if self._is_within_a_rule or ORIGIN not in table.frames[0]:
            raise GiveUp

    def call_function(self, table: WorldTable, function: FunctionType) -> Returns:
        return self._called(table, function, list(table.held), {}, function)

    @staticmethod
    def _method(table: WorldTable, owner: Value, name: str) -> tuple[Value, list[Value]]:
        """The function behind `owner.name`, and what it is given before the arguments. MISSING if unsure."""
        if type(owner) not in (Ref, Items, WorldColumn):
            found = getattr(owner, name, MISSING)
            return (found.__func__, [found.__self__]) if type(found) is MethodType else (found, [])
        cls: Any = class_of(table, owner)
        member = member_of(cls, name)
        is_own = type(owner) is Ref and name in table.heap[owner].kind.names
        if is_own or type(unwatched(cls).__getattribute__) is FunctionType:
            return MISSING, []
        if type(member) in (staticmethod, classmethod):
            return member.__func__, [unwatched(cls)] if type(member) is classmethod else []
        return (member, [owner]) if type(member) is FunctionType else (MISSING, [])

    def _called(
        self,
        table: WorldTable,
        function: Value,
        values: list[Value],
        named: Mapping[str, Value],
        plainly: Any,
    ) -> Returns:
        """Call a function or a class: by stepping into it where that pays, and else by Python.

        `plainly` is the same call as an operation on what the table holds. It is also the way out if a step
        within gives up.
        """
        cls = function if type(function) is type and is_plain_class(function) else None
        function = member_of(cls, "__init__") if cls else function
        callee = callee_of(table, function)
        is_known = callee and (type(function) is Ref or function in self._vetted or is_users(function))
        program = self.program(callee) if callee and is_known else None
        if callee is None or program is None:
            return self.evaluator.computed(table, plainly)
        flat = table.flat(table.held)
        has_watched = any(bits_of(table.heap[ref].kind.cls) for ref in flat.refs)
        may_be_called = not has_watched and type(function) is not Ref and callee.code not in self._throwers
        if may_be_called and _has_few_cases(table, flat.columns, program):
            try:
                return self.evaluator.computed(table, plainly, may_throw=False)
            except Throws:
                self._throwers.add(callee.code)
        before, depth, origins = table.copy(), len(self.stack), self.choices.origins
        excluded = len(self.excluded)
        try:
            if cls:
                table.frames[-1][KEPT] = instance = table.new(ObjectKind(cls), ())
                values = [instance, *values]
            if (variables := callee.bound(table, values, named)) is None:
                return self.evaluator.computed(before, plainly)  # which raises what Python does
            results = self.stepped_into(table, callee, program, variables)
        except (GiveUp, Unfreezable):
            has_chosen = self.choices.origins > origins  # which cannot be taken back
            is_recursive = any(running.code is callee.code for running in self.stack[:depth])
            if has_chosen or is_recursive:
                raise
            del self.stack[depth:], self.excluded[excluded:]
            self._programs[callee.code, id(callee.namespace)] = None
            return self.evaluator.computed(before, plainly)
        return [(part, part.frames[-1].pop(KEPT)) for part, _ in results] if cls else results

    def stepped_into(
        self, table: WorldTable, callee: Callee, program: Program, variables: dict[str, Value]
    ) -> Returns:
        """Run the callee's steps in a new frame that has these variables."""
        table.held = ()
        if len(self.stack) > 2 * DEEPEST:
            raise GiveUp
        with deeper(len(self.stack)):
            if self.meter.is_exact and any(running.code is callee.code for running in self.stack):
                if (mass := table.mass()) < self.meter.budget.negligible:
                    self.lost += mass
                    return []
                may_choose = self.evaluator.play and self.evaluator.play.solved
                are_atoms = not any(type(value) in (WorldColumn, Items, Ref) for value in variables.values())
                if are_atoms and not may_choose:
                    return _taken_again(table, self._recursion(callee, program, variables, mass))
            table.frames.append(variables)
            return self.run(program, callee.code, callee.namespace, table)

    def _recursion(
        self, callee: Callee, program: Program, variables: dict[str, Value], mass: float
    ) -> list[Branch]:
        """What a recursive call with these plain arguments returns. It is followed once, and then remembered.

        `mass` is the probability that has come to the call. With more of it, less may be dropped as
        negligible, so the call is followed anew.
        """
        codes = (self.meter.atoms.code(variables[name]) for name in sorted(variables))
        key = program, id(callee.namespace), id(self.evaluator.scope), *codes
        known_for, lost, branches = self._recursions.get(key, (0.0, 1.0, []))
        if lost and known_for < mass:
            before, frames = self.lost, [dict[str, Value]() for _ in self.stack]
            start = WorldTable(self.meter, [{}, *frames, variables], [], mass)
            results = self.run(program, callee.code, callee.namespace, start)
            branches = [_as_branch(table, value, mass) for table, value in results]
            self._recursions[key] = mass, (self.lost - before) / mass, branches
        else:
            self.lost += lost * mass
        return branches


def _has_few_cases(table: WorldTable, columns: Sequence[WorldColumn], program: Program) -> bool:
    """Whether Python calls a helper more quickly than the table steps through it.

    It does so for more cases if the helper has a loop, or steps that are left to Python anyway.
    """
    if (cases := table.cases(columns)) <= thresholds.FEW_CASES_FOR_A_HELPER:
        return True
    needs_python = any(
        type(step) is Compute and type(step.operation) is CompiledPart for step in program.steps
    )
    if (
        needs_python
        and cases > thresholds.FEW_CASES_FOR_A_HELPER_WITH_LOOPS
        and len(factors_of := table.factors_of(columns)) == 1
    ):
        cases = len(distinct([factors_of[0].columns[column] for column in columns], table.meter)[1])
    return (program.has_loop or needs_python) and cases <= thresholds.FEW_CASES_FOR_A_HELPER_WITH_LOOPS


def _as_branch(table: WorldTable, value: Value, mass: float) -> Branch:
    """The value in each world of a table, with the worlds' shares of the `mass`."""
    flat = Flattened(table.heap)
    (shape,) = flat.shapes([value])
    live = set(flat.columns)
    table.forget_dead_factors(live)
    chances, columns = np.array([table.weight / mass]), {}
    if live:
        factor = table.merged(table.multiplied(table.factors, live), live)
        chances, columns = chances * factor.weights, factor.columns
    leaves = [
        Vector(columns[leaf], leaf.type, leaf.bound) if type(leaf) is WorldColumn else leaf
        for leaf in flat.leaves
    ]
    return Branch(shape, leaves, np.zeros(len(chances), np.intp), chances)


def _taken_again(table: WorldTable, branches: Sequence[Branch]) -> Returns:
    """Give the worlds the results of a remembered call."""
    return [
        (part, built(shape, iter(leaves), part.heap, []))
        for part, shape, leaves in taken_by_all(table, branches)
    ]
