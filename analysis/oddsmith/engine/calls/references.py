"""What a function refers to outside itself, through its helpers, containers and classes.

This is a search from the function, along the names in its source. It tells which rules may be called, which
objects a call might change, and what cannot be played at all.
"""

import ast
import functools
import gc
import io
import linecache
import random
import re
import sys
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from types import CellType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from oddsmith.engine.calls.keys import SIMPLE, attributes_of, is_plain_class
from oddsmith.engine.calls.source_code import codes_in, nodes_in, tree_of
from oddsmith.engine.decks import Deck
from oddsmith.own_files import is_our_file

_CONTAINERS = (list, tuple, set, frozenset, deque, dict)
_NAMING = {ast.Name, ast.Attribute, ast.Import, ast.ImportFrom, ast.Global}
_OWN_CHANCE = ("random", "secrets", "uuid", "numpy.random")
_OWN_CHANCE_AND_BELOW = tuple(f"{module}." for module in _OWN_CHANCE)


class Mention(NamedTuple):
    """Where a function first has a name."""

    code: CodeType
    line: int
    name: str


@dataclass(frozen=True)
class Names:
    """What some code mentions: names by the first line that has each, and the `words` among its strings.

    Without its source, every name may be a global's, and is in the first line. Our own code is not parsed
    either, since no error points into it. A test shows that the same rules are found in it all the same.
    """

    variables: dict[str, int]
    attributes: dict[str, int]
    imports: dict[str, int]
    words: frozenset[str]
    has_global_statement: bool = False
    logs: frozenset[str] = frozenset()  # the variables that are only appended to


@functools.lru_cache(maxsize=1024)
def _names_in(code: CodeType, file: str) -> Names:
    constants = [constant for inner in codes_in(code) for constant in inner.co_consts]
    constants += [part for constant in constants if isinstance(constant, tuple) for part in constant]
    words = frozenset(constant for constant in constants if isinstance(constant, str))
    if is_our_file(file) or (tree := tree_of(code)) is None:
        names = [name for inner in codes_in(code) for name in inner.co_names]
        lines = dict.fromkeys(names, code.co_firstlineno)
        if is_our_file(file) and (bare := _bare_words(code)):
            names = [name for name in names if name in bare]
        return Names(dict.fromkeys([*names, *code.co_freevars], code.co_firstlineno), lines, {}, words)
    variables, attributes, imports, has_global = {}, {}, {}, False
    nodes: list[Any] = [node for node in nodes_in(tree) if type(node) in _NAMING]
    for node in sorted(nodes, key=lambda node: -node.lineno):
        has_global |= isinstance(node, ast.Global)
        if isinstance(node, ast.Name):
            variables[node.id] = node.lineno
        elif isinstance(node, ast.Attribute):
            attributes[node.attr] = node.lineno
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                imports[getattr(node, "module", None) or alias.name] = node.lineno
                attributes[alias.name] = node.lineno
    appended = {node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr == "append"}
    read = {node.id for node in nodes if isinstance(node, ast.Name) and node not in appended}
    return Names(variables, attributes, imports, words, has_global, frozenset(variables.keys() - read))


def _bare_words(code: CodeType) -> set[str]:
    """The words in the code's lines that follow no dot. A name that is not among them is no variable."""
    numbers = {line for inner in codes_in(code) for _, _, line in inner.co_lines() if line}
    text = "".join([linecache.getline(code.co_filename, number) for number in numbers])
    return set(re.findall(r"(?<![.\w])\w+", text))


def names_in(code: CodeType) -> Names:
    """What the code mentions, with all the functions within it."""
    return _names_in(code, code.co_filename)


def _home(value: Any) -> str:
    """The name of the module that the value comes from."""
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, FunctionType):
        return str(value.__globals__.get("__name__"))
    return str(getattr(value, "__module__", None) or type(value).__module__)


def _is_chance(value: Any) -> bool:
    """Whether the value is a source of random numbers other than our dice."""
    generators = random.Random, np.random.RandomState, np.random.Generator
    home = _home(value)
    return (
        isinstance(getattr(value, "__self__", value), generators)
        or getattr(value, "__name__", "") == "urandom"
        or f"{home}.".startswith(_OWN_CHANCE_AND_BELOW)
    )


