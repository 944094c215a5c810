"""Working out each kind of section."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from oddsmith.balance.strategies.strategy import find_strategy
from oddsmith.engine.results.result import warn
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError, RuleWarning, quoted
from oddsmith.fights import fought
from oddsmith.inputs.characters import read_characters, read_combatants
from oddsmith.output.pivots import MEASURE, chosen_axes, pivots
from oddsmith.output.reports.blocks import sliders
from oddsmith.output.reports.blocks.encounter import fight_blocks
from oddsmith.output.reports.blocks.open_points import point_blocks
from oddsmith.output.reports.blocks.panels import joined, panel_of
from oddsmith.output.reports.blocks.pictures import PLOT_HEIGHT, picture
from oddsmith.output.reports.blocks.strategies import strategy_blocks
from oddsmith.output.reports.blocks.verdict import finding_blocks
from oddsmith.output.reports.document import Block, Panel, first_paragraph
from oddsmith.output.reports.recipes import kinds
from oddsmith.output.reports.recipes.blanks import InForce
from oddsmith.output.reports.recipes.files import Recipe
from oddsmith.output.reports.typesetting.paper import TEXT_WIDTH
from oddsmith.sweeps import distributions, reading, run_sweep
from oddsmith.text import language
from oddsmith.text.counts import counted
from oddsmith.text.language import say
from oddsmith.text.notes import merge_readings, reading_notes
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Context:
    """What all the sections of one report share."""

    effort: Effort
    paper: str
    party: Any
    on_screen: bool
    source: Recipe

    def translated(self, text: str) -> str:
        return language.translated(text) if self.source.head.translate else text

    def wording(self, text: str, force: InForce, rules: Sequence[Definition]) -> str:
        """Nothing, if the text spells out what these rules no longer go by."""
        if not self.source.follows and (name := force.outdated_in(text, rules or force.rules)):
            advice = say(
                "{text} is left out, since it spells out the book's {name}; write {{{name}}} there",
                text=quoted(text),
                name=name,
            )
            warn(advice, RuleWarning)
            return ""
        return self.translated(text)

    def in_force(self, entry: kinds.Section | kinds.Sweep, rules: Sequence[Definition]) -> InForce:
        return entry.in_force(self.source.force.first(rules))

    def label(self, text: str, entry: kinds.Section | kinds.Sweep, rules: Sequence[Definition]) -> str:
        force = self.in_force(entry, rules)
        return force.worded(self.wording(text, force, rules))

    def words_of(self, section: kinds.Section, rules: Sequence[Definition]) -> list[str]:
        """Its title, and then its paragraphs."""
        force = self.in_force(section, rules)
        return _described(section, rules).words(force, lambda text: self.wording(text, force, rules))


def _described(section: kinds.Section, rules: Sequence[Definition]) -> kinds.Section:
    """What a recipe says of a rule does not hold for the house rule that replaces it."""
    if isinstance(section, kinds.Sweep) and rules[0].source:
        own = first_paragraph(rules[0].__doc__)
        return section.model_copy(update={"text": [kinds.Sentence(text=f"{say('A house rule.')} {own}")]})
    return section


def _accounted(block: Block, frames: Sequence["pd.DataFrame"]) -> Block:
    simulated = [frame for frame in frames if frame["trials"].any()]
    notes = [note for frame in simulated for note in reading.method_notes(frame)]
    notes += [note for frame in frames for note in reading.unresolved(frame)]
    readings: dict[str, Any] = {}
    for frame in frames:
        merge_readings(readings, frame.attrs["readings"])
    assumptions = tuple(text for frame in frames for text in frame.attrs["assumptions"])
    notes = list(dict.fromkeys([*block.notes, *notes]))
    return replace(block, notes=notes, readings=readings, assumptions=assumptions, simulated=bool(simulated))


def _held_note(frame: "pd.DataFrame") -> list[str]:
    held = reading.fixed(frame)
    return [language.capitalised(language.settings(held)) + "."] if held else []


def _table_block(
    section: kinds.TableSection,
    frame: "pd.DataFrame",
    measures: Sequence[str],
    title: str,
    text: list[str],
    replaced: bool,
) -> Block:
    """A paragraph of `text` is empty where the section's own does not hold."""
    rows, columns = chosen_axes(frame, section.rows, section.columns)
    explained = bool(text) and all(text) and section.explains_figures and not replaced
    names_measure = len(measures) > 1 or not explained
    panels = [panel_of(each, frame, names_measure) for each in pivots(frame, rows, columns, measures)]
    block = Block(title or reading.heading(frame), list(filter(None, text)), panels=joined(panels))
    block.notes = _held_note(frame) if title and not explained else []
    return _accounted(block, [frame])


