"""The settings that may be changed: their values, how far each is from today's, and who reads them."""

import bisect
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oddsmith.balance.matchups import TACTICS, column_named
from oddsmith.balance.targets.verify import Goal
from oddsmith.combat.encounters import Encounter
from oddsmith.engine import Roll, roll
from oddsmith.engine.chance.budget import AFFORDABLE
from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.engine.rolls import node_of
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.rules.parameters import Parameter
from oddsmith.engine.rules.ruleset import Amendments
from oddsmith.errors import OddsmithError, located
from oddsmith.inputs.words import values_of
from oddsmith.sweeps.grid import listed
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown

MAX_KNOBS, MAX_VALUES = 12, 1000


@dataclass(frozen=True)
class Knob:
    """`values` are those other than today's, the nearest first, and `steps` how far along the list each is.

    `readers` has, for each goal that it reaches, the rule that it is for (or "") and the parameter's name.
    """

    name: str
    now: Any
    values: Sequence[Any]
    steps: Sequence[int]
    readers: Mapping[int, tuple[str, str]]


def _found_in(goal: Goal, name: str) -> tuple[str, Parameter] | None:
    rule = goal.rule
    if isinstance(rule, Encounter) and name.rpartition(".")[0] not in {each.name for each in rule.builds_on}:
        with suppress(OddsmithError):
            return "", rule.parameter(name)
    rule.listen_for(
        [name], lambda: {key: listed(key, each)[0] for key, each in goal.target.parameters.items()}
    )
    short, _, setting = name.rpartition(".")
    for each in (rule, *rule.builds_on):
        if short and each.name.rpartition(".")[2] == short and setting in each.parameters:
            amended = each.of_edition(rule.edition) if rule.edition else each
            return each.name, amended.parameters[setting]
        if name in each.own:
            return "", rule.parameters.get(name, each.own[name])
    return None


def _today(rule: Definition, parameter: Parameter) -> list[Any]:
    """A roster's column may have several values."""
    column = parameter.name.rpartition(".")[2]
    if parameter.default is not None or not isinstance(rule, Encounter):
        return [None if parameter.required else parameter.default]
    rows = rule.entries_changed_by(parameter.name)
    return [entry.count if column == "count" else entry.values.get(column) for entry in rows]


def _odds_of(value: Any) -> Any:
    odds = node_of(roll(value)).odds(AFFORDABLE)
    return odds.columns[VALUE].tolist(), np.round(odds.probabilities, 14).tolist()


def _are_the_same(first: Any, second: Any, are_dice: bool) -> bool:
    if are_dice:  # d12 is 1W12
        with suppress(OddsmithError):
            return bool(_odds_of(first) == _odds_of(second))
    if isinstance(first, Roll) or isinstance(second, Roll):
        return repr(first) == repr(second)
    return bool(first == second)


def _steps(values: Sequence[Any], now: Any, place: int | None) -> list[int]:
    if place is not None:
        return [abs(each - place) for each in range(len(values))]
    if all(isinstance(each, int | float) for each in (now, *values)):  # today's lies between two, or outside
        ascending = sorted(values)
        ranks, gap = map(ascending.index, values), bisect.bisect(ascending, now)
        return [rank - gap + 1 if rank >= gap else gap - rank for rank in ranks]
    return list(range(1, len(values) + 1))


def _refusal(parameter: Parameter, name: str, values: Sequence[Any]) -> OddsmithError | None:
    try:
        for value in values:
            parameter.kind.convert(name, value)
    except OddsmithError as error:
        return error
    return None


def _knob(name: str, given: Any, goals: Sequence[Goal]) -> Knob:
    found = {place: each for place, goal in enumerate(goals) if (each := _found_in(goal, name))}
    if not found:
        known = (key for goal in goals for rule in (goal.rule, *goal.rule.builds_on) for key in rule.own)
        raise unknown("setting", name, dict.fromkeys(known), say("no target reads it"))
    several = listed(name, values_of(name, given) if isinstance(given, str) else given)
    if len(several) > MAX_VALUES:
        raise OddsmithError(
            say(
                "{name} is limited to {most} values, not {count}",
                name=name,
                most=language.count(MAX_VALUES),
                count=language.count(len(several)),
            )
        )
    distinct = {repr(each): each for each in several}.values()
    values = [each.item() if isinstance(each, np.generic) else each for each in distinct]
    # Two games may mean different things by one name, so it is for the targets that take all its values.
    refusals = {at: _refusal(parameter, name, values) for at, (_, parameter) in found.items()}
    if all(refusals.values()):
        raise next(each for each in refusals.values() if each)
    free = {
        at: (scope, parameter)
        for at, (scope, parameter) in found.items()
        if not refusals[at] and not _sets_itself(goals[at], parameter)
    }
    if not free:
        raise OddsmithError(
            say("every target that reads {name} sets it itself; take it out of their parameters", name=name)
        )
    parameter = next(iter(free.values()))[1]
    now, *others = (each for at, (_, one) in free.items() for each in _today(goals[at].rule, one))
    are_dice = parameter.is_dice or getattr(parameter.kind, "notation", None) is not None
    now = now if all(_are_the_same(now, each, are_dice) for each in others) else None
    converted = [parameter.kind.convert(name, each) for each in values]
    same = [now is not None and _are_the_same(now, each, are_dice) for each in converted]
    steps = _steps(converted, now, same.index(True) if any(same) else None)
    order = [at for at in sorted(range(len(values)), key=steps.__getitem__) if not same[at]]
    readers = {at: (scope, each.name) for at, (scope, each) in free.items()}
    name = parameter.name if "." in parameter.name else name
    return Knob(name, now, [values[at] for at in order], [steps[at] for at in order], readers)


def _sets_itself(goal: Goal, parameter: Parameter) -> bool:
    names = list(goal.target.parameters)
    if goal.builds and isinstance(goal.rule, Encounter):  # a plain column is set on both sides
        columns = [name if name == TACTICS else column_named(goal.rule.system, name) for name in names]
        names = [name for name, column in zip(names, columns, strict=True) if not column]
        if parameter.name.rpartition(".")[2] in columns:
            return True
    bought = [offer.column for offer in goal.builds.shop.offers] if goal.builds else []
    if parameter.name.rpartition(".")[2] in bought and not parameter.name.startswith("foes."):
        return True
    return any(goal.rule.parameter(name).name == parameter.name for name in names)


def knobs_for(vary: Mapping[str, Any], goals: Sequence[Goal]) -> list[Knob]:
    if not 0 < len(vary) <= MAX_KNOBS:
        raise OddsmithError(
            say("name from 1 to {most} settings to vary, as in --vary target=10..16", most=MAX_KNOBS)
        )
    with located("vary"):
        return [_knob(name, values, goals) for name, values in vary.items()]


def changed(goal: Goal, place: int, changes: Sequence[tuple[Knob, Any]]) -> Definition:
    """The goal's rule, just as it would be under an edition with these changes."""
    read = [(*knob.readers[place], value) for knob, value in changes if place in knob.readers]
    if not read:
        return goal.rule
    edition = goal.rule.edition or Amendments()
    settings, scoped = dict(edition.settings), {name: dict(each) for name, each in edition.scoped.items()}
    for scope, name, value in read:
        if scope:
            scoped.setdefault(scope, {})[name] = value
        else:
            settings[name] = value
    return goal.rule.of_edition(replace(edition, settings=settings, scoped=scoped))
