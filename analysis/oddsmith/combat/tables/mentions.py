"""Which fields a hook's source names, as a hint of what the hook will read and change.

It serves only to guess cases (`foresight.py`), so it may miss a field or name one too many. For what is sure,
see `field_use.py`.
"""

import ast
from collections import defaultdict
from types import FunctionType
from typing import Any, NamedTuple

from oddsmith.combat.class_code import code_of, mentioned_by
from oddsmith.combat.system import System
from oddsmith.engine.calls.source_code import nodes_in, tree_of


class _Method(NamedTuple):
    """The attributes that a method names of each of its parameters, and those that it assigns to of any."""

    named: list[set[str]]
    assigned: set[str]


def _read(function: Any) -> _Method:
    function = function.fget if isinstance(function, property) else function
    if not isinstance(function, FunctionType) or not (tree := tree_of(code_of(function))):
        return _Method([], set())
    named, assigned = defaultdict[str, set[str]](set), set()
    for node in nodes_in(tree):
        if type(node) is ast.Attribute and type(node.value) is ast.Name:
            named[node.value.id].add(node.attr)
            if type(node.ctx) is ast.Store:
                assigned.add(node.attr)
    return _Method([named[parameter.arg] for parameter in tree.args.args], assigned)


class Mentions:
    """What the hooks of a system name, themselves or through the methods that they call on a fighter.

    `of_hook` has a set of attributes for each of a hook's parameters, and `assigned` the fields that any hook
    assigns to or any action costs. A built-in system's source is not read, as its tables are filled sooner.
    Of its hooks, only those on one fighter tell what they name, and any truth value may be set.
    """

    def __init__(self, system: System) -> None:
        self._members = system.members
        self.assigned = {field for action in system.actions.values() for field in action.cost}
        if system.is_built_in:
            self.assigned.update(name for name, field in system.fields.items() if field.type is bool)
        self._of_self: dict[str, set[str]] = {}
        self.of_hook: dict[str, list[set[str]]] = {}
        for name, function in system.hooks.items():
            if not system.is_built_in:
                self.of_hook[name] = self._named_by(function)
            else:
                self.of_hook[name] = [] if system.roles[name].takes else [mentioned_by([function])]

    def _named_by(self, function: Any) -> list[set[str]]:
        method = _read(function)
        self.assigned |= method.assigned
        return [names.union(*map(self._through, names)) for names in method.named]

    def _through(self, member: str) -> set[str]:
        """Returns what a method or a property names of its own fighter."""
        if member not in self._of_self:
            self._of_self[member] = set()  # in case it calls itself
            self._of_self[member] = next(iter(self._named_by(self._members.get(member))), set())
        return self._of_self[member]
