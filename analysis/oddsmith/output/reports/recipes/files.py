"""Reading a recipe. Everything is checked here, before any long work."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oddsmith.balance.differences import own_rules, under
from oddsmith.engine.rules.definition import Definition
from oddsmith.errors import OddsmithError, located
from oddsmith.inputs.editions import Edition, edition
from oddsmith.inputs.toml_files import entry_place, folder_of, read_toml, validated
from oddsmith.output.reports.recipes.blanks import BLANK, LONGEST_FORMULA, InForce
from oddsmith.output.reports.recipes.kinds import KINDS, Head, Section
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown

BUILT_IN = Path(__file__).parent
MAX_SECTIONS, MAX_FORMULAS = 500, 50


@dataclass(frozen=True)
class Recipe:
    """One that `follows` its settings has blanks for them, so its words can be trusted under any edition."""

    head: Head
    folder: Path
    sections: list[tuple[str, Section, list[Definition]]]
    edition: Edition | None
    follows: bool

    @property
    def rules(self) -> list[Definition]:
        return [rule for _, _, rules in self.sections for rule in rules]

    @property
    def force(self) -> InForce:
        """A setting that only a replaced rule had keeps the book's value."""
        replaced = own_rules(self.edition) if self.edition and self.edition.replaced else []
        return InForce([*self.rules, *replaced], self.head.formulas)


def built_in_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}


def is_edition(source: str | os.PathLike[str]) -> bool:
    """Whether a file that was named as a recipe is an edition's."""
    if str(source) in built_in_recipes() or not Path(source).is_file():
        return False
    return "game" in (table := read_toml(source)) and "section" not in table


def read_recipe(source: str | os.PathLike[str], chosen: Edition | None = None) -> Recipe:
    """From a game's name or a file. An edition that is `chosen` replaces the recipe's own."""
    path = built_in_recipes().get(str(source), source)
    if not Path(path).suffix and not Path(path).is_file():
        raise unknown("game", source, built_in_recipes())
    head, folder = validated(Head, read_toml(path), str(source)), folder_of(path)
    with located(str(source)):
        _check_size(head)
    if chosen is None and head.edition:
        with located(f"{source}: edition"):
            chosen = edition(folder / head.edition)
    written = []
    for number, table in enumerate(head.section, 1):
        section = _section(table, place := entry_place(source, say("section"), number, table))
        with located(place):
            written.append((place, section, [under(chosen, each) for each in section.definitions(folder)]))
    force, sections = Recipe(head, folder, written, chosen, True).force, []
    for place, section, rules in written:
        with located(place):
            if section.applies(force.first(rules)):
                sections.append((place, section := section.prepared(rules, force), rules))
                section.words(section.in_force(force.first(rules)), str)
    return Recipe(head, folder, sections, chosen, any(map(_has_blanks, head.section)))


def _check_size(head: Head) -> None:
    if len(head.section) > MAX_SECTIONS:
        raise OddsmithError(say("a recipe is limited to {limit} sections", limit=MAX_SECTIONS))
    if len(head.formulas) > MAX_FORMULAS or any(
        len(each) > LONGEST_FORMULA for each in head.formulas.values()
    ):
        raise OddsmithError(
            say(
                "a recipe is limited to {limit} formulas of {length} characters each",
                limit=MAX_FORMULAS,
                length=LONGEST_FORMULA,
            )
        )


def _section(table: Any, place: str) -> Section:
    if not isinstance(table, dict) or "kind" not in table:
        raise OddsmithError(
            say("{place}: needs the key 'kind', one of {kinds}", place=place, kinds=", ".join(KINDS))
        )
    if str(table["kind"]) not in KINDS:
        raise unknown("kind", table["kind"], KINDS, place)
    return validated(KINDS[table["kind"]], table, place)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _has_blanks(table: dict[str, Any]) -> bool:
    """Other than for its sliders."""
    return any(name not in table.get("sliders", {}) for text in _texts(table) for name in BLANK.findall(text))
