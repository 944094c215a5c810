"""A fight on the page."""

from collections.abc import Sequence
from functools import partial

from oddsmith.combat.battle import SIDES, Member
from oddsmith.combat.outcome import FightResult, details_of
from oddsmith.combat.system import System
from oddsmith.engine.results.provenance import provenance_of
from oddsmith.output.reports.blocks.pictures import picture
from oddsmith.output.reports.blocks.strikes import all_values, kinds_of, strikes_block
from oddsmith.output.reports.document import Block, Panel, rounded
from oddsmith.text import language
from oddsmith.text.language import capitalised, say, term
from oddsmith.text.notes import unresolved_notes

# With more columns than this, the values get a table of their own.
_BESIDE_THE_OUTCOMES = 4


def _figure(value: float, low: float, high: float, event: bool, sign: bool = True) -> str:
    return rounded(value, low, high, event, language.estimate(value, low, high, event, 0, sign), sign)


def _measures(result: FightResult) -> list[str]:
    return [_figure(each.mean, *each.interval, each.is_event) for each in result.values()]


def _columns_in_use(system: System, fighters: Sequence[Member]) -> list[str]:
    """Those in which someone has more than the default."""
    return [
        name
        for name, field in system.columns.items()
        if name not in ("name", "count")
        and any(
            name == "lp" or repr(each.values[name]) not in ("None", repr(field.default)) for each in fighters
        )
    ]


def _label(name: str, member: Member) -> str:
    return f"{name} ({term(SIDES[member.side])})"


def _characters(result: FightResult) -> list[Panel]:
    battle, corner = details_of(result).battle, capitalised(term("name"))
    columns = _columns_in_use(details_of(result).node.rule.system, battle.fighters)
    headings = [capitalised(term(name)) for name in columns]
    outcomes = [capitalised(name) for name in details_of(result).listing().header[2:]]
    labels = [_label(each.name, each) for each in battle.fighters]

    def values(member: Member) -> list[str]:
        return [language.field_value(member.values[name]) for name in columns]

    ends = [
        [
            _figure(row[name], row[f"{name}_low"], row[f"{name}_high"], is_event)
            for name, is_event in details_of(result).measures.items()
        ]
        for row in details_of(result).rows()
    ]
    groups = [(say("Values"), len(columns)), (say("At the end"), len(outcomes))]
    if len(columns) <= _BESIDE_THE_OUTCOMES:
        cells = [values(each) + end for each, end in zip(battle.fighters, ends, strict=True)]
        return [Panel(headings + outcomes, labels, cells, corner, groups=groups)]
    kinds = [*kinds_of(battle.party, all_values), *kinds_of(battle.foes, all_values)]
    return [
        Panel(headings, [_label(*each) for each in kinds], [values(each) for _, each in kinds], corner),
        Panel(outcomes, labels, ends, corner, groups=groups[1:]),
    ]


def fight_blocks(results: Sequence[FightResult], text_width: float, on_screen: bool) -> list[Block]:
    """`results` are those after each fight of a row."""
    from oddsmith.output.plots.figures import fight_figure

    last, how = results[-1], provenance_of(results[-1])
    tiles = [(figure, capitalised(term(name))) for figure, name in zip(_measures(last), last, strict=True)]
    first = Block(
        say("Encounter"),
        lead=last.summary,
        tiles=tiles,
        readings=dict(how.readings),
        assumptions=how.assumptions,
    )
    first.simulated = any(each.trials for each in results)
    first.notes = [provenance_of(each).notes()[0] for each in results if each.trials][:1] + unresolved_notes(
        how.unresolved, how.cut_off
    )
    if last.trials:
        spans = (
            f"{term(name)} {language.interval(*each.interval, each.is_event)}" for name, each in last.items()
        )
        first.notes.insert(1, capitalised(language.listed(spans)) + ".")
    if len(results) > 1:
        cells = [_measures(each) for each in results]
        labels = [str(number) for number in range(1, len(results) + 1)]
        first.panels = [Panel([name for _, name in tiles], labels, cells, capitalised(term("fights")))]
    plots = picture(partial(fight_figure, last), text_width, 2.8, on_screen)
    return [
        first,
        Block(say("Who fights"), panels=_characters(last)),
        plots,
        strikes_block(details_of(last).node),
    ]
