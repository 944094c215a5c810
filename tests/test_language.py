import ast
import re
import string
import tomllib
from functools import cache
from pathlib import Path

import pytest

import oddsmith
from oddsmith import sweep, table
from oddsmith.balance.reviewing.flaws.flaw import GRAVITY
from oddsmith.combat import encounters
from oddsmith.combat.system import system_of
from oddsmith.engine import Dice
from oddsmith.games import entaria
from oddsmith.games.action_scenes import fighter
from oddsmith.inputs.names import built_in_rules, game, game_names
from oddsmith.inputs.systems import built_in_systems
from oddsmith.output.reports.document import paragraphs_of
from oddsmith.output.reports.recipe_files import built_in_recipes
from oddsmith.text import language

GERMAN = language.catalogue("de")
RULES = list(built_in_rules().values())
SYSTEMS = list(map(system_of, built_in_systems().values()))
FIGHT_READINGS = {"order": encounters.ORDER, "targeting": encounters.TARGETING} | {
    each.name: each.kind for system in SYSTEMS for each in system.settings.values()
}
KINDS = [(name, each.kind) for rule in RULES for name, each in rule.parameters.items()] + list(
    FIGHT_READINGS.items()
)


@cache
def calls_with_a_literal():
    return [
        (getattr(node.func, "id", getattr(node.func, "attr", "")), node.args[0].value)
        for path in Path(oddsmith.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant)
    ]


def literals_passed_to(function):
    return [literal for called, literal in calls_with_a_literal() if called == function]


def recipe_texts(table):
    for key, value in table.items():
        if key == "text" and isinstance(value, list):
            for each in value:
                yield from recipe_texts(each if isinstance(each, dict) else {"text": each})
        elif key in ("title", "subtitle", "text", "label", "across"):
            yield from paragraphs_of(value)
        elif key in ("section", "row", "column", "point"):
            for each in value:
                yield from recipe_texts(each)
        elif key == "options":
            yield from value.values()


def phrases_in_use():
    phrases = [
        *(text for name in ("say", "phrase", "assume", "unknown") for text in literals_passed_to(name)),
        *(game(name).__doc__ for name in game_names()),
    ]
    phrases += [text for rule in RULES for text in (rule.__doc__.partition("\n")[0], *rule.declared.assumes)]
    phrases += [
        text for _, kind in KINDS for part in ("meaning", "assumed") if (text := getattr(kind, part, ""))
    ]
    phrases += [v for each in (encounters, fighter) for k, v in vars(each).items() if k.endswith("_ASSUMED")]
    phrases += [text for each in SYSTEMS for text in each.assumptions()]
    for path in built_in_recipes().values():
        phrases += recipe_texts(tomllib.loads(path.read_text(encoding="utf-8")))
    return dict.fromkeys(phrases)


def terms_in_use():
    terms = {name for name, _ in KINDS} | {measure for rule in RULES for measure in rule.measures()}
    terms |= {name for each in entaria.situations() for name in (each.attribute, each.against) if name}
    terms |= {
        *GRAVITY,
        *(name.lstrip("_") for each in SYSTEMS for name in each.fields.keys() - {"full_lp", "in_party"}),
        *literals_passed_to("term"),
        "party_critical",
        "party_out",
        "fights",
        "steps",
    }
    return terms | {
        "side",
        "reached_zero",
        "dealt",
        "out",
        "min",
        "max",
        "above",
        "below",
        "difference",
        "value",
        "ew",
    }


def words_in_use():
    kinds = [kind for _, kind in KINDS if not isinstance(kind, Dice)]
    words = {word for kind in kinds for word in (*kind.usual, *getattr(kind, "words", ()))}
    return {word for word in words if isinstance(word, str)} | {"met", "missed", "undecided"}


def test_every_phrase_has_its_german_and_no_translation_is_left_over():
    assert set(phrases_in_use()) ^ set(GERMAN["phrases"]) == set()


def test_every_name_has_its_german():
    assert terms_in_use() - set(GERMAN["terms"]) == set()
    assert words_in_use() - set(GERMAN["words"]) == set()
    assert {*built_in_rules(), *game_names(), *built_in_systems(), "fight"} - set(GERMAN["titles"]) == set()


def test_a_translation_keeps_its_placeholders():
    def fields(text):
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    assert [
        english for english, german in GERMAN["phrases"].items() if fields(english) != fields(german)
    ] == []


def test_a_german_table_has_german_words_and_decimal_commas():
    text = str(table(sweep(entaria.check, attribute=[6, 7], wm=[0, 1]), lang="de"))
    assert "58,3" in text and "Erfolgswurf" in text and "Lesarten" in text
    assert not re.search(r"\d\.\d|success|Exact", text)


def test_the_language_can_be_set_for_a_whole_notebook():
    oddsmith.set_language("de")
    try:
        assert "58,33" in repr(entaria.check(7).exact())
    finally:
        oddsmith.set_language("en")


@pytest.mark.parametrize(
    ("probability", "shown"),
    [
        (0, "0%"),
        (1, "100%"),
        (1e-30, "<1%"),
        (0.004, "<1%"),
        (0.996, ">99%"),
        (1 - 1e-16, ">99%"),
        (0.125, "13%"),
    ],
)
def test_nothing_uncertain_is_printed_as_0_or_100_percent(probability, shown):
    assert language.percent(probability, 0) == shown
