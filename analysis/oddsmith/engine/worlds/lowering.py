"""From a function to its steps. Statements are lowered here, and their parts in `expressions` and `loops`."""

import ast
import operator
from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from oddsmith.engine.calls.references import names_in
from oddsmith.engine.calls.source_code import tree_of
from oddsmith.engine.worlds import compiled_parts, primitives
from oddsmith.engine.worlds.emitting import reads_of
from oddsmith.engine.worlds.expressions import operation_of
from oddsmith.engine.worlds.liveness import analyse
from oddsmith.engine.worlds.loops import WHILE_ROUNDS_BEFORE_PRUNING, Cursor, Loops
from oddsmith.engine.worlds.steps import (
    RESULT,
    Compute,
    GiveUp,
    Label,
    Literal,
    NextRound,
    Operand,
    Program,
    RequireWhole,
    Unpack,
)
from oddsmith.engine.worlds.syntax import (
    added_to_in,
    adds_to_counts_only,
    bound_in,
    meaning_of,
    method_of,
    names_a_part,
)


def program_for(
    code: CodeType, namespace: Mapping[str, Any], keeps_names: bool = False, is_wary: bool = False
) -> Program | None:
    """A function's steps. None if it has no source, or does something that steps cannot.

    `namespace` has its globals. If it `keeps_names`, a choice finds all variables as they are, so that a
    strategy can speak of them. If it `is_wary`, no property or method is taken for pure.
    """
    meanings = tuple((name, meaning_of(name, namespace)) for name in names_in(code).variables)
    return _program(code, code.co_filename, meanings, keeps_names, is_wary)


@lru_cache(maxsize=512)
def _program(
    code: CodeType, file: str, meanings: tuple[tuple[str, str | None], ...], keeps_names: bool, is_wary: bool
) -> Program | None:
    if (tree := tree_of(code)) is None:
        return None
    try:
        lowering = _Statements(tree, code, {name: meaning for name, meaning in meanings if meaning}, is_wary)
        lowering.function()
    except (GiveUp, RecursionError):
        return None
    steps = lowering.steps
    analyse(steps, {name for name in lowering.variables if name.isidentifier()} if keeps_names else set())
    places = {step: place for place, step in enumerate(steps) if isinstance(step, Label)}
    return Program(steps, lowering.has_loop, places)


class _Exits(NamedTuple):
    """Where `continue` and `break` go."""

    next_round: Label
    past: Label


