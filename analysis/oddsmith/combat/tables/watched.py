"""The fighters and scenes that hooks are given. They note what is read of them, and check what is written."""

import numbers
from collections.abc import Mapping
from typing import Any, cast

from oddsmith.combat.fields import Field
from oddsmith.combat.fighter import Scene
from oddsmith.combat.system import GIVEN, System
from oddsmith.combat.tables.codes import MAX_FIELD, unbounded
from oddsmith.engine.dice.deferred import StandIn, pinned
from oddsmith.engine.rolls import Roll
from oddsmith.engine.rules.formulas import roll
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import say
from oddsmith.text.spelling import nearest

SCENE = ("round", "allies", "allies_out", "foes", "foes_out", "opening")


class _Watched:
    """Python asks this only until the instance has the name. So `vars(instance)` is what was used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        value = instance.__dict__[self._name] = instance.__source__[self._name]
        return value


def _fitted(field: Field, value: Any) -> Any:
    """The value as the field keeps it."""
    kind = value.__class__
    if kind is field.type and kind is not int:
        return value
    if value is None and field.may_be_none:
        return None
    if field.type is bool and isinstance(value, numbers.Real | StandIn):
        return value != 0
    if field.type is int and kind is not float and issubclass(type(value), StandIn):
        return value + 0 if kind is bool else value
    value = pinned(value)
    value = value.item() if hasattr(value, "dtype") and not value.ndim else value
    if isinstance(value, numbers.Real):
        if abs(value) > MAX_FIELD:  # type: ignore[operator]
            raise unbounded(field.name)
        if field.type in (float, bool) or (field.type is int and value % 1 == 0):
            return cast(Any, field.type)(value)
        if field.type is Roll and isinstance(value, int):
            return roll(value)
    if field.type is Roll and isinstance(value, str):
        return field.kind.convert(field.name, value)
    cause = say(
        "the field '{name}' is {type}, and cannot be {value}",
        name=field.name,
        type=field.type.__name__,
        value=quoted(value),
    )
    if isinstance(value, Roll):
        cause = say("{cause}. A roll is no number until it is thrown, as in d(6).throw()", cause=cause)
    elif isinstance(value, float) and field.type is int:
        cause = say("{cause}; // divides and rounds down", cause=cause)
    raise OddsmithError(cause)


def _class_of(base: type, names: Any, members: dict[str, Any]) -> type:
    slots = {"__slots__": ("__source__", "__written__"), "__module__": base.__module__}
    return type(base)(base.__name__, (base,), {name: _Watched(name) for name in names} | slots | members)


def watched_fighter(system: System, settings: Mapping[str, Any]) -> type:
    """A subclass of the system's, with the values of its readings and constants."""
    fields = system.fields

    def write(self: Any, name: str, value: Any) -> None:
        if isinstance(getattr(system.fighter, name, None), property):
            return object.__setattr__(self, name, value)
        if name in GIVEN or name in system.settings:
            raise OddsmithError(say("a hook cannot change '{name}'", name=name))
        if name not in fields:
            meant = nearest(name, fields)
            hint = say("Did you mean '{name}'?", name=meant)
            if not meant:
                hint = say("Declare it in the class, as in {name}: int = 0", name=name)
            raise OddsmithError(
                say(
                    "'{name}' is changed, but is no field of {system}. {hint}",
                    name=name,
                    system=system.name,
                    hint=hint,
                )
            )
        if self.__written__ is _NOTHING:
            raise OddsmithError(
                say("this hook is only asked, and may change nothing, but it changes '{name}'", name=name)
            )
        self.__dict__[name] = self.__written__[name] = _fitted(fields[name], value)

    members = {name: settings[each.name] for name, each in system.settings.items() if each.name in settings}
    members |= {"__setattr__": write, "__repr__": lambda self: self.__source__["name"]}
    return _class_of(system.fighter, fields, members)


def _refuse(self: Any, name: str, value: Any) -> None:
    raise OddsmithError(
        say("the scene cannot be changed, so keep '{name}' in a field of the fighter", name=name)
    )


WatchedScene = _class_of(
    Scene,
    SCENE,
    {"__setattr__": _refuse, "__repr__": lambda self: f"round {pinned(self.__source__['round'])}"},
)


_NOTHING: Mapping[str, Any] = {}  # what was written by a hook that may not write


def made(watched: type, may_change: bool, source: Mapping[str, Any]) -> Any:
    instance: Any = object.__new__(watched)
    object.__setattr__(instance, "__source__", source)
    object.__setattr__(instance, "__written__", {} if may_change else _NOTHING)
    return instance
