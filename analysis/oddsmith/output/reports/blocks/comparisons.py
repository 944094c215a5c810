"""Builds, and tables of encounters, on the page."""

from dataclasses import replace
from functools import partial

from oddsmith.balance.builds import wording
from oddsmith.balance.builds.summary import BuildSummary
from oddsmith.balance.encounters.table import surveyed
from oddsmith.balance.matchups import Account
from oddsmith.balance.targets.comparisons import play
from oddsmith.engine.results.result import warn
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.running.simulation import DEFAULT_TRIALS
from oddsmith.output.reports.blocks.context import Context
from oddsmith.output.reports.blocks.listings import listing_block
from oddsmith.output.reports.blocks.pictures import picture
from oddsmith.output.reports.document import Block
from oddsmith.output.reports.recipes.book_kinds import BuildsSection, EncountersSection
from oddsmith.text.language import say

_HEIGHT = 3.4  # inches


def _accounted(block: Block, account: Account, seed: int, assumed: str = "") -> Block:
    """The readings and assumptions go to the page's footer."""
    return replace(
        block,
        notes=[*block.notes, *account.caveats(seed)],
        readings=account.usage.named(),
        assumptions=(*filter(None, [assumed]), *account.usage.assumptions),
        simulated=bool(account.trials),
    )


def builds_blocks(section: BuildsSection, rule: Definition, context: Context) -> list[Block]:
    """The verdict, and then the table, the picture or both."""
    from oddsmith.output.plots.builds import builds_figure

    question = section.question(context.source.folder, section.parameters)
    summary = BuildSummary(played := play(question, rule, context.effort, section.prices))
    verdict, *more = *summary.lead(), *summary.on_prices()
    blocks = [Block(say("Builds"), lead=verdict, leads_on=True), Block(paragraphs=more, leads_on=True)]
    if section.style != "plot":
        blocks += map(listing_block, summary.tables())
    if section.style != "table":
        drawn = picture(partial(builds_figure, summary), context.page, height=_HEIGHT)
        blocks.append(replace(drawn, about=summary.caption))
    assumed = context.label(section.assumed, section, [rule])
    blocks[-1].notes += wording.notes_on(played)
    blocks[-1] = _accounted(blocks[-1], played.account, played.seed, assumed)
    return blocks


def encounters_block(section: EncountersSection, rule: Definition, context: Context) -> Block:
    survey, effort = replace(section.survey(context.source.folder), rule=rule), context.effort  # type: ignore[arg-type]
    table = surveyed(survey, effort, effort.trials != DEFAULT_TRIALS)
    for error in table.errors():
        warn(error, UserWarning)
    listing = table.listing()
    # The section's own text takes the place of paragraphs, so the key to the table is a note.
    bare = replace(listing, title="", paragraphs=(), notes=[*listing.paragraphs, *listing.notes])
    block = replace(listing_block(bare), title=listing.title)
    return _accounted(block, table.account, effort.seed)