class _Statements(Loops):
    """Lowers statements, and so a whole function."""

    def function(self) -> None:
        """Emit all the steps. Each `return` jumps to the last one."""
        self._end = Label()
        for name in sorted(self.cells - set(self.code.co_freevars)):
            first_value = [name] if name in self.parameters else []
            self.compute(primitives.new_cell, *first_value, target=name)
        self._block(self.body, None)
        self.move(Literal(None), RESULT)
        self.emit(self._end)

    def _block(self, statements: list[ast.stmt], exits: _Exits | None) -> None:
        for statement in statements:
            self.line = statement.lineno
            self._statement(statement, exits)

    def _statement(self, node: ast.stmt, exits: _Exits | None) -> None:
        match node:
            case ast.Pass() | ast.Nonlocal() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Assign(targets, value):
                found = self._assigned(value, targets[0])
                if len(targets) > 1:
                    found = self.move(found)
                for target in targets:
                    self.assign(target, found)
            case ast.AnnAssign(target, _, value) if value:
                self.assign(target, self.value(value))
            case ast.AugAssign(target, symbol, value):
                self._in_place(target, operation_of(symbol, "i"), value)
            case ast.Return(ast.IfExp(test, yes, no)):
                yes_, no_ = (ast.copy_location(ast.Return(part), part) for part in (yes, no))
                self._branch(test, [yes_], [no_], exits)
            case ast.Return(value):
                self._return(self.value(value) if value else Literal(None))
            case ast.If(test, yes_branch, no_branch):
                self._branch(test, yes_branch, no_branch, exits)
            case ast.Assert(test):
                self.jump_if(test, True, holds := Label())
                self._by_python(ast.copy_location(ast.Assert(ast.Constant(False), node.msg), node), exits)
                self.emit(holds)
            case ast.While():
                self._while(node, exits)
            case ast.For():
                self._for(node, exits)
            case ast.Break() | ast.Continue() if exits:
                self.jump(exits.past if isinstance(node, ast.Break) else exits.next_round)
            case _:
                self._by_python(node, exits)

    def _assigned(self, value: ast.expr, target: ast.expr) -> Operand:
        """The value of an assignment.

        Several names take all that a generator gives, so that may as well be a list.
        """
        if isinstance(target, ast.Tuple | ast.List) and (self._is_lazy(value)):
            if isinstance(value, ast.GeneratorExp):
                return self.value(ast.copy_location(ast.ListComp(value.elt, value.generators), value))
            return self.by_python(
                ast.copy_location(ast.List([ast.Starred(value, ast.Load())], ast.Load()), value)
            )
        return self.value(value)

    def assign(self, target: ast.expr, value: Operand) -> None:
        match target:
            case ast.Name(name):
                self.store(name, value)
            case ast.Attribute(owner, attribute):
                self.compute(setattr, self.value(owner), Literal(attribute), value)
            case ast.Subscript(items, index):
                self.compute(operator.setitem, self.value(items), self.value(index), value)
            case ast.Starred(inner):
                self.assign(inner, value)
            case ast.Tuple(parts) | ast.List(parts):
                names = [getattr(part, "id", "") for part in parts]
                are_plain = all(names) and self.cells.isdisjoint(names)
                found = names if are_plain else [self.temporary() for _ in parts]
                starred = next((at for at, part in enumerate(parts) if isinstance(part, ast.Starred)), None)
                self.emit(Unpack(value, found, starred, reads=reads_of(None, [value])))
                for part, name in zip(parts, () if are_plain else found, strict=False):
                    self.assign(part, name)

    def _in_place(self, target: ast.expr, operation: Any, amount: ast.expr) -> None:
        """Lower `target += amount` and the like, which work out the target's owner only once."""
        if isinstance(target, ast.Name):
            self.store(target.id, self.compute(operation, self.load(target.id), self.value(amount)))
            return
        assert isinstance(target, ast.Attribute | ast.Subscript)
        owner = self.value(target.value)
        if isinstance(target, ast.Attribute):
            get, put, part = getattr, setattr, Literal(target.attr)
        else:
            get, put, part = operator.getitem, operator.setitem, self.value(target.slice)  # type: ignore[assignment]
        self.compute(
            put, owner, part, self.compute(operation, self.compute(get, owner, part), self.value(amount))
        )

    def _return(self, value: Operand) -> None:
        self.move(value, RESULT)
        self.jump(self._end)

    def _branch(self, test: ast.expr, yes: list[ast.stmt], no: list[ast.stmt], exits: _Exits | None) -> None:
        otherwise, end = Label(), Label()
        self.jump_if(test, False, otherwise if no else end)
        self._block(yes, exits)
        if no:
            self.jump(end)
            self.emit(otherwise)
            self._block(no, exits)
        self.emit(end)

    def _while(self, node: ast.While, exits: _Exits | None) -> None:
        head, ran_out, inner = Label(), Label(), _Exits(Label(), Label())
        self.has_loop = True
        self.emit(head)
        self.jump_if(node.test, False, ran_out)
        self._block(node.body, inner)
        self.emit(inner.next_round)
        self.emit(NextRound(head, WHILE_ROUNDS_BEFORE_PRUNING))
        self.emit(ran_out)
        self._block(node.orelse, exits)
        self.emit(inner.past)

    def _for(self, node: ast.For, exits: _Exits | None) -> None:
        past = Label()

        def body(next_round: Label) -> None:
            self._block(node.body, _Exits(next_round, past))

        if self.has_rounds(node.iter):
            self.loop_over_generator(node.target, node.iter, body)
        else:
            self.loop(node.target, self._cursor_of(node), body)
        self._block(node.orelse, exits)
        self.emit(past)

    def _cursor_of(self, node: ast.For) -> Cursor:
        is_unordered = self.reader.is_unordered_loop(node) and adds_to_counts_only(node, self.body)
        cursor = self._watching_its_size(
            node, is_unordered=is_unordered, bound=sorted(bound_in([node.target]))
        )
        for name in sorted(added_to_in(node)) if is_unordered else ():
            total = str(self.load(name))
            self.emit(RequireWhole(total, reads=reads_of(None, [total])))
        return cursor

    def _watching_its_size(self, node: ast.For, **order: Any) -> Cursor:
        """The loop's cursor. A dict or a set that its body names must not grow or shrink meanwhile."""
        items: Any = copy(node.iter)
        is_a_view = method_of(items) in ("keys", "values", "items")
        source = items.func.value if is_a_view else items
        if isinstance(source, ast.Call) or not names_a_part(node.body, source):
            return self.cursor(items, **order)
        held = self.move(self.value(source))
        size, source = self.compute(primitives.fixed_size, held), compiled_parts.name(held)
        ast.copy_location(source, items)
        if is_a_view:
            items.func = ast.copy_location(ast.Attribute(source, items.func.attr, ast.Load()), items)
        cursor = self.cursor(items if is_a_view else source, **order)

        def leave_at_end(index: str, label: Label) -> None:
            self.compute(primitives.require_equal, size, self.compute(primitives.fixed_size, held))
            cursor.leave_at_end(index, label)

        return Cursor(leave_at_end, cursor.item)

    def _by_python(self, node: ast.stmt, exits: _Exits | None) -> None:
        """Any other statement, such as `try` or `match`, is one step."""
        written = sorted(bound_in([node]))
        plain = [name for name in written if name not in self.cells]
        body, ways_out = compiled_parts.with_outcomes(node, plain)
        helpers = {compiled_parts.OUTCOME: compiled_parts.outcome, compiled_parts.LOCALS: locals}
        operation, operands, reads = self.for_python(body, node, helpers, written)
        outcome, exit_, value = self.temporary(), self.temporary(), self.temporary()
        self.emit(Compute(operation, operands, target=outcome, reads=reads))
        self.emit(Unpack(outcome, [exit_, value, *plain], are_optional=True, reads=reads_of(None, [outcome])))
        for way in ways_out:
            self.jump(stays := Label(), self.compute(operator.eq, exit_, Literal(way)), False)
            if way == compiled_parts.RETURNS:
                self._return(value)
            elif exits:
                self.jump(exits.past if way == compiled_parts.BREAKS else exits.next_round)
            self.emit(stays)
