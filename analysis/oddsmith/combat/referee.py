"""Calling one hook plainly, with ordinary fighters and real dice, and checking what it has done."""

import numbers
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oddsmith.combat.actions import shown
from oddsmith.combat.class_code import code_of
from oddsmith.combat.fighter import Fighter, TwinName
from oddsmith.combat.measures import TAKEN
from oddsmith.combat.roles import Returns, Role
from oddsmith.combat.system import GIVEN, System
from oddsmith.engine.calls.error_location import RuleError, at_line
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.rolls import Roll
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import count, say
from oddsmith.text.spelling import nearest

MAX_STRIKES = 1000
_UNSET = object()


def _number(returns: Returns, returned: Any) -> Any:
    """Returns what a hook has returned if that is a number, and else refuses it."""
    if type(returned) is bool or type(returned) is int:  # most are
        return returned
    returned = returned.item() if isinstance(returned, np.generic) else returned
    if isinstance(returned, int | numbers.Real) and returned == returned:
        return returned
    if returns is Returns.YES_OR_NO:
        cause = say("it must return True or False, not {value}", value=quoted(returned))
    else:
        cause = say("it must return a number, not {value}", value=quoted(returned))
    if returned is None:
        cause = say("{cause}; does every branch return something?", cause=cause)
    raise OddsmithError(cause)


def _measures(returned: Any) -> dict[str, Any]:
    """Returns what the hook `measures` has returned if that is a dict of numbers, and else refuses it."""
    if not isinstance(returned, Mapping) or not all(isinstance(name, str) for name in returned):
        raise OddsmithError(
            say("it must return a dict of named measures, not {value}", value=quoted(returned))
        )
    for name in returned:
        if name in TAKEN:
            raise OddsmithError(say("every character has '{name}'; rename your measure", name=name))
    return {name: _number(Returns.MEASURES, value) for name, value in returned.items()}


def result_of(role: Role, returned: Any) -> Any:
    """Checks what a hook has returned, and returns it as a fight uses it: None if it has no meaning."""
    returns = role.returns
    if returns is Returns.NOTHING:
        return None
    if role.is_handed_on:
        value = returned.item() if isinstance(returned, np.generic) else returned
        return None if returns is Returns.VALUE_OR_NONE and value is False else value
    if returns is Returns.MEASURES:
        return _measures(returned)
    if returns is Returns.ANY_TRUTH:
        return bool(returned)
    if returns is Returns.SCORE and isinstance(returned, tuple | list):
        return tuple(_number(returns, part) for part in returned)
    number = 0 if returned is None and returns is Returns.NEED else _number(returns, returned)
    if returns is Returns.COUNT and (number % 1 != 0 or number > MAX_STRIKES):
        raise OddsmithError(
            say(
                "it must return a whole number, up to the limit of {limit}, not {value}",
                limit=count(MAX_STRIKES),
                value=number,
            )
        )
    return number


def kept(system: System, hook: str, name: str, value: Any) -> Any:
    """Returns the value that a hook has given to an attribute, as its field keeps it; or refuses it."""
    if name in GIVEN or name in system.settings:
        raise OddsmithError(say("a hook cannot change '{name}'", name=name))
    if name not in system.fields:
        hint = say("Declare it in the class, as in {name}: int = 0", name=name)
        if meant := nearest(name, system.fields):
            hint = say("Did you mean '{name}'?", name=meant)
        raise OddsmithError(
            say(
                "'{name}' is changed, but is no field of {system}. {hint}",
                name=name,
                system=system.name,
                hint=hint,
            )
        )
    if system.roles[hook].is_question:
        raise OddsmithError(
            say("this hook is only asked, and may change nothing, but it changes '{name}'", name=name)
        )
    if hook == "prepare" and system.fields[name].is_a_link:
        raise OddsmithError(
            say("no fighter can be held before the fight; set '{name}' in start_fight", name=name)
        )
    value = value.item() if isinstance(value, np.generic) else value
    converted = system.fields[name].kept(value)
    if type(converted) is not type(value) and system.type_tests.could_tell(name, value, converted):
        raise OddsmithError(
            say(
                "the field '{name}' is {type}, so it would keep {value} as {kept}, and the code could tell "
                "the two apart. Give it a value of its own type, or declare another",
                name=name,
                type=system.fields[name].type.__name__,
                value=repr(value),
                kept=repr(converted),
            )
        )
    return converted


def blamed_on(system: System, hook: str, cause: str, call: str = "") -> str:
    """Returns the cause as a message that names the line at which the hook starts."""
    code = code_of(system.hooks[hook])
    return at_line(code.co_filename, code.co_firstlineno, cause, call)


