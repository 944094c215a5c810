"""What the page builds its forms from: the rules there are, and the fields of each."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from oddsmith.answers.catalogue import as_typed, summary_of
from oddsmith.balance.ranges import ranges_of
from oddsmith.combat.encounters import ORDER, TARGETING
from oddsmith.combat.fields import Field
from oddsmith.combat.system import System
from oddsmith.combat.targeting import policies_for
from oddsmith.engine import Choice, Number, Roll
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.rules.parameters import Parameter
from oddsmith.errors import OddsmithError
from oddsmith.inputs.editions import read_by
from oddsmith.inputs.names import find_rule, game_names, rules_by_name, situations_of
from oddsmith.inputs.systems import built_in_systems, systems_in
from oddsmith.text import language
from oddsmith.text.language import capitalised, term, title, translated
from oddsmith.web.questions import Named
from oddsmith.web.sources import Sources

Data = dict[str, Any]
_MOST_STOPS = 200
_MOST_CELLS_AT_FIRST = 200
_FOR_WANT_OF_A_RANGE = range(1, 11)


def contents(sources: Sources, source: str | None) -> list[Data]:
    return [_contents(sources, each) for each in ([source] if source else game_names())]


def _contents(sources: Sources, source: str) -> Data:
    module, is_file = sources.module(source), source in sources.files
    rules = {name: each for name, each in rules_by_name(module).items() if not (is_file and each.game)}
    systems = systems_in(module)
    if not is_file:
        systems = {name: each for name, each in built_in_systems().items() if each in systems.values()}
    return {
        "source": source,
        "title": source if is_file else title(source),
        "rules": [{"name": name, "title": _title(each.name)} for name, each in rules.items()],
        "systems": [{"name": name, "title": _title(name)} for name in systems],
    }


def _title(name: str) -> str:
    return capitalised(title(name).replace("_", " "))


def _typed(value: Any) -> str:
    if isinstance(value, tuple):
        return ""
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def _options(values: Iterable[Any]) -> list[Data]:
    return [{"value": _typed(each), "label": language.field_value(each)} for each in values]


def _field(each: Parameter) -> Data:
    kind, usual = each.kind, each.usual or each.kind.usual
    numbers = bool(usual) and all(type(value) in (int, float) for value in usual[:_MOST_STOPS])
    is_choice = isinstance(kind, Choice) or (bool(usual) and not numbers and not each.is_dice)
    floats = any(type(value) is float for value in (each.default, *usual[:_MOST_STOPS]))
    has_stops = numbers and not is_choice and len(usual) <= _MOST_STOPS
    return {
        "name": each.name,
        "label": capitalised(term(each.name)),
        "group": _group(each),
        "default": "" if each.required else _typed(each.default),
        "options": _options(usual) if is_choice else [],
        "takes_others": not isinstance(kind, Choice) or getattr(kind, "notation", None) is not None,
        "stops": [_typed(value) for value in usual] if has_stops else [],
        "usual": as_typed(usual),
        "fractions": floats or (isinstance(kind, Number) and kind.whole is False),
        "help": translated(getattr(kind, "meaning", "")),
    }


def _group(each: Parameter) -> str:
    if each.is_of_the_game:
        return "constants" if each.is_constant else "readings"
    return "dice" if each.is_dice else "parameters"


def _first_values(parameters: Sequence[Parameter]) -> dict[str, str]:
    """A worked example: up to two parameters over their usual ranges, and a middling value for the rest."""
    values, cells = dict[str, str](), 1
    for each in sorted(parameters, key=lambda each: not each.required):
        usual = each.usual or (_FOR_WANT_OF_A_RANGE if each.required else ())
        swept = sum(".." in text or "," in text for text in values.values())
        if len(usual) > 1 and (not swept or (swept == 1 and cells * len(usual) <= _MOST_CELLS_AT_FIRST)):
            usual = usual[:: 1 + len(usual) // _MOST_CELLS_AT_FIRST]
            values[each.name], cells = as_typed(usual), cells * len(usual)
        elif each.required:
            values[each.name] = _typed(usual[len(usual) // 2])
    return values


def rule_form(sources: Sources, named: Named) -> Data:
    rule = find_rule(sources.rule(named))
    parameters = list(rule.parameters.values())
    measures: Iterable[str] = rule.measures()
    if any(each.required and not each.usual for each in parameters):
        with suppress(OddsmithError):  # the answer will say what is wrong
            ranges = ranges_of(rule)
            measures = ranges.measures
            parameters = [
                replace(each, usual=ranges.needed[each.name]) if each.required else each
                for each in parameters
            ]
    fields = [_field(each) for each in parameters if not each.is_list_of_dice]
    # A rule with choices is slow to sweep, so it starts with its defaults.
    free = [each for each in parameters if _group(each) == "parameters" and (each.required or not rule.aim)]
    return {
        "summary": summary_of(rule),
        "situations": _situations(rule),
        "fields": fields,
        "first_values": _first_values(free),
        "measures": [{"value": name, "label": capitalised(term(name))} for name in measures],
        "has_choices": rule.aim is not None,
        "games": list(dict.fromkeys([named.source, *(each.game for each in rule.builds_on if each.game)])),
    }


def _situations(rule: Definition) -> list[str]:
    found = (each for each in situations_of(rule.game) if each.rule.name == rule.name)
    return [each.german if language.current() == "de" else each.english for each in found]


def edition_form(sources: Sources, game: str) -> Data:
    module = sources.module(game)
    read = read_by(rules_by_name(module), module)
    fields = []
    for readers in read.values():
        if (first := readers[0][1]).is_of_the_game:
            differs = not all(each.is_default(first.default) for _, each in readers)
            only_fights = all(reader == "fights" for reader, _ in readers)
            fields.append(_field(first) | {"default": ""} if differs else _field(first))
            fields[-1]["group"] = "fights" if only_fights else fields[-1]["group"]
    return {"fields": fields}


def _column(field: Field) -> Data:
    kind = field.kind
    return {
        "name": field.name,
        "label": capitalised(term(field.name)),
        "default": ""
        if field.required or field.default in (None, "")
        else language.field_value(field.default),
        "required": field.required,
        "instead": list(field.instead),
        "options": _options(kind.usual) if isinstance(kind, Choice) else [],
        "is_number": field.type in (int, float),
        "example": _example(field),
    }


def _example(field: Field) -> str:
    if not field.required:
        return ""
    if usual := field.kind.usual:
        return _typed(usual[len(usual) // 3])
    return {Roll: "1d6", str: "x", float: "0.5"}.get(field.type, "3")


def system_form(system: System) -> Data:
    policies = policies_for(system.hooks)
    of_every_fight = [
        Parameter("order", ORDER, ORDER.usual[0]),
        Parameter("targeting", TARGETING, policies[0], policies),
    ]
    return {
        "columns": [_column(each) for each in system.columns.values()],
        "fields": [
            *(_field(each) | {"group": "tactics"} for each in of_every_fight),
            *map(_field, system.parameters().values()),
        ],
    }
