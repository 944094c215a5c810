"""What can be told of a function's syntax tree: its variables, and how an expression uses them."""

import ast
import builtins
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any, get_args

from oddsmith.engine.calls.references import is_users
from oddsmith.engine.worlds.steps import UNORDERED, WHOLE, Key, Use, Uses

# What a global name stands for. None of these changes anything that it is not handed.
BUILTIN, OURS, LIBRARY = "builtin", "ours", "library"
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_SCOPES = {ast.FunctionDef, ast.Lambda, ast.ClassDef, *get_args(Comprehension)}
_NOT_LOOKED_INTO = {*_SCOPES, ast.Name, ast.Constant}
_SEE_NO_ORDER = {"sum", "min", "max", "sorted", "any", "all", "len"}
_PURE = {*_SEE_NO_ORDER, "abs", "int", "bool", "range"}
_USE_UP_A_KEY = {"sorted", "sort", "min", "max", "nlargest", "nsmallest", "groupby"}


def meaning_of(name: str, namespace: Mapping[str, Any]) -> str | None:
    """What a global name stands for: BUILTIN, OURS or LIBRARY.

    None for a name of the user's, and for what speaks to the running call, such as `choose`.
    """
    if name not in namespace:
        return BUILTIN if hasattr(builtins, name) else None
    value = namespace[name]
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    if home == "oddsmith" or str(home).startswith("oddsmith.engine.calls."):
        return None
    if not (callable(value) or isinstance(value, ModuleType)):
        return None
    if not is_users(value):
        return OURS if str(home).startswith("oddsmith.") else LIBRARY
    return OURS if isinstance(value, ModuleType) and str(home).startswith("oddsmith.") else None


def body_of(function: ast.FunctionDef | ast.Lambda) -> list[ast.stmt]:
    if isinstance(function, ast.Lambda):
        return [ast.copy_location(ast.Return(function.body), function.body)]
    return function.body


def parameters_of(function: ast.FunctionDef | ast.Lambda) -> list[str]:
    given = function.args
    every = (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg)
    return [parameter.arg for parameter in every if parameter]