def _itself(roll: Roll) -> Roll:
    return roll


class Referee:
    """Calls a system's hooks, and refuses what a hook may not do.

    `settings` are the values of the system's readings and constants, and `play` throws the dice. `changed`
    are the fighters that the latest call has changed, and `changed_fields` says in what.
    """

    def __init__(self, system: System, settings: Mapping[str, Any], play: PlainPlay) -> None:
        self.system, self.play = system, play
        self.changed: list[Fighter] = []
        self.changed_fields: list[list[str]] = []
        self._attributes: dict[str, Any] = {}
        for attribute, setting in system.settings.items():
            if setting.name in settings:
                self._attributes[attribute] = settings[setting.name]
        self._keywords: dict[str, dict[str, Any]] = {}
        for hook, names in system.keywords.items():
            self._keywords[hook] = {name: settings[name] for name in names if name in settings}

    def fighter(self, values: Mapping[str, Any]) -> Fighter:
        """Returns an instance of the system's class with these fields."""
        fighter = object.__new__(self.system.fighter)
        vars(fighter).update(values, **self._attributes)
        return fighter

    def fields_of(self, fighter: Fighter) -> dict[str, Any]:
        attributes = vars(fighter)
        return {name: attributes[name] for name in self.system.fields}

    def assign(self, fighter: Fighter, values: Mapping[str, Any]) -> None:
        """Changes fields without a hook, as when a cost is paid."""
        vars(fighter).update({name: self.system.fields[name].kept(value) for name, value in values.items()})

    def throw(self, roll: Roll) -> Any:
        return self.play.call(_itself, roll)

    def call(self, hook: str, *given: Any) -> Any:
        """Calls a hook and returns its result. It is `given` its own fighter, and then what it takes."""
        system = self.system
        own = 2 if len(given) > 1 and isinstance(given[1], Fighter) else 1
        fighters = self._with_the_held(given[:own]) if system.links else given[:own]
        before = list(map(dict.copy, map(vars, fighters)))
        returned = self.play.call(system.hooks[hook], *given, **self._keywords[hook])
        try:
            self.changed, self.changed_fields = [], []
            for fighter, old in zip(fighters, before):  # noqa: B905
                now = vars(fighter)
                is_as_before = len(now) == len(old) and all(map(operator.is_, now.values(), old.values()))
                if not is_as_before and (names := self._keep_changes(hook, now, old)):
                    self.changed.append(fighter)
                    self.changed_fields.append(names)
            if self.changed and any(isinstance(old["name"], TwinName) for old in before):
                self._check_twins(fighters, before)
            return result_of(system.roles[hook], returned)
        except OddsmithError as error:
            call = f"{shown(hook)}({', '.join(str(old['name']) for old in before[:own])})"
            raise RuleError(blamed_on(self.system, hook, str(error), call)) from None

    def _with_the_held(self, own: Sequence[Fighter]) -> list[Fighter]:
        """Returns these fighters, and everyone whom they hold in a field, directly or through others."""
        fighters = list(own)
        for fighter in fighters:  # which grows meanwhile
            for link in self.system.links:
                held = vars(fighter)[link.name]
                if isinstance(held, Fighter) and not any(held is known for known in fighters):
                    fighters.append(held)
        return fighters

    def _check_twins(self, fighters: Sequence[Fighter], before: Sequence[Mapping[str, Any]]) -> None:
        """Refuses a text that is made from a twin's name, since it no longer tells the twins apart."""
        known = {value for old in before for value in old.values() if type(value) is str}
        twins = [str(old["name"]) for old in before if isinstance(old["name"], TwinName)]
        for fighter in fighters:
            for field, text in vars(fighter).items():
                is_new = type(text) is str and text not in known and not self.system.mentions(text)
                for name in (name for name in twins if is_new and name in text):
                    raise OddsmithError(
                        say(
                            "'{field}' is set to a text that is made from the name {name}, which several "
                            "fighters share. To remember one of them, keep its name as it is, as in "
                            "foe._hit_by = self.name, with a field for each that you remember",
                            field=field,
                            name=quoted(name),
                        )
                    )

    def _keep_changes(self, hook: str, attributes: dict[str, Any], before: Mapping[str, Any]) -> list[str]:
        """Checks and converts the attributes that a hook has changed, and returns their names."""
        names = [name for name, value in attributes.items() if value is not before.get(name, _UNSET)]
        for name in names:
            attributes[name] = kept(self.system, hook, name, attributes[name])
        return names
