"""Lowering loops and comprehensions to steps.

A `for` loop counts its rounds, and takes each item by its index at that time, as Python does with a list. So
it also meets what has been added to the list meanwhile.
"""

import ast
import operator
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple, TypeGuard

from oddsmith.engine.worlds import compiled_parts, primitives
from oddsmith.engine.worlds.emitting import reads_of
from oddsmith.engine.worlds.expressions import Expressions
from oddsmith.engine.worlds.steps import AllAtOnce, Iterate, Label, Literal, NextRound, Operand, RequireWhole
from oddsmith.engine.worlds.syntax import (
    LIBRARY,
    Comprehension,
    bound_in,
    called,
    free_in,
    inline_lambdas,
    literal,
    looks_up_its_items,
    method_of,
)

# After so many rounds, a loop may be one without a last round.
WHILE_ROUNDS_BEFORE_PRUNING, _FOR_ROUNDS_BEFORE_PRUNING = 4, 64
_FOLDS = {"sum", "min", "max", "any", "all", "next"}
_TAKE_ALL_AT_ONCE = {*_FOLDS - {"any", "all", "next"}, "list", "tuple", "sorted", "set", "frozenset", "dict"}


class Cursor(NamedTuple):
    """How a loop goes through something, as two functions that emit steps for a variable that is its index.

    `leave_at_end` jumps to a label if there is no item at the index, and `item` gets the item.
    """

    leave_at_end: Callable[[str, Label], None]
    item: Callable[[str], Operand]


def _is_extend(call: ast.Call) -> bool:
    return method_of(call) == "extend" and len(call.args) == 1 and not call.keywords


