"""What a function refers to outside itself, through its helpers, containers and classes.

It tells which rules may be called, which objects might keep state, and whether stand-ins are safe.
"""

import dataclasses
import functools
import random
import sys
from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping
from enum import Enum
from fractions import Fraction
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from oddsmith.engine.calls.bytecode import TELLING, Mention, findings_in

ATOMS = (int, float, str, bytes, type(None), range, Fraction, Enum)
_CONTAINERS = (list, tuple, set, frozenset, deque, dict)
# These treat a stand-in as they treat a number: they reach it only through its operators.
_OPEN_HANDED = {
    "builtins", "math", "operator", "_operator", "itertools", "functools", "_functools", "collections",
    "_collections", "bisect", "_bisect", "heapq", "_heapq", "dataclasses", "enum", "typing", "fractions",
}  # fmt: skip

_OWN_CHANCE = ("random", "secrets", "uuid", "numpy.random")
_MOST_ITEMS = 1000


def _home(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, FunctionType):
        return str(value.__globals__.get("__name__"))
    return str(getattr(value, "__module__", None) or type(value).__module__)


def _is_chance(value: Any) -> bool:
    generators = random.Random, np.random.RandomState, np.random.Generator
    home = _home(value)
    return (
        isinstance(getattr(value, "__self__", value), generators)
        or getattr(value, "__name__", "") == "urandom"
        or any(f"{home}.".startswith(f"{each}.") for each in _OWN_CHANCE)
    )


