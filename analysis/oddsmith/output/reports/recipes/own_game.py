"""The recipe for a house-rule file that has none: a table for each rule, then plots and findings."""

import inspect
import math
from pathlib import Path
from typing import Any, ClassVar

from oddsmith.balance.differences import book_edition, differences, game_title, own_rules, rule_title, under
from oddsmith.balance.ranges import SLOW_TRIALS, NoRangeError, Ranges, are_numbers, ranges_of, spread
from oddsmith.engine.results.result import warn
from oddsmith.engine.rules.declarations import PLAY
from oddsmith.engine.rules.definition import Definition
from oddsmith.errors import OddsmithError, RuleWarning, located
from oddsmith.inputs.editions import Edition, book_of
from oddsmith.output.pivots import MEASURE
from oddsmith.output.reports.document import first_paragraph
from oddsmith.output.reports.recipes.files import Placed, Recipe
from oddsmith.output.reports.recipes.kinds import (
    Head,
    JudgingSection,
    PlotSection,
    Section,
    StrategySection,
    TableSection,
)
from oddsmith.text import language
from oddsmith.text.language import say

_MOST_VALUES, _MOST_IN_HALF, _MOST_LINES, _MOST_FINDINGS = 21, 11, 3, 12


class _RuleTable(TableSection):
    explains_figures: ClassVar[bool] = False


def _axes(ranges: Ranges) -> dict[str, list[Any]]:
    """Two at most: what has no default, then numbers before words, and declared ranges before guessed."""
    numbers = sorted(ranges.numbers.items(), key=lambda each: each[0] in ranges.guessed)
    found = [*ranges.needed.items(), *numbers, *ranges.words.items()]
    return dict([(name, values) for name, values in found if len(values) > 1][:2])


def _held(rule: Definition, ranges: Ranges) -> dict[str, Any]:
    """Defaults are given, too, so that the page names them."""
    plain = {n: p.default for n, p in rule.own.items() if type(p.default) in (int, float, str, bool)}
    return {name: v for name, v in plain.items() if rule.own[name].kind.shared_as is None} | ranges.centre


def _table(rule: Definition, ranges: Ranges, axes: dict[str, list[Any]], **more: Any) -> TableSection:
    """With fewer than two axes, the measures are its rows."""
    rows, columns = axes if len(axes) == 2 else (MEASURE, next(iter(axes), None))
    shown = {name: values[:: math.ceil(len(values) / _MOST_VALUES)] for name, values in axes.items()}
    narrow = not axes or (len(axes) == 2 and len(shown[columns or ""]) <= _MOST_IN_HALF)
    more |= {"title": rule_title(rule.name), "parameters": _held(rule, ranges) | shown}
    return _RuleTable(kind="table", rows=rows, columns=columns, width=0.5 if narrow else 1.0, **more)


def _plot(rule: Definition, ranges: Ranges, axes: dict[str, list[Any]], **more: Any) -> PlotSection:
    x = next((name for name, values in axes.items() if are_numbers(values)), next(iter(axes), None))
    lines = {name: values if name == x else spread(values, _MOST_LINES) for name, values in axes.items()}
    parameters = _held(rule, ranges) | lines
    return PlotSection(
        kind="plot", title=rule_title(rule.name), parameters=parameters, x=x, width=0.5, **more
    )


def _paired(sections: dict[Definition, Section]) -> list[tuple[Section, list[Definition]]]:
    """A narrow section draws the next narrow one to its side. Left alone, a table takes the whole width."""
    waiting, found = list(sections), []
    while waiting:
        rule = waiting.pop(0)
        section = sections[rule]
        partner = next((each for each in waiting if sections[each].width < 1), None)
        if section.width < 1 and partner is not None:
            waiting.remove(partner)
            found += [(section, [rule]), (sections[partner], [partner])]
        elif isinstance(section, TableSection) and section.columns:
            found.append((section.model_copy(update={"width": 1.0}), [rule]))
        else:
            found.append((section, [rule]))
    return found


def _text(text: str) -> tuple[Section, list[Definition]]:
    return Section.model_validate({"kind": "text", "text": text, "sheet": True}), []


