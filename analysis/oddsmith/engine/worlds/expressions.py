"""Lowering expressions to steps.

Operators, tests and calls of the user's functions become small steps. A call that the table could do nothing
with, such as `Counter(hand).most_common(1)`, stays in one piece for Python to run, after the parts of it
that throw dice have been taken out. How an expression is cut up changes how quick it is, and never what it
gives.
"""

import ast
import operator
from collections.abc import Sequence
from copy import copy
from typing import Any

from oddsmith.engine.worlds import compiled_parts, primitives
from oddsmith.engine.worlds.emitting import Emitter, reads_of
from oddsmith.engine.worlds.steps import (
    UNORDERED,
    ComparedWith,
    CompiledPart,
    Compute,
    GiveUp,
    Invoke,
    Iterate,
    Jump,
    Label,
    Literal,
    Operand,
    ThrowRoll,
    Uses,
)
from oddsmith.engine.worlds.syntax import LIBRARY, OURS, Comprehension, called, free_in, literal, method_of

OPERATORS: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift", ast.BitAnd: "and",
    ast.BitOr: "or", ast.BitXor: "xor", ast.MatMult: "matmul",
}  # fmt: skip
_UNARY = {ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert, ast.Not: operator.not_}
_COMPARISONS: dict[type, Any] = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: primitives.is_same, ast.In: primitives.is_in,
}  # fmt: skip
_OPPOSITES: dict[type, type] = {ast.IsNot: ast.Is, ast.NotIn: ast.In}
# The built-in functions that the table may be able to do by columns.
_BY_COLUMNS: dict[str, Any] = {
    function.__name__: function
    for function in (min, max, sum, any, all, len, abs, int, bool, sorted, list, tuple, type, isinstance)
}
_TAKE_ALL_VALUES = {"min", "max", "sum", "sorted", "list", "tuple"}
_VIEWS = {"items", "values", "keys", "elements"}
_IN_ORDER = (ast.BinOp, ast.UnaryOp, ast.Attribute, ast.Subscript, ast.Tuple, ast.List, ast.Set, ast.Starred)


def operation_of(symbol: ast.operator, prefix: str = "") -> Any:
    """The function for an operator. With the prefix "i", that of the operation in place."""
    return getattr(operator, f"__{prefix}{OPERATORS[type(symbol)]}__")


def _has_arguments(call: ast.Call) -> bool:
    return bool(call.args or call.keywords)


def _set_within(node: ast.expr) -> set[str]:
    """The variables that `:=` sets within an expression."""
    return {part.target.id for part in ast.walk(node) if isinstance(part, ast.NamedExpr)}


