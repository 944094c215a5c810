"""What a function's bytecode shows of it.

Instructions change with every version of Python. On one that we do not know, a function may use any name in
its code object's lists, and counts as one that sees through stand-ins. It then gets plain calls, which are
slower and always right.
"""

import dis
import functools
import sys
from dataclasses import dataclass
from types import CodeType
from typing import NamedTuple

IS_KNOWN_PYTHON = sys.implementation.name == "cpython" and sys.version_info < (3, 15)
# These can tell a stand-in from a number, or do something that must happen in every call.
TELLING = {
    "type", "id", "is_", "is_not", "dir", "vars", "hasattr", "callable", "globals", "locals", "eval", "exec",
    "open", "print", "input", "breakpoint", "__import__",
}  # fmt: skip
_WITH_NAMES = {*dis.hasname, *dis.haslocal, *dis.hasfree}


class Mention(NamedTuple):
    code: CodeType
    line: int
    name: str


@dataclass
class Findings:
    """Of a function's code, with that of the functions and comprehensions in it."""

    names: dict[str, Mention]  # where each is first used
    outer: set[str]  # the global ones, as against attributes such as `.throw`
    imports: list[Mention]
    uncalled: list[Mention]  # where `.throw` is tested or compared without its brackets
    read: set[str]  # the names that are used for more than `name.append(...)`
    sees_through: bool
    has_while: bool = False
    has_loop: bool = False  # of its own, and not in an inner function


def _is_tested(following: list[dis.Instruction]) -> bool:
    first, *rest = (step.opname for step in following)
    if first.startswith("LOAD_"):
        return rest in (["COMPARE_OP"], ["CONTAINS_OP"])
    return first in ("COMPARE_OP", "TO_BOOL", "UNARY_NOT") or ("JUMP" in first and "_IF_" in first)


def _sees_through(before: dis.Instruction, step: dis.Instruction) -> bool:
    """`is` tells a stand-in from a number, and a handler would catch what only a stand-in raises."""
    if step.opname == "IS_OP":
        is_none = before.opname == "LOAD_CONST" and before.argval is None
        # Python 3.14 itself asks whether `any`, `all` and `tuple` are the built-in ones.
        is_built_in = before.opname == "LOAD_COMMON_CONSTANT" and before.argrepr not in ("True", "False")
        return not is_none and not is_built_in
    if step.opname == "LOAD_GLOBAL":
        return step.argval in TELLING
    return step.opname in ("PUSH_EXC_INFO", "STORE_GLOBAL")


def findings_in(code: CodeType) -> Findings:
    return _findings(code, code.co_filename)  # equal code in another file is on other lines


@functools.lru_cache(maxsize=1024)
def _findings(code: CodeType, _file: str) -> Findings:
    found = Findings({}, set(), [], [], set(), not IS_KNOWN_PYTHON)
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    heads_of_for = {step.offset - 2 * wide for step in steps if step.opname == "FOR_ITER" for wide in (0, 1)}
    for place, step in enumerate(steps):
        found.sees_through |= _sees_through(steps[place - 1], step)
        if "BACKWARD" in step.opname:
            found.has_loop = IS_KNOWN_PYTHON
            found.has_while |= step.argval not in heads_of_for
        if step.opcode not in _WITH_NAMES or step.opname == "MAKE_CELL":
            continue
        line = (step.positions and step.positions.lineno) or code.co_firstlineno
        following = steps[place + 1 : place + 3]
        for name in step.argval if isinstance(step.argval, tuple) else [step.argval]:
            mention = Mention(code, line, name)
            if step.opname == "IMPORT_NAME":
                found.imports.append(mention)
                continue
            found.names.setdefault(name, mention)
            if "LOAD_" in step.opname and following[0].argval != "append":
                found.read.add(name)
            if step.opname.endswith(("_GLOBAL", "_GLOBALS", "LOAD_NAME")):
                found.outer.add(name)
            elif name == "throw" and step.opname == "LOAD_ATTR" and _is_tested(following):
                found.uncalled.append(mention)
    if not IS_KNOWN_PYTHON:
        listed = *code.co_names, *code.co_varnames, *code.co_freevars
        found.names = {name: Mention(code, code.co_firstlineno, name) for name in listed} | found.names
        found.outer.update(code.co_names)
        found.read.update(listed)
    for inner in (findings_in(each) for each in code.co_consts if isinstance(each, CodeType)):
        found.names = inner.names | found.names
        found.outer |= inner.outer
        found.imports += inner.imports
        found.uncalled += inner.uncalled
        found.read |= inner.read
        found.sees_through |= inner.sees_through
        found.has_while |= inner.has_while
    return found
