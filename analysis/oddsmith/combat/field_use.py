"""Which fields a system's code assigns to and which it reads, as far as its source shows."""

import ast
from collections.abc import Iterable
from types import FunctionType

from oddsmith.combat.fighter import Fighter
from oddsmith.combat.system import System
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.source_code import codes_in, tree_of

# Code that has one of these names may get at any field.
_SETS_BY_NAME = {"setattr", "__setattr__", "__dict__", "vars"}
_READS_BY_NAME = {*_SETS_BY_NAME, "getattr", "__getattribute__", "attrgetter", "copy", "deepcopy", "eval"}


def _reached(system: System, hooks: Iterable[str]) -> References:
    return References([Fighter.rest], system.members_reached(hooks)[0])


def _set_and_read(reached: References) -> tuple[set[str], set[str]]:
    """The attributes that the code may assign to, and all the names and texts by which it may read one."""
    stored, read = set[str](), set[str]()
    for helper in reached.helpers:
        tree, codes = tree_of(helper.__code__), list(codes_in(helper.__code__))
        # Python renames a private __field, so the source does not have its name.
        has_private_names = any("__" in name.strip("_") for code in codes for name in code.co_names)
        if tree is None or has_private_names:  # any name may then be either
            stored.update(*[code.co_names for code in codes])
            read.update(str(word) for code in codes for word in (*code.co_names, *code.co_consts))
            continue
        for node in ast.walk(tree):
            match node:
                case ast.Attribute(attr=name, ctx=ast.Store()):
                    stored.add(name)
                case ast.Attribute(attr=word) | ast.AugAssign(ast.Attribute(attr=word)) | ast.Constant(word):
                    read.add(str(word))
                case ast.MatchClass(kwd_attrs=names):
                    read.update(names)
    return stored, read


def assigned_by(system: System, hooks: Iterable[str]) -> set[str]:
    """The fields that these hooks, or what they reach, may assign to."""
    if (key := frozenset(hooks)) not in system.assigned:
        reached = _reached(system, key)
        stored, _ = _set_and_read(reached)
        system.assigned[key] = stored if _SETS_BY_NAME.isdisjoint(reached.names) else set(system.fields)
    return system.assigned[key]


def only_set_by(system: System, hook: str) -> list[str]:
    """The numbers and truth values but LP that a user's hook assigns to, and is sure never to read."""
    own_classes = (base for base in system.fighter.__mro__ if base not in (Fighter, object))
    members = (item for base in own_classes for item in vars(base).items() if "__annotate" not in item[0])
    # Python calls a method such as __eq__ where no code names it. `__annotate__` only holds the types.
    has_special_methods = any(name.endswith("__") and isinstance(m, FunctionType) for name, m in members)
    if system.is_built_in or has_special_methods:
        return []
    assigned = [name for name in system.numbers if name in assigned_by(system, [hook]) and name != "lp"]
    if not assigned or not _READS_BY_NAME.isdisjoint((reached := _reached(system, [hook])).names):
        return []
    all_else = " ".join(_set_and_read(reached)[1])
    return [name for name in assigned if name not in all_else]