def _table(section: kinds.TableSection, rule: Definition, context: Context) -> Block:
    tracks = sliders.tracks_of(section, rule)
    start = tuple(track.start for track in tracks)
    positions = list(itertools.product(*(track.stops for track in tracks)))

    def swept(settings: dict[str, Any], measures: Sequence[str]) -> "pd.DataFrame":
        try:
            return run_sweep(rule, settings, context.effort, measures)
        except OddsmithError:
            if not (measures and tracks):
                raise
            # A measure may exist at other positions of the sliders only. Any other error comes again.
            return run_sweep(rule, settings, context.effort)

    printed = swept(section.parameters, section.measure)
    every_measure = MEASURE in chosen_axes(printed, section.rows, section.columns) and not section.measure
    measures = section.measure or reading.measures(printed)[: None if every_measure else 1]
    sliding = bool(tracks) and context.on_screen
    frames = []
    if sliding or (tracks and not set(measures) <= set(reading.measures(printed))):
        wanted = [] if every_measure else measures
        frames = [swept(sliders.settings_at(section, rule, tracks, each), wanted) for each in positions]
    events: dict[str, bool] = {}
    for frame in (printed, *frames):
        for name in reading.measures(frame):
            events[name] = events.get(name, True) and reading.is_event(frame, name)
    if missing := [name for name in measures if name not in events]:
        raise unknown("measure", missing[0], events, rule.name)

    printed_force = context.in_force(section, [rule])

    def block_at(values: Sequence[Any], frame: "pd.DataFrame") -> Block:
        shown = list(events) if every_measure and sliding else measures
        force = printed_force.plus({track.typed: value for track, value in zip(tracks, values, strict=True)})

        def wording(text: str) -> str:
            text = context.wording(text, printed_force, [rule])
            return text if sliders.still_holds(text, tracks, values) else ""

        title, *text = _described(section, [rule]).words(force, wording)
        return _table_block(
            section, sliders.completed(frame, shown, events), shown, title, text, bool(rule.source)
        )

    if not sliding:
        return block_at(start, printed)
    variants = list(map(block_at, positions, frames))
    _note_what_slides(variants)
    first = variants[positions.index(start)]
    return replace(first, sliders=[track.slider() for track in tracks], variants=variants)


def _note_what_slides(variants: Sequence[Block]) -> None:
    """The footer stands still, so readings and assumptions that a slider changes go under their table."""
    first = variants[0]
    readings = {
        name: value
        for name, value in first.readings.items()
        if all(v.readings[name] == value for v in variants)
    }
    assumed = tuple(text for text in first.assumptions if all(text in v.assumptions for v in variants))
    for each in variants:
        each.notes += reading_notes(
            {name: value for name, value in each.readings.items() if name not in readings},
            tuple(text for text in each.assumptions if text not in assumed),
        )
        each.readings, each.assumptions = readings, assumed


def _line(
    line: kinds.Line, rule: Definition, more: dict[str, Any], effort: Effort
) -> tuple["pd.DataFrame", Panel]:
    """One measure along the one swept parameter."""
    measure, frame = reading.one_measure(
        run_sweep(rule, line.parameters | more, effort, line.measure), line.measure
    )
    (pivot,) = pivots(frame, MEASURE, next(iter(reading.swept(frame)), ""), [measure])
    return frame, panel_of(pivot, frame, names_measure=False)


def _strip(section: kinds.StripSection, rules: list[Definition], context: Context) -> Block:
    frames, lines = zip(
        *(_line(row, rule, {}, context.effort) for row, rule in zip(section.row, rules, strict=True)),
        strict=True,
    )
    labels = [
        context.label(row.label, row, [rule]) or f"{reading.heading(frame)}: {line.labels[0]}"
        for row, rule, frame, line in zip(section.row, rules, frames, lines, strict=True)
    ]
    panel = replace(
        lines[0],
        labels=labels,
        cells=[line.cells[0] for line in lines],
        shaded=[line.shaded[0] for line in lines],
        across=context.label(section.across, section, rules) or lines[0].across,
    )
    return _accounted(Block(panels=[panel]), frames)


