"""An edition: a game with other settings, and with house rules in the place of some of its own."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, final

from oddsmith.combat.encounters import ORDER, TARGETING, Encounter
from oddsmith.combat.system import system_of
from oddsmith.combat.targeting import policies_for
from oddsmith.engine import Rule
from oddsmith.engine.rules.definition import Definition, definition_of
from oddsmith.engine.rules.parameters import Parameter
from oddsmith.engine.rules.ruleset import Amendments
from oddsmith.errors import OddsmithError, located, quoted
from oddsmith.inputs import names
from oddsmith.inputs.house_rules import load_house_file
from oddsmith.inputs.systems import systems_in
from oddsmith.inputs.words import values_of
from oddsmith.text.language import say
from oddsmith.text.spelling import nearest, unknown

_FIGHT = "fights"
ReadBy = dict[str, list[tuple[str, Parameter]]]


@final
class Edition:
    """It has the rules of its game as attributes, and goes wherever the game goes. `edition` makes one.

    game:     a built-in game's name, or the path of a house-rule file.
    settings: as they were given, with "haggle.tie" for one rule alone.
    replaced: for each rule that is replaced, where the house rule comes from.
    """

    def __init__(
        self, module: ModuleType, name: str, settings: Mapping[str, Any], rules: Mapping[str, Definition]
    ) -> None:
        self._module, self._stand_ins, self.name, self.settings = module, dict(rules), name, dict(settings)
        self.game = names.name_of(module)
        self.replaced = {short: each.source for short, each in rules.items()}
        book, replacements = names.rules_by_name(module), {each.name: each for each in rules.values()}
        bare = Amendments(replacements=replacements)
        replaced = {short: each.of_edition(bare) for short, each in book.items()}
        read = read_by(replaced, module) if settings else {}
        everywhere: dict[str, Any] = {}
        scoped: dict[str, dict[str, Any]] = {}
        for key, value in settings.items():
            short, _, setting = key.rpartition(".")
            if short and short not in book:
                if nearest(short, book, 0.8) or not _is_a_column(module, setting):
                    raise unknown("rule", short, book, key)
                everywhere[key] = value  # as in Ogre.lp, which only a fight's rosters can check
                continue
            if short:
                self._check(key, value, {short: replaced[short]}, {})
                scoped.setdefault(book[short].name, {})[setting] = value
            else:
                self._check(key, value, replaced, read)
                everywhere[setting] = value
        self._amendments = Amendments(name, everywhere, scoped, replacements)
        self._rules = {short: Rule(each.of_edition(self._amendments)) for short, each in book.items()}
        self.__all__ = list(self._rules)

    def _check(self, key: str, value: Any, readers: Mapping[str, Definition], read: ReadBy) -> None:
        short, _, name = key.rpartition(".")
        if name not in read:
            for rule in readers.values():
                rule.listen_for([name], dict)
            read = read_by(readers, None if short else self._module)
        if name not in read:
            # The file that `oddsmith edition` writes has every setting, also those of a rule replaced later.
            before = [] if short else read_by(names.rules_by_name(self._module)).get(name, [])
            if any(str(value) == str(each.default) for _, each in before):
                return
            raise self._never_read(name, short, read)
        is_several = isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0
        if is_several and not any(each.is_list_of_dice for _, each in read[name]):
            raise OddsmithError(
                say("{key} takes one value in an edition, not {value}", key=key, value=quoted(value))
            )
        refusals = []
        for reader, parameter in read[name]:
            try:
                parameter.kind.convert(key, value)
            except OddsmithError as error:
                refusals.append((reader, error))
        if len(refusals) == len(read[name]):
            raise refusals[0][1]
        if refusals:
            fitting = next((r for r, _ in read[name] if r not in {*dict(refusals), _FIGHT}), None)
            if fitting is None:  # it is meant for one of the game's combat systems
                return
            raise OddsmithError(
                say(
                    'in {rule}, {cause} To set it for one rule, write "{key}"',
                    rule=refusals[0][0],
                    cause=refusals[0][1],
                    key=f"{fitting}.{name}",
                )
            )

    def _never_read(self, name: str, short: str, read: Mapping[str, Any]) -> OddsmithError:
        hint = say("`oddsmith rules {game}` lists the settings.", game=self.game)
        if close := nearest(name, read):
            hint = say("Did you mean '{name}'?", name=close)
        is_of_the_book = name in read_by(names.rules_by_name(self._module))
        if is_of_the_book and short:
            cause = say("{rule} never reads '{name}'.", rule=short, name=name)
        elif is_of_the_book:
            cause = say(
                "{game} never reads '{name}', since the rules that did are replaced.",
                game=self.game,
                name=name,
            )
        elif other := next((g for g in names.game_names() if name in _settings_of(names.game(g))), None):
            cause = say(
                "{game} never reads '{name}', a setting of {other}.", game=self.game, name=name, other=other
            )
        else:
            cause = say("unknown setting {name}.", name=quoted(name))
            cause = f"{short}: {cause}" if short else cause
        return OddsmithError(f"{cause} {hint}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._rules:
            return self._rules[name]
        found = getattr(self._module, name)
        if name == "situation":
            return lambda wanted: self._situation(found(wanted))
        if name == "situations":
            return lambda: list(map(self._situation, found()))
        return Rule(applied(self, found)) if isinstance(found, Rule) else found

    def _situation(self, situation: Any) -> Any:
        return replace(situation, rule=Rule(applied(self, situation.rule)))

    def __dir__(self) -> list[str]:
        return ["game", "name", "replaced", "settings", *self._rules]

    def __repr__(self) -> str:
        changes = [f"{key}={value}" for key, value in (self.settings | self.replaced).items()]
        named = f" {self.name!r}" if self.name else ""
        return f"<edition{named} of {self.game}: {', '.join(changes) or 'as in the book'}>"


def read_by(rules: Mapping[str, Definition], module: ModuleType | None = None) -> ReadBy:
    """Under each name that can be set, who reads it and as what."""
    found: ReadBy = {}
    for short, rule in rules.items():
        for name, each in rule.parameters.items():
            found.setdefault(name, []).append((short, each))
    for fighter in systems_in(module).values() if module else ():
        system = system_of(fighter)
        policies = policies_for(system.hooks)
        order = Parameter("order", ORDER, ORDER.usual[0])
        targeting = Parameter("targeting", replace(TARGETING, usual=policies), policies[0])
        for each in (*system.parameters().values(), order, targeting):
            found.setdefault(each.name, []).append((_FIGHT, each))
    return found


def _is_a_column(module: ModuleType, name: str) -> bool:
    return any(name in system_of(fighter).columns for fighter in systems_in(module).values())


def _settings_of(module: ModuleType) -> ReadBy:
    return read_by(names.rules_by_name(module), module)


def fits(edition: Edition, rule: Definition) -> bool:
    """Whether a rule or a fight is of the edition's game, or builds on it."""
    if isinstance(rule, Encounter):
        # By name, since a house-rule file makes its classes anew each time it is loaded.
        own = systems_in(edition._module)
        if any(each.__name__ in own for each in rule.system.fighter.__mro__):
            return True
    ours = {each.name for each in names.rules_of(edition)}
    return any(each.name in ours for each in (rule, *rule.builds_on))


