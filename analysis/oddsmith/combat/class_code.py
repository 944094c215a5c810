"""The code of a combat system's class: its methods, the names that they mention, and what they reach.

Nothing here runs that code. A hook *reaches* the methods and helper functions that it names, and all that
those name in turn. So this may find more than a fight ever calls, but it finds no less.
"""

import ast
import inspect
from collections.abc import Collection, Iterable
from functools import cached_property
from types import CodeType, FunctionType
from typing import Any

from oddsmith.combat.actions import Options, options_of
from oddsmith.combat.fighter import Fighter
from oddsmith.combat.roles import HOOKS
from oddsmith.combat.type_tests import TypeTests
from oddsmith.engine.calls.error_location import line_of
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.source_code import codes_in, nodes_in, tree_of

_OUR_GAMES = "oddsmith.games."


def code_of(function: FunctionType) -> CodeType:
    """Returns the code of a function as it was written, below its decorators."""
    code: CodeType = getattr(inspect.unwrap(function), "__code__", function.__code__)
    return code


def place_of(function: FunctionType) -> str:
    """Returns the file and line at which a function starts, for a message."""
    code = code_of(function)
    return line_of(code.co_filename, code.co_firstlineno)


def mentioned_by(functions: Iterable[FunctionType]) -> set[str]:
    """Returns the names of the globals and attributes in these functions, and their texts."""
    names: set[str] = set()
    for function in functions:
        for code in codes_in(function.__code__):
            names.update(
                code.co_names, (constant for constant in code.co_consts if isinstance(constant, str))
            )
    return names


def with_helpers(functions: Collection[Any]) -> list[FunctionType]:
    """Returns these functions, and all of the user's functions that they reach."""
    return References(functions, {}).helpers if functions else []


def assigned_in(functions: Iterable[FunctionType]) -> set[str]:
    """Returns the attributes that these functions' source assigns to."""
    trees = filter(None, (tree_of(function.__code__) for function in functions))
    attributes = (node for tree in trees for node in nodes_in(tree) if isinstance(node, ast.Attribute))
    return {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}


def _is_ours(part: Any) -> bool:
    return bool(part.__module__.startswith(_OUR_GAMES))


class ClassCode:
    """The members of a subclass of Fighter, its bases' included but not Fighter's own.

    `marked` has the options of each method that is an action. A method that overrides an action is one too,
    and keeps that action's options unless it has its own.
    """

    def __init__(self, fighter: type[Fighter]) -> None:
        self._fighter = fighter
        bases = [base for base in reversed(fighter.__mro__) if base not in (object, Fighter)]
        inherited = [item for base in bases for item in vars(base).items()]
        self.members: dict[str, Any] = dict(inherited)
        self._methods: dict[str, list[FunctionType]] = {}
        self.marked: dict[str, Options] = {}
        for name, member in inherited:
            if (options := options_of(member)) and isinstance(self.members[name], FunctionType):
                self.marked[name] = options

    def methods(self, name: str) -> list[FunctionType]:
        """Returns the functions of that name in the class and its bases, since `super()` may reach any."""
        if name not in self._methods:
            self._methods[name] = self._found(name)
        return self._methods[name]

    def _found(self, name: str) -> list[FunctionType]:
        members = [
            vars(base)[name] for base in self._fighter.__mro__ if base is not Fighter and name in vars(base)
        ]
        functions: list[Any] = [
            getattr(member, "__func__", None) or getattr(member, "fget", member) for member in members
        ]
        if name in self.marked:
            functions += self.marked[name].functions
        layers = (layer for function in functions for layer in (function, inspect.unwrap(function)))
        return list(dict.fromkeys(layer for layer in layers if isinstance(layer, FunctionType)))

    def is_cached(self, name: str) -> bool:
        """Tells whether a method or a property is under `functools.cache` or the like."""
        member = self.members[name]
        return hasattr(getattr(member, "fget", member), "cache_clear") and bool(self.methods(name))

    @cached_property
    def all_methods(self) -> list[FunctionType]:
        return [method for name in self.members for method in self.methods(name)]

    @cached_property
    def named(self) -> set[str]:
        """Every name that the methods mention; and that their helpers do, if a method seems to be unused."""
        named = mentioned_by(self.all_methods)
        if not any(self._seems_unused(name, named) and self.methods(name) for name in self.members):
            return named  # which spares following the helpers
        return named | mentioned_by(with_helpers(self.all_methods))

    def _seems_unused(self, name: str, named: set[str]) -> bool:
        return not (name.startswith("_") or name in HOOKS or name in self.marked or name in named)

    @cached_property
    def unused(self) -> dict[str, FunctionType]:
        """The public methods that are no hook and no action, and that no code names."""
        functions = {
            name: member for name, member in self.members.items() if isinstance(member, FunctionType)
        }
        return {
            name: function for name, function in functions.items() if self._seems_unused(name, self.named)
        }

    def reach(self, start: Iterable[str], data: set[str]) -> tuple[dict[str, Any], set[str]]:
        """Returns the members that those named in `start` reach, and every name that all of these mention.

        The members named in `data`, such as the defaults of fields, are not followed.
        """
        names, mentioned = set(start), set[str]()
        while methods := [method for name in sorted(names) for method in self.methods(name)]:
            mentioned |= mentioned_by(with_helpers(methods))
            reached = mentioned & (self.members.keys() - data)
            if reached <= names:
                break
            names |= reached
        members = {name: self.members[name] for name in sorted(names)}
        return members | {f"<{number}>": method for number, method in enumerate(methods)}, mentioned

    @cached_property
    def type_tests(self) -> TypeTests:
        """Where the methods and their helpers look at a type. No built-in system does."""
        return TypeTests([] if self.is_built_in else with_helpers(self.all_methods))

    @cached_property
    def is_built_in(self) -> bool:
        """Whether all of it is from a game of ours, with no method of a user's put in."""
        return all(map(_is_ours, (self._fighter, *self.all_methods)))

    @cached_property
    def has_own_actions(self) -> bool:
        """Whether a user has marked any method as an action."""
        return not all(_is_ours(self.members[name]) for name in self.marked)
