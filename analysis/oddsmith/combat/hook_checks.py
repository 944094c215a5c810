"""Slips in how a combat system's hooks are written, which show as soon as its class is read."""

import re
from collections.abc import Container, Mapping
from types import FunctionType
from typing import Any

from oddsmith.combat.actions import shown
from oddsmith.combat.class_code import ClassCode, assigned_in, place_of, with_helpers
from oddsmith.combat.fields import Field
from oddsmith.combat.roles import HOOKS, Role
from oddsmith.engine.calls.error_location import RuleError, at_line
from oddsmith.engine.rules.parameters import Parameter
from oddsmith.engine.rules.signatures import parameters_of, signature_of
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import say
from oddsmith.text.spelling import nearest

# The hook that decides on an action, and the hook that does it.
_PAIRS = {"need": "aid", "need_care": "tend", "unleash": "blast"}
_LEAST_LIKENESS = 0.7  # of a method's name to a hook's, for it to count as a misspelling


def _as_written(hook: str, role: Role) -> str:
    takes, option = ", ".join(("self", *role.takes)), shown(hook).partition(".")[2]
    return f"{option}=lambda {takes}: ..." if option else f"def {shown(hook)}({takes})"


def _further_parameters(role: Role, function: FunctionType) -> list[Parameter] | None:
    """Returns a hook's parameters after those that a fight gives it, or None if it has too few for those."""
    signature = signature_of(function)
    try:
        given = signature.bind_partial(*[None] * (1 + len(role.takes))).arguments
    except TypeError:
        return None
    further = []
    for parameter in signature.parameters.values():
        has_a_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if has_a_name and parameter.name not in given:
            further.append(parameter)
    if not further:
        return []

    def rest() -> None:
        """Stands for the hook with its further parameters alone, which are read as those of a rule."""

    vars(rest)["__signature__"] = signature.replace(parameters=further)
    return list(parameters_of(rest, {}, {}).values())


def keywords_of(system: str, hook: str, role: Role, function: Any) -> dict[str, Parameter]:
    """Returns the readings and constants that a hook takes. One that a fight cannot call is refused."""
    signature = _as_written(hook, role)
    if not isinstance(function, FunctionType):
        raise OddsmithError(
            say(
                "{system}: '{name}' is a hook, so write it as {signature}",
                system=system,
                name=hook,
                signature=signature,
            )
        )
    further = _further_parameters(role, function)
    if further is None or any(parameter.required and not parameter.is_of_the_game for parameter in further):
        raise OddsmithError(
            say("{place}: this hook must be {signature}", place=place_of(function), signature=signature)
        )
    return {parameter.name: parameter for parameter in further if parameter.is_of_the_game}


def check_hooks(
    system: str, code: ClassCode, hooks: Mapping[str, FunctionType], actions: Mapping[str, Any]
) -> None:
    """Refuses a class whose hooks are misspelt, missing, or never called."""
    _check_spelling(code, hooks)
    if (start := code.members.get("__init__")) and "__dataclass_fields__" not in code.members:
        raise OddsmithError(
            say("{place}: a fight does not call __init__; set fields in prepare(self)", place=place_of(start))
        )
    if not actions:
        raise OddsmithError(
            say(
                "{system}: a combat system needs the hook strike(self, foe), or a method marked @action",
                system=system,
            )
        )
    _check_pairs(code, hooks, actions)


def _check_spelling(code: ClassCode, hooks: Mapping[str, FunctionType]) -> None:
    for name, function in code.unused.items():
        if meant := nearest(re.sub(r"^(on|get)_", "", name), set(HOOKS) - set(hooks), _LEAST_LIKENESS):
            raise OddsmithError(
                say(
                    "{place}: {name} is no hook, and no hook calls it. Did you mean '{meant}'?",
                    place=place_of(function),
                    name=quoted(name),
                    meant=meant,
                )
            )


def _check_pairs(code: ClassCode, hooks: Mapping[str, FunctionType], actions: Container[str]) -> None:
    """Refuses one half of a pair of hooks. The half that does the action may be a helper of other code."""
    pairs = dict(_PAIRS)
    if "strike" not in actions and "strikes" not in code.named:
        pairs["strikes"] = "strike"
    for decides, does in pairs.items():
        if decides in hooks and does not in hooks:
            has, lacks = decides, does
        elif does in hooks and decides not in hooks and does not in code.named:
            has, lacks = does, decides
        else:
            continue
        raise OddsmithError(
            say(
                "{place}: {has}() needs the hook {lacks}(), too",
                place=place_of(hooks[has]),
                has=has,
                lacks=lacks,
            )
        )


def check_class_tests(code: ClassCode, class_names: Container[str]) -> None:
    """Refuses `type(foe) is Knight`, since a table calls hooks on a subclass that notes what they read."""
    for function, line, name in code.type_tests.of_classes:
        if name in class_names:
            cause = say(
                "a fighter's class cannot be compared with {name}. Write isinstance(self, {name}); all "
                "fighters are of one class, so tell them apart by a field",
                name=name,
            )
            raise RuleError(at_line(function.co_filename, line, cause))


def check_cached_methods(code: ClassCode, fields: Mapping[str, Field]) -> None:
    """Refuses a cached method that reads a field which changes: its first answer would be a hidden state."""
    for name in filter(code.is_cached, code.members):
        in_a_fight = [method for method in code.all_methods if method not in code.methods("prepare")]
        changing = {"lp", *assigned_in(with_helpers(in_a_fight))}
        changing.update(field for options in code.marked.values() for field in options.cost)
        changing.update(field.name for field in fields.values() if field.counts_down)
        for field in sorted(changing & code.reach([name], set())[1]):
            if field in fields:
                raise OddsmithError(
                    say(
                        "{place}: {name} is cached, so it would not see '{field}' change. Take the cache "
                        "off; or set a field in prepare(self), for a value that is to stay",
                        place=place_of(code.methods(name)[0]),
                        name=quoted(name),
                        field=field,
                    )
                )
