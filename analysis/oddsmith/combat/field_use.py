"""Which fields a system's code assigns to and which it reads, as far as its bytecode shows."""

import dis
from collections.abc import Iterable, Iterator
from types import FunctionType

from oddsmith.combat.fighter import Fighter
from oddsmith.combat.system import System
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.source_code import codes_in

# Code that has one of these names may get at any field.
_SETS_BY_NAME = {"setattr", "__setattr__", "__dict__", "vars"}
_READS_BY_NAME = {*_SETS_BY_NAME, "getattr", "__getattribute__", "attrgetter", "copy", "deepcopy", "eval"}


def _reached(system: System, hooks: Iterable[str]) -> References:
    return References([Fighter.rest], system.members_reached(hooks)[0])


def _instructions(reached: References) -> Iterator[dis.Instruction]:
    for helper in reached.helpers:
        for code in codes_in(helper.__code__):
            yield from dis.get_instructions(code)


def assigned_by(system: System, hooks: Iterable[str]) -> set[str]:
    """The fields that these hooks, or what they reach, may assign to."""
    if (key := frozenset(hooks)) not in system.assigned:
        reached = _reached(system, key)
        stored = {step.argval for step in _instructions(reached) if step.opname == "STORE_ATTR"}
        system.assigned[key] = stored if _SETS_BY_NAME.isdisjoint(reached.names) else set(system.fields)
    return system.assigned[key]


def only_set_by(system: System, hook: str) -> list[str]:
    """The numbers and truth values but LP that a user's hook assigns to, and is sure never to read."""
    own_classes = (base for base in system.fighter.__mro__ if base not in (Fighter, object))
    members = (member for base in own_classes for member in vars(base).items())
    # Python calls a method such as __eq__ where no code names it.
    has_special_methods = any(name.endswith("__") and isinstance(m, FunctionType) for name, m in members)
    if system.is_built_in or has_special_methods:
        return []
    assigned = [name for name in system.numbers if name in assigned_by(system, [hook]) and name != "lp"]
    if not assigned or not _READS_BY_NAME.isdisjoint((reached := _reached(system, [hook])).names):
        return []
    all_else = " ".join(str(step.argval) for step in _instructions(reached) if step.opname != "STORE_ATTR")
    return [name for name in assigned if name not in all_else]
