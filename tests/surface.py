"""All that oddsmith offers to programs, a line for each name, argument, option and JSON key."""

import contextlib
import dataclasses
import functools
import inspect
import io
import json

import typer

import oddsmith
from oddsmith.cli import run
from oddsmith.cli.app import app
from oddsmith.combat.fighter import Scene
from oddsmith.combat.system import system_of
from oddsmith.games import entaria
from oddsmith.inputs.names import built_in_rules, game, game_names
from oddsmith.inputs.systems import built_in_systems
from support import DATA

SAVED = DATA / "format-1"
DUEL = SAVED / "party.csv", SAVED / "foes.csv"
JSON_OF = {
    "table": ["entaria.check", "attribute=7"],
    "table --distribution": ["success", "entaria.check", "attribute=6,7"],
    "odds": ["2d6"],
    "fight": [*DUEL],
    "fight --advise": [*DUEL, "order=party"],
    "fight --replay": [*DUEL, "--seed", 1],
    "builds": [SAVED / "party.csv", "--points", 7, "--buy", "attack,reflex=3..4", "lp=2,3"],
    "encounters": [*DUEL, "order=party", "--win", "90%"],
    "review": ["entaria.check"],
    "compare": ["entaria.check", "entaria.joker", "attribute=7"],
    "compare, of an edition": [
        SAVED / "edition-rules.py",
        "--edition",
        DATA / "examples" / "harder-falls.toml",
    ],
    "compare, of readings": ["entaria.check"],
    "solve": ["entaria.check", "--for", "attribute", "--target", "50%"],
    "strategy": ["entaria.aim", "attribute=7"],
    "verify": [SAVED / "targets.toml"],
    "tune": [SAVED / "targets.toml", "--vary", "critical_state=everyone"],
    "rules": ["entaria"],
}


def arguments(name, function):
    yield name
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name != "self" and not each.name.startswith("_"):
            position = f"{place}: " if each.kind <= each.POSITIONAL_OR_KEYWORD else ""
            yield f"{name}({position}{each.replace(annotation=each.empty)})"


def members(name, instance):
    ours = [each for each in type(instance).__mro__ if each.__module__.startswith("oddsmith")]
    fields = (
        [each.name for each in dataclasses.fields(instance)] if dataclasses.is_dataclass(instance) else []
    )
    for member in {
        *getattr(instance, "__dict__", ()),
        *fields,
        *(key for each in ours for key in vars(each)),
    }:
        if not member.startswith("_"):
            value = inspect.getattr_static(instance, member)
            yield from (
                arguments(f"{name}.{member}", value) if inspect.isfunction(value) else [f"{name}.{member}"]
            )


def library():
    for name in oddsmith.__all__:
        value = getattr(oddsmith, name)
        yield from arguments(name, value) if inspect.isfunction(value) else [name]
    result, findings = entaria.check(7).exact(), oddsmith.review(entaria.check)
    verdicts = oddsmith.verify(SAVED / "targets.toml")
    replayed = oddsmith.replay(*DUEL, seed=1)
    returned = {
        "Fighter": oddsmith.Fighter(),
        "edition()": oddsmith.edition(SAVED / "edition-rules.py"),
        "strategy()": oddsmith.strategy(entaria.aim, attribute=7),
        "review()[0].fix": next(each.fix for each in findings if each.fix),
        "Rule": entaria.check,
        "Result": result,
        "Deck": oddsmith.deck([1]),
        "Distribution": result["success"],
        "fight()": oddsmith.fight(*DUEL),
        "advise()": oddsmith.advise(*DUEL, order="party"),
        "replay()": replayed,
        "review()": findings,
        "review()[0]": findings[0],
        "verify()": verdicts,
        "verify()[0]": verdicts[0],
        "tune()": oddsmith.tune(SAVED / "targets.toml", critical_state=["everyone"]),
        "solve()": oddsmith.solve(entaria.check, "attribute", 0.5),
        "table()": oddsmith.table(oddsmith.sweep(entaria.check, attribute=7)),
        "entaria.situations()[0]": entaria.situations()[0],
    }
    for name, instance in returned.items():
        yield from members(name, instance)
    yield from arguments("Column", oddsmith.Column)
    yield from arguments("class Fighter", oddsmith.Fighter.__init_subclass__)
    yield from (f"Fighter.{name}" for name in oddsmith.Fighter.__annotations__ if not name.startswith("_"))
    yield from (f"scene.{name}" for name in Scene.__annotations__)
    for member, value in vars(oddsmith.Roll).items():
        if not member.startswith("_"):
            yield from arguments(f"Roll.{member}", value)


def games():
    yield from (f"{name}.{member}" for name in game_names() for member in game(name).__all__)
    for name, rule in built_in_rules().items():
        yield from arguments(name, rule)
        yield from (f"{name} {key}={option}" for key, options in rule.readings.items() for option in options)
        yield from (f"{name}[{measure}]" for measure in rule.measures())


def systems():
    for name, fighter in built_in_systems().items():
        yield f"{name.partition('.')[0]}.{fighter.__name__}"
        system = system_of(fighter)
        for column in system.columns.values():
            yield f"--rules {name}: column {column.name}" + ("" if column.required else f"={column.default}")
        yield from (f"--rules {name}: {setting}" for setting in system.parameters())


def keys(document, inside=""):
    """Those of the objects in lists, too. The keys of most other objects are a rule's own names."""
    for key, value in document.items():
        yield inside + key
        if key in ("advice", "fix", "replay") and value:
            yield from keys(value, f"{inside}{key}.")
        for each in value if isinstance(value, list) and key != "alternatives" else ():
            yield from keys(each, f"{inside}{key}[].") if isinstance(each, dict) else ()


def documents():
    for command, words in JSON_OF.items():
        with contextlib.redirect_stdout(out := io.TextIOWrapper(io.BytesIO(), "utf-8")):
            status = run([*command.partition(",")[0].split(), *map(str, words), "--format", "json"])
        assert status in (0, 1), command
        yield from (f"JSON of {command}: {key}" for key in keys(json.loads(out.buffer.getvalue())))


def commands():
    root = typer.main.get_command(app)
    for name, command in {"": root, **root.commands}.items():
        flags = [flag for each in command.params for flag in each.opts if flag.startswith("-")]
        yield from (" ".join(filter(None, ["oddsmith", name, flag])) for flag in ["", *flags])


@functools.cache
def offered():
    return {*library(), *games(), *systems(), *commands(), *documents()}
