"""A copy of a function that can stop between the rounds of a loop, and go on from there.

An `if` in a loop doubles the paths in every round, though most of them meet again at its head. So each loop
at the top of the function's body is rewritten, and then asks a `Pause` before every round:

    for x in ITEMS:             if pause.site <= 0:
        BODY                        for x in pause.items(0, ITEMS if pause.site < 0 else None):
    REST                                BODY
                                    else:
                                        if pause.is_paused: return pause
                                REST
"""

import ast
import linecache
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any

from oddsmith.engine.calls.bytecode import findings_in

PAUSE = "_oddsmith_pause"
_READ, _WRITTEN = "read", "written"


@dataclass(frozen=True)
class Loop:
    needs: tuple[str, ...]  # the variables that may still be read when a round begins
    keeps_its_items: bool  # whether a list that it goes through is sure to stay as it is


@dataclass(frozen=True)
class Resumable:
    code: CodeType
    loops: Sequence[Loop]


def _mentions(name: str, *nodes: ast.AST) -> bool:
    return any(isinstance(each, ast.Name) and each.id == name for node in nodes for each in ast.walk(node))


def _is_target(name: str, target: ast.expr) -> bool:
    names = target.elts if isinstance(target, ast.Tuple) else [target]
    return all(isinstance(each, ast.Name) for each in names) and _mentions(name, target)


def _first_use(name: str, statements: Sequence[ast.stmt]) -> str | None:
    """Whether the variable may be read first, is surely written first, or neither."""
    for each in statements:
        if isinstance(each, ast.If) and not _mentions(name, each.test):
            uses = {_first_use(name, each.body), _first_use(name, each.orelse)}
            if _READ in uses:
                return _READ
            if uses == {_WRITTEN}:
                return _WRITTEN
        elif isinstance(each, ast.For | ast.While):
            if _is_read_in(name, each) or (isinstance(each, ast.For) and _mentions(name, each.iter)):
                return _READ
        elif _mentions(name, each):
            is_set = isinstance(each, ast.Assign) and all(_is_target(name, one) for one in each.targets)
            return _WRITTEN if is_set and not _mentions(name, each.value) else _READ  # type: ignore[attr-defined]
    return None


def _is_read_in(name: str, loop: ast.For | ast.While) -> bool:
    if _mentions(name, *loop.orelse):
        return True
    if isinstance(loop, ast.For) and _is_target(name, loop.target):
        return False
    head = loop.target if isinstance(loop, ast.For) else loop.test
    return _mentions(name, head) or _first_use(name, loop.body) == _READ


def _written(source: str, like: ast.AST) -> Any:
    """A statement of ours, on the line of the user's that it belongs to."""
    (statement,) = ast.parse(source).body
    for each in ast.walk(statement):
        ast.copy_location(each, like)
    return statement


def _rewritten(function: ast.FunctionDef, variables: Sequence[str]) -> list[Loop]:
    body, loops = [], list[Loop]()
    for name in variables:
        body.append(_written(f"if {name!r} in {PAUSE}.saved: {name} = {PAUSE}.saved[{name!r}]", function))
    for place, each in enumerate(function.body):
        site = len(loops)
        is_loop = isinstance(each, ast.For | ast.While)
        guard = _written(f"if {PAUSE}.site {'<=' if is_loop else '<'} {site}: pass", each)
        guard.body = [each]
        body.append(guard)
        if isinstance(each, ast.For | ast.While):
            rest = function.body[place + 1 :]
            needs = [name for name in variables if _is_read_in(name, each) or _first_use(name, rest) == _READ]
            source = getattr(each, "iter", None)
            is_safe = isinstance(source, ast.List) or (
                isinstance(source, ast.Name) and not _mentions(source.id, *each.body)
            )
            loops.append(Loop(tuple(needs), is_safe))
            if isinstance(each, ast.For):
                items = _written(
                    f"{PAUSE}.items({site}, 0 if {PAUSE}.site < {site} else None)", each.iter
                ).value
                items.args[1].body, each.iter = each.iter, items
            else:
                test = _written(f"{PAUSE}.goes_on({site}) and 0", each.test).value
                test.values[1], each.test = each.test, test
            each.orelse = [_written(f"if {PAUSE}.is_paused: return {PAUSE}", each), *each.orelse]
    function.body = body
    function.args.kwonlyargs.append(ast.copy_location(ast.arg(PAUSE), function))
    function.args.kw_defaults.append(None)
    return loops


def _variables(function: ast.FunctionDef, code: CodeType) -> list[str]:
    """From Python 3.12, the code also lists those of comprehensions, which are not the function's own."""
    nodes = list(ast.walk(function))
    apart = {each for node in nodes if isinstance(node, ast.comprehension) for each in ast.walk(node.target)}
    stored = [each for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
    theirs = {each.id for each in stored if each in apart} - {each.id for each in stored if each not in apart}
    theirs -= {each.arg for each in (*function.args.args, *function.args.kwonlyargs)}
    return [name for name in dict.fromkeys([*code.co_varnames, *code.co_cellvars]) if name not in theirs]


def _inner(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from _inner(each)


def _compiled(statements: list[ast.stmt], like: CodeType) -> CodeType | None:
    module = compile(ast.Module(statements, []), like.co_filename, "exec", dont_inherit=True)
    place = like.co_name, like.co_firstlineno
    return next((each for each in _inner(module) if (each.co_name, each.co_firstlineno) == place), None)


def _definition_of(code: CodeType, statements: list[ast.stmt]) -> ast.FunctionDef | None:
    for each in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(each, ast.FunctionDef):
            first_line = min([each.lineno, *(one.lineno for one in each.decorator_list)])
            if (each.name, first_line) == (code.co_name, code.co_firstlineno):
                return each
    return None


def resumable(code: CodeType) -> Resumable | None:
    """None if the function has no such loop, or if its source is not at hand just as it was compiled."""
    if not findings_in(code).has_loop:
        return None
    try:
        file = ast.parse("".join(linecache.getlines(code.co_filename))).body
        function = _definition_of(code, file)
        if function is None or not any(isinstance(each, ast.For | ast.While) for each in function.body):
            return None
        # A notebook compiles each statement by itself, which gives other code than a whole file does.
        alone = [each for each in file if _definition_of(code, [each])]
        statements = next((each for each in (file, alone) if _compiled(each, code) == code), None)
        if statements is None:
            return None
        loops = _rewritten(function, _variables(function, code))
        rewritten = _compiled(statements, code)
    except SyntaxError:
        return None
    return Resumable(rewritten, loops) if rewritten and rewritten.co_freevars == code.co_freevars else None
