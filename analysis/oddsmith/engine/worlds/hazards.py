"""What a function's code shows that a table of worlds must take care of.

A table gives Python copies of values, and takes some steps in another order. Most code cannot tell. These
hazards are looked for in all of a job's functions at once, since any of them may be called within a step.
"""

import ast
import builtins
from collections.abc import Iterable
from functools import lru_cache
from types import CodeType, FunctionType
from typing import NamedTuple

from oddsmith.engine.calls.source_code import codes_in, nodes_in, tree_of
from oddsmith.engine.worlds.syntax import called, method_of

# The methods of these names are taken for pure, as those of dice and of lists are.
_TAKEN_FOR_PURE = ("throw", "count", "__getitem__", "__getattr__", "__missing__", "__contains__")
_CHANGING = {"append", "extend", "insert", "pop", "popleft", "remove", "add", "discard", "clear", "update"}


class Hazards(NamedTuple):
    """What some functions do."""

    compare_identity: bool = False  # with `is`, of two values that they may have made themselves
    hide_effects: bool = False  # in a property, or in a method that is taken for pure
    ask_for_id: bool = False  # which no copy shares
    may_replace: frozenset[str] = frozenset()  # these methods, while the arguments for them are worked out


def hazards_of(functions: Iterable[FunctionType]) -> Hazards:
    found = [_scanned(function.__code__, function.__code__.co_filename) for function in functions]
    replaced = {name for scan in found for name in scan.attributes_set}
    with_effects = {scan.name for scan in found if scan.has_effects}
    while more := {scan.name for scan in found if not with_effects.isdisjoint(scan.calls)} - with_effects:
        with_effects |= more
    return Hazards(
        any(scan.compares_identity for scan in found),
        any(scan.is_taken_for_pure and scan.name in with_effects for scan in found),
        any(scan.asks_for_id for scan in found),
        frozenset(name for scan in found for name in scan.methods_of_calls & replaced),
    )


class _Scan(NamedTuple):
    """What one function does itself. Those that it `calls` go by their names alone."""

    name: str = ""
    calls: frozenset[str] = frozenset()
    has_effects: bool = False
    is_taken_for_pure: bool = False
    compares_identity: bool = False
    asks_for_id: bool = False
    attributes_set: frozenset[str] = frozenset()  # after the object was made
    methods_of_calls: frozenset[str] = frozenset()  # those with a call of the user's among their arguments


@lru_cache(maxsize=1024)
def _scanned(code: CodeType, file: str) -> _Scan:
    """`file` is part of the key, since equal code may stand in two files."""
    if (tree := tree_of(code)) is None:
        return _Scan()
    nodes = nodes_in(tree)
    own = {name for inner in codes_in(code) for name in (*inner.co_varnames, *inner.co_cellvars)}
    stores = [node for node in nodes if type(getattr(node, "ctx", None)) in (ast.Store, ast.Del)]
    is_property = any(getattr(node, "id", "") == "property" for node in getattr(tree, "decorator_list", ()))
    has_effects = any(type(node) is not ast.Name and not hasattr(node, "elts") for node in stores) or any(
        type(node) is ast.Nonlocal or method_of(node) in _CHANGING for node in nodes
    )
    attributes = [node.attr for node in stores if type(node) is ast.Attribute]
    calls = [node for node in nodes if type(node) is ast.Call]
    return _Scan(
        code.co_name,
        frozenset(str(called(node) or method_of(node)) for node in calls),
        has_effects or code.co_name == "count",  # which is also taken to give a whole number
        is_property or code.co_name in _TAKEN_FOR_PURE,
        any(_compares_identity(node, own) for node in nodes if type(node) is ast.Compare),
        "id" not in own and any(type(node) is ast.Name and node.id == "id" for node in nodes),
        frozenset(() if code.co_name in ("__init__", "__post_init__") else attributes),
        frozenset(str(method_of(node)) for node in calls if _has_a_call(node)),
    )


def _compares_identity(node: ast.Compare, variables: set[str]) -> bool:
    sides = [node.left, *node.comparators]
    return any(
        isinstance(symbol, ast.Is | ast.IsNot) and not (_lasts(left, variables) or _lasts(right, variables))
        for symbol, left, right in zip(node.ops, sides, sides[1:], strict=False)
    )


def _lasts(node: ast.expr, variables: set[str]) -> bool:
    """Whether the value is from outside the function, as `None`, `Grade.FAIL` and a class are."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name):
        return node.id not in variables
    return isinstance(node, ast.Constant) or called(node) == "type"


def _has_a_call(call: ast.Call) -> bool:
    """Whether working out the arguments may run a function of the user's."""
    inner = (part for argument in (*call.args, *call.keywords) for part in ast.walk(argument))
    return any(
        type(part) is ast.Call and method_of(part) != "throw" and not hasattr(builtins, called(part) or "")
        for part in inner
    )
