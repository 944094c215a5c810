"""A function that is about to be stepped into, and its parameters bound to values of the table."""

import inspect
from collections.abc import Mapping, Sequence
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from oddsmith.engine.calls.freezing import Kind
from oddsmith.engine.worlds.objects import outside
from oddsmith.engine.worlds.operations import items_of
from oddsmith.engine.worlds.table import Items, Ref, Table, Value


class Callee(NamedTuple):
    code: CodeType
    namespace: dict[str, Any]
    cells: Sequence[Value]
    defaults: Sequence[Value]
    keyword_defaults: Mapping[str, Value]

    def bound(
        self, table: Table, values: Sequence[Value], named: Mapping[str, Value]
    ) -> dict[str, Value] | None:
        """Its variables at the start. None if Python would refuse the call."""
        code = self.code
        count = code.co_argcount + code.co_kwonlyargcount
        in_order, names, extras = (
            code.co_varnames[: code.co_argcount],
            code.co_varnames[:count],
            list(code.co_varnames[count:]),
        )
        found = dict(zip(in_order, values, strict=False))
        by_name = names[code.co_posonlyargcount :]
        if any(name in found and name in by_name for name in named):
            return None
        found = dict(zip(in_order[::-1], self.defaults[::-1], strict=False)) | {
            **self.keyword_defaults,
            **found,
        }
        found |= {name: value for name, value in named.items() if name in by_name}
        if len(found) < count:
            return None
        if code.co_flags & inspect.CO_VARARGS:
            found[extras.pop(0)] = Items(values[len(in_order) :])
        elif len(values) > len(in_order):
            return None
        others = [part for name, value in named.items() if name not in by_name for part in (name, value)]
        if code.co_flags & inspect.CO_VARKEYWORDS:
            found[extras.pop(0)] = table.new(Kind(dict), others)
        elif others:
            return None
        return found | dict(zip(code.co_freevars, self.cells, strict=True))


def callee_of(table: Table, function: Value) -> Callee | None:
    """None unless it is a function of Python's, from outside or made by the function that is running."""
    if type(function) is FunctionType:
        cells, defaults = (
            [outside(table, part) for part in parts or ()]
            for parts in (function.__closure__, function.__defaults__)
        )
        keywords = {name: outside(table, value) for name, value in (function.__kwdefaults__ or {}).items()}
        return Callee(function.__code__, function.__globals__, cells, defaults, keywords)
    if type(function) is not Ref or table.heap[function].kind.cls is not FunctionType:
        return None
    code, namespace, closure, own_defaults, keyword_defaults = table.heap[function].parts
    if type(code) is not CodeType or type(namespace) is not dict or keyword_defaults is not None:
        return None
    return Callee(code, namespace, items_of(table, closure) or (), items_of(table, own_defaults) or (), {})


def spread(
    table: Table, names: Sequence[str], arguments: Sequence[Value]
) -> tuple[list[Value], dict[str, Value]] | None:
    """A call's arguments in order and by name. None if what follows a star is not plain to see."""
    values: list[Value] = []
    pairs: list[tuple[Any, Value]] = []
    for name, argument in zip(names, arguments, strict=True):
        if name == "*":
            if (parts := items_of(table, argument)) is None:
                return None
            values += parts
        elif name == "**" and type(argument) is dict:
            pairs += [(key, outside(table, value)) for key, value in argument.items()]
        elif name == "**":
            if type(argument) is not Ref or (box := table.heap[argument]).kind.cls is not dict:
                return None
            pairs += zip(box.parts[::2], box.parts[1::2], strict=True)
        elif name:
            pairs.append((name, argument))
        else:
            values.append(argument)
    is_plain = all(type(name) is str for name, _ in pairs) and len(dict(pairs)) == len(pairs)
    return (values, dict(pairs)) if is_plain else None
