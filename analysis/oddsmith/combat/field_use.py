"""Which fields a system's code assigns to and which it reads, as far as its source shows.

A hook's table need not go by a field that the hook only sets, nor by LP that it only adds to. Wherever the
source leaves a doubt, the field counts as read.
"""

import ast
import re
from collections.abc import Iterable
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import NamedTuple

from oddsmith.combat.fighter import Fighter
from oddsmith.combat.system import System
from oddsmith.engine.calls.references import References, is_users
from oddsmith.engine.calls.source_code import codes_in, tree_of

# Code that has one of these names may get at any field.
_SETS_BY_NAME = {"setattr", "__setattr__", "__dict__", "vars"}
_READS_BY_NAME = {*_SETS_BY_NAME, "getattr", "__getattribute__", "format", "format_map", "eval", "exec"}
# Nothing else in these packages looks into a fighter. A built-in method has None as its module.
_KNOW_NO_FIELDS = {
    *("oddsmith", "numpy", "None", "builtins", "abc", "types", "typing", "enum", "math", "fractions"),
    *("decimal", "collections", "itertools", "functools", "_functools", "statistics", "bisect", "_bisect"),
}


class _Uses(NamedTuple):
    """How some code uses attributes.

    Those that it may assign to are `stored`: they are `added_to` by `+=` or `-=`, or else `overwritten`.
    `read` has all other names and texts by which it may read one, and `names` every name in the code.
    The source of a library is not read, so code that `reaches_a_package` may do anything. `whole` has the
    parameters that are used as they are, and not just for an attribute.
    """

    stored: set[str]
    added_to: set[str]
    overwritten: set[str]
    read: set[str]
    names: set[str]
    reaches_a_package: bool
    whole: set[str]


def _is_from_a_package(value: object) -> bool:
    package = str(getattr(value, "__module__", "builtins")).partition(".")[0]
    if isinstance(value, BuiltinFunctionType) and value.__name__ in _READS_BY_NAME:  # under another name
        return True
    return package not in _KNOW_NO_FIELDS and not is_users(value)


def _uses_by(system: System, hooks: Iterable[str]) -> _Uses:
    """Returns the uses by these hooks and by all that they reach."""
    key = frozenset(hooks)
    if key not in system.field_uses:
        # A field may hold an enum's member, whose methods a hook can call without naming its class.
        held = {}
        for name, field in system.fields.items():
            held[f"<{name}>"] = field.type, None if field.required else field.default
        reached = References([Fighter.rest], system.members_reached(key)[0] | held)
        reaches_a_package = any(map(_is_from_a_package, reached.objects.values()))
        uses = _Uses(set(), set(), set(), set(), reached.names, reaches_a_package, set())
        for helper in reached.helpers[1:]:  # the first only starts the search
            _note_uses(helper.__code__, uses)
        system.field_uses[key] = uses
    found: _Uses = system.field_uses[key]
    return found


def _note_uses(code: CodeType, uses: _Uses) -> None:
    """Adds to `uses` what one function does."""
    tree, codes = tree_of(code), list(codes_in(code))
    # Python renames a private __field, so the source does not have its name.
    has_private_names = any("__" in name.strip("_") for inner in codes for name in inner.co_names)
    if tree is None or has_private_names:  # any name may then be used in any way
        for inner in codes:
            uses.stored.update(inner.co_names)
            uses.whole.update(inner.co_varnames)
            uses.read.update(map(str, (*inner.co_names, *inner.co_consts)))
        return
    sums: set[ast.AST] = set()  # the targets of += and -=
    parameters, owners = set(code.co_varnames[: max(code.co_argcount, 1)]), set()
    for node in ast.walk(tree):  # a statement comes before its parts
        if isinstance(node, ast.Attribute):
            owners.add(node.value)
        match node:
            case ast.Name(name) if name in parameters and node not in owners:
                uses.whole.add(name)
            case ast.AugAssign(ast.Attribute(attr=name) as target, ast.Add() | ast.Sub()):
                sums.add(target)
                uses.added_to.add(name)
            case ast.Attribute(attr=name, ctx=ast.Store()):
                uses.stored.add(name)
                if node not in sums:
                    uses.overwritten.add(name)
            case ast.Attribute(attr=word) | ast.AugAssign(ast.Attribute(attr=word)) | ast.Constant(word):
                uses.read.add(str(word))
            case ast.MatchClass(kwd_attrs=names):
                uses.read.update(names)


def assigned_by(system: System, hooks: Iterable[str]) -> set[str]:
    """Returns the fields that these hooks, or what they reach, may assign to."""
    uses = _uses_by(system, hooks)
    return uses.stored if _SETS_BY_NAME.isdisjoint(uses.names) else set(system.fields)


def _sure_uses(system: System, hook: str) -> _Uses | None:
    """Returns the uses by a user's hook, or None if its source may not show them all.

    A built-in hook gives None too: to read its source would cost more than its small table does.
    """
    if system.is_built_in:
        return None
    own_classes = [base for base in system.fighter.__mro__ if base not in (Fighter, object)]
    for name, member in (item for base in own_classes for item in vars(base).items()):
        # Python calls a method such as __eq__ where no code names it. `__annotate__` only holds the types.
        if name.endswith("__") and "__annotate" not in name and isinstance(member, FunctionType):
            return None
    uses = _uses_by(system, [hook])
    return uses if _READS_BY_NAME.isdisjoint(uses.names) and not uses.reaches_a_package else None


def _may_read(uses: _Uses, field: str) -> bool:
    """Tells whether the code has the field's name as a word, be it only in a text such as "{0.lp}"."""
    return re.search(rf"\b{re.escape(field)}\b", " ".join(uses.read)) is not None


def only_set_by(system: System, hook: str) -> list[str]:
    """Returns the numbers and truth values but LP that a hook assigns to, and is sure never to read."""
    if (uses := _sure_uses(system, hook)) is None:
        return []
    overwritten = uses.overwritten - uses.added_to - {"lp"}
    return [name for name in system.numbers if name in overwritten and not _may_read(uses, name)]


def only_adds_to_lp(system: System, hook: str) -> bool:
    """Tells whether a hook uses the LP in nothing but sums such as `foe.lp -= damage`."""
    uses = _sure_uses(system, hook)
    if uses is None or "out" in uses.read:  # Fighter's own out() reads the LP, and is not among the sources
        return False
    return "lp" in uses.added_to - uses.overwritten and not _may_read(uses, "lp")


def takes_itself_for_a_twin(system: System, hook: str) -> bool:
    """Tells whether a question about an ally is sure to answer the same of the fighter itself as of its like.

    It does if it only ever looks at their fields, and so cannot ask `ally is self`.
    """
    if not system.roles[hook].is_question or system.names_a_link(hook):
        return False
    uses = _sure_uses(system, hook)
    return uses is not None and not uses.whole and "locals" not in uses.names
