"""Where a system's code looks at the type of a value, and not just at what it equals.

A field keeps its value in its own type, so True in an `int` field is 1 at the next call. That makes no
difference to `if self.rage:` or to a sum, but it does to `self.rage is True`.
"""

import ast
from collections.abc import Iterable, Iterator
from enum import Enum
from types import CodeType, FunctionType
from typing import Any

from oddsmith.engine.calls.source_code import nodes_in, tree_of

_SHOW_A_TYPE = {"type", "isinstance", "str", "repr", "format"}
_ANY_FIELD = "*"


def _subjects(node: ast.AST) -> Iterator[str]:
    """Yields the field whose value an expression has as it is. A variable may have that of any."""
    match node:
        case ast.Attribute(attr=field):
            yield field
        case ast.Name() | ast.Subscript():
            yield _ANY_FIELD
        case ast.BoolOp(values=parts):
            yield from (field for part in parts for field in _subjects(part))
        case ast.IfExp(body=first, orelse=second):
            yield from (*_subjects(first), *_subjects(second))


def _singleton(node: ast.AST) -> str | None:
    """Returns the name of the truth value or the enum's member that an expression may be."""
    match node:
        case ast.Constant(bool(value)) | ast.MatchSingleton(bool(value)):
            return str(value)
        case ast.Attribute(attr=name):
            return name
    return None


def _class_of_something(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "type"


class TypeTests:
    """The tests in some functions' source.

    `of_classes` has each place where `type(...)` is compared with a name, and that name.
    """

    def __init__(self, functions: Iterable[FunctionType]) -> None:
        self._shown: set[str] = set()  # the fields whose type is asked for, or that are turned into text
        self._compared: set[tuple[str, str | None]] = set()  # fields, and what `is` compares them with
        self.of_classes: list[tuple[CodeType, int, str]] = []
        for function in functions:
            tree = tree_of(function.__code__)
            for node in nodes_in(tree) if tree else ():
                self._note(node, function.__code__)

    def _note(self, node: ast.AST, code: CodeType) -> None:
        match node:
            case ast.Call(ast.Name(name), [ast.Attribute(attr=field), *_]) if name in _SHOW_A_TYPE:
                self._shown.add(field)
            case ast.Compare(left, symbols, rights):
                for first, symbol, second in zip([left, *rights], symbols, rights, strict=False):
                    for one, other in ((first, second), (second, first)):
                        self._note_comparison(one, symbol, other, code)
            case ast.Match(subject, cases):
                for pattern in (part for case in cases for part in ast.walk(case.pattern)):
                    if isinstance(pattern, ast.MatchSingleton):
                        self._compared |= {(field, _singleton(pattern)) for field in _subjects(subject)}

    def _note_comparison(self, one: ast.expr, symbol: ast.cmpop, other: ast.expr, code: CodeType) -> None:
        if _class_of_something(one) and not _class_of_something(other):
            names = (part.id for part in ast.walk(other) if isinstance(part, ast.Name))
            self.of_classes += [(code, one.lineno, name) for name in names]
        elif isinstance(symbol, ast.Is | ast.IsNot):
            self._compared |= {(field, _singleton(other)) for field in _subjects(one)}

    def could_tell(self, field: str, given: Any, kept: Any) -> bool:
        """Tells whether the code might notice that a field, which was `given` a value, has `kept` another."""
        names = {value.name for value in (given, kept) if isinstance(value, Enum)}
        names |= {str(value) for value in (given, kept) if isinstance(value, bool)}
        is_compared = any(
            (subject, name) in self._compared for subject in (field, _ANY_FIELD) for name in names
        )
        return is_compared or field in self._shown
