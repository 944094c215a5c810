"""Writing down the steps of one function: its variables, and the parts of it that are left to Python."""

import ast
import itertools
import operator
from collections.abc import Mapping, Sequence
from types import CodeType
from typing import Any, TypeVar

from oddsmith.engine.calls.source_code import FunctionTree, nodes_in
from oddsmith.engine.worlds import compiled_parts, primitives
from oddsmith.engine.worlds.steps import (
    APPEND,
    FOLD,
    LENGTH,
    LOOKUP,
    UNORDERED,
    WHOLE,
    ComparedWith,
    CompiledPart,
    Compute,
    Copy,
    GiveUp,
    Global,
    Key,
    Literal,
    Operand,
    Step,
    Use,
    Uses,
)
from oddsmith.engine.worlds.syntax import (
    Comprehension,
    SyntaxReader,
    body_of,
    bound_by,
    free_in,
    inline_lambdas,
    own_nodes,
    parameters_of,
)

AnyStep = TypeVar("AnyStep", bound=Step)
_COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)
_USE_OF_FIRST: dict[Any, Use] = {
    **dict.fromkeys([sum, min, max, any, all, primitives.count], FOLD),
    len: LENGTH,
    primitives.fixed_size: LENGTH,
    sorted: UNORDERED,
    primitives.sorted_list: UNORDERED,
    primitives.append: APPEND,
    operator.not_: ComparedWith(0),
    bool: ComparedWith(0),
}
# With these, code can get at variables and attributes without naming them.
_REFLECTING = {"locals", "vars", "globals", "eval", "exec", "dir", "__dict__"}


class Emitter:
    """Collects the steps of one function. `Expressions`, `Loops` and the statements build on it.

    `variables` are its locals, with the temporary ones. `cells` are those that inner functions share: they
    hold a cell, and not the value.
    """

    def __init__(
        self, tree: ast.FunctionDef | ast.Lambda, code: CodeType, meanings: Mapping[str, str], is_wary: bool
    ) -> None:
        self.code, self.line, self.steps = code, code.co_firstlineno, list[Step]()
        self.body, self.parameters = body_of(tree), parameters_of(tree)
        own, every = own_nodes(self.body), nodes_in(tree)
        _require_no_surprises(own, every)
        self.variables = {*self.parameters, *bound_by(own), *code.co_freevars}
        self.inline_lambdas = inline_lambdas(every)
        functions = [
            node for node in every if isinstance(node, FunctionTree) and node not in self.inline_lambdas
        ]
        self.cells = {name.id for function in functions for name in free_in(function)} & self.variables
        self.cells.update(code.co_freevars)
        self.reader = SyntaxReader(
            {name: meaning for name, meaning in meanings.items() if name not in self.variables},
            every,
            is_wary,
        )
        # An expression may set these while an earlier part of it is still waiting to be used.
        self._set_by_walrus = {node.target.id for node in own if isinstance(node, ast.NamedExpr)}
        self._numbers = itertools.count(1)

    def temporary(self) -> str:
        """A new variable, with a name that no Python code can have."""
        self.variables.add(name := f"<{next(self._numbers)}>")
        return name

    def emit(self, step: AnyStep) -> AnyStep:
        step.line = self.line
        self.steps.append(step)
        return step

    def compute(self, operation: Any, *operands: Operand, target: str | None = None) -> str:
        """Emit `target = operation(*operands)`, and return the target, which is a new
        variable unless given.
        """
        target = target or self.temporary()
        self.emit(Compute(operation, operands, target=target, reads=reads_of(operation, operands)))
        return target

    def move(self, source: Operand, target: str | None = None) -> str:
        """Emit `target = source`, and return the target, which is a new variable unless given."""
        target = target or self.temporary()
        self.emit(Copy(source, target=target))
        return target

    def load(self, name: str) -> Operand:
        """The operand for reading a name."""
        if name in self.cells:
            return self.compute(primitives.read_cell, name)
        if name not in self.variables:
            return Global(name)
        return self.move(name) if name in self._set_by_walrus else name

    def store(self, name: str, value: Operand) -> None:
        if name in self.cells:
            self.compute(primitives.write_cell, name, value)
        else:
            self.move(value, name)

    def for_python(
        self, body: Sequence[ast.stmt], at: ast.AST, helpers: Mapping[str, Any], written: Sequence[str] = ()
    ) -> tuple[CompiledPart, list[Operand], Uses]:
        """Compile statements as one operation. Returns it, its operands, and how it uses each variable.

        `helpers` are further values that the statements name, and `written` the variables that they set.
        """
        uses = self.reader.uses_in(ast.Module(list(body), []))
        if "super" in uses:  # which works only in the method's own frame
            raise GiveUp
        uses |= dict.fromkeys(written, frozenset([WHOLE]))
        cells = sorted(uses.keys() & self.cells)
        plain = sorted(uses.keys() & self.variables - self.cells)
        helpers = {compiled_parts.UNBOUND: primitives.Nothing.UNBOUND, **helpers}
        operation = compiled_parts.compiled_part(body, [*plain, *helpers], cells, self.code, at)
        reads = {name: uses[name] for name in plain} | dict.fromkeys(cells, frozenset([WHOLE]))
        return operation, [*cells, *plain, *map(Literal, helpers.values())], reads


def reads_of(operation: Any, operands: Sequence[Operand]) -> Uses:
    """How much the operation can tell of each variable among its operands."""
    uses: list[Use] = [WHOLE] * len(operands)
    literals = [operand.value if isinstance(operand, Literal) else None for operand in operands]
    if operation in _COMPARISONS:
        uses = [ComparedWith(other) if type(other) is int else WHOLE for other in literals[::-1]]
    elif operation is operator.getitem and type(literals[1]) in (int, str):
        uses[0] = Key(literals[1])  # type: ignore[arg-type]
    elif operation in (operator.getitem, operator.setitem, primitives.get):
        uses[0] = LOOKUP
    elif operation is primitives.is_in:
        uses[1] = FOLD
    elif operation in _USE_OF_FIRST and (
        len(operands) == 1 or operation in (primitives.count, primitives.append, primitives.sorted_list)
    ):
        uses[0] = _USE_OF_FIRST[operation]
    reads: Uses = {}
    for operand, use in zip(operands, uses, strict=True):
        if isinstance(operand, str):
            reads[operand] = reads.get(operand, frozenset()) | {use}
    return reads


def _require_no_surprises(own: Sequence[ast.AST], every: Sequence[ast.AST]) -> None:
    """Give up on code whose meaning steps cannot keep: generators, classes, globals and reflection.

    `own` are the nodes of the function's own scope, and `every` includes those of the scopes within it.
    """
    for node in own:
        if isinstance(node, ast.Yield | ast.YieldFrom | ast.Await | ast.ClassDef):
            raise GiveUp
        if isinstance(node, Comprehension) and any(
            isinstance(part, ast.NamedExpr) for part in ast.walk(node)
        ):
            raise GiveUp
    for node in every:
        word = getattr(node, "id", None) or getattr(node, "attr", "")
        # In a class, such a name stands for another.
        is_mangled = word.startswith("__") and not word.endswith("__")
        if isinstance(node, ast.Global) or is_mangled or word in _REFLECTING:
            raise GiveUp
