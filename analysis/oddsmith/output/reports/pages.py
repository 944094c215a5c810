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
from oddsmith.output.reports.typesetting.paper import TEXT_WIDTH
from oddsmith.output.reports.typesetting.pdf import as_pdf
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing
from oddsmith.text.notes import merge_readings, reading_notes
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    from oddsmith.output.plots.figures import Drawing


@language.speaking(None, in_print=True)
def changes_page(changes: Changes, paper: str | None, ending: str) -> bytes:
    paper = checked_paper(paper or "a4")
    return typeset(change_parts(changes, paper), paper, ending)


def typeset(parts: Sequence[Part], paper: str, ending: str) -> bytes:
    return as_pdf(parts, paper) if ending == "pdf" else as_html(parts, paper)


def checked_paper(paper: str) -> str:
    if paper.lower() not in TEXT_WIDTH:
        raise unknown("paper", paper, TEXT_WIDTH)
    return paper.lower()


@language.speaking(None, in_print=True)
def encounter_sheet(
    results: Sequence[FightResult], paper: str, ending: str, advice: Sequence[Listing] = ()
) -> bytes:
    first, *rest = fight_blocks(results, TEXT_WIDTH[paper], ending != "pdf")
    rest += [
        replace(listing_block(each), title="" if at else say("Advice")) for at, each in enumerate(advice)
    ]
    system = language.title(details_of(results[-1]).node.rule.system.name)
    parts = [part_of(first.title, system, [replace(first, title=""), *rest], True)]
    return typeset(parts, paper, ending)


@language.speaking(None, in_print=True)
def listings_page(
    title: str,
    listings: Sequence[Listing],
    draw: "Drawing | None" = None,
    notes: Sequence[str] = (),
    paper: str = "a4",
    ending: str = "pdf",
) -> bytes:
    """Any answer as a sheet: its tables, under them the figure that `draw` makes for a size, and notes."""
    paper, blocks = checked_paper(paper), list(map(listing_block, listings))
    if blocks and not notes:  # an answer's last table tells how all was obtained
        notes, blocks[-1].notes = blocks[-1].notes, []
    if draw:
        blocks.append(picture(draw, TEXT_WIDTH[paper], 3.4, ending != "pdf"))
    return typeset([Part(title, "", blocks, list(notes), is_sheet=True)], paper, ending)


def part_of(
    title: str, subtitle: str, blocks: list[Block], is_sheet: bool, changed: Sequence[Difference] = ()
) -> Part:
    shown = [each for block in blocks for each in (block, *block.variants)]
    readings: dict[str, Any] = {}
    for block in blocks:
        merge_readings(readings, {name: v for name, v in block.readings.items() if not isinstance(v, list)})
    held = set(readings)  # a block that sweeps one of these names each value on its own axes
    for block in blocks:
        merge_readings(readings, {name: v for name, v in block.readings.items() if name not in held})
    for block in shown:  # where the footer lists several values, a block says which one it used
        if own := {
            name: v for name, v in block.readings.items() if v != readings[name] and not isinstance(v, list)
        }:
            block.notes = [*block.notes, *reading_notes(own, ())]
    simulated = any(block.simulated for block in shown)
    footer = [
        say("All figures are exact, unless they are marked as simulated.")
        if simulated
        else say("All figures are exact.")
    ]
    if any(any(map(any, panel.shaded)) for block in shown for panel in block.panels):
        footer.append(say("Shaded: a dead zone, where one step more or less changes nothing."))
    assumptions = tuple(dict.fromkeys(text for block in blocks for text in block.assumptions))
    stated = {(each.setting, spelt(each.after)) for each in changed if not each.rule}
    if explained := {name for block in blocks for name in block.explained}:
        footer.append(say("Where the rules are open, they follow the readings taken above."))
    unsaid = {n: v for n, v in readings.items() if (n, spelt(v)) not in stated and n not in explained}
    footer += reading_notes(unsaid, assumptions)
    # The book's values stay off the page, so that nobody at the table goes by them.
    told = " · ".join(f"{language.capitalised(each.subject)}: {each.sides()[1]}" for each in changed)
    return Part(
        title,
        subtitle,
        blocks,
        footer,
        is_sheet,
        told and say("New in this edition – {changes}", changes=told),
    )
