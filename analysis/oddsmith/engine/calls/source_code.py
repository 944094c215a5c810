"""A function's syntax tree, if its source can be found and still is what Python is running."""

import __future__

import ast
import linecache
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Made = TypeVar("Made")
Definition = ast.FunctionDef | ast.Lambda
# The source of files that a worker may not have, such as a notebook's cells. Pickling may hide a file's name.
_sent: dict[str, None] = {}
# Functions that were compiled from a part of another's tree.
_compiled: WeakKeyDictionary[CodeType, Definition] = WeakKeyDictionary()


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of all the functions and comprehensions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def tree_of(code: CodeType) -> Definition | None:
    """It is shared, and so must not be changed."""
    return _compiled.get(code) or _tree_of(code, code.co_filename)


def compiled(statement: ast.stmt, like: CodeType) -> CodeType:
    """The statement as a module, with the file and the future imports of some other code."""
    return _compiled_module([statement], like)


def _compiled_module(statements: list[ast.stmt], like: CodeType) -> CodeType:
    flags = like.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"):  # the user has had them once already
        code: CodeType = compile(
            ast.Module(statements, []), like.co_filename, "exec", flags, dont_inherit=True
        )
    return code


def remember(code: CodeType, tree: ast.AST) -> None:
    """Keep the trees of the functions within code that was compiled from `tree`."""
    for inner in list(codes_in(code))[1:]:
        if found := _definition_in(tree, inner):
            _compiled[inner] = found


def sources_of(codes: Iterable[CodeType]) -> list[str]:
    """For a worker, which must run a rule in the same way as we do, to throw the same dice."""
    return ["".join(linecache.getlines(file)) for file in sorted({code.co_filename for code in codes})]


def made_with(sources: list[str], make: Callable[..., Made], *arguments: Any) -> Made:
    """For unpickling: `make(*arguments)`, once the sources are known."""
    _sent.update(dict.fromkeys(sources))
    return make(*arguments)


@lru_cache(maxsize=1024)
def _tree_of(code: CodeType, file: str) -> Definition | None:
    for text in filter(None, ["".join(linecache.getlines(file)), *reversed(_sent)]):
        module = _parsed(text)
        for statement in module.body:
            if _first_line(statement) <= code.co_firstlineno <= (statement.end_lineno or 0):
                found = _definition_in(statement, code)
                # A notebook compiles each statement alone, and a file is compiled whole.
                if found and (_gives(code, [statement]) or _gives(code, module.body)):
                    return found
    return None


@lru_cache(maxsize=32)
def _parsed(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):  # the file has been edited since
        return ast.Module([], [])


def _gives(code: CodeType, statements: list[ast.stmt]) -> bool:
    try:
        return code in codes_in(_compiled_module(statements, code))
    except SyntaxError:  # as for an await at the top of a notebook's cell
        return False


def _first_line(node: ast.stmt | ast.expr) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])


def _nodes_around(node: ast.AST, line: int) -> Iterator[ast.AST]:
    """As `ast.walk`, but without the functions that lie elsewhere, such as a class's other methods."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef) or _first_line(child) <= line <= (child.end_lineno or line):
            yield from _nodes_around(child, line)


def _definition_in(tree: ast.AST, code: CodeType) -> Definition | None:
    """None also where two lambdas share a line."""
    found = [
        node
        for node in _nodes_around(tree, code.co_firstlineno)
        if isinstance(node, Definition)
        and getattr(node, "name", "<lambda>") == code.co_name
        and _first_line(node) == code.co_firstlineno
    ]
    return found[0] if len(found) == 1 else None