class Expressions(Emitter):
    """Lowers expressions. `Loops` adds comprehensions."""

    def comprehension(self, node: Comprehension, consumer: ast.Call | None) -> Operand:
        raise NotImplementedError

    def consumes(self, node: ast.expr) -> bool:
        """Whether it is a call that goes through a comprehension, in a way that can be lowered to a loop."""
        raise NotImplementedError

    def value(self, node: ast.expr) -> Operand:
        """Emit the steps that work the expression out, and return the operand that then has its value."""
        self.line = node.lineno
        match node:
            case ast.Constant(value):
                return Literal(value)
            case ast.Name(name):
                return self.load(name)
            case ast.UnaryOp() if literal(node) is not None:
                return Literal(literal(node))
            case ast.UnaryOp(symbol, operand):
                return self.compute(_UNARY[type(symbol)], self.value(operand))
            case ast.BinOp(left, symbol, right) if not self.stays(node):
                return self.compute(operation_of(symbol), self.value(left), self.value(right))
            case ast.Compare(left, [symbol], [right]) if not self.stays(node) and not self._is_lazy(right):
                return self._compared(symbol, self.value(left), self.value(right))
            case ast.Compare(ops=[_, _, *_]):
                return self._chained(node)
            case ast.BoolOp(symbol, parts):
                found, end = self.temporary(), Label()
                for part in parts[:-1]:
                    self.jump(end, self.move(self.value(part), found), isinstance(symbol, ast.Or))
                self.move(self.value(parts[-1]), found)
                self.emit(end)
                return found
            case ast.IfExp(test, yes, no):
                found, otherwise, end = self.temporary(), Label(), Label()
                self.jump_if(test, False, otherwise)
                self.move(self.value(yes), found)
                self.jump(end)
                self.emit(otherwise)
                self.move(self.value(no), found)
                self.emit(end)
                return found
            case ast.NamedExpr(ast.Name(name), value):
                self.store(name, found := self.move(self.value(value)))
                return found
            case ast.Tuple(parts) | ast.List(parts) if not any(
                isinstance(part, ast.Starred) for part in parts
            ):
                build = primitives.tuple_of if isinstance(node, ast.Tuple) else primitives.list_of
                return self.compute(build, *map(self.value, parts))
            case ast.Dict(keys, values) if None not in keys:
                pairs = (part for pair in zip(keys, values, strict=True) for part in pair)
                return self.compute(primitives.dict_of, *[self.value(part) for part in pairs if part])
            case ast.Attribute(owner, attribute):
                return self.compute(getattr, self.value(owner), Literal(attribute))
            case ast.Subscript(items, index) if not self.stays(items):
                return self.compute(operator.getitem, self.value(items), self.value(index))
            case ast.Slice(lower, upper, step):
                return self.compute(
                    slice, *[self.value(end) if end else Literal(None) for end in (lower, upper, step)]
                )
            case ast.ListComp() | ast.DictComp():
                return self.comprehension(node, None)
            case ast.Call():
                return self._call(node)
        return self.by_python(node)

    def _compared(self, symbol: ast.cmpop, left: Operand, right: Operand) -> str:
        if opposite := _OPPOSITES.get(type(symbol)):
            return self.compute(operator.not_, self.compute(_COMPARISONS[opposite], left, right))
        return self.compute(_COMPARISONS[type(symbol)], left, right)

    def _chained(self, node: ast.Compare) -> str:
        """Lower `a < b < c`, which works out `b` once, and `c` only if it is needed."""
        found, end, left = self.temporary(), Label(), self.value(node.left)
        for place, (symbol, part) in enumerate(zip(node.ops, node.comparators, strict=True)):
            if place:
                self.jump(end, found, False)
            right = self.value(part)
            self.move(self._compared(symbol, left, right), found)
            left = right
        self.emit(end)
        return found

    # Tests.

    def jump(self, label: Label, condition: Operand | None = None, when: bool = True) -> None:
        """Emit a jump. With a condition, only the worlds in which its truth is `when` take it."""
        reads: Uses = {condition: frozenset([ComparedWith(0)])} if isinstance(condition, str) else {}
        self.emit(Jump(label, condition, when, reads=reads))

    def jump_if(self, test: ast.expr, when: bool, label: Label) -> None:
        """Jump where the truth of the test is `when`. `and`, `or` and `not` need no values of their own."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            self.jump_if(test.operand, not when, label)
        elif isinstance(test, ast.BoolOp):
            decides, past = isinstance(test.op, ast.Or), Label()
            for part in test.values[:-1]:
                self.jump_if(part, decides, label if decides == when else past)
            self.jump_if(test.values[-1], when, label)
            self.emit(past)
        else:
            self.jump(label, self.value(test), when)

    # Calls.

    def _call(self, node: ast.Call) -> Operand:
        function, builtin, method = node.func, self.reader.builtin(node), method_of(node)
        if self.consumes(node):
            return self.comprehension(node.args[0], node)  # type: ignore[arg-type]
        if self._is_inherited(node):
            first = ast.copy_location(compiled_parts.name(self.parameters[0]), node)
            owner = self.compute(type, self.value(first))
            found = self.compute(primitives.inherited, self.load("__class__"), owner, Literal(method))
            return self.call(
                ast.copy_location(compiled_parts.name(found), node), [first, *node.args], node.keywords
            )
        is_plain = not node.keywords and not any(isinstance(part, ast.Starred) for part in node.args)
        if isinstance(function, ast.Attribute) and method == "throw" and is_plain and not node.args:
            if any(isinstance(part, ast.Call | ast.BinOp | ast.Compare) for part in ast.walk(function.value)):
                operation, operands, reads = self.as_operation(function.value, keeps_calls=True)
                self.emit(ThrowRoll(operation, operands, target=(found := self.temporary()), reads=reads))
                return found
        elif is_plain and len(node.args) == 1 and (tallied := self._tallied(node, node.args[0])):
            return tallied
        elif self._is_sorted_in_reverse(node):
            arguments = node.args[0], node.keywords[0].value
            return self.compute(primitives.sorted_list, *map(self.value, arguments))
        elif self.stays(node):
            return self.by_python(node)
        if builtin in _BY_COLUMNS and is_plain:
            return self.compute(_BY_COLUMNS[builtin], *map(self.value, node.args))
        return self.call(function, node.args, node.keywords)

    def _is_sorted_in_reverse(self, node: ast.Call) -> bool:
        """Whether it calls `sorted` with one value that a table can hold, and `reverse`."""
        keywords = [keyword.arg for keyword in node.keywords]
        if self.reader.builtin(node) != "sorted" or len(node.args) != 1 or keywords != ["reverse"]:
            return False
        (items,) = node.args
        return not (isinstance(items, ast.Starred) or self._is_lazy(items) or self.stays(items))

    def _tallied(self, node: ast.Call, argument: Any) -> str | None:
        """Lower `Counter(items)`, or `max(tally.values())` and its like. None for any other call."""
        is_counter = called(node) == "Counter" and self.reader.origin(node) == LIBRARY
        if is_counter and not self._is_lazy(argument) and not self.stays(argument):
            return self._gone_through(primitives.counted, self.value(node.func), self.value(argument))
        builtin = self.reader.builtin(node)
        if builtin in _TAKE_ALL_VALUES and method_of(argument) == "values" and not _has_arguments(argument):
            values = self._gone_through(primitives.values, self.value(argument.func.value))
            return self.compute(_BY_COLUMNS[builtin], values)
        return None

    def _gone_through(self, operation: Any, *operands: Operand) -> str:
        """Emit an operation whose result tells the order of its operand's items by its own order alone."""
        found, reads = self.temporary(), reads_of(operation, operands)
        self.emit(Iterate(operation, operands, target=found, reads=reads, is_unordered=True, fills=found))
        return found

    def call(self, function: ast.expr, values: Sequence[ast.expr], keywords: Sequence[ast.keyword]) -> str:
        """Emit a call step, after the steps for its function and its arguments."""
        method = function.attr if isinstance(function, ast.Attribute) else None
        callee = self.value(function.value if isinstance(function, ast.Attribute) else function)
        names = ["*" if isinstance(part, ast.Starred) else "" for part in values]
        names += [keyword.arg or "**" for keyword in keywords]
        parts = [part.value if isinstance(part, ast.Starred) else part for part in values]
        parts += [keyword.value for keyword in keywords]
        arguments = []
        for place, (name, part) in enumerate(zip(names, parts, strict=True), 1):
            arguments.append(self.value(part))
            if name in ("*", "**") and not all(map(self.reader.is_pure, parts[place:])):
                arguments[-1] = self.compute(tuple if name == "*" else dict, arguments[-1])  # as it is now
        reads = reads_of(None, [callee, *arguments])
        if isinstance(callee, str) and callee not in arguments:
            if method in ("append", "count") and names == [""]:
                reads = reads_of(getattr(primitives, method), [callee, *arguments])
            elif method == "get":
                reads = reads_of(primitives.get, [callee, *arguments])
            elif method in ("remove", "extend") or (method == "sort" and set(names) <= {"reverse"}):
                reads[callee] = frozenset([UNORDERED])
        self.line = function.lineno
        self.emit(
            Invoke(callee, method, tuple(names), arguments, target=(found := self.temporary()), reads=reads)
        )
        return found

    def stays(self, node: ast.expr) -> bool:
        """Whether an expression is better left to Python in one piece: it makes a roll, or is not done by
        columns.
        """
        if not isinstance(node, ast.Call):
            return isinstance(node, ast.BinOp | ast.Compare) and self.reader.origin(node) == OURS
        if self.consumes(node) or method_of(node) == "throw" or self._is_inherited(node):
            return False
        if self._is_sorted_in_reverse(node):
            return False
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        if any(map(self._is_lazy, arguments)) or self._is_lazy(node):
            return True
        if self.reader.builtin(node) in _BY_COLUMNS:
            return bool(node.keywords) or any(
                isinstance(part, ast.Starred) or self.stays(part) for part in node.args
            )
        return self.reader.origin(node) is not None

    def _is_inherited(self, node: ast.Call) -> bool:
        """Whether it calls a method of a base class, as `super().strike(foe)` does."""
        owner: Any = getattr(node.func, "value", None)
        return self.reader.builtin(owner) == "super" and not owner.args and bool(self.parameters)

    def _is_lazy(self, node: ast.expr) -> bool:
        """Whether its value cannot be kept in a table: it is a generator, a view or the like."""
        if isinstance(node, ast.Starred):
            return self._is_lazy(node.value)
        if isinstance(node, ast.GeneratorExp) or node in self.inline_lambdas or method_of(node) in _VIEWS:
            return True
        return self.reader.builtin(node) in ("zip", "enumerate", "reversed", "map", "filter", "iter")

    # What is left to Python.

    def by_python(self, node: ast.expr) -> str:
        """Emit one step in which Python works the expression out."""
        operation, operands, reads = self.as_operation(node)
        self.emit(Compute(operation, operands, target=(found := self.temporary()), reads=reads))
        return found

    def as_operation(
        self, node: ast.expr, keeps_calls: bool = False, then: Any = None
    ) -> tuple[CompiledPart, list[Operand], Uses]:
        """Compile the expression for Python, after emitting the steps for the parts that can be taken out of
        it.

        Its value is handed to `then`, if that is given. If it `keeps_calls`, a call is taken out only where
        it throws or chooses.
        """
        rest = _Hoisting(self, keeps_calls).inside(node)
        # A variable that the rest set would be lost, and one that it read might have been set too early.
        if _set_within(node).intersection(part.id for part in ast.walk(rest) if isinstance(part, ast.Name)):
            raise GiveUp
        helpers = {"<then>": then} if then else {}
        if then:
            rest = ast.copy_location(ast.Call(compiled_parts.name("<then>"), [rest], []), node)
        self.line = node.lineno
        return self.for_python([ast.copy_location(ast.Return(rest), node)], node, helpers)


