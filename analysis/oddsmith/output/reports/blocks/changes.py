"""The page of changes: what an edition sets, what that moves, and a picture of each large move."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from oddsmith import progress
from oddsmith.balance.comparing.game_changes import Changes
from oddsmith.balance.comparing.rule_change import Change
from oddsmith.balance.differences import game_title, rule_title
from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.output.change_lists import figures_of, how_ranked, nothing_moves, rest_of, what_moves, where_of
from oddsmith.output.reports.blocks.pictures import picture
from oddsmith.output.reports.document import Block, Ledger, Part
from oddsmith.output.reports.typesetting.paper import GUTTER, Page
from oddsmith.text.language import capitalised, say

_LARGE = 0.2
_FEWEST_PICTURES, _ACROSS = 6, 3
_PICTURE_HEIGHT = 1.4  # inches


def _settings(changes: Changes) -> Block:
    rows = [[capitalised(each.subject), *each.sides()] for each in changes.differences]
    if not rows:
        return Block(paragraphs=[say("No setting differs.")])
    header = [say("Setting"), capitalised(say("before")), capitalised(say("after"))]
    return Block(say("What is different"), ledger=Ledger(header, rows, words=3))


def _alike(changes: Changes) -> list[tuple[str, Change]]:
    """Rules with the very same change share a line."""
    groups: dict[Hashable, list[Change]] = {}
    for each in changes.moved:
        figures = round(each.before, 9), round(each.after, 9), round(each.largest_change, 9)
        groups.setdefault((what_moves(each), where_of(each), figures), []).append(each)
    return [(", ".join(rule_title(each.rule) for each in group), group[0]) for group in groups.values()]


def _ranking(moved: list[tuple[str, Change]]) -> Block:
    header = [say("Rule"), say("What"), say("Where"), capitalised(say("before")), capitalised(say("after"))]
    rows = [
        [rules, what_moves(each), where_of(each), *figures_of(each, 0, short=True)] for rules, each in moved
    ]
    ledger = Ledger([*header, say("Change")], rows, words=3, bars=[each.largest_change for _, each in moved])
    return Block(say("What that moves, the largest first"), ledger=ledger, notes=[how_ranked()])


def _picture(changes: Changes, rules: str, change: Change, page: Page) -> Block:
    from oddsmith.output.plots.changes import curve_figure, spread_figure

    pair = changes.pairs[change.rule]
    if change.at_least is None and (curve := pair.curve(change)):
        draw, what = partial(curve_figure, curve, change), what_moves(change)
        if change.event and change.measure != VALUE:
            what = say("chance of “{measure}”", measure=what)
        change = replace(change, where={n: v for n, v in change.where.items() if n != curve.parameter})
    else:
        draw, what = partial(spread_figure, pair.distributions(change.where, change.measure)), say("chance")
    share = (1 - GUTTER * (_ACROSS - 1) / page.width) / _ACROSS
    block = picture(draw, page, share, _PICTURE_HEIGHT)
    caption = capitalised(what) + (f" ({where_of(change)})." if change.where else ".")
    return replace(block, title=rules, notes=[caption], width=1 / _ACROSS, small=True)


def change_parts(changes: Changes, page: Page) -> list[Part]:
    moved, footer = _alike(changes), changes.notes()
    blocks = [
        _settings(changes),
        _ranking(moved) if moved else Block(paragraphs=[nothing_moves(changes.rest())]),
    ]
    if rest := rest_of(changes.rest()):
        blocks.append(Block(paragraphs=rest))
    large = [
        each for at, each in enumerate(moved) if each[1].largest_change >= _LARGE or at < _FEWEST_PICTURES
    ]
    for done, (rules, change) in enumerate(large):
        progress.announce("Drawing", done / len(large))
        blocks.append(_picture(changes, rules, change, page))
    if large:
        footer.insert(0, say("The dots mark the figures in the list of changes."))
    title = ": ".join(filter(None, [game_title(changes.after), changes.after.name]))
    subtitle = say("What changes")
    if changes.before.name and changes.before.name != changes.after.name:
        subtitle = say("What changes from {edition}", edition=changes.before.name)
    return [Part(title, subtitle, blocks, footer, is_sheet=False)]