class References:
    """`values` are what the first of the `functions` is given, by the names of its parameters."""

    def __init__(self, functions: Iterable[Any], values: Mapping[str, Any]) -> None:
        self.ours: list[Any] = []  # rules, rolls and the like
        self.helpers: list[FunctionType] = []
        self.stores: list[tuple[Any, Mention]] = []  # objects that a call could change
        self.variables: list[tuple[Any, Mention]] = []  # a cell, or the namespace that has the name
        self.caches: list[Any] = []
        self.own_chance: Mention | None = None
        self.restless: Mention | None = None  # something that may change unseen, such as a clock
        self.opaque = False  # whether stand-ins could be told from numbers
        self.may_loop = False  # whether some arguments might keep it going for ever
        self.names: set[str] = set()
        self.uncalled: list[Mention] = []
        self._seen: dict[int, Any] = {}
        first, *others = functions
        self._package = _home(first).partition(".")[0]
        self._waiting: deque[tuple[Any, Mention]] = deque()
        whole = Mention(first.__code__, first.__code__.co_firstlineno, first.__name__)
        named = findings_in(first.__code__).names
        self._waiting += [
            (value, named.get(name, whole._replace(name=name))) for name, value in values.items()
        ]
        self._seen[id(first)] = first
        self._scan(first, values)
        self._waiting += [(each, whole) for each in others]
        while self._waiting:
            value, mention = self._waiting.popleft()
            if not isinstance(value, ATOMS) and id(value) not in self._seen:
                self._seen[id(value)] = value
                self._visit(value, mention)

    def _is_users(self, value: Any) -> bool:
        home = _home(value)
        package = home.partition(".")[0]
        if package == "oddsmith":
            return home.startswith("oddsmith.games")
        if package == self._package:
            return True
        file = getattr(sys.modules.get(home), "__file__", "") or ""
        return package not in sys.stdlib_module_names and "-packages" not in file

    def _follow(self, values: Iterable[Any], mention: Mention) -> None:
        self._waiting += [(each, mention) for each in values if not isinstance(each, ATOMS)]

    def _visit(self, value: Any, mention: Mention) -> None:
        if isinstance(value, _CONTAINERS):
            if not isinstance(value, tuple | frozenset):
                self.stores.append((value, mention))
            self.opaque |= len(value) > _MOST_ITEMS and not isinstance(next(iter(value)), ATOMS)
            items = (*value, *value.values()) if isinstance(value, dict) else value
            self._follow([type(value), *list(items)[: 2 * _MOST_ITEMS]], mention)
        elif isinstance(value, MethodType) and not _is_chance(value):
            self._follow([value.__func__, value.__self__], mention)
        elif isinstance(value, functools.partial):
            self._follow([value.func, *value.args, *value.keywords.values()], mention)
        elif isinstance(value, staticmethod | classmethod | property | functools.cached_property):
            self._follow([getattr(value, each, None) for each in ("__func__", "fget", "func")], mention)
        elif hasattr(type(value), "cache_clear"):
            self.opaque = True  # it would keep stand-ins
            self.caches.append(value)
            self._follow([value.__wrapped__], mention)
        elif isinstance(value, Iterator):
            self.opaque, self.restless = True, self.restless or mention
        elif self._is_users(value):
            self._visit_users(value, mention)
        elif (package := _home(value).partition(".")[0]) == "oddsmith":
            self.ours.append(value)
        elif _is_chance(value):
            self.opaque, self.own_chance = True, self.own_chance or mention
        elif package not in _OPEN_HANDED or getattr(value, "__name__", "") in TELLING:
            self.opaque = True
            if isinstance(value, np.ndarray):
                self.stores.append((value, mention))
            elif package not in ("numpy", "builtins"):
                self.restless = self.restless or mention
        elif not isinstance(owner := getattr(value, "__self__", None), ModuleType):
            self.may_loop |= package == "itertools"
            self._follow([owner], mention)  # as in `draw = cards.pop`

    def _visit_users(self, value: Any, mention: Mention) -> None:
        if isinstance(value, FunctionType):
            self._scan(value)
        elif isinstance(value, type):
            self._visit_class(value, mention)
        elif not isinstance(value, ModuleType):
            slots = (getattr(value, name, None) for name in getattr(value, "__slots__", ()))
            self.restless = self.restless or (None if hasattr(value, "__dict__") else mention)
            self._follow([type(value), getattr(value, "__dict__", None), *slots], mention)

    def _visit_class(self, kind: type, mention: Mention) -> None:
        # The special members of these are Python's work, and not the user's.
        is_generated = dataclasses.is_dataclass(kind) or issubclass(kind, Enum)
        for name, member in vars(kind).items():
            is_special = name.startswith("_") and name.endswith("_") and name != "__post_init__"
            if name == "__annotate_func__" or (is_generated and is_special):
                continue
            if isinstance(member, ATOMS):
                self.variables.append((kind, mention._replace(name=name)))
            elif not name.startswith("__") or isinstance(member, FunctionType):
                self._follow([member], mention)
        self._follow(kind.__bases__, mention)

    def _scan(self, function: FunctionType, given: Container[str] = ()) -> None:
        code = function.__code__
        read = findings_in(code)
        self.helpers.append(function)
        self.names.update(read.names)
        self.uncalled += read.uncalled
        self.opaque |= read.sees_through
        self.may_loop |= read.has_while or "iter" in read.outer
        positional = code.co_varnames[: code.co_argcount]
        defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
        defaults |= function.__kwdefaults__ or {}
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        found: list[tuple[Any, Mention]] = [(sys.modules.get(each.name), each) for each in read.imports]
        self.opaque |= bool(read.imports)
        self.own_chance = self.own_chance or next(
            (each for each in read.imports if each.name in _OWN_CHANCE), None
        )
        for name, mention in read.names.items():
            if name in cells:
                self.variables.append((cells[name], mention))
                found.append((contents(cells[name]), mention))
            elif name in code.co_varnames:
                if name not in given:
                    found.append((defaults.get(name), mention))
            elif name in read.outer and name in function.__globals__:
                self.variables.append((function.__globals__, mention))
                found.append((function.__globals__[name], mention))
            if name in vars(function):
                found.append((vars(function), mention))
        modules: set[int] = set()
        for value, mention in found:
            if type(value) is list and mention.name not in read.read:
                self.opaque = True  # a log of the calls, which cannot change their results
            elif not isinstance(value, ModuleType):
                self._waiting.append((value, mention))
            elif id(value) not in modules:
                modules.add(id(value))
                found += self._named_in(value, read.names)

    def _named_in(self, module: ModuleType, names: Mapping[str, Mention]) -> list[tuple[Any, Mention]]:
        """Only what a function names of a module counts."""
        members = vars(module)
        named = [(members[name], mention) for name, mention in names.items() if name in members]
        if self._is_users(module):
            self.variables += [(members, mention) for _, mention in named]
        elif module.__name__.partition(".")[0] not in ("oddsmith", *_OPEN_HANDED):
            self.opaque = True
            if module.__name__ == "numpy" and "random" in names:  # which loads only on first use
                self.own_chance = self.own_chance or names["random"]
        return named


def contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not assigned yet
        return None