class _Hoisting:
    """Takes parts out of an expression, to be steps before it, as far as the order of its effects allows.

    Python then runs the rest for fewer distinct values, and not anew for each face of the dice in it.
    """

    def __init__(self, expressions: Expressions, keeps_calls: bool) -> None:
        self._expressions, self._reader, self._keeps_calls = expressions, expressions.reader, keeps_calls
        self._has_read = self._may_have_changed = False  # by the calls that stay, so far

    def inside(self, node: Any) -> Any:
        """A copy of the node, with a temporary variable in place of each part that was taken out."""
        is_single_comparison = isinstance(node, ast.Compare) and len(node.ops) == 1
        rest = copy(node)
        if isinstance(node, ast.Call):
            rest.func = self.inside(node.func)
            rest.args = [self._part(part) for part in node.args]
            rest.keywords = list(map(self._keyword, node.keywords))
            self._has_read = True
            self._may_have_changed |= self._reader.origin(node) != OURS and not self._reader.is_pure(rest)
        elif is_single_comparison or isinstance(node, (*_IN_ORDER, ast.JoinedStr, ast.FormattedValue)):
            for field, child in ast.iter_fields(node):
                if isinstance(child, list):
                    setattr(rest, field, [self._part(part) for part in child])
                elif field != "format_spec":
                    setattr(rest, field, self._part(child))
            self._has_read |= isinstance(node, ast.Starred | ast.FormattedValue)
        else:
            self._has_read |= not isinstance(node, ast.Name | ast.Constant)
            self._may_have_changed |= not self._reader.is_pure(node)
            return node
        return rest

    def _keyword(self, node: ast.keyword) -> ast.keyword:
        is_a_method = node.arg == "key" and isinstance(node.value, ast.Attribute)  # which no table can hold
        value = self.inside(node.value) if is_a_method else self._part(node.value)
        return ast.copy_location(ast.keyword(node.arg, value), node)

    def _part(self, node: Any) -> Any:
        if not isinstance(node, ast.expr) or isinstance(node, ast.Name | ast.Constant):
            self._has_read |= getattr(node, "id", None) in self._expressions.cells  # a call may set it
            return node
        if not self._is_worth_a_step(node):
            return self.inside(node)
        value = self._expressions.value(node)
        if not (isinstance(value, str) and value.startswith("<")):
            value = self._expressions.move(value)
        return ast.copy_location(compiled_parts.name(value), node)

    def _is_worth_a_step(self, node: ast.expr) -> bool:
        """Whether the part may be worked out before all that has stayed so far, and gains by it."""
        expressions = self._expressions
        stays = isinstance(node, ast.Starred | ast.Lambda | ast.FormattedValue | ast.GeneratorExp)
        if stays or self._may_have_changed or expressions.stays(node):
            return False
        calls = [part for part in ast.walk(node) if isinstance(part, ast.Call)]
        throws = any(method_of(call) == "throw" for call in calls)
        if self._reader.is_pure(node):
            has_variables = any(name.id in expressions.variables for name in free_in(node))
            return throws or (has_variables and not isinstance(node, Comprehension))
        chooses = any(called(call) == "choose" for call in calls)
        is_needed = throws or chooses or isinstance(node, ast.NamedExpr)
        return not self._has_read and (is_needed or not self._keeps_calls)
