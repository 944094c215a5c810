"""Finding what a name stands for: a game, a built-in rule, a situation, a house rule, or notation."""

import pkgutil
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from oddsmith import games
from oddsmith.engine.notation import Formula
from oddsmith.engine.notation.dialects import dialect_named
from oddsmith.engine.rules.definition import Definition, definition_of
from oddsmith.engine.rules.formulas import formula_rule
from oddsmith.engine.rules.rule import Rule
from oddsmith.errors import OddsmithError, UnknownNameError, quoted
from oddsmith.inputs.house_rules import load_house_file
from oddsmith.text.language import say
from oddsmith.text.spelling import nearest, unknown

_dialect: ContextVar[str | None] = ContextVar("dialect", default=None)
IN_A_HOUSE_FILE = re.compile(r"(?is)(.+\.py)(?::(.*))?")
_SIGN_OF_NOTATION = re.compile(r"[-+*/({[@<>=]|(?<![^\W\d])[dDwW][0-9%]|^[0-9]|^[dD][fF]$")
_DOTTED_NAME = re.compile(r"[\w-]+\.\w")


@cache
def game_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(games.__path__)]


def game(name: str) -> Any:
    if name not in game_names():
        raise unknown("game", name, game_names())
    return import_module(f"{games.__name__}.{name}")


def rules_of(module: Any) -> list[Definition]:
    """The rules that a game's module, or an edition, offers."""
    return list(rules_by_name(module).values())


def rules_by_name(module: Any) -> dict[str, Definition]:
    names = getattr(module, "__all__", [name for name in vars(module) if not name.startswith("_")])
    return {name: definition_of(each) for name in names if isinstance(each := getattr(module, name), Rule)}


def name_of(module: Any) -> str:
    """A built-in game's name, or a house-rule file's path."""
    package, _, name = module.__name__.rpartition(".")
    return str(name if package == games.__name__ else getattr(module, "__file__", module.__name__))


def built_in_rules() -> dict[str, Definition]:
    return {each.name: each for name in game_names() for each in rules_of(game(name))}


def is_collection(name: str) -> bool:
    return name in game_names() or name.lower().endswith(".py")


@contextmanager
def notation_in(dialect: str | None) -> Iterator[None]:
    """Where notation stands for a rule, read it in this dialect."""
    token = _dialect.set(_dialect.get() if dialect is None else dialect_named(dialect).name)
    try:
        yield
    finally:
        _dialect.reset(token)


def _house_rules(path: Path) -> dict[str, Definition]:
    """The rules that a file defines or imports, by name."""
    found = vars(load_house_file(path))
    return {name: definition_of(value) for name, value in found.items() if isinstance(value, Rule)}


def find_rules(name: str, folder: Path = Path()) -> list[Definition]:
    """All the rules of a game or of a house-rule file, or else the one rule named."""
    if name in game_names():
        return rules_of(game(name))
    if not is_collection(name):
        return [find_rule(name, folder)]
    found = [each for key, each in _house_rules(folder / name).items() if not each.game and key[0] != "_"]
    if not found:
        raise OddsmithError(say("{file}: has no function with @rule or @process", file=name))
    return found


def find_rule(name: str, folder: Path = Path()) -> Definition:
    """A house rule's path is taken from `folder`."""
    if house := IN_A_HOUSE_FILE.fullmatch(name):
        path, wanted = house.groups()
        if not wanted:
            rules = find_rules(path, folder)
            if len(rules) > 1:
                raise OddsmithError(
                    say(
                        "{file}: has several rules; name one, as in {file}:{rule}",
                        file=path,
                        rule=rules[0].name,
                    )
                )
            return rules[0]
        if wanted not in (found := _house_rules(folder / path)):
            raise unknown("rule", wanted, found, path)
        return found[wanted]
    owner, _, rest = name.partition(".")
    if owner in game_names():
        if not rest:
            first = rules_of(game(name))[0].name
            raise OddsmithError(
                say("'{game}' is a game; name one of its rules, such as {rule}", game=name, rule=first)
            )
        if name in (own := {each.name: each for each in rules_of(game(owner))}):
            return own[name]
        if situation := situation_of(owner, rest):
            return definition_of(situation.rule)
    elif _SIGN_OF_NOTATION.search(name) and not _DOTTED_NAME.match(name):
        return formula_rule(Formula(name, _dialect.get()))
    raise _unknown_rule(name)


def _unknown_rule(name: str) -> OddsmithError:
    known, (owner, _, rest) = built_in_rules(), name.partition(".")
    if close := nearest(rest or name, {each.partition(".")[2] for each in known}, 0.8):
        candidates = [each for each in known if each.endswith(f".{close}")]
        close = nearest(name, candidates, 0)
        return OddsmithError(
            say("unknown rule {name}. Did you mean '{close}'?", name=quoted(name), close=close)
        )
    situations = [f"{owner}.{n}" for each in situations_of(owner) for n in (each.german, each.english)]
    if nearest(name, names := [*known, *game_names(), *situations]):
        return unknown("rule", name, names)
    return OddsmithError(say("unknown rule {name}. `oddsmith rules` lists them", name=quoted(name)))


def situations_of(owner: str) -> list[Any]:
    module = game(owner) if owner in game_names() else None
    return list(module.situations()) if module and hasattr(module, "situations") else []


def situation_of(owner: str, name: str) -> Any:
    """The situation of that name, if the game has one."""
    if situations_of(owner):
        with suppress(UnknownNameError):
            return game(owner).situation(name)
    return None
