"""Pages that need no recipe, and what all pages share: their footer, and their typesetting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from oddsmith.balance.comparing.game_changes import Changes
from oddsmith.balance.differences import (
    Difference,
)
from oddsmith.balance.wording import spelt
from oddsmith.combat.outcome import FightResult, details_of
from oddsmith.output.reports.blocks.changes import change_parts
from oddsmith.output.reports.blocks.encounter import fight_blocks
from oddsmith.output.reports.blocks.listings import listing_block
from oddsmith.output.reports.blocks.pictures import picture
from oddsmith.output.reports.document import Block, Part
from oddsmith.output.reports.typesetting.html import as_html
from oddsmith.output.reports.typesetting.paper import Page
from oddsmith.output.reports.typesetting.pdf import as_pdf
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing
from oddsmith.text.notes import merge_readings, reading_notes

if TYPE_CHECKING:
    from oddsmith.output.plots.figures import Drawing


def typeset(parts: Sequence[Part], page: Page) -> bytes:
    return as_html(parts, page) if page.on_screen else as_pdf(parts, page)


@language.speaking(None, in_print=True)
def changes_page(changes: Changes, paper: str | None, ending: str) -> bytes:
    page = Page(paper, ending)
    return typeset(change_parts(changes, page), page)


@language.speaking(None, in_print=True)
def encounter_sheet(
    results: Sequence[FightResult], paper: str | None, ending: str, advice: Sequence[Listing] = ()
) -> bytes:
    page = Page(paper, ending)
    blocks = fight_blocks(results, page)
    title, blocks[0].title = blocks[0].title, ""
    for place, listing in enumerate(advice):
        blocks.append(replace(listing_block(listing), title="" if place else say("Advice")))
    system = language.title(details_of(results[-1]).node.rule.system.name)
    return typeset([Part(title, system, blocks, footer_of(blocks), is_sheet=True)], page)


@language.speaking(None, in_print=True)
def listings_page(
    title: str,
    listings: Sequence[Listing],
    draw: "Drawing | None" = None,
    paper: str | None = None,
) -> bytes:
    """Any answer as a PDF: its tables, and under them the figure that `draw` makes for a size."""
    page, blocks = Page(paper, "pdf"), list(map(listing_block, listings))
    footer, blocks[-1].notes = blocks[-1].notes, []  # an answer's last table tells how all was obtained
    if draw:
        blocks.append(picture(draw, page, height=3.4))
    return typeset([Part(title, "", blocks, footer, is_sheet=True)], page)


def _readings_of(blocks: Sequence[Block]) -> dict[str, Any]:
    readings: dict[str, Any] = {}
    for block in blocks:
        merge_readings(readings, {name: v for name, v in block.readings.items() if not isinstance(v, list)})
    held = set(readings)  # a block that sweeps one of these names each value on its own axes
    for block in blocks:
        merge_readings(readings, {name: v for name, v in block.readings.items() if name not in held})
    return readings


def footer_of(blocks: Sequence[Block], changed: Sequence[Difference] = ()) -> list[str]:
    """How the figures were obtained. Where it lists several values of a reading, a block gets its own."""
    shown, readings = [each for block in blocks for each in (block, *block.variants)], _readings_of(blocks)
    for block in shown:
        own = {
            name: v for name, v in block.readings.items() if v != readings[name] and not isinstance(v, list)
        }
        block.notes = [*block.notes, *reading_notes(own, ())]
    footer = [say("All figures are exact.")]
    if any(block.simulated for block in shown):
        footer = [say("All figures are exact, unless they are marked as simulated.")]
    if any(any(row) for block in shown for panel in block.panels for row in panel.shaded):
        footer.append(say("Shaded: a dead zone, where one step more or less changes nothing."))
    if explained := {name for block in blocks for name in block.explained}:
        footer.append(say("Where the rules are open, they follow the readings taken above."))
    stated = {(each.setting, spelt(each.after)) for each in changed if not each.rule}
    unsaid = {n: v for n, v in readings.items() if (n, spelt(v)) not in stated and n not in explained}
    assumptions = list(dict.fromkeys(text for block in blocks for text in block.assumptions))
    return footer + reading_notes(unsaid, assumptions)