def _party(section: kinds.PartySection, rules: list[Definition], context: Context) -> Block:
    traits: dict[str, list[int | None]] = {}
    if any(column.trait == "*" for column in section.column):
        names, traits = read_characters(context.party)
    everything = list(traits)
    if any(column.trait != "*" for column in section.column):
        entries = read_combatants(context.party)
        names = [each.name for each in entries]
        fields = ("attack", "reflex", "constitution", "medicine", "lp")
        traits = traits | {trait: [getattr(each, trait) for each in entries] for trait in fields}
    panel, frames = Panel([], names, [[] for _ in names], language.capitalised(language.term("name"))), []
    for column, rule in zip(section.column, rules, strict=True):
        for trait in everything if column.trait == "*" else [column.trait]:
            found = {
                v: _line(column, rule, {column.parameter: v}, context.effort)
                for v in dict.fromkeys(traits[trait])
                if v is not None
            }
            if found:
                frames += [frame for frame, _ in found.values()]
                header = next(iter(found.values()))[1].header
                panel.header += header
                heading = context.label(column.label, column, [rule])
                panel.groups.append((heading or language.capitalised(language.term(trait)), len(header)))
                for cells, value in zip(panel.cells, traits[trait], strict=True):
                    cells += ["–"] * len(header) if value is None else found[value][1].cells[0]
    return _accounted(Block(panels=[replace(panel, shaded=[])]), frames)


def _plot(section: kinds.PlotSection, rule: Definition, context: Context) -> Block:
    from oddsmith.output.plots import figures
    from oddsmith.output.plots import sweeps as plots

    whole = run_sweep(rule, section.parameters, context.effort, section.measure)
    measures, frame = plots.shown_measures(whole, section.measure)
    if section.style == "distribution" or (len(measures) == 1 and not reading.swept(frame)):
        found = distributions(rule, section.parameters, context.effort, section.measure)
        names = [language.listed(counted(*each) for each in at.items()) for at, _ in found]
        draw = partial(figures.distribution_figure, [each for _, each in found], names)
    else:
        draw = partial(figures.sweep_figure, frame, section.measure, section.style, section.x)
    height = PLOT_HEIGHT[context.paper] + 0.2 * (section.width > 0.6)
    block = picture(draw, TEXT_WIDTH[context.paper] * section.width, height, context.on_screen)
    block.title = reading.heading(frame)
    block.notes = (
        _held_note(frame) if section.title and not any(context.words_of(section, [rule])[1:]) else []
    )
    return _accounted(block, [frame])


def _judging(section: kinds.JudgingSection, rules: list[Definition], context: Context) -> list[Block]:
    subjects = section.subjects(rules, context.effort)
    if section.kind == "findings":
        return finding_blocks(subjects, section.most, TEXT_WIDTH[context.paper], context.on_screen)
    return point_blocks(
        subjects, section.point, section.most, lambda text: context.label(text, section, rules)
    )


def _untitled(section: kinds.Section, rules: list[Definition], context: Context) -> list[Block]:
    """The first block's title is a fallback, for a section that has none."""
    match section:
        case kinds.StripSection():
            return [_strip(section, rules, context)]
        case kinds.PartySection():
            return [] if context.party is None else [_party(section, rules, context)]
        case kinds.PlotSection():
            return [_plot(section, rules[0], context)]
        case kinds.JudgingSection():
            return _judging(section, rules, context)
        case kinds.StrategySection():
            plan = find_strategy(rules[0], section.parameters, context.effort, section.where)
            size = TEXT_WIDTH[context.paper] * section.width, PLOT_HEIGHT[context.paper], context.on_screen
            return strategy_blocks(plan, section.style, size)
        case kinds.FightSection():
            results = fought(rules[0], section.parameters, context.effort)[1]
            return fight_blocks(results, TEXT_WIDTH[context.paper], context.on_screen)
    return [Block()]


def blocks_of(section: kinds.Section, rules: list[Definition], context: Context) -> list[Block]:
    if isinstance(section, kinds.TableSection):  # its words follow its sliders
        return [replace(_table(section, rules[0], context), width=section.width)]
    blocks = _untitled(section, rules, context)
    if blocks:
        title, *text = context.words_of(section, rules)
        text = list(filter(None, text))
        if isinstance(section, kinds.StrategySection):  # what it found goes on from the section's own words
            found = blocks[0].paragraphs
            text = [*text[:-1], " ".join([*text[-1:], found[0]]), *found[1:]]
        width = section.width if len(blocks) == 1 else 1.0
        blocks[0] = replace(
            blocks[0], title=title or blocks[0].title, paragraphs=text or blocks[0].paragraphs, width=width
        )
    return blocks
