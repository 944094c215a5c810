"""The section on best play."""

from functools import partial

from oddsmith.balance.strategies.decisions import Decision
from oddsmith.balance.strategies.plans import Plan
from oddsmith.output.reports.blocks.listings import listing_block
from oddsmith.output.reports.blocks.pictures import picture
from oddsmith.output.reports.document import Block
from oddsmith.output.reports.typesetting.paper import Page
from oddsmith.text.language import say


def _block(plan: Plan, decision: Decision, style: str | None, page: Page, share: float) -> Block:
    if style == "plot" or (style is None and decision.lines is None):
        from oddsmith.output.plots.strategies import decision_figure

        block = picture(partial(decision_figure, plan, decision), page, share)
    else:
        block = listing_block(plan.table(decision))
    block.title, block.paragraphs = plan.heading(decision), [*plan.remarks(decision), *block.paragraphs]
    return block


def strategy_blocks(plan: Plan, style: str | None, page: Page, share: float) -> list[Block]:
    if style == "advice":
        own = [each for each in plan.decisions if not each.situations.opponent]
        lines = [plan.advice(each) or say("No simple rule comes near.") for each in own]
        blocks = [Block(paragraphs=[" ".join(lines)])]
    else:
        blocks = [_block(plan, each, style, page, share) for each in plan.decisions] or [Block()]
        blocks[0].paragraphs.insert(0, plan.summary())
        blocks[-1].notes += plan.caveats()
    if not plan.decisions:
        blocks[0].paragraphs = [say("There is nothing to choose with these settings.")]
    blocks[0].title, blocks[0].readings, blocks[0].assumptions = plan.title(), plan.readings, plan.assumptions
    return blocks
