"""The foot of a page: how its figures were obtained, and how the rules were read."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from oddsmith.balance.differences import (
    Difference,
)
from oddsmith.balance.wording import spelt
from oddsmith.output.reports.document import Block
from oddsmith.output.reports.recipes.kinds import Point
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.notes import merge_readings, reading_notes

if TYPE_CHECKING:
    pass


def _readings_of(blocks: Sequence[Block]) -> dict[str, Any]:
    readings: dict[str, Any] = {}
    for block in blocks:
        merge_readings(readings, {name: v for name, v in block.readings.items() if not isinstance(v, list)})
    held = set(readings)  # a block that sweeps one of these names each value on its own axes
    for block in blocks:
        merge_readings(readings, {name: v for name, v in block.readings.items() if name not in held})
    return readings


def _sentences(points: Sequence[Point], worded: Callable[[str], str]) -> dict[tuple[str, str], str]:
    """By reading and option. A few readings belong to no game, and so to no recipe."""
    return {
        ("play", "best"): say("Where there is a choice, the best is taken."),
        ("order", "roll"): say("Initiative is rolled once a fight."),
        ("targeting", "focus"): say("All strike the first enemy in the list who is not out."),
    } | {(point.reading, spelt(key)): worded(text) for point in points for key, text in point.options.items()}


def _in_words(
    readings: Mapping[str, Any], sentences: Mapping[tuple[str, str], str], assumptions: Sequence[str]
) -> list[str]:
    """A reading that has no sentence goes by its name. What is told as an assumption is not told twice."""
    told, named = [], []
    for name, value in readings.items():
        if not (sentence := sentences.get((name, spelt(value)))):
            named.append(language.reading(name, value if isinstance(value, list) else [value]))
        elif sentence not in map(language.translated, assumptions):
            told.append(sentence)
    if named:
        told.append(language.capitalised("; ".join(named)) + ".")
    return [say("Readings, where the rules are open: {sentences}", sentences=" ".join(told))] if told else []


def footer_of(
    blocks: Sequence[Block],
    points: Sequence[Point],
    worded: Callable[[str], str],
    changed: Sequence[Difference] = (),
) -> list[str]:
    """`worded` turns a point's text into the page's.

    Where the footer lists several values of a reading, each block gets a note on which one it used.
    """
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
    return (
        footer + _in_words(unsaid, _sentences(points, worded), assumptions) + reading_notes({}, assumptions)
    )