def is_users(value: Any) -> bool:
    """Whether the value was written for a game, and belongs to no library. The built-in games count."""
    home = _home(value)
    package = home.partition(".")[0]
    if package == "oddsmith":
        return home.startswith("oddsmith.games")
    file = getattr(sys.modules.get(home), "__file__", "") or ""
    return package not in sys.stdlib_module_names and "-packages" not in file


class References:
    """All that some functions can reach. `values` are the first one's arguments, by name.

    Attributes
    ----------
    ours : the rules, rolls and other values of oddsmith's that are reached.
    helpers : the user's functions, the first function first.
    objects : all that is reached, by id.
    stores : those of them that a call could change.
    variables : the names that a call could rebind, each by its cell or its namespace.
    caches : functions under `functools.cache` or the like.
    own_chance, iterator : where a source of random numbers, or an iterator, is first named.
    names, words : the names and the strings in all the code.
    """

    def __init__(self, functions: Iterable[Any], values: Mapping[str, Any]) -> None:
        self.ours: list[Any] = []
        self.helpers: list[FunctionType] = []
        self.objects: dict[int, Any] = {}
        self.stores: list[tuple[Any, Mention]] = []
        self.variables: list[tuple[Any, Mention]] = []
        self.caches: list[tuple[Any, Mention]] = []
        self.own_chance: Mention | None = None
        self.iterator: Mention | None = None
        self.sets_globals = False
        self.names: set[str] = set()
        self.words: set[str] = set()
        first, *others = functions
        self._package = _home(first).partition(".")[0]
        self._waiting: deque[tuple[Any, Mention]] = deque()
        # The methods of classes that no code has named so far.
        self._members: list[tuple[str, Any, Mention]] = []
        code = first.__code__
        lines = names_in(code).variables
        for name, value in values.items():
            self._waiting.append((value, Mention(code, lines.get(name, code.co_firstlineno), name)))
        self._waiting += [(function, Mention(code, code.co_firstlineno, code.co_name)) for function in others]
        self.objects[id(first)] = first
        self._scan(first, values)
        while self._waiting or self._follow_named_members():
            value, mention = self._waiting.popleft()
            if type(value) not in SIMPLE and id(value) not in self.objects:
                self.objects[id(value)] = value
                self._visit(value, mention)

    def _is_users(self, value: Any) -> bool:
        """A game may be an installed package, whose other modules then count as the user's, too."""
        is_of_the_same_package = _home(value).partition(".")[0] == self._package
        return is_users(value) or (is_of_the_same_package and self._package != "oddsmith")

    def _follow(self, values: Iterable[Any], mention: Mention) -> None:
        self._waiting += [(value, mention) for value in values if type(value) not in SIMPLE]

    def _follow_named_members(self) -> bool:
        """Go on with the methods that some code names, and say whether there were any.

        A method that no code names is never called, and so may do as it likes.
        """
        members, self._members = self._members, []
        for name, member, mention in members:
            if name in self.names or name in self.words or name.endswith("__"):
                self._waiting.append((member, mention))
            else:
                self._members.append((name, member, mention))
        return bool(self._waiting)

    def _visit(self, value: Any, mention: Mention) -> None:
        """Note what kind of value it is, and queue what it holds."""
        if isinstance(value, _CONTAINERS):
            if not isinstance(value, tuple | frozenset):
                self.stores.append((value, mention))
            self._follow([type(value), *value, *(value.values() if isinstance(value, dict) else ())], mention)
        elif _is_chance(value):
            self.own_chance = self.own_chance or mention
        elif isinstance(value, MethodType):
            self._follow([value.__func__, value.__self__], mention)
        elif isinstance(value, functools.partial):
            self._follow([value.func, *value.args, *value.keywords.values()], mention)
        elif isinstance(value, staticmethod | classmethod | property | functools.cached_property):
            self._follow(
                [getattr(value, name, None) for name in ("__func__", "fget", "fset", "func")], mention
            )
        elif hasattr(type(value), "cache_clear"):
            self.caches.append((value, mention))
            self._follow([value.__wrapped__], mention)
        elif isinstance(value, Iterator) and not isinstance(value, io.IOBase):
            self.iterator = self.iterator or mention
        elif isinstance(value, np.ndarray):
            self.stores.append((value, mention))
            self._follow(value.flat if value.dtype == object else (), mention)
        elif type(value) in (UserDict, UserList, ChainMap):
            self._follow(vars(value).values(), mention)
        elif isinstance(value, MappingProxyType):
            self._follow(gc.get_referents(value), mention)  # the dict that it shows
        elif self._is_users(value) or type(value).__name__ == "SimpleNamespace":
            self._visit_users(value, mention)
        elif _home(value).partition(".")[0] == "oddsmith":
            self.ours.append(value)
            self._follow(value._cards.kinds if isinstance(value, Deck) else (), mention)
            rule = getattr(value, "_definition", None)
            if rule and not rule.game:  # throwing it is calling it
                self._follow([rule.function, rule.start], mention)
        elif not isinstance(owner := getattr(value, "__self__", None), ModuleType):
            self._follow([owner], mention)  # as in `draw = cards.pop`

    def _visit_users(self, value: Any, mention: Mention) -> None:
        if isinstance(value, FunctionType):
            self._scan(value)
        elif isinstance(value, type):
            self._visit_class(value, mention)
        elif not isinstance(value, ModuleType):
            if is_plain_class(type(value)) or hasattr(value, "__dict__"):
                self.stores.append((value, mention))
            attributes = attributes_of(value)
            if isinstance(value, Enum):
                attributes.pop("__objclass__", None)
            self._follow([type(value), *attributes.values()], mention)

    def _visit_class(self, kind: type, mention: Mention) -> None:
        self.stores.append((kind, mention))
        is_enum = issubclass(kind, Enum)
        for name, member in vars(kind).items():
            is_special = name.startswith("_") and name.endswith("_")
            if isinstance(member, FunctionType | staticmethod | classmethod | property):
                if name != "__annotate_func__" and not (is_enum and is_special):
                    self._members.append((name, member, mention))
            elif not is_special:
                self._waiting.append((member, mention._replace(name=name)))
        self._follow(kind.__bases__, mention)

    def _scan(self, function: FunctionType, given: Mapping[str, Any] | None = None) -> None:
        """Queue what a function's code names: its defaults that are not `given`, its cells, globals and
        imports.
        """
        code = function.__code__
        names = names_in(code)
        self.helpers.append(function)
        self.names.update(names.variables, names.attributes)
        self.words |= names.words
        self.sets_globals |= names.has_global_statement

        def mention(name: str) -> Mention:
            return Mention(code, names.variables.get(name, code.co_firstlineno), name)

        positional = code.co_varnames[: code.co_argcount]
        defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
        defaults |= function.__kwdefaults__ or {}
        found = [(value, mention(name)) for name, value in defaults.items() if name not in (given or ())]
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self.objects[id(cell)] = cell
            self.variables.append((cell, mention(name)))
            found.append((contents(cell), mention(name)))
        for name in names.variables.keys() - {*code.co_varnames, *code.co_cellvars, *code.co_freevars}:
            self.variables.append((function.__globals__, mention(name)))
            found.append((function.__globals__.get(name), mention(name)))
        found.sort(key=lambda pair: (pair[1].line, pair[1].name))
        if self._is_users(function):
            self.stores.append((vars(function), mention(function.__name__)))
            self._follow(vars(function).values(), mention(function.__name__))
        for name, line in names.imports.items():
            found.append((sys.modules.get(name), Mention(code, line, name)))
            if name in _OWN_CHANCE:
                self.own_chance = self.own_chance or found[-1][1]
        modules: set[int] = set()
        for value, place in found:
            if type(value) is list and place.name in names.logs:
                continue  # a log of the calls cannot change their results
            if not isinstance(value, ModuleType):
                self._waiting.append((value, place))
            elif id(value) not in modules:
                modules.add(id(value))
                found += self._named_in(value, code, names.attributes)

    def _named_in(
        self, module: ModuleType, code: CodeType, lines: Mapping[str, int]
    ) -> list[tuple[Any, Mention]]:
        """The members of a module that a function names. The others do not count."""
        members = vars(module)
        named = [
            (members[name], Mention(code, line, name)) for name, line in lines.items() if name in members
        ]
        if self._is_users(module):
            self.variables += [(members, mention) for _, mention in named]
        elif module is np and "random" in lines:  # which loads only on first use
            self.own_chance = self.own_chance or Mention(code, lines["random"], "random")
        return named


def contents(cell: CellType) -> Any:
    """What a cell holds, or None if it is empty."""
    try:
        return cell.cell_contents
    except ValueError:  # not assigned yet
        return None