def applied_to_its_own(edition: Edition | None, rule: Definition) -> Definition:
    """As `applied`, but a rule that the edition cannot be meant for is refused."""
    if edition is not None and not fits(edition, rule):
        raise OddsmithError(
            say(
                "{rule} does not build on {game}, which is the game of this edition",
                rule=rule.name,
                game=edition.game,
            )
        )
    return applied(edition, rule)


def applied(edition: Edition | None, rule: Rule | Definition) -> Definition:
    """Any rule or fight under an edition: one of its game's, or a house rule that builds on those."""
    found = definition_of(rule)
    return found if edition is None else found.of_edition(edition._amendments)


def book_of(edition: Edition) -> ModuleType:
    """The game that it is an edition of."""
    return edition._module


def edition(
    source: str | os.PathLike[str] | ModuleType | Edition,
    settings: Mapping[str, Any] | None = None,
    /,
    *,
    name: str | None = None,
    rules: Mapping[str, Rule | str] | None = None,
    **more: Any,
) -> Edition:
    """A game with other settings: `edition("second.toml")`, or `edition(entaria, dice="d20", target=21)`.

    source:   an edition's file, a game or its name, a house-rule file, or an edition to change further.
    settings: for names that are no keywords, as in {"haggle.tie": "defender"}.
    rules:    house rules in the place of the game's, as in {"fall": my_fall} or {"fall": "house.py:fall"}.
    """
    base = _opened(source)
    changed = {
        key: values_of(key, value) if isinstance(value, str) else value
        for key, value in {**(settings or {}), **more}.items()
    }
    if name is None and not changed and not rules:
        return base
    stand_ins = base._stand_ins | _stand_ins(base._module, rules or {}, Path())
    return Edition(base._module, base.name if name is None else name, base.settings | changed, stand_ins)


