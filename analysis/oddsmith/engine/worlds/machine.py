"""Taking a program's steps in all worlds at once.

The machine goes through the steps in order, with the tables that have come so far. A table that jumps waits
at its label, where it meets the others. At the end of a loop the machine goes back for as long as any table
is left.
"""

from collections.abc import Sequence
from functools import partial
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from oddsmith.engine.worlds import arithmetic, list_methods, mappings, primitives, thresholds
from oddsmith.engine.worlds.arithmetic import NOT_BY_COLUMNS, common_type, type_in_table
from oddsmith.engine.worlds.evaluation import Evaluator, Throws
from oddsmith.engine.worlds.liveness import is_unordered
from oddsmith.engine.worlds.merging import merged_tables, without_negligible
from oddsmith.engine.worlds.objects import SplitBy, StepInto, outside
from oddsmith.engine.worlds.operations import BY_COLUMNS, items_of
from oddsmith.engine.worlds.steps import (
    APPEND,
    RESULT,
    AllAtOnce,
    CompiledPart,
    Compute,
    Copy,
    Global,
    Invoke,
    Iterate,
    Jump,
    Label,
    Literal,
    NextRound,
    Operand,
    OrderMatters,
    Program,
    RequireWhole,
    Step,
    ThrowRoll,
    Unpack,
    Uses,
)
from oddsmith.engine.worlds.table import Items, Ref, Value, WorldColumn, WorldTable

# What a step or a function gives: the tables that go on, each with the value that it has there.
Returns = list[tuple[WorldTable, Value]]


class Running(NamedTuple):
    """A function that is under way. `at` holds the step that it has come to."""

    code: CodeType
    namespace: dict[str, Any]
    at: list[Step]


