"""A rule's parameters, as its function's signature gives them."""

import inspect
import math
import numbers
import sys
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal

from oddsmith.engine.rolls import Roll
from oddsmith.engine.rules.parameters import (
    ANY_NUMBER,
    REQUIRED,
    Choice,
    Constant,
    Dice,
    Kind,
    Number,
    Parameter,
    Reading,
)
from oddsmith.engine.rules.typed_words import Clues
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown


def _kind(annotation: Any, default: Any) -> Kind:
    """A parameter's kind: the one that is declared, or else the one that its default suggests."""
    if isinstance(default, Constant):
        return default
    if typing.get_origin(annotation) is Annotated:
        for extra in annotation.__metadata__:
            if isinstance(extra, Kind):
                return extra
    if typing.get_origin(annotation) is Literal:
        return Choice(typing.get_args(annotation))
    defaults = default if type(default) in (list, tuple) else [default]
    if any(isinstance(value, Roll) for value in defaults):
        return Dice()
    if isinstance(default, bool) or annotation is bool:
        return Choice((False, True))
    if annotation is int:
        return Number(low=-math.inf, high=math.inf)
    return ANY_NUMBER if isinstance(default, numbers.Real) or annotation is float else Kind()


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """The function's signature, with annotations looked up where they can be.

    One that cannot is no reason to refuse it.
    """
    with suppress(Exception):
        return inspect.signature(function, eval_str=True)
    if sys.version_info >= (3, 14):  # which looks annotations up only now
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def names_taken_by(start: Any) -> list[str]:
    """The parameters of a process's step or `start`. A plain first state has none."""
    if not inspect.isfunction(start):
        return []
    code, is_special = start.__code__, start.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    if is_special or vars(start):  # a wrapper may have another's signature
        return list(signature_of(start).parameters)
    return list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])


def parameters_of(
    function: Callable[..., Any],
    usual: Mapping[str, Iterable[Any]],
    readings: Mapping[str, Sequence[Any]],
) -> dict[str, Parameter]:
    """A rule's own parameters. `usual` and `readings` are the options of those names."""
    signature, rule = signature_of(function), function.__name__
    for name in (*usual, *readings):
        if name not in signature.parameters:
            raise unknown("parameter", name, signature.parameters, rule)
    found = {}
    for name, declared in signature.parameters.items():
        if declared.kind in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD, declared.POSITIONAL_ONLY):
            raise OddsmithError(
                say("{rule}: a rule's parameters need plain names, unlike '{name}'", rule=rule, name=declared)
            )
        kind, default = _kind(declared.annotation, declared.default), declared.default
        if type(kind) is Kind:
            kind = Kind(clues=Clues(function, name, declared.annotation, (default, *usual.get(name, ()))))
        if name in readings:
            options = tuple(readings[name])
            if isinstance(readings[name], str) or not options:
                raise OddsmithError(
                    say("{rule}: the reading '{name}' needs a list of options", rule=rule, name=name)
                )
            kind = Reading(options)
        if isinstance(kind, Reading):
            default = kind.usual[0] if default is REQUIRED else kind.convert(name, default)
        if isinstance(kind, Constant) and kind.entries:
            for key, entry in kind.entries.items():
                full = f"{name}_{key}"
                found[full] = Parameter(full, entry, entry.book, entry.usual, False, entry_of=(name, key))
            continue
        if isinstance(kind, Constant):
            default = kind.book
        if isinstance(kind, Dice) and isinstance(default, list):
            default = tuple(default)
        if isinstance(kind, Dice) and isinstance(default, str):
            default = kind.convert(name, default)
        positional = declared.kind == declared.POSITIONAL_OR_KEYWORD
        found[name] = Parameter(name, kind, default, tuple(usual.get(name, kind.usual)), positional)
    for parameter in list(found.values()):
        if isinstance(parameter.kind, Dice) and parameter.kind.throw_of:
            name, behind = parameter.kind.throw_of
            found.setdefault(name, Parameter(name, behind, behind.book, behind.usual, False, passed=False))
    return found