def own_nodes(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    """These and all within them, but not what is within a function, a class or a comprehension."""
    found = list(nodes)
    for node in found:  # the list grows meanwhile
        if type(node) not in _NOT_LOOKED_INTO:
            found += ast.iter_child_nodes(node)
    return found


def bound_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that these statements set or delete."""
    return bound_by(own_nodes(nodes))


def bound_by(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that just these nodes set or delete, with no look into them."""
    found = set()
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            found.add(node.id)
        elif isinstance(node, ast.alias):
            found.add(node.asname or node.name.partition(".")[0])
        elif isinstance(
            node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar
        ):
            found.add(node.name or "")
        elif isinstance(node, ast.MatchMapping):
            found.add(node.rest or "")
    return found - {""}


def free_in(node: ast.AST) -> Iterator[ast.Name]:
    """Each mention of a name that the node does not bind in a scope of its own."""
    if isinstance(node, ast.Name):
        yield node
        return
    outside: list[ast.AST] = list(ast.iter_child_nodes(node))
    inside: list[ast.AST] = []
    own: set[str] = set()
    if isinstance(node, Comprehension):
        first = node.generators[0]
        inside = [*(child for child in outside if child is not first), *first.ifs]
        outside, own = [first.iter], bound_in(loop.target for loop in node.generators)
    elif isinstance(node, ast.FunctionDef | ast.Lambda):
        inside = [*node.body] if isinstance(node, ast.FunctionDef) else [node.body]
        outside = [child for child in outside if child not in inside]
        shared = {
            name for found in own_nodes(inside) if isinstance(found, ast.Nonlocal) for name in found.names
        }
        own = {*parameters_of(node), *bound_in(inside)} - shared
    for child in outside:
        yield from free_in(child)
    for child in inside:
        yield from (name for name in free_in(child) if name.id not in own)


def called(node: ast.AST | None) -> str | None:
    """The name of the function, if the node calls one by its name."""
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None


def method_of(node: ast.AST | None) -> str | None:
    return node.func.attr if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else None


def literal(node: ast.AST) -> Any:
    """The whole number or the word that the node spells out, or else None."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -number if type(number := literal(node.operand)) is int else None
    return node.value if isinstance(node, ast.Constant) and type(node.value) in (int, str) else None


def added_to_in(loop: ast.For) -> set[str]:
    return bound_by(node.target for node in own_nodes(loop.body) if isinstance(node, ast.AugAssign))


def adds_to_counts_only(loop: ast.For, body: list[ast.stmt]) -> bool:
    """Whether each variable that the loop adds to starts from a whole number, as `hits = 0` does.

    Such a sum is the same in any order, unlike one of fractions, words or lists. `body` is that of the whole
    function. Whether it is still whole when the loop begins shows only then, at a step `RequireWhole`.
    """
    nodes, added_to, started = own_nodes(body), list[ast.AST](), list[ast.AST]()
    for node in nodes:
        if isinstance(node, ast.AugAssign):
            added_to.append(node.target)
        elif isinstance(node, ast.Assign) and type(literal(node.value)) is int:
            started += node.targets
    set_otherwise = bound_by(set(nodes).difference(added_to, started))
    return added_to_in(loop) <= bound_by(started) - set_otherwise


def inline_lambdas(nodes: Iterable[ast.AST]) -> set[ast.AST]:
    """The lambdas among the nodes that are used up by the call which they are written in, as a `key` is."""
    found: set[ast.AST] = set()
    for node in nodes:
        if isinstance(node, ast.Call):
            if (called(node) or method_of(node)) in _USE_UP_A_KEY:
                found.update(keyword.value for keyword in node.keywords if keyword.arg == "key")
            if called(node) in ("map", "filter", "reduce") or method_of(node) in ("count", "reduce"):
                found.update(node.args)
    return {node for node in found if isinstance(node, ast.Lambda)}


def looks_up_its_items(node: Comprehension) -> bool:
    """Whether it only looks each item up, as `POINTS[face] for face in faces` does."""
    match getattr(node, "elt", None), node.generators:
        case ast.Subscript(ast.Name(), ast.Name(key)), [ast.comprehension(ast.Name(target))]:
            return key == target
    return False


def names_a_part(statements: Iterable[ast.stmt], part: ast.expr) -> bool:
    """Whether the statements have this very name, or this chain of attributes and items."""
    found = (node for statement in statements for node in ast.walk(statement) if type(node) is type(part))
    return ast.unparse(part) in map(ast.unparse, found)


class SyntaxReader:
    """Answers questions about a function's expressions.

    `meanings` are those of its global names, and `nodes` are all that its body has. If it `is_wary`, even
    reading an attribute or an item may change something.
    """

    def __init__(self, meanings: Mapping[str, str], nodes: Sequence[ast.AST], is_wary: bool) -> None:
        self._is_wary = is_wary
        # A comprehension or a lambda may have a variable of its own that is called `max`.
        hidden = bound_by(nodes) | {node.arg for node in nodes if isinstance(node, ast.arg)}
        self.meanings = {
            name: meaning for name, meaning in meanings.items() if meaning != BUILTIN or name not in hidden
        }
        self._grow_when_read = bound_by(
            target
            for node in nodes
            if isinstance(node, ast.Assign) and "defaultdict" in (called(node.value), method_of(node.value))
            for target in node.targets
        )

    def builtin(self, node: ast.AST | None) -> str | None:
        """The name of the built-in function that the node calls, if it does."""
        name = called(node)
        return name if self.meanings.get(name or "") == BUILTIN else None

    def origin(self, node: ast.AST) -> str | None:
        """The meaning of the name that a chain of calls and attributes starts with: `d` in `d(6).sum()`."""
        if isinstance(node, ast.BinOp | ast.Compare):
            sides = (side for side in ast.iter_child_nodes(node) if isinstance(side, ast.Call | ast.BinOp))
            return OURS if OURS in map(self.origin, sides) else None
        if isinstance(node, ast.Call):
            return None if method_of(node) == "throw" else self.origin(node.func)
        if isinstance(node, ast.Attribute):
            return self.origin(node.value)
        return self.meanings.get(node.id) if isinstance(node, ast.Name) else None

    def is_pure(self, node: ast.AST) -> bool:
        """Whether the node changes nothing and asks for no choice. It may throw dice."""
        for part in ast.walk(node):
            if isinstance(part, ast.NamedExpr | ast.Lambda):
                return False
            if (
                self._is_wary
                and isinstance(part, ast.Attribute | ast.Subscript)
                and self.origin(part) != OURS
            ):
                return False
            if isinstance(part, ast.Subscript) and getattr(part.value, "id", None) in self._grow_when_read:
                return False
            if isinstance(part, ast.Call) and self.builtin(part) not in _PURE:
                is_die = self.origin(part) == OURS and called(part) in ("d", "roll", "pool")
                if not is_die and method_of(part) not in ("throw", "count"):
                    return False
        return True

    def has_unordered_rounds(self, node: Comprehension, fold: str | None = None) -> bool:
        """Whether a comprehension's rounds may come in any order. Its first iterable is worked out just once.

        They must be pure. Unless the `fold` takes just their truth, its items must also be known to be
        whole: a sum of fractions rounds by their order, and of two cards that tie, `max` takes the first.
        What is looked up in a table shows that only as it is folded, at a step `RequireWhole`.
        """
        first, *others = node.generators
        targets = bound_in([first.target]) - bound_in(other.target for other in others)
        is_checked = fold in ("any", "all") or (fold and looks_up_its_items(node))
        if not is_checked and not self._is_whole(getattr(node, "elt", node), targets, fold == "sum"):
            return False
        parts = [part for part in ast.iter_child_nodes(node) if part is not first]
        return all(map(self.is_pure, [*parts, first.target, *first.ifs]))

    def is_unordered_loop(self, loop: ast.For) -> bool:
        """Whether its rounds may come in any order: it only counts, or keeps the highest or lowest."""
        statements = list(self._branches(loop.body))
        changed, items = bound_in(statements), bound_in([loop.target])
        operations: dict[str, str | None] = {}
        for statement in statements:
            read: list[ast.expr]
            match statement:
                case ast.If(test=test):
                    read = [test]
                case ast.Pass() | ast.Continue():
                    read = []
                case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub(), amount) if self._is_whole(
                    amount, items, True
                ):
                    read, operation = [amount], "+"
                case ast.Assign(
                    [ast.Name(name)], ast.Call(args=[ast.Name(first), other], keywords=[]) as call
                ) if (
                    first == name
                    and self.builtin(call) in ("min", "max")
                    and self._is_whole(other, items, False)
                ):
                    read, operation = [other], str(called(call))
                case _:
                    return False
            is_change = isinstance(statement, ast.AugAssign | ast.Assign)
            if is_change and operations.setdefault(name, operation) != operation:
                return False
            if any(not self.is_pure(part) or changed & {name.id for name in free_in(part)} for part in read):
                return False
        targets = loop.target.elts if isinstance(loop.target, ast.Tuple) else [loop.target]
        return all(isinstance(target, ast.Name) and target.id not in changed for target in targets)

    def _branches(self, statements: list[ast.stmt]) -> Iterator[ast.stmt]:
        """The statements, and those within their `if`s."""
        for statement in statements:
            yield statement
            if isinstance(statement, ast.If):
                yield from self._branches(statement.body + statement.orelse)

    def _is_whole(self, node: ast.expr, targets: set[str], is_added: bool) -> bool:
        """Whether the expression is a whole number or a truth value, given that a loop's `targets` are whole.

        Unless it `is_added`, it must always be the one or the other, since `max` takes the first of a tie.
        """
        if isinstance(node, ast.Tuple):
            return all(self._is_whole(part, targets, is_added) for part in node.elts)
        types = self._types_of(node, targets)
        return object not in types and (is_added or len(types) == 1)

    def _types_of(self, node: ast.expr, targets: set[str]) -> set[type]:
        """What the expression may give: `int`, `bool`, and `object` for all that is not known to be those."""
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.FloorDiv() | ast.Mod(), right):
                return {
                    object
                    if object in self._types_of(left, targets) | self._types_of(right, targets)
                    else int
                }
            case ast.IfExp(_, yes, no):
                parts = [yes, no]
            case ast.BoolOp(_, values):
                parts = values
            case ast.Call(args=values, keywords=[]) if self.builtin(node) in ("min", "max", "abs"):
                parts = values
            case ast.Call(ast.Attribute(die, "throw")):
                return {int if self._is_numbered_die(die) else object}
            case ast.Call() if self.builtin(node) in ("int", "len") or method_of(node) == "count":
                return {int}
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return {bool}
            case ast.Name(name):
                return {int if name in targets else object}
            case _:
                return {
                    bool if self.builtin(node) == "bool" else int if type(literal(node)) is int else object
                }
        return {kind for part in parts for kind in self._types_of(part, targets)}

    def _is_numbered_die(self, node: ast.expr) -> bool:
        """Whether it makes a die as `d(6)` does, and not from faces of its own."""
        sides = getattr(node, "args", [])
        is_die = self.origin(node) == OURS and called(node) == "d" and len(sides) == 1
        return is_die and type(literal(sides[0])) is int

    def uses_in(self, node: ast.AST) -> Uses:
        """How much Python can tell of each name as it runs the node."""
        parents = {child: parent for parent in ast.walk(node) for child in ast.iter_child_nodes(parent)}
        found: Uses = {}
        for name in free_in(node):
            found[name.id] = found.get(name.id, frozenset()) | {self._use(name, parents)}
        return found

    def _use(self, node: ast.AST, parents: Mapping[ast.AST, ast.AST]) -> Use:
        parent = parents.get(node)
        if isinstance(parent, ast.Subscript) and parent.value is node and isinstance(parent.ctx, ast.Load):
            return WHOLE if (key := literal(parent.slice)) is None else Key(key)
        return UNORDERED if self._hides_order(node, parents) else WHOLE

    def _hides_order(self, node: ast.AST, parents: Mapping[ast.AST, ast.AST]) -> bool:
        """Whether all that is done with the node's items comes to the same in any order of them."""
        parent = parents.get(node)
        if isinstance(parent, ast.Attribute) and parent in parents:
            if parent.attr in ("values", "keys") and method_of(parents[parent]):
                return self._hides_order(parents[parent], parents)
            return parent.attr == "count"
        if isinstance(parent, ast.Compare):
            return parent.comparators == [node] and isinstance(parent.ops[0], ast.In | ast.NotIn)
        if not isinstance(parent, ast.Call) or parent.args != [node]:
            return False
        if any(keyword.arg not in ("reverse", "default") for keyword in parent.keywords):
            return False
        is_counted = called(parent) == "Counter" and self.origin(parent) == LIBRARY
        if is_counted or self.builtin(parent) in ("set", "list", "tuple"):
            return self._hides_order(parent, parents)
        return self.builtin(parent) in _SEE_NO_ORDER