class Machine:
    """Runs programs over tables. `Caller` adds calls, and `Roller` throws.

    `stack` has the functions that are under way, and `lost` the probability of the worlds that were dropped.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.meter = evaluator, evaluator.meter
        self.stack: list[Running] = []
        self.lost = 0.0
        self._may_sort, self._has_sorted = self.meter.is_exact, False
        self._bound_parts: dict[tuple[CompiledPart, int], Any] = {}

    def call(self, table: WorldTable, step: Invoke) -> Returns:
        raise NotImplementedError

    def call_function(self, table: WorldTable, function: FunctionType) -> Returns:
        """Call the function with the values that the table holds."""
        raise NotImplementedError

    def throw(self, table: WorldTable, operation: Any, step: Step) -> Returns:
        raise NotImplementedError

    def stop_sorting(self) -> None:
        """Keep all throws in their order from now on."""
        self._may_sort = self._has_sorted = False

    def run(self, program: Program, code: CodeType, namespace: dict[str, Any], table: WorldTable) -> Returns:
        """Take all the program's steps, and return what it returned.

        The table's last frame has the function's variables. After an error, the stack stays as it was, to say
        where that arose.
        """
        steps, place, tables = program.steps, 0, [table]
        waiting: dict[Label, list[WorldTable]] = {}
        rounds: dict[Label, tuple[int, list[Any]]] = {}
        self.stack.append(running := Running(code, namespace, [steps[0]]))
        while place < len(steps):
            running.at[0] = step = steps[place]
            place += 1
            if type(step) is Label:
                tables = [_keeping(table, step.before) for table in (*tables, *waiting.pop(step, ()))]
                tables = merged_tables(tables, have_returned=place == len(steps))
            elif type(step) is NextRound:
                if tables := self._next_round(tables, step, rounds):
                    place = program.places[step.label]
            elif tables:
                self.meter.charge_steps(len(tables))
                if type(step) is Jump or type(step) is AllAtOnce:
                    jumping = waiting.setdefault(step.label, [])
                    tables = [left for table in tables for left in self._jumped(table, step, jumping)]
                else:
                    tables = [after for table in tables for after in self._stepped(table, step)]
        self.stack.pop()
        return [(table, table.frames.pop()[RESULT]) for table in tables]

    def _next_round(
        self, tables: list[WorldTable], step: NextRound, rounds: dict[Label, tuple[int, list[Any]]]
    ) -> list[WorldTable]:
        """The tables that go round a loop again, without the worlds that have next to no probability by now.

        `rounds` has each running loop's number of rounds, and the weights of the factors from before it.
        """
        rounds_taken, from_before = rounds.pop(step.label, (0, []))
        if not tables:
            return tables
        weights = [factor.weights for table in tables for factor in table.factors]
        # The factors that the first two rounds have left alone are from before the loop.
        if rounds_taken:
            weights = [old for old in from_before if any(old is new for new in weights)]
        from_before = weights
        if self.meter.is_exact and rounds_taken >= step.rounds_before_pruning:
            older, pruned = set(map(id, from_before)), []
            for table in tables:
                left, lost = without_negligible(table, older)
                self.lost += lost
                pruned += [left] if left else []
            tables = pruned
        else:
            for table in tables:
                table.forget_dead_factors(table.live())
        if tables:
            rounds[step.label] = rounds_taken + 1, from_before
        return tables

    # One step in one table.

    def _stepped(self, table: WorldTable, step: Step) -> list[WorldTable]:
        """Take any step but a jump."""
        if type(step) is Copy:
            self._hold(table, step, [step.source])
            value = table.held[0]
            if step.cuts and type(value) is WorldColumn and value.type is int and self.meter.is_exact:
                value = arithmetic.coarsened(table, value, step.cuts)
            return [_assigned(table, step, value)]
        if type(step) is RequireWhole:
            self._require(type_in_table(table.frames[-1].get(step.source, 0)) is not object)
            return [table]
        if type(step) is Unpack:
            self._hold(table, step, [step.source])
            return self._unpacked(table, step)
        if type(step) is Invoke:
            self._hold(table, step, [step.callee, *step.arguments])
            results = self.call(table, step)
        else:
            assert isinstance(step, Compute)
            self._hold(table, step, step.operands)
            if step.stores_in and mappings.starts_as_a_tally(table, table.held[0]):
                self._require(type_in_table(table.held[2]) is int)
            if type(step) is Iterate and step.operation is primitives.sequence and step.goes_in_any_order:
                self._list_a_set(table)
            operation = self._bound(step.operation)
            results = (
                self.throw(table, operation, step)
                if type(step) is ThrowRoll
                else self.computed(table, operation)
            )
        tables = [_assigned(part, step, value) for part, value in results]
        if step.stores_in and self._may_sort:
            for part in tables:
                tally = part.frames[-1][step.stores_in]
                if mappings.is_tally(part, tally) and self._is_unordered_everywhere(part, tally, step.after):
                    self._has_sorted = True
                    mappings.sort_by_keys(part, tally)
        return tables

    def _list_a_set(self, table: WorldTable) -> None:
        """Where a loop may go in any order, the items of a set of whole numbers will do as they stand."""
        (items,) = table.held
        is_a_set = type(items) is Ref and table.heap[items].kind.cls is set
        if self._may_sort and is_a_set and common_type(parts := table.heap[items].parts) is int:
            table.held, self._has_sorted = [Items(parts)], True

    def _require(self, is_whole: bool) -> None:
        """What is taken in any order must be whole, once the order of some throws has been forgotten."""
        if self._has_sorted and not is_whole:
            raise OrderMatters

    def _hold(self, table: WorldTable, step: Step, operands: Sequence[Operand]) -> None:
        """Fetch the operands, and forget the variables that no later step reads."""
        if self._may_sort:
            for name in step.sortable:
                self._sort(table, step, name)
        table.held = self._fetched(table, step, operands)
        _keeping(table, step.after).frames[-1].pop(step.target or "", None)

    def _fetched(self, table: WorldTable, step: Step, operands: Sequence[Operand]) -> list[Value]:
        frame, found = table.frames[-1], []
        for operand in operands:
            if type(operand) is Literal:
                found.append(operand.value)
            elif type(operand) is Global:
                found.append(outside(table, _global(self.stack[-1].namespace, operand.name)))
            elif isinstance(operand, str) and operand in frame:
                found.append(frame[operand])
            elif type(getattr(step, "operation", None)) is CompiledPart:
                found.append(primitives.Nothing.UNBOUND)
            else:
                raise UnboundLocalError(operand)
        return found

    def _bound(self, operation: Any) -> Any:
        """The operation as Python can call it. A compiled part gets the globals of the running function."""
        if type(operation) is not CompiledPart:
            return operation
        namespace = self.stack[-1].namespace
        if (key := (operation, id(namespace))) not in self._bound_parts:
            if operation.cells:
                self._bound_parts[key] = partial(_closure, operation, namespace)
            else:
                self._bound_parts[key] = FunctionType(operation.code, namespace)
        return self._bound_parts[key]

    def computed(self, table: WorldTable, operation: Any) -> Returns:
        """`operation(*table.held)`, by columns if that can be."""
        if by_columns := BY_COLUMNS.get(operation):
            try:
                if (value := by_columns(table, *table.held)) is not NOT_BY_COLUMNS:
                    return [(table, value)]
            except SplitBy as split:
                parts = table.split_by(split.args[0])
                return [result for part, _ in parts for result in self.computed(part, operation)]
            except StepInto as property_:
                table.held = table.held[:1]
                return self.call_function(table, property_.args[0])
        return self.evaluator.computed(table, operation)

    def _unpacked(self, table: WorldTable, step: Unpack) -> list[WorldTable]:
        parts = items_of(table, table.held[0])
        found = [(table, parts)]
        if parts is None or len(parts) != len(step.targets) or step.starred is not None:
            table.held = [*table.held, len(step.targets), step.starred]
            found = [
                (part, value.parts) for part, value in self.evaluator.computed(table, primitives.unpacked)
            ]
        for part, values in found:
            frame, part.held = part.frames[-1], ()
            for name, value in zip(step.targets, values or (), strict=True):
                frame.pop(name, None)
                if name in step.after and (not step.are_optional or value.parts):
                    frame[name] = value.parts[0] if step.are_optional else value
        return [part for part, _ in found]

    def _jumped(
        self, table: WorldTable, step: Jump | AllAtOnce, jumping: list[WorldTable]
    ) -> list[WorldTable]:
        """Add the worlds that jump to those who have, and return the others."""
        if isinstance(step, AllAtOnce):
            return self._as_a_whole(table, step, jumping)
        if step.condition is None:
            jumping.append(table)
            return []
        self._hold(table, step, [step.condition])
        staying: list[WorldTable] = []
        for part, truth in self.computed(table, bool):
            part.held = ()
            if type(truth) is not WorldColumn:
                (jumping if truth == step.when else staying).append(part)
                continue
            factor = part.factor_of(truth)
            jumps = factor.columns[truth] if step.when else ~factor.columns[truth]
            if (count := np.count_nonzero(jumps)) in (0, len(jumps)):
                (jumping if count else staying).append(part)
            else:
                gone, left = part.split(factor, [jumps.nonzero()[0], (~jumps).nonzero()[0]])
                jumping.append(gone)
                staying.append(left)
        return staying

    def _as_a_whole(self, table: WorldTable, step: AllAtOnce, jumping: list[WorldTable]) -> list[WorldTable]:
        """Have Python run a comprehension in one piece, if there are few cases and it throws nothing."""
        table.held = self._fetched(table, step, step.operands)
        if table.cases(table.flat(table.held).columns) <= thresholds.FEW_CASES_FOR_A_COMPREHENSION:
            try:
                results = self.evaluator.computed(table, self._bound(step.operation), may_throw=False)
            except Throws:
                pass
            else:
                jumping += [_assigned(part, step, value) for part, value in results]
                return []
        table.held = ()
        return [table]

    def _sort(self, table: WorldTable, step: Step, name: str) -> None:
        """Make the throws in a list a pool, if nothing can tell their order."""
        value = table.frames[-1].get(name)
        parts = items_of(table, value)
        is_named_tuple = type(value) is Items and value.cls is not tuple
        if not parts or len(parts) < 2 or common_type(parts) is not int or is_named_tuple:
            return
        columns = [part for part in parts if type(part) is WorldColumn]
        if APPEND in step.reads[name] and len(table.factors_of(columns)) == len(columns):
            return  # they are still apart, and may never need to be multiplied out
        if type(value) is Ref:
            if self._is_unordered_everywhere(table, value, step.before):
                self._has_sorted = True
                list_methods.sort(table, value)
            return

        def keep(so_far: list[Value]) -> None:
            table.frames[-1][name] = Items(so_far)

        self._has_sorted = True
        arithmetic.sorted_numbers(table, list(parts), keep)

    def _is_unordered_everywhere(self, table: WorldTable, ref: Ref, own_uses: Uses) -> bool:
        """Whether no name of the list or the dict sees its order, here or in the functions that wait."""
        uses = [{}, *(running.at[0].after for running in self.stack[:-1]), own_uses]
        if len(uses) != len(table.frames):
            return False
        others, is_mapping = [], mappings.is_mapping(table, ref)
        for frame, later in zip(table.frames, uses, strict=True):
            for name, value in frame.items():
                sees_no_order = value is ref and name in later and is_unordered(later[name], is_mapping)
                if not sees_no_order:
                    others.append(value)
        return ref not in table.flat(others).refs


def _keeping(table: WorldTable, names: Any) -> WorldTable:
    """The table, with only these variables left in its last frame."""
    frame = table.frames[-1]
    if not frame.keys() <= names.keys():
        table.frames[-1] = {name: value for name, value in frame.items() if name in names}
    return table


def _assigned(table: WorldTable, step: Step, value: Value) -> WorldTable:
    """End a step: its target gets the value, if that will ever be read."""
    table.held = ()
    if step.target in step.after:
        table.frames[-1][step.target] = value
    return table


def _global(namespace: dict[str, Any], name: str) -> Any:
    if name in namespace:
        return namespace[name]
    builtins = namespace["__builtins__"]
    try:
        return (builtins if isinstance(builtins, dict) else vars(builtins))[name]
    except KeyError:
        raise NameError(name) from None


def _closure(operation: CompiledPart, namespace: dict[str, Any], *values: Any) -> Any:
    cells, arguments = values[: operation.cells], values[operation.cells :]
    return FunctionType(operation.code, namespace, closure=cells)(*arguments)