def _opened(source: Any) -> Edition:
    if isinstance(source, Edition):
        return source
    if isinstance(source, ModuleType):
        return Edition(source, "", {}, {})
    if not isinstance(source, str | os.PathLike):
        raise OddsmithError(
            say(
                "an edition is made from a game, a house-rule file or its own file, not {value}",
                value=quoted(source.name if isinstance(source, Rule) else source),
            )
        )
    text = os.fspath(source)
    if names.is_collection(text) or not (Path(text).suffix or Path(text).expanduser().exists()):
        return Edition(_game(text, Path()), "", {}, {})
    return load_edition(text)


def _game(name: str, folder: Path) -> ModuleType:
    if name.lower().endswith(".py"):
        return load_house_file(folder / Path(name).expanduser())
    return names.game(name)  # type: ignore[no-any-return]


def read_edition_file(path: str | os.PathLike[str]) -> Any:
    """What the file says, as an `EditionFile`. Nothing that it names is loaded."""
    from oddsmith.inputs.edition_model import EditionFile
    from oddsmith.inputs.toml_files import read_toml, validated

    table = read_toml(path)
    if (game := str(table.get("game"))) in names.game_names():
        for key in table.keys() - EditionFile.model_fields.keys():
            if key in _settings_of(names.game(game)):
                raise OddsmithError(say("{path}: '{key}' belongs under [settings]", path=path, key=key))
    return validated(EditionFile, table, str(path))


def load_edition(path: str | os.PathLike[str]) -> Edition:
    """From its file. Paths in it are taken from the file's own folder."""
    file, folder = read_edition_file(path), Path(path).expanduser().parent
    with located(str(path)):
        module = _game(file.game if file.game.lower().endswith(".py") else file.game.casefold(), folder)
        stand_ins = _stand_ins(module, file.rules, folder)
        return Edition(module, file.name or Path(path).stem, file.settings, stand_ins)


def _stand_ins(module: ModuleType, rules: Mapping[str, Rule | str], folder: Path) -> dict[str, Definition]:
    book, found = names.rules_by_name(module), {}
    for short, house in rules.items():
        if short not in book:
            raise unknown("rule", short, book, "rules")
        with located(f"rules: {short}"):
            if isinstance(house, str):
                found[short] = names.find_rule(house, folder).standing_in_for(book[short], house)
            elif isinstance(house, Rule):
                found[short] = definition_of(house).book.standing_in_for(book[short], house.name)
            else:
                raise OddsmithError(
                    say("expected a rule, not {value}; is @rule missing?", value=quoted(house))
                )
    return found
