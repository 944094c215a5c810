"""A report, from the name of a game or a recipe to its file."""

import os
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from oddsmith import progress
from oddsmith.balance.comparing.game_changes import Changes, changes_between
from oddsmith.balance.differences import (
    book_edition,
    check_fits,
    is_amended,
    own_rules,
)
from oddsmith.balance.targets.entries import Seeded
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError, located
from oddsmith.inputs import editions
from oddsmith.inputs.characters import party_of_any_game
from oddsmith.inputs.editions import Edition
from oddsmith.inputs.files import writing_to
from oddsmith.inputs.names import is_collection
from oddsmith.output.files import Destination, check_writable, write_whole
from oddsmith.output.reports.blocks.context import Context
from oddsmith.output.reports.blocks.sections import blocks_of
from oddsmith.output.reports.document import Block, Part
from oddsmith.output.reports.footers import footer_of
from oddsmith.output.reports.pages import changes_page, edition_head, typeset
from oddsmith.output.reports.recipes.files import Placed, Recipe, built_in_recipes, is_edition, read_recipe
from oddsmith.output.reports.recipes.kinds import PartySection
from oddsmith.output.reports.recipes.own_game import recipe_for
from oddsmith.output.reports.typesetting.paper import Page
from oddsmith.output.reports.typesetting.pdf import check_size
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    pass


def report(
    recipe: str | os.PathLike[str] | ModuleType | Edition,
    output: Destination,
    /,
    *,
    lang: str | None = None,
    paper: str | None = None,
    sheet: bool = False,
    party: Any = None,
    edition: str | os.PathLike[str] | Edition | None = None,
    changes: bool = False,
    force: bool = False,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    precision: float | None = None,
    jobs: int = 1,
    executor: Any = None,
) -> None:
    """Write a game's report, or a recipe file's, as .pdf or .html. The same input gives the same bytes.

    The game may be a house-rule file or an edition, and `edition` puts any recipe under one. With `changes`,
    it is that edition's page of changes. `sheet` keeps page one alone, and `party` is a roster whose
    characters get rows of their own. What is given here replaces what the recipe says.
    A file that exists is replaced only if oddsmith wrote it and it is unchanged, or with `force=True`.
    """
    if (ending := Path(output).suffix.lower()) not in (".pdf", ".html", ".htm"):
        raise unknown("file ending", ending, [".pdf", ".html"], str(output))
    check_writable(output, force)
    how = dict(method=method, trials=trials, seed=seed, precision=precision, jobs=jobs, executor=executor)  # noqa: C408
    with writing_to(output):
        content = report_content(recipe, ending[1:], lang, paper, sheet, party, edition, how, changes)
    write_whole(output, content, force)


def report_content(
    recipe: str | os.PathLike[str] | ModuleType | Edition,
    ending: str,
    lang: str | None,
    paper: str | None,
    sheet: bool,
    party: Any,
    edition: str | os.PathLike[str] | Edition | None,
    how: dict[str, Any],
    changes: bool = False,
) -> bytes:
    """What `report` writes. `how` has its options from `method` on."""
    with language.speaking(lang, in_print=True):
        game, chosen = _game_of(recipe), None if edition is None else editions.edition(edition)
        if chosen is None and game and is_amended(game):
            chosen = game
        if changes:
            return changes_page(_changes(game, chosen, Seeded().effort(**how)), paper, ending)
        found = _recipe_of(recipe, game, chosen)
        head = found.head
        if party is None and head.party:
            party = found.folder / head.party
        context = Context(head.effort(**how), Page(paper or head.paper, ending), party, found)
        sections = [each for each in found.sections if each.section.sheet or not sheet]
        if not sections:
            raise OddsmithError(
                say("{recipe}: has no sheet; mark its sections with sheet = true", recipe=recipe)
            )
        if party is not None:
            if not any(isinstance(each.section, PartySection) for each in sections):
                raise OddsmithError(
                    say('{recipe}: has no section of kind "party" to show the characters in', recipe=recipe)
                )
            party_of_any_game(party)  # so that a bad roster is refused before the work
    with language.speaking(lang or head.lang, in_print=True):
        return typeset(_parts(sections, context), context.page)


def _game_of(source: Any) -> Edition | None:
    """None for a recipe file."""
    is_game = isinstance(source, ModuleType | Edition) or is_collection(str(source)) or is_edition(source)
    return editions.edition(source) if is_game else None


def _changes(game: Edition | None, chosen: Edition | None, effort: Effort) -> Changes:
    if game is None or chosen is None:
        raise OddsmithError(say("a page of changes needs a game and an edition of it"))
    return changes_between(book_edition(chosen), chosen, {}, effort, rules=own_rules(game))


def _recipe_of(source: Any, game: Edition | None, chosen: Edition | None) -> Recipe:
    source = game.game if game else source
    if game and source not in built_in_recipes():
        found = recipe_for(game, chosen)
    else:
        found = read_recipe(source, chosen)
    if found.edition:
        check_fits(found.edition, found.rules, str(source))
    return found


def _parts(sections: Sequence[Placed], context: Context) -> list[Part]:
    sheet: list[Block] = []
    behind: list[Block] = []
    for done, (place, section, rules) in enumerate(sections):
        progress.announce("Writing the report", done / len(sections))
        with located(place):
            (sheet if section.sheet else behind).extend(blocks_of(section, rules, context))
            if not context.page.on_screen:
                check_size([*sheet, *behind])
    head, chosen, force = context.source.head, context.source.edition, context.source.force

    def worded(text: str) -> str:
        return force.worded(context.translated(text))

    title, subtitle = worded(head.title), worded(head.subtitle)
    title, news, changed = edition_head(title, chosen)
    parts = []
    for blocks in filter(None, (sheet, behind)):
        footer = footer_of(blocks, context.source.points, worded, changed)
        parts.append(Part(title, subtitle, blocks, footer, blocks is sheet, news))
        subtitle = say("Balance report")
    return parts