class Loops(Expressions):
    """Lowers loops and comprehensions."""

    has_loop = False

    def assign(self, target: ast.expr, value: Operand) -> None:
        raise NotImplementedError

    def loop(self, target: ast.expr, cursor: Cursor, body: Callable[[Label], None]) -> None:
        """Emit a loop that binds the target to each item. What is emitted next runs when the items have run
        out.

        `body` emits one round, and is given the label that ends it.
        """
        index, head, next_round, ran_out = self.move(Literal(0)), Label(), Label(), Label()
        self.has_loop = True
        self.emit(head)
        cursor.leave_at_end(index, ran_out)
        self.assign(target, cursor.item(index))
        self.compute(operator.add, index, Literal(1), target=index)
        body(next_round)
        self.emit(next_round)
        self.emit(NextRound(head, _FOR_ROUNDS_BEFORE_PRUNING))
        self.emit(ran_out)

    def loop_over_generator(
        self, target: ast.expr, node: ast.GeneratorExp, body: Callable[[Label], None]
    ) -> None:
        """As `loop`, for a generator that is written in place. Its own loops go around the body."""
        own = self._with_own_variables(node)

        def take() -> None:
            self.assign(target, self.value(own.elt))
            body(next_round := Label())
            self.emit(next_round)

        self._rounds(own, take)

    def has_rounds(self, node: ast.expr) -> TypeGuard[ast.GeneratorExp]:
        """Whether it is a generator that can be lowered to loops."""
        return isinstance(node, ast.GeneratorExp) and not self._has_a_closure(node)

    def _has_a_closure(self, node: ast.expr) -> bool:
        """Whether a lambda within it may outlive a round, and still see that round's variables."""
        parts = list(ast.walk(node))
        own = bound_in(part.target for part in parts if isinstance(part, ast.comprehension))
        kept = (part for part in parts if isinstance(part, ast.Lambda) and part not in self.inline_lambdas)
        return any(name.id in own for part in kept for name in free_in(part))

    def cursor(self, node: ast.expr, **order: Any) -> Cursor:
        """The cursor for a loop over the expression.

        `order` has the fields of `Iterate`, which say whether that matters.
        """
        builtin, arguments = self.reader.builtin(node), getattr(node, "args", [])
        keywords = {keyword.arg: keyword.value for keyword in getattr(node, "keywords", ())}
        if not isinstance(node, ast.Call) or any(isinstance(part, ast.Starred) for part in arguments):
            return self._by_index(node, primitives.sequence, **order)
        step = literal(arguments[2]) if len(arguments) == 3 else 1
        if builtin == "range" and arguments and not keywords and type(step) is int and step:
            ends = [self.compute(operator.index, self.value(end)) for end in arguments[:2]]
            return self._counting(ends[0] if len(ends) > 1 else Literal(0), ends[-1], step)
        if (
            self.reader.origin(node) == LIBRARY
            and "count" in (called(node), method_of(node))
            and not keywords
        ):
            if all(type(literal(part)) is int for part in arguments):
                defaults = [0, 1][len(arguments) :]
                start, step = [literal(part) for part in arguments] + defaults
                return self._counting(Literal(start), None, step)
        elif builtin == "enumerate" and arguments and set(keywords) <= {"start"}:
            inner, start = self.cursor(arguments[0]), next(iter([*arguments[1:], *keywords.values()]), None)
            first = self.compute(operator.index, self.value(start)) if start else Literal(0)
            return self._zipped([self._counting(first, None, 1), inner])
        elif builtin == "zip" and arguments and set(keywords) <= {"strict"}:
            if isinstance(strict := keywords.get("strict", ast.Constant(False)), ast.Constant):
                zipped = self._zipped(cursors := [self.cursor(part) for part in arguments])
                return self._ending_together(zipped, cursors) if strict.value else zipped
        elif builtin == "reversed" and len(arguments) == 1 and not self._is_lazy(arguments[0]):
            return self._backwards(self.compute(primitives.reversible, self.value(arguments[0])))
        elif method_of(node) in ("items", "values") and not arguments and not keywords:
            mapping = self.move(self.value(node.func.value))  # type: ignore[attr-defined]
            return self._over_mapping(mapping, method_of(node) == "items", **order)
        return self._by_index(node, primitives.sequence, **order)

    def _by_index(self, node: ast.expr, operation: Any, **order: Any) -> Cursor:
        """A cursor over what the operation makes of the expression's value."""
        if self.stays(node):
            operation, operands, reads = self.as_operation(node, then=operation)
            order = {}
        else:
            operands = [self.value(node)]
            reads = reads_of(operation, operands)
        self.emit(Iterate(operation, operands, target=(items := self.temporary()), reads=reads, **order))
        return self._over(items)

    def _over(self, items: str) -> Cursor:
        def leave_at_end(index: str, label: Label) -> None:
            self.jump(label, self.compute(operator.lt, index, self.compute(len, items)), False)

        def item(index: str) -> Operand:
            found = self.compute(operator.getitem, items, index)
            self.compute(primitives.past_item, items, index, target=items)
            return found

        return Cursor(leave_at_end, item)

    def _counting(self, start: Operand, stop: Operand | None, step: int) -> Cursor:
        """A cursor over a range of numbers, which has no end if `stop` is None."""

        def item(index: str) -> Operand:
            offset = index if step == 1 else self.compute(operator.mul, index, Literal(step))
            return offset if start == Literal(0) else self.compute(operator.add, start, offset)

        def leave_at_end(index: str, label: Label) -> None:
            if stop is not None:
                self.jump(
                    label, self.compute(operator.lt if step > 0 else operator.gt, item(index), stop), False
                )

        return Cursor(leave_at_end, item)

    def _zipped(self, cursors: Sequence[Cursor]) -> Cursor:
        def leave_at_end(index: str, label: Label) -> None:
            for cursor in cursors:
                cursor.leave_at_end(index, label)

        return Cursor(
            leave_at_end,
            lambda at: self.compute(primitives.tuple_of, *[cursor.item(at) for cursor in cursors]),
        )

    def _ending_together(self, zipped: Cursor, cursors: Sequence[Cursor]) -> Cursor:
        """The cursor of a strict `zip`, for which it is an error if one of its parts has items left."""

        def leave_at_end(index: str, label: Label) -> None:
            ran_out, goes_on = Label(), Label()
            zipped.leave_at_end(index, ran_out)
            self.jump(goes_on)
            self.emit(ran_out)
            for cursor in cursors:
                cursor.leave_at_end(index, has_ended := Label())
                self.compute(primitives.give_up)
                self.emit(has_ended)
            self.jump(label)
            self.emit(goes_on)

        return Cursor(leave_at_end, zipped.item)

    def _backwards(self, items: str) -> Cursor:
        last, forwards = self.compute(operator.sub, self.compute(len, items), Literal(1)), self._over(items)

        def leave_at_end(index: str, label: Label) -> None:
            self.jump(label, self.compute(operator.le, index, last), False)
            forwards.leave_at_end(self.compute(operator.sub, last, index), label)

        return Cursor(leave_at_end, lambda index: forwards.item(self.compute(operator.sub, last, index)))

    def _over_mapping(self, mapping: str, with_keys: bool, **order: Any) -> Cursor:
        listed, reads = self.temporary(), reads_of(primitives.keys, [mapping])
        self.emit(Iterate(primitives.keys, [mapping], target=listed, reads=reads, **order))
        keys = self._over(listed)

        def item(index: str) -> Operand:
            value = self.compute(operator.getitem, mapping, key := keys.item(index))
            return self.compute(primitives.tuple_of, key, value) if with_keys else value

        return Cursor(keys.leave_at_end, item)

    # Comprehensions.

    def consumes(self, node: ast.expr) -> bool:
        if (
            not isinstance(node, ast.Call)
            or not node.args
            or not isinstance(node.args[0], ast.GeneratorExp | ast.ListComp)
        ):
            return False
        if not self._may_go_first(node):
            return False
        if self._fold_of(node):
            return True
        is_joined = method_of(node) == "join" and type(literal(node.func.value)) is str  # type: ignore[attr-defined]
        takes_all = self.reader.builtin(node) in _TAKE_ALL_AT_ONCE or is_joined or _is_extend(node)
        takes_all |= called(node) == "Counter" and self.reader.origin(node) == LIBRARY
        is_simple = self.reader.builtin(node) in ("list", "tuple", "sorted") and not node.keywords
        may_throw = not self.reader.is_pure(node.args[0]) or any(
            method_of(part) == "throw" for part in ast.walk(node.args[0])
        )
        return takes_all and isinstance(node.args[0], ast.GeneratorExp) and (may_throw or is_simple)

    def _may_go_first(self, node: ast.Call) -> bool:
        """Whether its items may be made before its other arguments, and compared at any time after."""
        others = [*node.args[1:], *(keyword.value for keyword in node.keywords)]
        are_read_once = [part for part in others if part not in self.inline_lambdas]
        if self.reader.is_pure(node.args[0]):
            return all(map(self.reader.is_pure, are_read_once))
        # Python compares a list's items when all are made, and a generator's as they come.
        has_key = any(keyword.arg == "key" for keyword in node.keywords)
        if self.reader.builtin(node) in ("min", "max") and (
            has_key or isinstance(node.args[0], ast.ListComp)
        ):
            return False
        return all(
            isinstance(part, ast.Constant) or (isinstance(part, ast.Name) and part.id not in self.cells)
            for part in are_read_once
        )

    def _fold_of(self, node: ast.Call) -> str | None:
        """The name of a function that needs to keep only one value as it goes through its items."""
        name, is_lazy = self.reader.builtin(node), isinstance(node.args[0], ast.GeneratorExp)
        if name not in _FOLDS or node.keywords or (name in ("any", "all", "next") and not is_lazy):
            return None
        has_default = (
            name == "next" and len(node.args) == 2 and isinstance(node.args[1], ast.Constant | ast.Name)
        )
        return name if len(node.args) == 1 or has_default else None

    def comprehension(self, node: Comprehension, consumer: ast.Call | None) -> Operand:
        """Lower a comprehension, with the call that consumes it if there is one.

        It is emitted twice: as one step for Python, which serves for few worlds, and then as a loop.
        """
        whole = consumer or node
        if self._has_a_closure(node):
            return self.by_python(whole)
        found, end = self.temporary(), Label()
        operation, operands, reads = self.for_python([ast.copy_location(ast.Return(whole), whole)], whole, {})
        self.emit(AllAtOnce(operation, operands, end, target=found, reads=reads))
        node = self._with_own_variables(node)
        if consumer and (fold := self._fold_of(consumer)):
            self._folded(node, fold, consumer.args[1:], found, end)
        elif consumer and _is_extend(consumer):  # the generator may look at the list as it grows
            items = self.move(self.value(consumer.func.value))  # type: ignore[attr-defined]
            self._rounds(node, lambda: self.compute(primitives.append, items, self.value(node.elt)))
            self.move(Literal(None), found)
        elif consumer:
            rest = deepcopy(consumer)
            rest.args[0] = ast.copy_location(compiled_parts.name(self.collected(node)), node)
            self._note_lambdas(rest)
            self.move(self.value(rest), found)
        else:
            self.move(self.collected(node), found)
        self.emit(end)
        if consumer and self._fold_of(consumer) in ("sum", "min", "max") and looks_up_its_items(node):
            self.emit(RequireWhole(found, reads=reads_of(None, [found])))
        return found

    def collected(self, node: Comprehension) -> str:
        """The list or the dict of its items. Its variables must be its own already."""
        if isinstance(node, ast.DictComp):
            found = self.compute(primitives.dict_of)
            self._rounds(
                node,
                lambda: self.compute(operator.setitem, found, self.value(node.key), self.value(node.value)),
            )
        else:
            found = self.compute(primitives.list_of)
            add = lambda: self.compute(primitives.append, found, self.value(node.elt))  # noqa: E731
            self._rounds(node, add, is_unordered=self.reader.has_unordered_rounds(node), fills=found)
        return found

    def _folded(self, node: Any, fold: str, default: Sequence[ast.expr], found: str, end: Label) -> None:
        """Emit a loop that keeps one value, for `sum`, `min`, `max`, `any`, `all` or `next`.

        The result goes to `found`.
        """
        is_unordered = fold != "next" and self.reader.has_unordered_rounds(node, fold)
        if fold in ("sum", "min", "max"):
            so_far = self.move(Literal(0 if fold == "sum" else primitives.Nothing.NO_ITEM))
            add = {"sum": primitives.summed, "min": primitives.lower, "max": primitives.higher}[fold]
            self._rounds(
                node,
                lambda: self.compute(add, so_far, self.value(node.elt), target=so_far),
                is_unordered=is_unordered,
            )
            self.compute(
                primitives.sum_so_far if fold == "sum" else primitives.best_so_far, so_far, target=found
            )
            return
        decided = Label()

        def look() -> None:
            if fold == "next":
                self.move(self.value(node.elt), found)
                self.jump(end)
            else:
                self.jump_if(node.elt, fold == "any", decided)

        self._rounds(node, look, is_unordered=is_unordered)
        if fold == "next":
            self.move(self.value(default[0]) if default else self.compute(primitives.exhausted), found)
            return
        self.move(Literal(fold == "all"), found)
        self.jump(end)
        self.emit(decided)
        self.move(Literal(fold == "any"), found)

    def _rounds(self, node: Comprehension, take: Callable[[], Any], depth: int = 0, **order: Any) -> None:
        """Emit the nested loops and tests of a comprehension, with `take` for each item."""
        clause = node.generators[depth]

        def body(next_round: Label) -> None:
            for test in clause.ifs:
                self.jump_if(test, False, next_round)
            if depth + 1 < len(node.generators):
                self._rounds(node, take, depth + 1, **order)
            else:
                take()

        if self.has_rounds(clause.iter):
            order = {}  # it may throw and change things between the rounds
            self.loop_over_generator(clause.target, clause.iter, body)
        else:
            self.loop(clause.target, self.cursor(clause.iter, **order), body)

    def _with_own_variables(self, node: Any) -> Any:
        """A copy of the comprehension, whose variables have names that the function does not use."""
        names = {name: self.temporary() for name in sorted(bound_in(loop.target for loop in node.generators))}
        found = deepcopy(node)
        outside = set(ast.walk(found.generators[0].iter))
        for part in set(ast.walk(found)) - outside:
            if isinstance(part, ast.Name):
                part.id = names.get(part.id, part.id)
            elif isinstance(part, ast.arg):
                part.arg = names.get(part.arg, part.arg)
        self._note_lambdas(found)
        return found

    def _note_lambdas(self, copied: ast.AST) -> None:
        self.inline_lambdas |= inline_lambdas(ast.walk(copied))