def _advice(rule: Definition, ranges: Ranges, axes: dict[str, list[Any]]) -> StrategySection:
    """For the values of its table."""
    shown = {name: values[:: math.ceil(len(values) / _MOST_VALUES)] for name, values in axes.items()}
    title = say("Best play: {rule}", rule=rule_title(rule.name))
    parameters = _held(rule, ranges) | shown
    return StrategySection(kind="strategy", style="advice", title=title, parameters=parameters, sheet=True)


def _introduction(game: Edition, rules: list[Definition], chosen: Edition | None) -> str:
    """What an edition changes stands at the head of the page already."""
    text = first_paragraph(inspect.getdoc(book_of(game)))
    constants = dict.fromkeys(name for rule in rules for name in rule.constants)
    changed = differences(book_edition(chosen), chosen) if chosen else []
    new = {each.setting for each in changed if not each.rule}.intersection(constants)
    if named := [f"{language.term(name)} {{{name}}}" for name in constants if name not in new]:
        values = language.listed(named)
        if new:
            return text + "\n\n" + say("Other constants: {values}.", values=values)
        text += "\n\n" + say("Constants: {values}.", values=values)
    return text


def recipe_for(game: Edition, chosen: Edition | None) -> Recipe:
    """In the current language. The edition is one of this game, or of one that it builds on."""
    ranges: dict[Definition, Ranges] = {}
    left_out = []
    for rule in [under(chosen, each) for each in own_rules(game)]:
        try:
            with located(game.game):
                ranges[rule] = ranges_of(rule)
        except NoRangeError as error:
            left_out.append(rule_title(rule.name))
            warn(say("left out of the sheet: {cause}", cause=error), RuleWarning)
    if not ranges:
        raise OddsmithError(
            say("{path}: has no function with @rule or @process that a sheet can show", path=game.game)
        )
    axes = {rule: _axes(each) for rule, each in ranges.items()}
    quick = [rule for rule, each in ranges.items() if each.quick]
    on_sheet: dict[Definition, Section] = {}
    for rule, each in ranges.items():
        # One quantity with nothing to sweep says more by its distribution than by its mean.
        is_drawn = each.quick and not axes[rule] and list(rule.measures().values()) == [False]
        make = _plot if is_drawn else _table
        on_sheet[rule] = make(rule, each, axes[rule], text=first_paragraph(rule.__doc__), sheet=True)
    sections = _paired(on_sheet)
    sections += [(_advice(rule, ranges[rule], axes[rule]), [rule]) for rule in quick if rule.aim]
    if introduction := _introduction(game, list(ranges), chosen):
        sections.insert(0, _text(introduction))
    if left_out:
        text = say("Left out, for want of values to show them at: {rules}.", rules=language.listed(left_out))
        sections.append(_text(text))
    # With nothing to sweep, the sheet has said it all.
    sections += [(_plot(rule, ranges[rule], axes[rule]), [rule]) for rule in quick if axes[rule]]
    for rule in quick:  # the sheet has only the first measure of these
        if len(axes[rule]) == 2 and len(ranges[rule].measures) > 1:
            sections.append((_table(rule, ranges[rule], dict([next(iter(axes[rule].items()))])), [rule]))
    with_open_points = [rule for rule in quick if set(rule.readings) - {PLAY}]
    slow = [rule_title(rule.name) for rule in ranges if rule not in quick] + left_out
    unjudged = say(
        "Left out here, as too large or for want of usual values: {rules}.", rules=language.listed(slow)
    )
    for kind, rules in (("findings", quick), ("readings", with_open_points)):
        if rules:
            keys = {
                "kind": kind,
                "rule": [game.game],
                "most": _MOST_FINDINGS,
                "text": unjudged if slow else [],
            }
            sections.append((JudgingSection.model_validate(keys), rules))
    head = Head(
        title=game_title(game), subtitle=say("The odds at the table"), trials=SLOW_TRIALS, section=[""]
    )
    placed = [Placed(game.game, section, rules) for section, rules in sections]
    return Recipe(head, Path(game.game).parent, placed, chosen, has_blanks=False)
