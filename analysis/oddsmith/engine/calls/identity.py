"""Whether some code could tell a word, a dict or a tuple from a copy of it.

A rule's word or dict reaches its caller in a wrapper, which can be asked for a measure of another branch.
A process's state reaches the next step as a copy. Only `is` and `type` can tell either from the original.
"""

import ast
from collections.abc import Iterable
from enum import EnumType
from types import FunctionType
from typing import Any

from oddsmith.engine.calls.error_location import is_ours
from oddsmith.engine.calls.source_code import nodes_in, tree_of


def _nodes_of(function: FunctionType) -> list[ast.AST]:
    tree = None if is_ours(function) else tree_of(function.__code__)
    return nodes_in(tree) if tree else []


def _has_no_copies(node: ast.expr, namespace: dict[str, Any]) -> bool:
    """Whether it is `None`, a truth value, an enum's member, a class, or `self`."""
    match node:
        case ast.Constant(value):
            return not isinstance(value, str)
        case ast.Attribute(ast.Name(owner)):
            return isinstance(namespace.get(owner), EnumType)
        case ast.Name(name):
            return name == "self" or isinstance(namespace.get(name), type)
    return False


def _tells_copies(node: ast.Compare, namespace: dict[str, Any]) -> bool:
    sides = [node.left, *node.comparators]
    if any(isinstance(side, ast.Call) and getattr(side.func, "id", "") == "type" for side in sides):
        return any(getattr(part, "id", "") in ("str", "dict") for part in ast.walk(node))
    return any(
        isinstance(symbol, ast.Is | ast.IsNot) and not any(_has_no_copies(side, namespace) for side in pair)
        for symbol, *pair in zip(node.ops, sides, sides[1:], strict=False)
    )


def line_that_tells_copies(functions: Iterable[FunctionType]) -> tuple[str, int] | None:
    """The file and the line of the first comparison in these functions that might tell, if any."""
    for function in functions:
        for node in _nodes_of(function):
            if type(node) is ast.Compare and _tells_copies(node, function.__globals__):
                return function.__code__.co_filename, node.lineno
    return None


def keys_asked_by(function: FunctionType) -> set[str]:
    """The words that the function has in square brackets, as in `result["miss"]`."""
    keys = (node.slice for node in _nodes_of(function) if type(node) is ast.Subscript)
    return {key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)}


def repeated_record(value: Any) -> tuple[Any, ...] | None:
    """A named tuple, or a tuple with a word, that the value holds in two places. A copy would have two."""
    waiting, seen = [value], set()
    while waiting:
        part = waiting.pop()
        if id(part) not in seen:
            seen.add(id(part))
            if isinstance(part, dict | list | tuple):
                waiting += part.values() if isinstance(part, dict) else part
            elif not isinstance(part, type | FunctionType):
                waiting += getattr(part, "__dict__", {}).values()
        elif isinstance(part, tuple) and (type(part) is not tuple or str in map(type, part)):
            return part
    return None
