"""The command rules: what there is, and what can be set."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import starmap
from pathlib import Path
from typing import Any

from oddsmith.answers.answer import TABLES, Answer
from oddsmith.answers.run import Run
from oddsmith.answers.subjects import rules_named
from oddsmith.combat.fields import Field
from oddsmith.combat.system import System
from oddsmith.engine import Choice, Reading
from oddsmith.engine.rules.definition import Definition, definition_of
from oddsmith.engine.rules.parameters import Constant, Parameter
from oddsmith.errors import OddsmithError
from oddsmith.inputs.house_rules import load_house_file
from oddsmith.inputs.names import (
    IN_A_HOUSE_FILE,
    find_rules,
    game,
    game_names,
    is_collection,
    rules_by_name,
    situation_of,
    situations_of,
)
from oddsmith.inputs.systems import built_in_systems, find_system, systems_in
from oddsmith.output.reports.recipes.blanks import InForce
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing


def as_typed(values: Sequence[Any]) -> str:
    """As it would be typed."""
    if isinstance(values, range) or (len(values) > 2 and all(type(each) is int for each in values)):
        step = values[1] - values[0]
        if step and list(values) == list(range(values[0], values[-1] + 1, step)):
            return f"{values[0]}..{values[-1]}{'' if step == 1 else f'..{step}'}"
    return ",".join(map(str, values))


def _german(rule: Definition) -> str | None:
    return language.catalogue("de")["titles"].get(rule.name)


def summary_of(rule: Definition, given: Mapping[str, Any] | None = None) -> str:
    """Its first line, with the blanks filled as on a sheet. A parameter without a value goes by its name."""
    text = language.translated((rule.__doc__ or "").partition("\n")[0])
    for name, parameter in rule.own.items():
        if parameter.required and name not in (given or {}):
            text = text.replace(f"{{{name}}}", language.term(name))
    with suppress(OddsmithError):  # braces that are no formula are the author's own
        text = InForce([rule], given=given or {}).worded(text)
    return text


def _settable(rule: Definition) -> dict[str, Parameter]:
    return {name: each for name, each in rule.parameters.items() if not each.is_of_the_game}


def _assumptions(rule: Definition) -> tuple[str, ...]:
    return rule.assumptions({name: options[0] for name, options in rule.readings.items()})


def _record(rule: Definition) -> dict[str, Any]:
    def described(each: Parameter) -> dict[str, Any]:
        return {
            "default": None if each.required else each.default,
            "usual": list(each.usual),
            "takes": each.kind.described(),
        }

    return {
        "rule": rule.name,
        "german": _german(rule),
        "summary": summary_of(rule),
        "parameters": {name: described(each) for name, each in _settable(rule).items()},
        "measures": list(rule.measures()),
        "readings": rule.readings,
        "constants": {
            name: {
                "value": each.default,
                "book": each.kind.book,
                "meaning": language.translated(each.kind.meaning),
            }
            for name, each in rule.parameters.items()
            if isinstance(each.kind, Constant)
        },
        "assumptions": _assumptions(rule),
    }


def _typed(each: Parameter) -> str:
    return f"{each.name}={as_typed(each.usual) or '?'}" if each.required else f"[{each.name}={each.default}]"


def _heading(rule: Definition) -> str:
    return f"{rule.name} ({_german(rule)})" if _german(rule) else rule.name


def _readings(rules: Sequence[Definition]) -> list[str]:
    found = {
        name: each
        for rule in rules
        for name, each in rule.parameters.items()
        if isinstance(each.kind, Reading)
    }
    return [
        f"{name}={each.default}{'†' * bool(kind.assumed)}"
        + "".join(f"|{option}" for option in kind.usual if option != each.default)
        + f"{'|NOTATION' * (kind.notation is not None)}: {language.translated(kind.meaning)}".rstrip(": ")
        for name, each in found.items()
        if isinstance(kind := each.kind, Reading)
    ]


def _constants(rules: Sequence[Definition]) -> list[str]:
    """The entries of a table share a line."""
    lines: dict[tuple[str, str], dict[str, None]] = {}
    for each in (each for rule in rules for each in rule.parameters.values()):
        if isinstance(kind := each.kind, Constant):
            shown = f"{each.name}={each.default}"
            if not kind.is_book(each.default):
                shown += f" ({say('in the book {value}', value=kind.book)})"
            lines.setdefault((each.entry_of[0] if each.entry_of else each.name, kind.meaning), {})[shown] = (
                None
            )
    return [
        f"{', '.join(shown)}: {language.translated(meaning)}".rstrip(": ")
        for (_, meaning), shown in lines.items()
    ]


def _closing(rules: Sequence[Definition]) -> list[Listing]:
    assumed = dict.fromkeys(text for rule in rules for text in _assumptions(rule))
    blocks = [
        (say("Constants"), _constants(rules)),
        (say("Readings, the default first"), _readings(rules)),
        (say("† Assumptions"), list(map(language.translated, assumed))),
    ]
    return [Listing(title, [], [], lines) for title, lines in blocks if lines]


def _brief(rule: Definition) -> Listing:
    lines = [
        f"{_heading(rule)}: {summary_of(rule)}",
        "- "
        + " ".join(
            _typed(each) for each in rule.own.values() if not each.is_dice and not each.is_of_the_game
        ),
        "- " + say("Measures: {measures}.", measures=", ".join(rule.measures()) or "?"),
    ]
    if rule.readings:
        lines[-1] += " " + say("Readings: {readings}.", readings=", ".join(rule.readings))
    if constants := [each for each in rule.parameters.values() if each.is_constant]:
        named = dict.fromkeys(f"{each.entry_of[0]}_*" if each.entry_of else each.name for each in constants)
        lines[-1] += " " + say("Constants: {constants}.", constants=", ".join(named))
    return Listing("", [], [], lines)


def _full(rule: Definition) -> list[Listing]:
    def line(each: Parameter) -> str:
        facts = [each.kind.described()]
        if each.usual and not isinstance(each.kind, Choice):
            facts.append(say("usually {values}", values=as_typed(each.usual)))
        facts += [] if each.required else [say("default {value}", value=each.default)]
        return f"{each.name}: {'; '.join(facts)}"

    kinds = {True: say("probability"), False: say("quantity")}
    measures = [f"{name}: {kinds[bool(event)]}" for name, event in rule.measures().items()]
    return [
        Listing(_heading(rule), [], [], [summary_of(rule)]),
        Listing(say("Parameters"), [], [], [line(each) for each in _settable(rule).values()]),
        *([Listing(say("Measures, the headline first"), [], [], measures)] if measures else []),
        *_closing([rule]),
    ]


def _situation_record(each: Any) -> dict[str, Any]:
    return {**vars(each), "rule": each.rule.name}


def _situations(found: Sequence[Any]) -> Listing:
    def roll(each: Any) -> str:
        against = f" {say('against')} {language.term(each.against)}" if each.against else ""
        return f"{language.term(each.attribute)}{against}{' *' * each.literacy}"

    lines = [f"{each.german} / {each.english}: {roll(each)} ({each.rule.name})" for each in found]
    hints = [say("* needs literacy.")] * any(each.literacy for each in found)
    hints += [
        say(
            "For the odds of one: oddsmith table {example}",
            example=f"{definition_of(each.rule).game}.{each.german}",
        )
        for each in found[:1]
        if len(found) > 1
    ]
    return Listing(say("Situations"), [], [], lines + hints)


def _overview() -> list[Listing]:
    listings = []
    for name in game_names():
        rows = [[rule.name, _german(rule) or ""] for rule in find_rules(name)]
        listings.append(Listing(language.translated(game(name).__doc__), ["", ""], rows, labels=2))
    systems = say("Combat systems, for oddsmith fight --rules: {names}.", names=", ".join(built_in_systems()))
    listings.append(Listing(systems, [], []))
    return [*listings, Listing(say("For more: oddsmith rules GAME, or oddsmith rules RULE"), [], [])]


def _systems_named(name: str) -> dict[str, System]:
    """Those of a game or a file, or the one that is named; each by what follows --rules."""
    if house := IN_A_HOUSE_FILE.fullmatch(name):
        path, wanted = house.groups()
        names = [f"{path}:{each}" for each in systems_in(load_house_file(Path(path)))]
        return {each: find_system(each) for each in names if not wanted or each == name}
    return {each: find_system(each) for each in built_in_systems() if name in (each, each.partition(".")[0])}


def _columns(system: System) -> str:
    def typed(field: Field) -> str:
        if field.required:
            return field.name
        return f"[{field.name}]" if field.default in (None, "") else f"[{field.name}={field.default}]"

    return " ".join(map(typed, system.columns.values()))


def _system(name: str, system: System) -> Listing:
    title = say("Combat system, for oddsmith fight --rules {name}", name=name)
    return Listing(title, [], [], [say("Columns: {columns}", columns=_columns(system))])


def _rules_beside(run: Run, name: str, systems: Collection[str]) -> list[Definition]:
    """A file may have a combat system and no rule."""
    if systems and name not in game_names():
        own = rules_by_name(load_house_file(Path(name))) if is_collection(name) else {}
        if all(each.game for each in own.values()):
            return []
    return rules_named(run, name)


def rules(run: Run) -> Answer:
    run.expect(TABLES)
    name = next(iter(run.request.names), run.edition.game if run.edition else None)
    systems = _systems_named(name) if name else {}
    everything = (rule for each in game_names() for rule in find_rules(each))
    found = _rules_beside(run, name, systems) if name else list(everything)
    owner, _, rest = (name or "").partition(".")
    is_a_situation = rest and found and owner in game_names() and name != found[0].name
    situations = [situation_of(owner, rest)] if is_a_situation else []
    situations = situations if rest else situations_of(owner)

    def listings() -> list[Listing]:
        if name is None:
            return _overview()
        table = [_situations(situations)] if situations else []
        if found and not is_collection(name):
            return [*table, *_full(found[0])]
        return [*map(_brief, found), *_closing(found), *starmap(_system, systems.items()), *table]

    def frame(records: Any) -> Any:
        import pandas as pd

        return pd.DataFrame(list(records))

    def flat(rule: Definition) -> dict[str, Any]:
        parameters = " ".join(_typed(each) for each in _settable(rule).values())
        return _record(rule) | {
            "parameters": parameters,
            "readings": list(rule.readings),
            "constants": list(rule.constants),
        }

    return Answer(
        listings,
        lambda: frame(map(flat, found)),
        lambda: {
            "rules": list(map(_record, found)),
            "situations": list(map(_situation_record, situations)),
        },
        more_sheets=lambda: (
            {say("Situations"): frame(map(_situation_record, situations))} if situations else {}
        ),
    )
